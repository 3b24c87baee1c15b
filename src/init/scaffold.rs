//! The files that a project needs to pass `verify --strict`, also in a fresh clone.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::json;

use crate::base::error::refuse;
use crate::base::json;
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::store::{self, Transaction};
use crate::board::{self, Board, Field, Prefix};

const DEMO_PREFIX: &str = "DEMO";
const DEMO_TASK: &str = "DEMO-1";
const DEMO_TITLE: &str = "Take one small change from plan to finish";
const DEMO_BRIEF: &str =
    "Pick one file and a command that checks it. Plan, approve, change the file, finish.";

const DISPOSABLE: &str = "# agent-loop can make these again.
/.tmp/
/cache/
/edit/
/logs/
/runs/*/*/
/tool-inventory.json
";
/// Also keeps the folder itself in git.
const WORKING_FILES: &str =
    "# Working files. What lasts is in each task's contract and receipt.\n*\n!.gitignore\n";

#[derive(Debug)]
pub(crate) struct Scaffold<'a> {
    /// With one, there is no demo task.
    pub(crate) prefix: Option<&'a Prefix>,
    pub(crate) enforce: bool,
    pub(crate) dry_run: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Scaffolded {
    pub(crate) dry_run: bool,
    pub(crate) files: Vec<Entry>,
    /// An id to try the workflow with.
    pub(crate) first_task: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Entry {
    pub(crate) path: String,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Create,
    Update,
    Skip,
}

/// Overwrites nothing; `enforce` adds its keys to the settings.
pub(crate) fn scaffold(project: &Project, request: &Scaffold<'_>) -> Result<Scaffolded> {
    let mut site = Site { project, tx: project.transaction()?, files: Vec::new() };
    let layout = &project.layout;
    site.settings(request.enforce)?;
    site.file(&layout.state.join(".gitignore"), DISPOSABLE)?;
    let prefix = site.board(request.prefix)?;
    site.folder(&layout.tasks)?;
    site.folder(&layout.learning.join("findings"))?;
    site.file(&layout.learning.join("history/.gitattributes"), "*.jsonl merge=union\n")?;
    if request.enforce {
        site.file(&layout.sessions.join(".gitignore"), WORKING_FILES)?;
        site.file(
            &layout.recall_with_learning_root(&project.root).join(".gitignore"),
            WORKING_FILES,
        )?;
    }
    site.folder(&layout.sessions)?;
    if !request.dry_run {
        site.tx.commit()?;
    }
    Ok(Scaffolded {
        dry_run: request.dry_run,
        files: site.files,
        first_task: format!("{prefix}-1"),
    })
}

struct Site<'a> {
    project: &'a Project,
    tx: Transaction,
    files: Vec<Entry>,
}

impl Site<'_> {
    /// The settings are edited as plain JSON, since they hold keys that only others know.
    fn settings(&mut self, enforce: bool) -> Result<()> {
        let path = self.project.root.join(CONFIG_FILE);
        let old: Option<json::Unknown> = json::read(&path)?;
        let mut new =
            old.clone().unwrap_or_else(|| [("version".into(), json!(1))].into_iter().collect());
        if enforce && let Some(policy) = new.entry("policy").or_insert(json!({})).as_object_mut() {
            policy.insert("mode".into(), json!("enforce"));
            policy.entry("follow_board").or_insert(json!(true));
        }
        let action = match old {
            None => Action::Create,
            Some(old) if old == new => Action::Skip,
            Some(_) => Action::Update,
        };
        if action != Action::Skip {
            self.tx.write_json(&path, &new)?;
        }
        self.note(&path, action);
        Ok(())
    }

    /// An existing board keeps its prefix and folders. Gives the prefix.
    fn board(&mut self, wanted: Option<&Prefix>) -> Result<Prefix> {
        let (project, todo) = (self.project, self.project.layout.board.join("todo"));
        let board = Board::find(project)?;
        let existing = board.as_ref().map(Board::prefix);
        if let Some((wanted, existing)) =
            wanted.zip(existing).filter(|(wanted, existing)| wanted != existing)
        {
            refuse!(Conflict, "the board already has the prefix {existing}, not {wanted}"; "leave --prefix out");
        }
        let prefix = existing.or(wanted).cloned().map_or_else(|| DEMO_PREFIX.parse(), Ok)?;
        let cards = todo.join("cards");
        // A new `cards/` would hide every card in `jira/`.
        let has_own_folders = board.as_ref().is_some_and(Board::has_config_file)
            || (todo.join("jira").is_dir() && !cards.is_dir());
        self.file(&todo.join("board.md"), &board::new_board_text(&prefix))?;
        if has_own_folders {
            return Ok(prefix);
        }
        let page = project.layout.tasks.join(format!("{DEMO_TASK}.md"));
        let is_in_use = !store::folders_in(&project.layout.sessions)?.is_empty() && !page.exists();
        if wanted.is_none() && prefix.as_str() == DEMO_PREFIX && !is_in_use {
            self.file(&page, &format!("# {DEMO_TASK}: {DEMO_TITLE}\n\n{DEMO_BRIEF}\n"))?;
            self.demo_card(&cards, &todo.join("jira"))?;
        }
        self.folder(&cards)?;
        Ok(prefix)
    }

    fn demo_card(&mut self, cards: &Utf8Path, legacy: &Utf8Path) -> Result<()> {
        let name = format!("{DEMO_TASK}.md");
        let fields = [
            (Field::Title, DEMO_TITLE),
            (Field::Status, "Selected"),
            (Field::Summary, "A first task to try agent-loop on"),
            (Field::Brief, DEMO_BRIEF),
        ];
        let text =
            board::new_card_text(self.project, &DEMO_TASK.parse()?, &"READY".parse()?, &fields)?;
        let folder = if legacy.join(&name).exists() { legacy } else { cards };
        self.file(&folder.join(name), &text)
    }

    /// Git keeps no empty folder, so one that would stay empty gets a `.gitkeep`.
    fn folder(&mut self, folder: &Utf8Path) -> Result<()> {
        let is_filled = |entry: &Entry| {
            Utf8PathBuf::from(&entry.path).starts_with(self.project.relative(folder))
        };
        let has_entries = folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if has_entries || self.files.iter().any(is_filled) {
            return Ok(());
        }
        self.file(&folder.join(".gitkeep"), "")
    }

    fn file(&mut self, path: &Utf8Path, text: &str) -> Result<()> {
        let action = if self.tx.create(path, text)? { Action::Create } else { Action::Skip };
        self.note(path, action);
        Ok(())
    }

    fn note(&mut self, path: &Utf8Path, action: Action) {
        self.files.push(Entry { path: self.project.relative(path), action });
    }
}
