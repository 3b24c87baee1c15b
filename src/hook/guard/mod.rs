//! The pre-tool hook. It runs on every tool call, so it never looks at the work tree.

mod fence;

use anyhow::Result;
use camino::Utf8Path;

use self::fence::Fences;
use super::payload::{self, Call};
use super::protected::{self, Protected};
use super::shell::{Command, Script};
use super::{place, reserved};
use crate::base::error::{ErrorKind, hint_of, refusal};
use crate::base::php;
use crate::base::project::Project;

/// No system opens a longer one, and a command's operand may be a whole program.
const MAX_PATH_BYTES: usize = 4096;

/// What a call does to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    /// A file tool or a patch changes it.
    Edit,
    /// A command writes into it. Only PHP source is held to the scope: a log is no stray edit.
    Output,
    /// A command puts a copy there.
    Copy,
    /// The scope does not hold here, since this is how a stray file is undone.
    Remove,
    Read,
    Search,
}

/// Why the call may not run, if it may not.
pub(super) fn objection(
    project: &Result<Project>,
    cwd: &Utf8Path,
    call: &Call,
) -> Result<Option<String>> {
    let mut uses = Vec::new();
    let mut add = |folder: &Utf8Path, named: &str, access| {
        uses.push((cwd.join(folder), named.to_owned(), access));
    };
    match call {
        Call::Write(paths) => paths.iter().for_each(|path| add("".into(), path, Access::Edit)),
        Call::Read(paths) => paths.iter().for_each(|path| add("".into(), path, Access::Search)),
        Call::Shell { script, folder } => {
            let (script, start) = (Script::parse(script)?, Utf8Path::new(folder));
            if let Some(objection) = script.commands.iter().find_map(reserved::objection) {
                return Ok(Some(objection));
            }
            for command in &script.commands {
                let folder = start.join(&command.folder);
                for (path, access) in accesses(command) {
                    add(&folder, &path, access);
                }
            }
            for redirection in &script.redirections {
                let access = if redirection.writes { Access::Output } else { Access::Read };
                add(&start.join(&redirection.folder), &redirection.file.text, access);
            }
        }
        Call::Other => {}
    }
    let mut fences = Fences::default();
    for (folder, named, access) in uses {
        let objection = match project {
            _ if folder.as_str().len() + named.len() > MAX_PATH_BYTES => {
                (access == Access::Edit).then(|| "The path is too long to check.".into())
            }
            Ok(project) => judge(project, &mut fences, &folder, &named, access)?,
            Err(error) if access == Access::Edit => {
                let hint = hint_of(error).unwrap_or("ask a person to mend that");
                return Err(refusal(ErrorKind::Invalid, format!("{error:#}"), hint));
            }
            Err(_) => None,
        };
        if objection.is_some() {
            return Ok(objection);
        }
    }
    Ok(None)
}

/// The paths that a command's words give away. Most of what a program does, they do not.
fn accesses(command: &Command) -> Vec<(String, Access)> {
    let operands: Vec<_> = command.operands().map(|word| word.text.clone()).collect();
    let all = |access| operands.iter().map(|path| (path.clone(), access)).collect::<Vec<_>>();
    let in_place = command.arguments.iter().any(|word| {
        ["-i", "-pi", "-Ei", "-ri", "--in-place"].iter().any(|flag| word.text.starts_with(flag))
    });
    match command.name() {
        "apply_patch" | "applypatch" => {
            let files =
                operands.iter().chain(&command.input).flat_map(|p| payload::patched_files(p));
            files.map(|file| (file, Access::Edit)).collect()
        }
        "tee" => all(Access::Output),
        // The first operand is the script.
        "sed" | "perl" if in_place => all(Access::Output).into_iter().skip(1).collect(),
        "rm" | "unlink" | "shred" | "truncate" => all(Access::Remove),
        name @ ("mv" | "cp" | "ln" | "install" | "rsync") => {
            let Some((target, sources)) = operands.split_last() else { return Vec::new() };
            let taken = if name == "mv" { Access::Remove } else { Access::Search };
            let mut found = vec![(target.clone(), Access::Copy)];
            for source in sources {
                let name = Utf8Path::new(source).file_name().unwrap_or_default();
                found.extend([(source.clone(), taken), (format!("{target}/{name}"), Access::Copy)]);
            }
            found
        }
        "dd" => {
            let file = |word: &String| match word.split_once('=')? {
                ("of", path) => Some((path.to_owned(), Access::Output)),
                (_, path) => Some((path.to_owned(), Access::Read)),
            };
            operands.iter().filter_map(file).collect()
        }
        "grep" | "rg" | "ag" => all(Access::Search),
        "ls" | "echo" | "printf" | "test" | "stat" => Vec::new(),
        _ => all(Access::Read),
    }
}

fn judge(
    own: &Project,
    fences: &mut Fences,
    cwd: &Utf8Path,
    named: &str,
    access: Access,
) -> Result<Option<String>> {
    let reads = matches!(access, Access::Read | Access::Search);
    let written = place::as_written(cwd, named);
    if !reads && Protected::is_hook_setting(&written) {
        return Ok(Some(Protected::HookSettings.objection(&own.relative(&written))));
    }
    for path in place::meanings(cwd, named) {
        let other = if reads { None } else { place::other_project(own, &path)? };
        let project = other.as_ref().unwrap_or(own);
        let shown = project.relative(&path);
        let protection = match access {
            Access::Read | Access::Search => None,
            Access::Remove => Protected::of_removed(project, &path),
            _ => Protected::of(project, &path),
        };
        let is_fenced = path.starts_with(&project.root)
            && match access {
                Access::Edit => true,
                Access::Output => php::is_source_path(&shown) && !shown.contains(['$', '`', '*']),
                _ => false,
            };
        let objection = match protection {
            Some(protected) => Some(protected.objection(&shown)),
            None if is_fenced => fences.objection(project, &shown)?,
            None if reads
                && protected::shows_answer_key(project, &path, access == Access::Search) =>
            {
                Some(format!(
                    "Reading {shown} would show an edit's answer key. \
                     Answer the questions from the code, in the bundle's agent-result.json."
                ))
            }
            None => None,
        };
        if objection.is_some() {
            return Ok(objection);
        }
    }
    Ok(None)
}
