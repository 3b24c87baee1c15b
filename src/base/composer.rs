//! What a `composer.json` says about a project, and about agent-loop's place in it.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;

use super::json;

const PACKAGE: &str = "agent-loop/agent-loop";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Manifest {
    /// `vendor/name`, or empty.
    #[serde(deserialize_with = "json::if_fits")]
    pub(crate) name: String,
    // PHP writes an empty object as `[]`.
    #[serde(deserialize_with = "json::if_fits")]
    pub(crate) scripts: json::Unknown,
    #[serde(deserialize_with = "json::if_fits")]
    require: json::Unknown,
    #[serde(deserialize_with = "json::if_fits")]
    require_dev: json::Unknown,
    #[serde(deserialize_with = "json::if_fits")]
    config: Config,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Config {
    vendor_dir: Option<String>,
    bin_dir: Option<String>,
}

impl Manifest {
    /// One that is missing or damaged says nothing.
    pub(crate) fn of(root: &Utf8Path) -> Self {
        json::read(&root.join("composer.json")).ok().flatten().unwrap_or_default()
    }

    pub(crate) fn requires_agent_loop(&self) -> bool {
        self.require.contains_key(PACKAGE) || self.require_dev.contains_key(PACKAGE)
    }

    /// Where Composer puts agent-loop's package, from the project's root.
    pub(crate) fn package_folder(&self) -> String {
        format!("{}/{PACKAGE}", self.vendor_folder())
    }

    /// The command that Composer installs, from the project's root.
    pub(crate) fn program(&self) -> String {
        let folder = self.config.bin_dir.as_deref().unwrap_or("{$vendor-dir}/bin");
        folder.trim_end_matches('/').replace("{$vendor-dir}", self.vendor_folder()) + "/agent-loop"
    }

    pub(crate) fn vendor_folder(&self) -> &str {
        self.config.vendor_dir.as_deref().map_or("vendor", |folder| folder.trim_end_matches('/'))
    }
}

/// An `autoload` or `autoload-dev` section.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct AutoloadRules {
    #[serde(rename = "psr-4")]
    psr4: BTreeMap<String, Folders>,
    pub(crate) files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Folders {
    One(String),
    Many(Vec<String>),
}

impl AutoloadRules {
    /// Each PSR-4 folder, after its namespace prefix.
    pub(crate) fn folders(&self) -> impl Iterator<Item = (&String, &String)> {
        self.psr4.iter().flat_map(|(prefix, folders)| {
            let folders = match folders {
                Folders::One(folder) => std::slice::from_ref(folder),
                Folders::Many(folders) => folders,
            };
            folders.iter().map(move |folder| (prefix, folder))
        })
    }
}
