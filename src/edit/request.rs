//! What an edit is asked to do, and `request.json`, which records it.

use std::time::Duration;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::bundle::stored;
use crate::base::ids::{self, TaskId};
use crate::base::json::display_as_json_name;
use crate::base::project::Project;
use crate::base::record::version_one;
use crate::base::{digest, php};

const SLUG_BYTES: usize = 48;

/// Paths are absolute.
#[derive(Debug)]
pub(crate) struct Request {
    /// `Class::method` or a function, as typed.
    pub(crate) target: String,
    pub(crate) instruction: String,
    pub(crate) task: Option<TaskId>,
    pub(crate) output_folder: Option<Utf8PathBuf>,
    pub(crate) map: MapOptions,
    pub(crate) focus: Vec<String>,
    pub(crate) runner: Runner,
    pub(crate) dry_run: bool,
}

#[derive(Debug)]
pub(crate) struct MapOptions {
    pub(crate) index: Utf8PathBuf,
    pub(crate) root: Utf8PathBuf,
    /// If it is empty, a rebuild keeps the paths that the index has.
    pub(crate) paths: Vec<String>,
    /// If it is empty, a rebuild keeps the excludes that the index has.
    pub(crate) excludes: Vec<String>,
    pub(crate) rebuild: Rebuild,
    /// The two PHPStan options are recorded in `request.json`, and have no effect.
    pub(crate) phpstan_configuration: Option<Utf8PathBuf>,
    pub(crate) phpstan_memory_limit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rebuild {
    IfStale,
    Always,
    Never,
}

#[derive(Debug)]
pub(crate) struct Runner {
    pub(crate) name: RunnerName,
    pub(crate) command: Option<Command>,
    pub(crate) timeout: Duration,
    pub(crate) replacement: Option<Replacement>,
    pub(crate) print_prompt: bool,
}

/// Both texts as they were typed, which need not be UTF-8.
#[derive(Debug)]
pub(crate) struct Replacement {
    pub(crate) old: Vec<u8>,
    pub(crate) new: Vec<u8>,
}

#[derive(Debug, Serialize)]
pub(super) struct Texts {
    pub(super) old: String,
    pub(super) new: String,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub(crate) program: String,
    pub(crate) arguments: Vec<String>,
}

impl Replacement {
    pub(super) fn texts(&self) -> Texts {
        Texts { old: php::decode(&self.old).into(), new: php::decode(&self.new).into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunnerName {
    /// Only write the bundle; you or your agent do the work
    Stdout,
    /// Give the prompt to --runner-command
    Command,
    /// Replace --replace-old by --replace-new
    Mechanical,
    /// Mechanical if both texts are given, else stop; never starts a model
    Auto,
    #[value(skip)]
    None,
}
display_as_json_name!(RunnerName);

/// The runner that a request comes down to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Route<'a> {
    Stdout,
    Command(&'a Command),
    Mechanical(&'a Replacement),
    Escalation,
}

impl Route<'_> {
    pub(super) fn name(self) -> RunnerName {
        match self {
            Self::Stdout => RunnerName::Stdout,
            Self::Command(_) => RunnerName::Command,
            Self::Mechanical(_) => RunnerName::Mechanical,
            Self::Escalation => RunnerName::None,
        }
    }
}

impl Runner {
    pub(super) fn route(&self) -> Route<'_> {
        match (self.name, &self.command, &self.replacement) {
            (RunnerName::Stdout, ..) => Route::Stdout,
            (RunnerName::Command, Some(command), _) => Route::Command(command),
            (RunnerName::Mechanical | RunnerName::Auto, _, Some(replacement)) => {
                Route::Mechanical(replacement)
            }
            _ => Route::Escalation,
        }
    }
}

impl Request {
    /// Without `--task`, the same request always gets the same id, and so the same folder.
    pub(super) fn task_id(&self) -> TaskId {
        self.task.clone().unwrap_or_else(|| {
            let mut slug = ids::slug(&self.target).unwrap_or_else(|| "target".into());
            slug.truncate(SLUG_BYTES);
            let hash = digest::sha256([&self.target, "\0", &self.instruction].concat());
            TaskId::for_label(&format!("edit-{slug}-{hash:.12}"))
        })
    }

    pub(super) fn shown_target(&self) -> &str {
        self.target.trim_start_matches('\\')
    }

    pub(super) fn to_file(&self, project: &Project) -> impl Serialize {
        let Self { map, runner, .. } = self;
        RequestFile {
            schema_version: version_one(),
            task_id: self.task_id(),
            target: self.shown_target(),
            instruction: &self.instruction,
            project_root: ".",
            recall_root: stored(project, &project.layout.learning),
            map: StoredMap {
                map_index: stored(project, &map.index),
                map_root: stored(project, &map.root),
            },
            map_paths: if map.paths.is_empty() { vec![".".into()] } else { map.paths.clone() },
            map_excludes: &map.excludes,
            focus_terms: &self.focus,
            phpstan_configuration: map.phpstan_configuration.as_ref().map(|f| stored(project, f)),
            phpstan_memory_limit: map.phpstan_memory_limit.as_deref(),
            force_map_rebuild: map.rebuild == Rebuild::Always,
            allow_map_rebuild: map.rebuild != Rebuild::Never,
            dry_run: self.dry_run,
            runner: RunnerEntry {
                name: runner.name,
                command: runner.command.as_ref().map(|command| command.program.as_str()),
                arguments: runner.command.as_ref().map_or(&[], |command| &command.arguments),
                timeout_seconds: runner.timeout.as_secs(),
                print_prompt: runner.print_prompt,
                replacement_old: runner.replacement.as_ref().map(|r| r.texts().old),
                replacement_new: runner.replacement.as_ref().map(|r| r.texts().new),
            },
        }
    }
}

/// The part of `request.json` that verification reads back. Paths start at the project's root.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredMap {
    pub(super) map_index: String,
    pub(super) map_root: String,
}

#[derive(Serialize)]
struct RequestFile<'a> {
    schema_version: String,
    task_id: TaskId,
    target: &'a str,
    instruction: &'a str,
    project_root: &'a str,
    recall_root: String,
    #[serde(flatten)]
    map: StoredMap,
    map_paths: Vec<String>,
    map_excludes: &'a [String],
    focus_terms: &'a [String],
    phpstan_configuration: Option<String>,
    phpstan_memory_limit: Option<&'a str>,
    force_map_rebuild: bool,
    allow_map_rebuild: bool,
    dry_run: bool,
    runner: RunnerEntry<'a>,
}

#[derive(Serialize)]
struct RunnerEntry<'a> {
    name: RunnerName,
    command: Option<&'a str>,
    arguments: &'a [String],
    timeout_seconds: u64,
    print_prompt: bool,
    replacement_old: Option<String>,
    replacement_new: Option<String>,
}
