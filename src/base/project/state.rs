//! Telling workflow state from the project's own files.

use camino::Utf8Path;

use super::Project;

const RECORD_EXTENSIONS: [&str; 6] = ["md", "json", "jsonl", "txt", "log", "lock"];
const KEEPERS: [&str; 3] = [".gitkeep", ".gitignore", ".gitattributes"];
const BRIEFING_FILES: [&str; 12] = [
    "system.md",
    "validation-plan.md",
    "meta.json",
    "facts.json",
    "recall.bundle.json",
    "selection-report.json",
    "compilation-receipt.json",
    "recall-log.draft.json",
    "feedback-assessment.draft.json",
    "verification-plan.json",
    "verification-key.json",
    "kanban-context.json",
];

/// Recognises our own files, which no snapshot or scope counts.
///
/// Source code never is one, wherever it lies; nor are `init.json` and `allowed_signers`,
/// which are policy.
#[derive(Debug)]
pub(crate) struct StateFiles {
    /// Each folder is relative to the root and ends in `/`.
    folders: Vec<(String, Holds)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holds {
    /// Caches, logs and bundles, which are never committed.
    Anything,
    /// Text and JSON at any depth.
    Records,
    /// Markdown directly inside.
    Pages,
    Board,
    Briefings,
    /// The state root's own loose files.
    Loose,
}

impl StateFiles {
    pub(crate) fn of(project: &Project) -> Self {
        let layout = &project.layout;
        let mut state = Self { folders: Vec::new() };
        for (folder, holds) in [
            (&layout.map, Holds::Anything),
            (&layout.scratch, Holds::Anything),
            (&layout.state.join("map"), Holds::Anything),
            (&layout.edits(), Holds::Anything),
            (&layout.logs(), Holds::Anything),
            (&layout.runs(), Holds::Anything),
            (&layout.cache(), Holds::Anything),
            (&layout.contracts(), Holds::Records),
            (&layout.risks(), Holds::Records),
            (&layout.sessions, Holds::Records),
            (&layout.learning, Holds::Records),
            (&layout.recall, Holds::Briefings),
            (&layout.tasks, Holds::Pages),
            (&layout.board.join("todo"), Holds::Board),
            (&layout.state, Holds::Loose),
        ] {
            state.add(project, folder, holds);
        }
        state
    }

    /// Adds a folder that the board's settings keep cards in.
    pub(crate) fn add_card_folder(&mut self, project: &Project, folder: &Utf8Path) {
        self.add(project, folder, Holds::Pages);
    }

    /// Whether the root-relative `path` is workflow state.
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.folders.iter().any(|(folder, holds)| {
            path.strip_prefix(folder.as_str()).is_some_and(|inside| holds.accepts(inside))
        })
    }

    /// Whether all in the root-relative `folder`, which ends in `/`, is workflow state.
    pub(crate) fn fills(&self, folder: &str) -> bool {
        self.folders.iter().any(|(own, holds)| own == folder && *holds == Holds::Anything)
    }

    fn add(&mut self, project: &Project, folder: &Utf8Path, holds: Holds) {
        if folder.starts_with(&project.root) {
            self.folders.push((project.relative(folder) + "/", holds));
        }
    }
}

impl Holds {
    fn accepts(self, inside: &str) -> bool {
        let (above, name) = inside.rsplit_once('/').unwrap_or(("", inside));
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let (keeper, depth) = (KEEPERS.contains(&name), above.split_terminator('/').count() + 1);
        let record = keeper || RECORD_EXTENSIONS.contains(&extension);
        match self {
            Self::Anything => true,
            Self::Records => record,
            Self::Pages => depth == 1 && (extension == "md" || name == ".gitkeep"),
            Self::Board => extension == "md" || [".gitkeep", "kanban.config.json"].contains(&name),
            Self::Briefings => match depth {
                1 => keeper,
                2 => keeper || BRIEFING_FILES.contains(&name),
                _ => record && above.split('/').nth(1) == Some("reviews"),
            },
            Self::Loose => depth == 1 && (keeper || name == "tool-inventory.json"),
        }
    }
}
