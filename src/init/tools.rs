//! Which programs an agent can count on. None is run.

use anyhow::Result;
use camino::Utf8Path;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::clock::Time;
use crate::base::project::Project;
use crate::base::{json, store};

const TOOLS: [&str; 6] = ["rg", "rtk", "git", "php", "composer", "docker"];

#[derive(Debug)]
pub(crate) struct Probe<'a> {
    pub(crate) cache: Option<&'a Utf8Path>,
    pub(crate) max_age_seconds: u32,
    pub(crate) refresh: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Inventory {
    pub(crate) generated_at: Time,
    max_age_seconds: u32,
    pub(crate) tools: IndexMap<String, Tool>,
    pub(crate) agent_map_index: MapIndex,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tool {
    available: bool,
    pub(crate) path: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct MapIndex {
    pub(crate) present: bool,
    pub(crate) path: String,
    age_seconds: Option<i64>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Probed {
    #[serde(flatten)]
    pub(crate) inventory: Inventory,
    pub(crate) cache: String,
    pub(crate) from_cache: bool,
}

/// The cached inventory while it is whole and young enough, else a new one.
pub(crate) fn tools(project: &Project, probe: &Probe<'_>) -> Result<Probed> {
    let usual = || project.layout.state.join("tool-inventory.json");
    let path = probe.cache.map_or_else(usual, |typed| project.typed_path(typed));
    let (now, cache) = (project.now(), project.relative(&path));
    let age = |then: jiff::Timestamp| Some(now.instant()?.as_second() - then.as_second());
    let is_usable = |old: &Inventory| {
        let age = old.generated_at.instant().and_then(age);
        age.is_some_and(|age| (0..probe.max_age_seconds.into()).contains(&age))
            && TOOLS.iter().all(|name| old.tools.contains_key(*name))
            && !probe.refresh
    };
    if let Some(inventory) = json::read(&path).ok().flatten().filter(is_usable) {
        return Ok(Probed { inventory, cache, from_cache: true });
    }

    let find = |name: &str| {
        let path = which::which(name).ok().map(|path| path.to_string_lossy().into_owned());
        (name.to_owned(), Tool { available: path.is_some(), path })
    };
    let index = project.layout.map.join("php-symbols.json");
    let built = index.metadata().and_then(|file| file.modified()).ok();
    let inventory = Inventory {
        max_age_seconds: probe.max_age_seconds,
        tools: TOOLS.map(find).into(),
        agent_map_index: MapIndex {
            present: index.is_file(),
            path: project.relative(&index),
            age_seconds: built.and_then(|built| Some(age(built.try_into().ok()?)?.max(0))),
        },
        generated_at: now,
    };
    let mut tx = project.transaction()?;
    if probe.cache.is_some() {
        store::refuse_foreign(&path, &["\"generated_at\"", "\"max_age_seconds\""])?;
    }
    tx.write_json(&path, &inventory)?;
    tx.commit()?;
    Ok(Probed { inventory, cache, from_cache: false })
}
