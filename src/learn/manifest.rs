//! A constraint's manifest: what `recall` needs to hold a task to it.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Root, VERSION};
use crate::base::error::refuse;
use crate::base::json::{self, display_as_json_name, if_fits};
use crate::base::store;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(crate) struct Manifest {
    pub(super) schema_version: String,
    pub(crate) id: String,
    pub(crate) engine: Engine,
    pub(crate) rule_identifier: String,
    pub(crate) scope: Vec<String>,
    pub(crate) validation_commands: Vec<String>,
    pub(crate) source_proposal: String,
    /// Only `active` is enforced.
    pub(crate) status: String,
    #[serde(default, deserialize_with = "if_fits", skip_serializing_if = "Vec::is_empty")]
    pub(crate) tags: Vec<String>,
}

impl Manifest {
    /// The manifests' files, those of the configured folder first.
    pub(super) fn files(root: &Root) -> Result<Vec<Utf8PathBuf>> {
        let usual = ["constraints/active", "constraints"].map(|name| root.path.join(name));
        let others = usual.iter().filter(|folder| **folder != root.active_constraints);
        let mut files = store::files_in(&root.active_constraints, "json")?;
        for folder in others {
            files.extend(store::files_in(folder, "json")?);
        }
        Ok(files)
    }

    pub(super) fn read(path: &Utf8Path) -> Result<Self> {
        Self::parse(&store::read_text(path)?.unwrap_or_default(), path)
    }

    pub(super) fn parse(text: &str, path: &Utf8Path) -> Result<Self> {
        let manifest: Self = json::parse_versioned(text, path.as_str(), &[VERSION])?;
        let Self { id, engine, validation_commands: commands, .. } = &manifest;
        let blank = |text: &String| text.trim().is_empty();
        let empty = |list: &[String]| list.is_empty() || list.iter().any(blank);
        let required = [
            ("id", blank(id)),
            ("rule_identifier", blank(&manifest.rule_identifier)),
            ("source_proposal", blank(&manifest.source_proposal)),
            ("status", blank(&manifest.status)),
            ("scope", empty(&manifest.scope)),
            ("validation_commands", empty(commands)),
        ];
        if let Some((key, _)) = required.iter().find(|(_, missing)| *missing) {
            refuse!(Damaged, "{path}: `{key}` of the constraint {id} is empty or blank"; "fill it in, or remove the manifest");
        }
        if !engine.is_run_by(commands) {
            refuse!(
                Damaged,
                "{path}: no validation command of {id} runs its engine, {engine}";
                "add such a command, or use the engine `test` or `ci`"
            );
        }
        Ok(manifest)
    }
}

/// What checks a constraint. Declared in the order of the names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Engine {
    #[default]
    Ci,
    PhpCsFixer,
    Phpcs,
    Phpstan,
    Test,
}
display_as_json_name!(Engine);

impl Engine {
    pub(super) fn is_run_by(self, commands: &[impl AsRef<str>]) -> bool {
        let programs: &[&str] = match self {
            Self::Phpstan => &["phpstan"],
            Self::Phpcs => &["phpcs", "codesniffer"],
            Self::PhpCsFixer => &["php-cs-fixer"],
            Self::Ci | Self::Test => return true,
        };
        let mut commands = commands.iter().map(|command| command.as_ref().to_lowercase());
        commands.any(|command| programs.iter().any(|program| command.contains(program)))
    }
}
