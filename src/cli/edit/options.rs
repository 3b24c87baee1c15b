//! The options of `agent-loop edit`, and the request that they spell.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::text;
use crate::cli::non_blank;
use crate::edit::{Command, MapOptions, Rebuild, Replacement, Request, Runner, RunnerName};
use crate::map::Place;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// `Class::method` or a function, by its short or full name
    #[arg(required = true, value_parser = non_blank)]
    target: Option<String>,
    /// What to change, in plain words
    #[arg(last = true, required = true)]
    instruction: Vec<String>,
    /// The task that this edit is for; its approved scope and commands then apply
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Show only the lines around this text, and no related code (repeatable)
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    focus: Vec<String>,
    /// Print the prompt (with the stdout runner)
    #[arg(long)]
    print_prompt: bool,
    /// Write the bundle, and run no runner
    #[arg(long)]
    dry_run: bool,
    /// The bundle's folder [default: .agent-loop/edit/<task>]
    #[arg(long, value_name = "DIR", value_parser = path)]
    output_dir: Option<Utf8PathBuf>,
    /// The learning root, if it is not the project's own
    #[arg(long, value_name = "DIR", value_parser = path)]
    recall_root: Option<Utf8PathBuf>,
    #[command(flatten)]
    runner: RunnerArgs,
    #[command(flatten)]
    map: MapArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Runner")]
struct RunnerArgs {
    /// Who makes the change
    #[arg(long, value_enum, default_value = "stdout")]
    runner: RunnerName,
    /// The program that gets the prompt on its standard input; no shell is used
    #[arg(long, value_name = "PROGRAM", value_parser = non_blank, required_if_eq("runner", "command"))]
    runner_command: Option<String>,
    /// An argument for it (repeatable). The bundle stores it as given, so pass no secret here
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    runner_arg: Vec<String>,
    /// Stop the program and all that it started after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    runner_timeout: u64,
    /// The text to replace, which must occur exactly once in the target
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(requires = "replace_new", required_if_eq("runner", "mechanical"))]
    replace_old: Option<OsString>,
    /// What takes its place; may be empty
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "replace_old")]
    replace_new: Option<OsString>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Map")]
struct MapArgs {
    /// The map to use [default: .agent-map/php-symbols.json]
    #[arg(long, value_name = "FILE", value_parser = path)]
    map_index: Option<Utf8PathBuf>,
    /// The folder that the map describes [default: the project's root]
    #[arg(long, value_name = "DIR", value_parser = path)]
    map_root: Option<Utf8PathBuf>,
    /// What a build indexes, separated by commas [default: what the map has, else everything]
    #[arg(long, value_name = "PATHS", value_delimiter = ',', value_parser = non_blank)]
    map_paths: Vec<String>,
    /// A pattern with delimiters, such as '~/Legacy/~i', that a build leaves out (repeatable)
    #[arg(long, value_name = "REGEX", value_parser = non_blank)]
    map_exclude: Vec<String>,
    /// Build the map anew, even if it is fresh
    #[arg(long)]
    rebuild_map: bool,
    /// Fail if the map is missing or stale, instead of building it
    #[arg(long, conflicts_with = "rebuild_map")]
    no_rebuild_map: bool,
    #[arg(long, hide = true, value_parser = path)]
    phpstan_config: Option<Utf8PathBuf>,
    #[arg(long, hide = true, value_parser = memory_limit)]
    phpstan_memory_limit: Option<String>,
}

impl Args {
    /// Also points `project` at the learning root that was named.
    pub(super) fn request(&self, project: &mut Project) -> Result<Request> {
        let instruction = self.instruction.join(" ").trim().to_owned();
        if instruction.is_empty() {
            refuse!(Invalid, "the instruction is blank"; "say after `--` what should change");
        }
        if let Some(typed) = &self.recall_root {
            project.layout.learning = existing_folder(project, "--recall-root", typed)?;
        }
        Ok(Request {
            target: self.target.clone().unwrap_or_default(),
            instruction,
            task: self.task.clone(),
            output_folder: self.output_dir.as_ref().map(|typed| project.typed_path(typed)),
            map: self.map.options(project)?,
            focus: text::tidy_list(&self.focus),
            runner: self.runner.runner(self.print_prompt)?,
            dry_run: self.dry_run,
        })
    }
}

impl RunnerArgs {
    fn runner(&self, print_prompt: bool) -> Result<Runner> {
        let bytes = |typed: &OsString| typed.as_encoded_bytes().to_vec();
        let texts = self.replace_old.as_ref().zip(self.replace_new.as_ref());
        let replacement = texts.map(|(old, new)| Replacement { old: bytes(old), new: bytes(new) });
        if let Some(Replacement { old, .. }) = &replacement {
            if !matches!(self.runner, RunnerName::Mechanical | RunnerName::Auto) {
                refuse!(Invalid, "the {} runner replaces nothing", self.runner; "add --runner mechanical");
            }
            if old.trim_ascii().is_empty() {
                refuse!(Invalid, "--replace-old is blank"; "give the text to replace");
            }
        }
        let command = |program| Command { program, arguments: self.runner_arg.clone() };
        Ok(Runner {
            name: self.runner,
            command: self.runner_command.clone().map(command),
            timeout: Duration::from_secs(self.runner_timeout),
            replacement,
            print_prompt,
        })
    }
}

impl MapArgs {
    fn options(&self, project: &Project) -> Result<MapOptions> {
        let (own, typed_path) = (Place::of(project), |typed| project.typed_path(typed));
        let root = self.map_root.as_ref().map(|root| existing_folder(project, "--map-root", root));
        Ok(MapOptions {
            index: self.map_index.as_ref().map_or(own.header, typed_path),
            root: root.transpose()?.unwrap_or(own.root),
            paths: text::tidy_list(&self.map_paths),
            excludes: self.map_exclude.clone(),
            rebuild: match (self.rebuild_map, self.no_rebuild_map) {
                (true, _) => Rebuild::Always,
                (_, true) => Rebuild::Never,
                _ => Rebuild::IfStale,
            },
            phpstan_configuration: self.phpstan_config.as_ref().map(typed_path),
            phpstan_memory_limit: self.phpstan_memory_limit.clone(),
        })
    }
}

fn existing_folder(project: &Project, option: &str, typed: &Utf8PathBuf) -> Result<Utf8PathBuf> {
    match project.typed_path(typed).canonicalize_utf8() {
        Ok(folder) if folder.is_dir() => Ok(folder),
        _ => {
            refuse!(NotFound, "{option} {typed} is no folder"; "name one that exists, or leave the option out")
        }
    }
}

pub(super) fn path(typed: &str) -> Result<Utf8PathBuf, &'static str> {
    non_blank(typed).map(|_| typed.into())
}

fn memory_limit(typed: &str) -> Result<String, &'static str> {
    let limit = typed.trim().to_ascii_uppercase();
    let number = limit.strip_suffix(['K', 'M', 'G']).unwrap_or(&limit);
    let is_valid = number.parse::<std::num::NonZeroU64>().is_ok() && !number.starts_with('+');
    if is_valid { Ok(limit) } else { Err("write it like 512M") }
}
