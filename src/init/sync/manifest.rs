//! `.agent-loop-manifest.json`: which entries of an agent's folder are our copies.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::base::error::refuse;
use crate::base::{json, scope, store};
use crate::init::Kind;
use crate::init::assets::HOOKS_FILE;
use crate::init::settings::Agent;

const FILE: &str = ".agent-loop-manifest.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest<Entries = BTreeSet<String>> {
    version: u32,
    kind: String,
    agent: String,
    pub(super) entries: Entries,
    /// What each entry held when it was copied. The PHP tool records none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) digests: BTreeMap<String, String>,
    /// The entries whose content is the user's.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) adopted: BTreeSet<String>,
    #[serde(flatten)]
    unknown: json::Unknown,
}

/// An entry of version 1, or of the PHP tool's version 2.
#[derive(Deserialize)]
#[serde(untagged)]
enum StoredEntry {
    Name(String),
    Record {
        target: String,
        #[serde(default)]
        adopted: bool,
    },
}

impl Manifest {
    pub(super) fn empty(kind: Kind, agent: Agent) -> Self {
        let (entries, digests, adopted, unknown) = Default::default();
        let (kind, agent) = (kind.to_string(), agent.to_string());
        Self { version: 1, kind, agent, entries, digests, adopted, unknown }
    }

    pub(super) fn path(target: &Utf8Path) -> Utf8PathBuf {
        target.join(FILE)
    }

    pub(super) fn read(target: &Utf8Path, kind: Kind, agent: Agent) -> Result<Option<Self>> {
        let path = Self::path(target);
        let Some(text) = store::read_text(&path)? else { return Ok(None) };
        let stored: Manifest<Vec<StoredEntry>> = json::parse(&text, path.as_str())?;
        let (digests, adopted, unknown) = (stored.digests, stored.adopted, stored.unknown);
        let mut manifest = Self { digests, adopted, unknown, ..Self::empty(kind, agent) };
        let has_names = stored.entries.iter().any(|entry| matches!(entry, StoredEntry::Name(_)));
        if stored.version != 1 && (stored.version != 2 || has_names) {
            refuse!(NewerFormat, "{path} is in a form of version {} that this release does not read", stored.version; "upgrade agent-loop");
        }
        let shares_skills =
            |name: &str| kind == Kind::Skills && ["antigravity", "gemini"].contains(&name);
        let is_shared = shares_skills(&stored.agent) && shares_skills(&manifest.agent);
        if stored.kind != manifest.kind || (stored.agent != manifest.agent && !is_shared) {
            refuse!(
                Damaged,
                "{path} lists {} for {}, not {kind} for {agent}", stored.kind, stored.agent;
                "give each agent and kind its own folder"
            );
        }
        for entry in stored.entries {
            let (name, is_adopted) = match entry {
                StoredEntry::Name(name) => (name, false),
                StoredEntry::Record { target, adopted } => (target, adopted),
            };
            if !could_be_ours(kind, &name) {
                refuse!(Damaged, "{path} lists `{name}`, which is no place for {kind}"; "take that entry out");
            }
            manifest.adopted.extend(is_adopted.then(|| name.clone()));
            manifest.entries.insert(name);
        }
        Ok(Some(manifest))
    }

    pub(super) fn adopt(&mut self, name: &str) {
        self.digests.remove(name);
        self.entries.insert(name.into());
        self.adopted.insert(name.into());
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.entries.remove(name);
        self.digests.remove(name);
        self.adopted.remove(name);
    }
}

/// An entry is deleted once its source is gone, so it must name nothing but a copy.
fn could_be_ours(kind: Kind, name: &str) -> bool {
    let is_plain = !name.starts_with('.') && scope::normalize(name).is_some_and(|it| it == name);
    is_plain
        && match kind {
            Kind::Skills | Kind::Subagents => !name.contains('/'),
            Kind::Hooks => name == HOOKS_FILE || name.starts_with("hooks/"),
        }
}
