//! The coding agents that call our hooks, and the trace that each call leaves.

use std::io::Write;

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::base::clock::Time;
use crate::base::json::display_as_json_name;
use crate::base::project::Project;
use crate::base::store::{self, IGNORE_ALL};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Host {
    /// Claude Code
    #[value(alias = "claude-code")]
    Claude,
    /// OpenAI Codex
    #[value(alias = "openai-codex")]
    Codex,
    /// Gemini CLI
    #[value(alias = "gemini-cli")]
    Gemini,
    /// GitHub Copilot, as CLI or in VS Code
    #[value(alias = "github-copilot")]
    Copilot,
    /// OpenCode
    Opencode,
    /// Cursor
    Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Event {
    /// Give the active task's context
    SessionStart,
    /// Deny a tool call that leaves the contract
    PreTool,
    /// Send the agent back to work while a gate that it can fix fails
    Stop,
}
display_as_json_name!(Host, Event);

impl Host {
    pub(crate) const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::Opencode, Self::Cursor];

    /// The events that the host lets a hook decide.
    pub(crate) fn events(self) -> &'static [Event] {
        match self {
            Self::Opencode => &[Event::SessionStart, Event::PreTool],
            _ => &[Event::SessionStart, Event::PreTool, Event::Stop],
        }
    }

    pub(crate) fn last_run(self, project: &Project, event: Event) -> Option<Time> {
        let text = self.note(project, &event.to_string()).read()?;
        Some(text.trim().parse::<jiff::Timestamp>().ok()?.into())
    }

    pub(crate) fn record_run(self, project: &Project, event: Event) {
        // Only `init doctor` misses it.
        let _ = self.note(project, &event.to_string()).write(project.now().as_str());
    }

    pub(crate) fn note(self, project: &Project, name: &str) -> HookNote {
        let folder = project.layout.cache().join("hooks");
        HookNote { path: folder.join(format!("{self}.{name}")), folder }
    }
}

/// One line that a hook keeps between calls.
///
/// It is disposable, so it takes no transaction: a hook must not wait for the lock or the disk.
#[derive(Debug)]
pub(crate) struct HookNote {
    folder: Utf8PathBuf,
    path: Utf8PathBuf,
}

impl HookNote {
    pub(crate) fn read(&self) -> Option<String> {
        store::read_text(&self.path).ok().flatten()
    }

    pub(crate) fn write(&self, line: &str) -> std::io::Result<()> {
        if self.is_behind_link() {
            return Err(std::io::Error::other(format!("{} is behind a link", self.path)));
        }
        if !self.folder.is_dir() {
            fs_err::create_dir_all(&self.folder)?;
            fs_err::write(self.folder.join(".gitignore"), IGNORE_ALL)?;
        }
        // Emptying a file first would make some file systems flush it.
        let mut file = fs_err::OpenOptions::new().write(true).create(true).open(&self.path)?;
        file.write_all(line.as_bytes())?;
        file.set_len(line.len() as u64)
    }

    pub(crate) fn remove(&self) {
        if !self.is_behind_link() {
            let _ = fs_err::remove_file(&self.path);
        }
    }

    /// Looks at the note, its folder, the cache and the state folder.
    fn is_behind_link(&self) -> bool {
        self.path.ancestors().take(4).any(camino::Utf8Path::is_symlink)
    }
}
