//! The command runner: another program gets the prompt, and does the work.

use std::time::Duration;

use super::outcome::{Outcome, Transcript};
use super::request::Command;
use crate::base::process::{End, Job, Stream};
use crate::base::project::Project;

// The exit codes that a shell and `timeout(1)` give in these cases.
const TIMED_OUT: u32 = 124;
const CANNOT_START: u32 = 126;
const NOT_FOUND: u32 = 127;
const INTERRUPTED: u32 = 130;

impl Command {
    /// Whatever goes wrong is part of the outcome, since the bundle has to record it.
    pub(super) fn run(&self, project: &Project, prompt: &str, timeout: Duration) -> Outcome {
        let (mut stdout, mut stderr) = (Transcript::default(), Transcript::default());
        let name = &self.program;
        // A path is typed in the working directory, and the program starts in the root.
        let program = if name.contains('/') { project.typed_path(name) } else { name.into() };
        let job = Job::new(&program, &project.root).args(&self.arguments).input(prompt);
        let end = job.timeout(timeout).run(|stream, bytes| match stream {
            Stream::Stdout => stdout.push(bytes),
            Stream::Stderr => stderr.push(bytes),
        });
        let (exit_code, trouble) = match end {
            Ok(End::Exited(code)) => (code, None),
            Ok(End::TimedOut) => {
                let seconds = timeout.as_secs();
                (TIMED_OUT, Some(format!("`{name}` timed out after {seconds} s, and was stopped")))
            }
            Ok(End::Interrupted) => {
                (INTERRUPTED, Some(format!("`{name}` was interrupted, and was stopped")))
            }
            Err(error) if program.is_absolute() && program.exists() => {
                (CANNOT_START, Some(project.describe(&error)))
            }
            Err(error) => (NOT_FOUND, Some(project.describe(&error))),
        };
        if let Some(trouble) = &trouble {
            stderr.note(trouble);
        }
        let failure = (exit_code != 0).then(|| format!("`{name}` exited with {exit_code}"));
        Outcome::ran(exit_code, stdout, stderr, trouble.or(failure))
    }
}
