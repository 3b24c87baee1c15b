//! The files that coding agents keep in a project: which control the hooks, and which are litter.

use camino::Utf8Path;
use serde_json::{Map, Value};

use crate::base::{json, store};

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
