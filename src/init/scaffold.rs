//! The files that a project needs to pass `verify --strict`, also in a fresh clone.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::json;

use super::test_command;
use crate::base::error::refuse;
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::store::{self, Transaction};
use crate::base::{json, secrets, text};
use crate::board::{self, Board, Field, Prefix};
use crate::proof::{LOADER, LOADER_FILE};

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
/tool-inventory.json
";
/// Also keeps the folder itself in git.
const WORKING_FILES: &str =
    "# Working files. What lasts is in each task's contract and receipt.\n*\n!.gitignore\n";

#[derive(Debug, Default)]
pub(crate) struct Scaffold<'a> {
    /// With one, there is no demo task.
    pub(crate) prefix: Option<&'a Prefix>,
    /// Bring an existing set-up to the settings of a new one.
    pub(crate) enforce: bool,
    /// Commands to add to `policy.checks`.
    pub(crate) checks: &'a [String],
    /// Also write the file through which tests in a container report.
    pub(crate) container: bool,
    pub(crate) dry_run: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Scaffolded {
    pub(crate) dry_run: bool,
    pub(crate) files: Vec<Entry>,
    /// An id to try the workflow with.
    pub(crate) first_task: String,
    /// The commands that every task must pass.
    pub(crate) checks: Vec<String>,
    /// Where there are none: how the project seems to run its tests.
    pub(crate) test_command: Option<&'static str>,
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

/// Overwrites nothing. It adds to `.gitattributes`, and with `enforce` or `checks` to the settings.
pub(crate) fn scaffold(project: &Project, request: &Scaffold<'_>) -> Result<Scaffolded> {
    let project = &clear_of_own_files(project)?;
    let mut writer = Scaffolding { project, tx: project.transaction()?, files: Vec::new() };
    let layout = &project.layout;
    request.checks.iter().try_for_each(|check| secrets::refuse_in("the check", check))?;
    let checks = text::tidy_list(project.config.policy.checks.iter().chain(request.checks));
    let takes_defaults = request.enforce || !project.root.join(CONFIG_FILE).exists();
    writer.settings(takes_defaults, &checks)?;
    writer.file(&layout.state.join(".gitignore"), DISPOSABLE)?;
    if request.container {
        writer.file(&project.root.join(LOADER_FILE), LOADER)?;
    }
    let prefix = writer.board(request.prefix)?;
    writer.folder(&layout.tasks)?;
    writer.folder(&layout.learning.join("findings"))?;
    writer.file(&layout.learning.join("history/.gitattributes"), "*.jsonl merge=union\n")?;
    if takes_defaults {
        writer.leave_out_of_archives()?;
        writer.file(&layout.sessions.join(".gitignore"), WORKING_FILES)?;
        writer.file(
            &layout.recall_with_learning_root(&project.root).join(".gitignore"),
            WORKING_FILES,
        )?;
    }
    writer.folder(&layout.sessions)?;
    if !request.dry_run {
        writer.tx.commit()?;
    }
    Ok(Scaffolded {
        dry_run: request.dry_run,
        files: writer.files,
        first_task: format!("{prefix}-1"),
        test_command: test_command::find(&project.root).filter(|_| checks.is_empty()),
        checks,
    })
}

/// Where the project has a `todo` file or pages of its own in `tasks/`, ours go into the state folder.
fn clear_of_own_files(project: &Project) -> Result<Project> {
    let (mut project, layout) = (project.clone(), &project.layout);
    let is_own_page = |page: &Utf8PathBuf| {
        !page.file_stem().is_some_and(|name| name.ends_with(|c: char| c.is_ascii_digit()))
    };
    let clashes = layout.board.join("todo").is_file()
        || layout.tasks.is_file()
        || store::files_in(&layout.tasks, "md")?.iter().any(is_own_page);
    if clashes && !layout.state.exists() && Board::find(&project)?.is_none() {
        project.layout.board.clone_from(&layout.state);
        project.layout.tasks = layout.state.join("tasks");
    }
    Ok(project)
}

struct Scaffolding<'a> {
    project: &'a Project,
    tx: Transaction,
    files: Vec<Entry>,
}

impl Scaffolding<'_> {
    /// The settings are edited as plain JSON, since they hold keys that only others know.
    fn settings(&mut self, takes_defaults: bool, checks: &[String]) -> Result<()> {
        let path = self.project.root.join(CONFIG_FILE);
        let old: Option<json::Unknown> = json::read(&path)?;
        let mut new =
            old.clone().unwrap_or_else(|| [("version".into(), json!(1))].into_iter().collect());
        if (takes_defaults || !checks.is_empty())
            && let Some(policy) = new.entry("policy").or_insert(json!({})).as_object_mut()
        {
            if takes_defaults {
                policy.shift_remove("mode");
                policy.entry("follow_board").or_insert(json!(true));
            }
            if !checks.is_empty() {
                policy.insert("checks".into(), json!(checks));
            }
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

    /// Composer installs a package from `git archive`, which need not carry the workflow.
    fn leave_out_of_archives(&mut self) -> Result<()> {
        let (project, layout) = (self.project, &self.project.layout);
        let path = project.root.join(".gitattributes");
        let old = store::read_text(&path)?;
        // A project may keep code of its own in `tasks/`.
        let (board, pages) = (layout.board.join("todo"), layout.tasks.join("*.md"));
        let places = [
            &layout.state,
            &board,
            &pages,
            &layout.tasks.join(".gitkeep"),
            &layout.learning,
            &layout.sessions,
        ];
        let is_own = |place: &&&Utf8PathBuf| {
            place.starts_with(&project.root)
                && (**place == &layout.state || !place.starts_with(&layout.state))
        };
        let patterns = places
            .iter()
            .filter(is_own)
            .map(|place| project.relative(place).replace(' ', "[[:space:]]"));
        let lines = patterns.map(|pattern| format!("/{pattern} export-ignore"));
        let is_new =
            |line: &String| !old.iter().flat_map(|old| old.lines()).any(|known| known == line);
        let added: String = lines.filter(is_new).map(|line| line + "\n").collect();
        if added.is_empty() {
            self.note(&path, Action::Skip);
        } else {
            self.tx.append_text(&path, &added)?;
            self.note(&path, if old.is_some() { Action::Update } else { Action::Create });
        }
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
