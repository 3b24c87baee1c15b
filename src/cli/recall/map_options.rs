//! The options of `recall compile` that draw on a map.

use std::num::NonZeroUsize;

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::text;
use crate::cli::map::with_progress;
use crate::cli::non_blank;
use crate::map::{Freshness, Index, Place};
use crate::recall::{MapFacts, MapQuery, Task};

#[derive(Debug, clap::Args)]
pub(super) struct MapArgs {
    /// Draw on this map, such as .agent-map/php-symbols.json: it adds the symbols, callers and tests of the task's files
    #[arg(long, value_name = "FILE")]
    map_index: Option<Utf8PathBuf>,
    /// The folder that the map describes [default: the project's root]
    #[arg(long, value_name = "DIR")]
    map_root: Option<Utf8PathBuf>,
    /// Add a method or function with its contracts, callers and tests (repeatable); exactly one also gives a verification plan
    #[arg(long = "target", value_name = "CLASS::METHOD", value_parser = non_blank)]
    targets: Vec<String>,
    /// Of each target, show only the lines around this text (repeatable)
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    edit_focus: Vec<String>,
    /// Add what a search for the description finds. The map itself is searched, so FILE is not read
    #[arg(long, value_name = "FILE")]
    map_search_index: Option<Utf8PathBuf>,
    /// The most search results to add
    #[arg(long, value_name = "N", default_value = "8")]
    map_search_limit: NonZeroUsize,
}

impl MapArgs {
    /// Adds the typed targets to the task's own.
    pub(super) fn facts(&self, project: &Project, task: &mut Task) -> Result<Option<MapFacts>> {
        task.targets = text::tidy_list(task.targets.iter().chain(&self.targets));
        let Some(header) = &self.map_index else {
            if !task.targets.is_empty() || self.map_search_index.is_some() {
                refuse!(
                    Invalid,
                    "targets and --map-search-index need --map-index";
                    "run `agent-loop map build`, and add --map-index .agent-map/php-symbols.json"
                );
            }
            return Ok(None);
        };
        let root =
            self.map_root.as_ref().map_or(project.root.clone(), |root| project.typed_path(root));
        if !root.is_dir() {
            refuse!(NotFound, "--map-root {root} is no folder"; "name one that exists, or leave the option out");
        }
        let place = Place { root, header: project.typed_path(header) };
        let search = (task.description.as_str(), self.map_search_limit.get());
        let query = MapQuery {
            targets: &task.targets,
            focus: &text::tidy_list(&self.edit_focus),
            files: &task.files,
            search: self.map_search_index.as_ref().map(|_| search),
        };
        let index = with_progress(|progress| Index::open(&place, Freshness::Refresh, progress))?;
        MapFacts::gather(project, &place, &index, &query).map(Some)
    }
}
