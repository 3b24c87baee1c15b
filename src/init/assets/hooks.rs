//! A project's own Codex hooks: `hooks.json`, and the PHP scripts in `hooks/` that it names.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde::Deserialize;

use super::{Asset, File, Found};
use crate::base::{json, store, text};

pub(in crate::init) const HOOKS_FILE: &str = "hooks.json";
const REQUIRED_EVENTS: [&str; 3] = ["SessionStart", "SubagentStart", "PreToolUse"];
const PROJECT_TOP: &str = "$(git rev-parse --show-toplevel)";
const SCRIPT_FOLDER: &str = "/.codex/hooks/";

#[derive(Deserialize)]
struct Definition {
    hooks: BTreeMap<String, Vec<Group>>,
}

#[derive(Deserialize)]
struct Group {
    hooks: Vec<Handler>,
}

#[derive(Deserialize)]
struct Handler {
    r#type: String,
    command: String,
}

pub(super) fn read(root: &Utf8Path) -> Result<Found> {
    let path = root.join(HOOKS_FILE);
    if !path.exists() && !root.join("hooks").is_dir() {
        return Ok(Found::new());
    }
    let text = store::read_text(&path)?.with_context(|| format!("{path} is missing"))?;
    let scripts = scripts_in(&json::parse(&text, path.as_str())?).with_context(|| path.clone())?;
    let names = scripts.iter().map(|script| format!("hooks/{script}")).chain([HOOKS_FILE.into()]);
    Ok(names.map(|name| (name.clone(), copy_of(&root.join(name)))).collect())
}

fn copy_of(path: &Utf8Path) -> Result<Asset> {
    let bytes = store::read_bytes(path)?.with_context(|| format!("{path} is missing"))?;
    ensure!(!text::decode(&bytes).trim().is_empty(), "{path} is blank");
    // Codex reads JSON only as UTF-8 with no byte order mark.
    let is_json = path.extension() == Some("json");
    let bytes = if is_json { text::Encoding::decode(&bytes).0.into_owned().into() } else { bytes };
    Ok(Asset::Copied([(String::new(), File { bytes, origin: path.to_owned() })].into()))
}

fn scripts_in(definition: &Definition) -> Result<BTreeSet<String>> {
    for event in REQUIRED_EVENTS {
        ensure!(definition.hooks.contains_key(event), "the event {event} is missing");
    }
    let mut scripts = BTreeSet::new();
    for (event, groups) in &definition.hooks {
        let is_filled = !groups.is_empty() && groups.iter().all(|group| !group.hooks.is_empty());
        ensure!(is_filled, "{event} has an empty list of hooks");
        for Handler { r#type, command } in groups.iter().flat_map(|group| &group.hooks) {
            ensure!(r#type == "command", "{event} has a hook whose type is not `command`");
            let named: Vec<_> = command.split(SCRIPT_FOLDER).skip(1).filter_map(script).collect();
            ensure!(
                command.contains(PROJECT_TOP) && !named.is_empty(),
                "a command of {event} must run {PROJECT_TOP}{SCRIPT_FOLDER}NAME.php"
            );
            scripts.extend(named);
        }
    }
    Ok(scripts)
}

/// The script whose name starts `rest`, unless that name would lead out of its folder.
fn script(rest: &str) -> Option<String> {
    let word = rest.split(|c: char| c == '"' || c.is_whitespace()).next()?;
    let name = format!("{}.php", word.rsplit_once(".php")?.0);
    (crate::base::scope::normalize(&name)? == name).then_some(name)
}
