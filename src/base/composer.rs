//! The parts of Composer's manifest that more than one module reads.

use std::collections::BTreeMap;

use serde::Deserialize;

pub(crate) const DEFAULT_VENDOR_FOLDER: &str = "vendor";

/// A `composer.json` that moves the vendor folder. Any other fails to parse.
#[derive(Deserialize)]
pub(crate) struct MovedVendor {
    config: Config,
}

#[derive(Deserialize)]
struct Config {
    #[serde(rename = "vendor-dir")]
    vendor_dir: String,
}

impl MovedVendor {
    pub(crate) fn folder(self) -> String {
        self.config.vendor_dir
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
