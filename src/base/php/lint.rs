//! The syntax check: `php -l` where there is a PHP, else the grammar's opinion.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::parse;
use super::problems::{problems, syntax_error};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Hint, refuse};
use crate::base::json::{self, display_as_json_name};
use crate::base::process::{End, Job};
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::{store, text};

const TIME_LIMIT: Duration = Duration::from_mins(1);
const PHP_HINT: &str = "set \"php\" in .agent-loop/init.json to the argv that runs PHP in the \
                        project's folder, such as [\"docker\", \"compose\", \"exec\", \"-T\", \"app\", \"php\"]";

/// Checks the files of one project.
#[derive(Debug)]
pub(crate) struct Linter<'a> {
    project: &'a Project,
    /// The program and its first arguments; `None` without PHP.
    php: Option<(String, Vec<String>)>,
}

/// Who judged a file. Records must say which: the grammar accepts some code that PHP refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Checker {
    #[serde(rename = "php -l")]
    Php,
    #[serde(rename = "tree-sitter")]
    TreeSitter,
}
display_as_json_name!(Checker);

/// The verdict on one file.
#[derive(Clone, Debug)]
pub(crate) struct Lint {
    pub(crate) path: String,
    pub(crate) checker: Checker,
    /// 0, or 255 as PHP has it for a syntax error.
    pub(crate) exit_code: u32,
    pub(crate) problems: Vec<Diagnostic>,
}

impl Lint {
    pub(crate) fn passed(&self) -> bool {
        self.exit_code == 0
    }
}

impl<'a> Linter<'a> {
    /// Uses the `"php"` argv of the settings, else `php` on PATH, else tree-sitter.
    pub(crate) fn new(project: &'a Project) -> Result<Self> {
        #[derive(Deserialize)]
        struct Settings {
            php: Option<Argv>,
        }
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "\"php\" must be a list of words")]
        enum Argv {
            Words(Vec<String>),
            Line(String),
        }

        let settings = json::read::<Settings>(&project.root.join(CONFIG_FILE))?;
        let words = match settings.and_then(|settings| settings.php) {
            Some(Argv::Words(words)) => words,
            Some(Argv::Line(line)) => shlex::split(&line).unwrap_or_default(),
            None if which::which("php").is_ok() => vec!["php".into()],
            None => return Ok(Self { project, php: None }),
        };
        let Some((program, arguments)) = words.split_first() else {
            refuse!(Settings, "\"php\" in {CONFIG_FILE} names no program"; "{PHP_HINT}");
        };
        Ok(Self { project, php: Some((program.clone(), arguments.to_vec())) })
    }

    pub(crate) fn checker(&self) -> Checker {
        if self.php.is_some() { Checker::Php } else { Checker::TreeSitter }
    }

    /// Checks the file at `path`, relative to the root, as it is on disk.
    ///
    /// The grammar also flags some valid PHP, so it excuses the errors that `before` had.
    /// A PHP that cannot be run is an error, never a verdict.
    pub(crate) fn check(&self, path: &str, before: Option<&[u8]>) -> Result<Lint> {
        let problems = if let Some((program, arguments)) = &self.php {
            self.ask_php(program, arguments, path)?
        } else {
            let Some(source) = store::read_bytes(&self.project.root.join(path))? else {
                refuse!(NotFound, "{path} does not exist"; "name a file below the project's root");
            };
            new_problems(&source, before)
        };
        let exit_code = if problems.is_empty() { 0 } else { 255 };
        let problems = problems.into_iter().map(|problem| problem.at(path)).collect();
        Ok(Lint { path: path.into(), checker: self.checker(), exit_code, problems })
    }

    fn ask_php(&self, program: &str, arguments: &[String], path: &str) -> Result<Vec<Diagnostic>> {
        let file = if path.starts_with('-') { format!("./{path}") } else { path.into() };
        let job = Job::new(program, &self.project.root).args(arguments).args(["-l", &file]);
        let done = job.timeout(TIME_LIMIT).capture().hint(PHP_HINT)?;
        let output = text::decode(&[&done.stderr[..], b"\n", &done.stdout].concat());
        match done.end {
            End::Exited(0) => Ok(Vec::new()),
            End::Exited(255) => Ok(vec![php_problem(&output, &file)]),
            End::Exited(code) => refuse!(
                External,
                "`{program}` could not check {path} (exit {code}): {}", text::cut(output.trim(), 300);
                "{PHP_HINT}"
            ),
            End::TimedOut => {
                refuse!(External, "`{program}` did not check {path} in time"; "{PHP_HINT}")
            }
            End::Interrupted => {
                refuse!(Interrupted, "the syntax check was interrupted"; "run it again")
            }
        }
    }
}

/// Reads `PHP Parse error:  syntax error, … in a.php on line 3`.
fn php_problem(output: &str, file: &str) -> Diagnostic {
    let said = output.lines().find(|line| line.contains(" error:")).unwrap_or(output).trim();
    let said = said.split_once(" error:").map_or(said, |(_, rest)| rest.trim());
    match said.rsplit_once(" on line ") {
        Some((message, line)) => {
            let message = message.strip_suffix(&format!(" in {file}")).unwrap_or(message);
            syntax_error(line.trim().parse().ok(), message)
        }
        None => syntax_error(None, said),
    }
}

/// The grammar's complaints about `source`, less one for each like it about `before`.
fn new_problems(source: &[u8], before: Option<&[u8]>) -> Vec<Diagnostic> {
    let of = |source| match parse(source) {
        Some(tree) => problems(&tree, source),
        None => vec![syntax_error(None, "too large to check without PHP")],
    };
    let mut excused = before.map(of).unwrap_or_default();
    let mut found = of(source);
    found.retain(|problem| {
        let same = |old: &Diagnostic| old.line.is_some() && old.message == problem.message;
        excused.iter().position(same).map(|at| excused.swap_remove(at)).is_none()
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_errors_count_without_php() {
        let old = b"<?php\nuse A\\{B,,};\nfunction f() { return 1; }\n";
        let moved = b"<?php\n\n\nuse A\\{B,,};\nfunction f() { return 2; }\n";
        let broken = b"<?php\nuse A\\{B,,};\nfunction f() { return 1 }\n";
        assert_eq!(new_problems(old, None).len(), 1);
        assert_eq!(new_problems(moved, Some(old)), []);
        let found = new_problems(broken, Some(old));
        assert_eq!(found, [syntax_error(Some(3), "syntax error, missing `;`")]);
    }

    #[test]
    fn the_message_of_php_is_split_from_its_place() {
        let output =
            "PHP Parse error:  Unclosed '{' on line 2 in a.php on line 4\nErrors parsing a.php";
        let expected = syntax_error(Some(4), "Unclosed '{' on line 2");
        assert_eq!(php_problem(output, "a.php"), expected);
    }
}
