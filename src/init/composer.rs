//! What a project's `composer.json` says about the project, and about agent-loop's place in it.

use camino::Utf8Path;
use serde::Deserialize;

use crate::base::json;

const PACKAGE: &str = "agent-loop/agent-loop";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Manifest {
    /// `vendor/name`, or empty.
    pub(super) name: String,
    // PHP writes an empty object as `[]`.
    #[serde(deserialize_with = "json::if_fits")]
    pub(super) scripts: json::Unknown,
    #[serde(deserialize_with = "json::if_fits")]
    require: json::Unknown,
    #[serde(deserialize_with = "json::if_fits")]
    require_dev: json::Unknown,
    #[serde(deserialize_with = "json::if_fits")]
    config: Folders,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Folders {
    vendor_dir: Option<String>,
    bin_dir: Option<String>,
}

impl Manifest {
    /// One that is missing or damaged says nothing.
    pub(super) fn of(root: &Utf8Path) -> Self {
        json::read(&root.join("composer.json")).ok().flatten().unwrap_or_default()
    }

    pub(super) fn requires_agent_loop(&self) -> bool {
        self.require.contains_key(PACKAGE) || self.require_dev.contains_key(PACKAGE)
    }

    /// Where Composer puts agent-loop's package, from the project's root.
    pub(super) fn package_folder(&self) -> String {
        format!("{}/{PACKAGE}", self.vendor_folder())
    }

    /// The command that Composer installs, from the project's root.
    pub(super) fn program(&self) -> String {
        let folder = self.config.bin_dir.as_deref().unwrap_or("{$vendor-dir}/bin");
        folder.trim_end_matches('/').replace("{$vendor-dir}", self.vendor_folder()) + "/agent-loop"
    }

    fn vendor_folder(&self) -> &str {
        self.config.vendor_dir.as_deref().map_or("vendor", |folder| folder.trim_end_matches('/'))
    }
}
