//! The script through which hosts start an agent-loop that Composer installed.
//!
//! It is committed, so it is there in a new worktree, where `vendor/` is not.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::composer::Manifest;
use crate::base::git::Git;
use crate::base::project::Project;
use crate::base::store::{self, Transaction};
use crate::base::text::shell_word;
use crate::init::{Change, Host, Report};

pub(crate) const LAUNCHER: &str = ".agent-loop/bin/agent-loop";
const SUBJECT: &str = "launcher for the Composer install";

/// How a host starts agent-loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Program {
    OnPath,
    /// With the project's folder below the work tree's top: empty, or ending in `/`.
    Launcher {
        prefix: String,
    },
}

impl Program {
    /// For new entries.
    pub(super) fn of(project: &Project) -> Self {
        Self::choose(&project.root, Manifest::of(&project.root).requires_agent_loop())
    }

    /// As the entries in this file have it.
    pub(super) fn named_in(root: &Utf8Path, file: &Utf8Path) -> Self {
        let text = store::read_text(file).ok().flatten().unwrap_or_default();
        Self::choose(root, text.contains(LAUNCHER) && root.join(LAUNCHER).exists())
    }

    fn choose(root: &Utf8Path, is_launcher: bool) -> Self {
        let prefix = Git::around(root).map(|git| git.prefix().to_owned()).unwrap_or_default();
        if is_launcher { Self::Launcher { prefix } } else { Self::OnPath }
    }

    /// As a shell word, for a command that starts where `host` starts its hooks.
    pub(super) fn in_hook_of(&self, host: Host) -> String {
        match (self, host) {
            (Self::OnPath, _) => "agent-loop".into(),
            // Its hooks run wherever the agent has moved to. Other hosts run them too, in the root.
            (_, Host::Claude) => format!(r#""${{CLAUDE_PROJECT_DIR:-.}}"/{LAUNCHER}"#),
            // It may be started in any subfolder.
            (Self::Launcher { prefix }, Host::Codex) => {
                let prefix = if prefix.is_empty() { "".into() } else { shell_word(prefix) };
                format!(r#""$(git rev-parse --show-toplevel)"/{prefix}{LAUNCHER}"#)
            }
            _ => LAUNCHER.into(),
        }
    }

    /// For a server that starts in the project's root.
    pub(super) fn file(&self) -> &'static str {
        if *self == Self::OnPath { "agent-loop" } else { LAUNCHER }
    }
}

pub(super) fn write(project: &Project, tx: &mut Transaction, report: &mut Report) -> Result<()> {
    let package = Manifest::of(&project.root).package_folder();
    let script = include_str!("launcher.sh").replace("@PACKAGE@", &shell_word(&package));
    let executable = Utf8PathBuf::try_from(std::env::current_exe()?)?;
    let files = [
        (project.root.join(LAUNCHER), script, Some(executable)),
        // A shell cannot read a script that git has checked out with CRLF.
        (attributes(project), "* text eol=lf\n".into(), None),
    ];
    for (path, text, model) in files {
        let change = match tx.read(&path)? {
            Some(old) if old == text.as_bytes() => continue,
            Some(_) => Change::Update,
            None => Change::Create,
        };
        tx.write_like(&path, text, model.as_ref().unwrap_or(&path))?;
        report.changed(change, project.relative(&path), SUBJECT);
    }
    Ok(())
}

pub(super) fn remove(project: &Project, tx: &mut Transaction, report: &mut Report) -> Result<()> {
    for path in [project.root.join(LAUNCHER), attributes(project)] {
        if path.exists() {
            tx.remove(&path)?;
            report.changed(Change::Remove, project.relative(&path), SUBJECT);
        }
    }
    Ok(())
}

fn attributes(project: &Project) -> Utf8PathBuf {
    project.root.join(LAUNCHER).with_file_name(".gitattributes")
}
