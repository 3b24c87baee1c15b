//! Where each kind of state lives, in both of the PHP tool's layouts and in ours.

use camino::{Utf8Path, Utf8PathBuf};

use super::config::Paths;
use super::without_dots;

const STANDARD_LEARNING_ROOT: &str = "infra/doc/agent-learning";
const OTHER_LEARNING_ROOTS: [&str; 4] =
    ["learning-root", ".agent-learning", "docs/agent-learning", "agent-learning"];
const BOARD_MARKERS: [&str; 4] =
    ["todo/board.md", "todo/kanban.config.json", "todo/cards", "todo/jira"];

/// Absolute folders. None of them need exist.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// `.agent-loop/`, unless `paths.state_root` moves it.
    pub(crate) state: Utf8PathBuf,
    pub(crate) sessions: Utf8PathBuf,
    /// The folder that holds `todo/`. The board's own paths are relative to it.
    pub(crate) board: Utf8PathBuf,
    pub(crate) tasks: Utf8PathBuf,
    /// Where it does not exist there is no guidance, which is no error.
    pub(crate) learning: Utf8PathBuf,
    pub(crate) recall: Utf8PathBuf,
    pub(crate) map: Utf8PathBuf,
    /// Where a transaction prepares its files.
    pub(super) scratch: Utf8PathBuf,
}

impl Layout {
    pub(super) fn find(root: &Utf8Path, paths: &Paths) -> Self {
        let set = |path: &Option<String>| path.as_ref().map(|path| without_dots(&root.join(path)));
        let existing = |folder: Utf8PathBuf| folder.is_dir().then_some(folder);
        let has_board = |folder: &Utf8Path| BOARD_MARKERS.iter().any(|m| folder.join(m).exists());

        let state = set(&paths.state).unwrap_or_else(|| root.join(".agent-loop"));
        let board =
            if !has_board(root) && has_board(&state) { state.clone() } else { root.to_owned() };
        // Beside state in the later layout, a top-level `tasks/` is the project's own code.
        let later_tasks = existing(state.join("tasks"))
            .filter(|_| board == state || !holds_markdown(&root.join("tasks")));
        let standard_learning = existing(root.join(STANDARD_LEARNING_ROOT));
        let later_learning = existing(state.join("learning"));
        let recall = set(&paths.recall)
            .or_else(|| existing(state.join("recall")))
            .or_else(|| Some(standard_learning.as_ref()?.join("recall-output")))
            .or_else(|| existing(root.join("recall")))
            .or_else(|| later_learning.as_ref().map(|_| state.join("recall")))
            .unwrap_or_else(|| root.join("recall"));
        Self {
            sessions: set(&paths.sessions)
                .or_else(|| existing(root.join("session_plan")))
                .unwrap_or_else(|| state.join("sessions")),
            tasks: later_tasks.unwrap_or_else(|| board.join("tasks")),
            learning: set(&paths.learning)
                .or(standard_learning)
                .or_else(|| OTHER_LEARNING_ROOTS.iter().find_map(|name| existing(root.join(name))))
                .or(later_learning)
                .unwrap_or_else(|| root.join(STANDARD_LEARNING_ROOT)),
            map: root.join(".agent-map"),
            scratch: root.join(".agent-loop/.tmp"),
            recall,
            board,
            state,
        }
    }

    /// What `recall` will be once the folder `learning` exists.
    pub(crate) fn recall_with_learning_root(&self, root: &Utf8Path) -> Utf8PathBuf {
        let moves = self.recall == root.join("recall")
            && self.learning == root.join(STANDARD_LEARNING_ROOT);
        if moves { self.learning.join("recall-output") } else { self.recall.clone() }
    }

    pub(crate) fn contracts(&self) -> Utf8PathBuf {
        self.state.join("contracts")
    }

    pub(crate) fn risks(&self) -> Utf8PathBuf {
        self.state.join("risks")
    }

    pub(crate) fn edits(&self) -> Utf8PathBuf {
        self.state.join("edit")
    }

    pub(crate) fn logs(&self) -> Utf8PathBuf {
        self.state.join("logs")
    }

    pub(crate) fn runs(&self) -> Utf8PathBuf {
        self.state.join("runs")
    }

    pub(crate) fn cache(&self) -> Utf8PathBuf {
        self.state.join("cache")
    }
}

fn holds_markdown(folder: &Utf8Path) -> bool {
    crate::base::store::files_in(folder, "md").is_ok_and(|files| !files.is_empty())
}
