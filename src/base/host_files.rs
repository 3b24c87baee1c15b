//! The files that coding agents keep in a project: which control the hooks, and which are litter.

use camino::Utf8Path;
use serde_json::{Map, Value};

use crate::base::git::{FileId, FileMode, Files, Git};
use crate::base::{digest, json, store};

/// In a project or in the user's home, each of these can switch the hooks off.
pub(crate) const HOOK_SETTINGS: [&str; 16] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".codex/hooks",
    ".codex/hooks.json",
    ".copilot/config.json",
    ".copilot/hooks",
    ".copilot/settings.json",
    ".cursor/hooks",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".github/hooks",
    ".opencode/plugin",
    ".opencode/plugins",
];
pub(crate) const HOST_FOLDERS: [&str; 6] =
    [".claude", ".codex", ".copilot", ".cursor", ".gemini", ".opencode"];

/// A host saves the person's answers here in the middle of a task.
const LOCAL_SETTINGS: [&str; 2] =
    [".claude/settings.local.json", ".github/copilot/settings.local.json"];
/// The keys that a host saves by itself. None of them runs code or affects the hooks.
const PREFERENCES: [&str; 16] = [
    "$schema",
    "allowedUrls",
    "alwaysThinkingEnabled",
    "autoMemoryEnabled",
    "deniedUrls",
    "disabledMcpjsonServers",
    "effortLevel",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "model",
    "outputStyle",
    "permissions",
    "prefersReducedMotion",
    "sandbox",
    "skillOverrides",
    "spinnerTipsEnabled",
];
/// Claude Code's Linux sandbox shields these names by putting an empty file where there is none.
const PLACEHOLDERS: [&str; 11] = [
    ".bash_profile",
    ".bashrc",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
];
/// It also shields the parts of a bare repository. A project may have such names of its own.
const READ_ONLY_PLACEHOLDERS: [&str; 5] = ["HEAD", "config", "hooks", "objects", "refs"];
/// What Claude Code keeps below `.claude/` while it runs.
const RUNTIME_STATE: [&str; 9] = [
    "agent-memory-local",
    "agent-registry.json",
    "assistant-daemon-state.json",
    "checkpoints",
    "first-run",
    "mailbox",
    "routines/.state",
    "scheduled_tasks.json",
    "scheduled_tasks.lock",
];

/// Takes out of a work tree's `files` what hosts made for themselves. What git tracks stays: it is
/// a part of the project, and the pull-request check will see it.
pub(crate) fn leave_out(root: &Utf8Path, git: Option<&Git>, files: &mut Files) {
    let is_tracked = |path: &str| git.is_some_and(|git| git.tracks(path));
    files.retain(|path, _| !is_litter(root, git, path) || is_tracked(path));
    discount_preferences(root, files, is_tracked);
}

/// Whether a host made the file at the root-relative `path` for itself, with no code in it.
fn is_litter(root: &Utf8Path, git: Option<&Git>, path: &str) -> bool {
    // This is asked of every file, so names are looked at first.
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let in_claude = path.split_once(".claude/").map(|(_, inside)| Utf8Path::new(inside));
    let is_empty = |must_be_read_only: bool| {
        root.join(path).symlink_metadata().is_ok_and(|file| {
            file.is_file()
                && file.len() == 0
                && (file.permissions().readonly() || !must_be_read_only)
        })
    };
    let is_state = |inside: &Utf8Path| {
        RUNTIME_STATE.iter().any(|state| inside.starts_with(state))
            && inside.extension().is_none_or(|end| ["json", "jsonl", "lock", "md"].contains(&end))
    };
    ((PLACEHOLDERS.contains(&name) || name == ".claude" || in_claude.is_some()) && is_empty(false))
        || (READ_ONLY_PLACEHOLDERS.contains(&name) && is_empty(true))
        || in_claude.is_some_and(is_state)
        || (folder.contains("worktrees") && git.is_some_and(|git| is_worktree(git, root, path)))
}

/// A worktree of this repository in a folder such as `.claude/worktrees`, where no autoloader looks.
fn is_worktree(git: &Git, root: &Utf8Path, path: &str) -> bool {
    let place = root.join(path);
    path.starts_with('.')
        && place.join(".git").is_file()
        && git.worktree_roots().is_ok_and(|roots| roots.iter().any(|root| root.starts_with(&place)))
}

/// Makes a host's local settings count in `files` only with what is more than a preference, so
/// that granting a permission changes nothing. Switching the hooks off counts even where git
/// ignores the file.
fn discount_preferences(root: &Utf8Path, files: &mut Files, is_tracked: impl Fn(&str) -> bool) {
    for path in LOCAL_SETTINGS {
        let Some(mut settings) = read_settings(&root.join(path)) else { continue };
        let is_plain = files.get(path).map(|file| file.mode == FileMode::Regular);
        if !is_plain.unwrap_or_else(|| turns_hooks_off(&settings)) || is_tracked(path) {
            continue;
        }
        settings.retain(|key, _| !PREFERENCES.contains(&key.as_str()));
        let id = digest::sha256(Value::Object(settings.clone()).to_string()).parse();
        match id.ok().filter(|_| !settings.is_empty()) {
            Some(content) => files.insert(path.into(), FileId { mode: FileMode::Regular, content }),
            None => files.remove(path),
        };
    }
}

/// The project's settings files in which the hooks are switched off.
pub(crate) fn with_hooks_off(root: &Utf8Path) -> impl Iterator<Item = &'static str> {
    let is_off = |path: &&str| read_settings(&root.join(path)).is_some_and(|s| turns_hooks_off(&s));
    HOOK_SETTINGS.into_iter().filter(is_off)
}

fn turns_hooks_off(settings: &Map<String, Value>) -> bool {
    settings.get("disableAllHooks") == Some(&Value::Bool(true))
}

fn read_settings(file: &Utf8Path) -> Option<Map<String, Value>> {
    json::parse(&store::read_text(file).ok()??, file.as_str()).ok()
}
