//! From a typed name to its bytes, with all that the map has to say about it.

use std::ops::Range;

use anyhow::Result;

use super::bundle::hash;
use super::{MapOptions, Rebuild, Request};
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::{store, text};
use crate::map::{Freshness, Index, Place, Progress, Selection};
use crate::recall::{MapFacts, MapQuery};

const NAMED_STALE_FILES: usize = 20;

pub(super) struct Located {
    pub(super) place: Place,
    pub(super) id: String,
    pub(super) label: String,
    /// From the map's root.
    pub(super) path: String,
    pub(super) bytes: Range<usize>,
    /// Of the file, as it was indexed.
    pub(super) source_sha256: String,
    pub(super) map_digest: String,
    pub(super) map_index_sha256: String,
    pub(super) facts: MapFacts,
}

/// Closes `index`: while it is open, nobody else can refresh it.
#[expect(clippy::needless_pass_by_value, reason = "dropping the index closes it")]
pub(super) fn locate(project: &Project, request: &Request, index: Index) -> Result<Located> {
    let place = place_of(request);
    let target = index.target(&request.target)?;
    let targets = std::slice::from_ref(&request.target);
    let query = MapQuery { targets, focus: &request.focus, ..MapQuery::default() };
    Ok(Located {
        id: target.id(),
        label: target.label(),
        path: target.path().into(),
        bytes: target.bytes(),
        source_sha256: index.source_digest(&target)?,
        map_digest: index.totals()?.map_digest,
        map_index_sha256: hash(store::read_bytes(&place.header)?.unwrap_or_default()),
        facts: MapFacts::gather(project, &place, &index, &query)?,
        place,
    })
}

fn place_of(request: &Request) -> Place {
    Place { root: request.map.root.clone(), header: request.map.index.clone() }
}

pub(super) fn open_map(project: &Project, request: &Request, progress: Progress) -> Result<Index> {
    let (options, place) = (&request.map, &place_of(request));
    let stored = match options.rebuild {
        // A build also replaces a file that is no index.
        Rebuild::Always => place.selection().unwrap_or_default(),
        _ => place.selection()?,
    };
    let scope = || selection(project, options, stored.clone());
    match (options.rebuild, &stored) {
        (Rebuild::Never, _) => open_if_fresh(place, progress),
        // A bare name is often a class whose method was forgotten, and a mistake writes nothing.
        (_, None) if !request.target.contains("::") => {
            let scratch = tempfile::tempdir()?;
            let header = scratch.path().join("map.json").try_into()?;
            let index = Index::build(&Place { header, ..place.clone() }, &scope()?, progress)?;
            index.target(&request.target)?;
            index.copy_to(place, None, progress)
        }
        (Rebuild::Always, _) | (_, None) => Index::build(place, &scope()?, progress),
        (_, Some(_)) if options.paths.is_empty() && options.excludes.is_empty() => {
            Index::open(place, Freshness::Refresh, progress)
        }
        (_, Some(_)) => {
            let (scope, index) = (scope()?, Index::open(place, Freshness::AsIs, progress)?);
            if index.stale.is_empty() {
                return Ok(index);
            }
            drop(index);
            Index::refresh(place, &scope, progress)
        }
    }
}

/// The index's own scope, with what the options replace of it.
fn selection(
    project: &Project,
    options: &MapOptions,
    stored: Option<Selection>,
) -> Result<Selection> {
    let mut within = project.clone();
    if options.root != project.root {
        within.root.clone_from(&options.root);
        within.cwd.clone_from(&options.root);
    }
    let typed = Selection::new(&within, &options.paths, &options.excludes, &[])?;
    let mut scope = stored.unwrap_or_default();
    if !options.paths.is_empty() {
        (scope.paths, scope.merged) = (typed.paths, Vec::new());
    }
    if !options.excludes.is_empty() {
        scope.exclude = typed.exclude;
    }
    Ok(scope)
}

fn open_if_fresh(place: &Place, progress: Progress) -> Result<Index> {
    // Opening the PHP tool's index would rebuild it.
    if place.exists() && !place.header.as_std_path().with_added_extension("sqlite").exists() {
        refuse!(Damaged, "{} is not a map of this tool", place.header; "run `{}`", Step::BuildMap);
    }
    let index = Index::open(place, Freshness::AsIs, progress)?;
    let stale: Vec<_> = index.stale.iter().map(|file| &file.path).collect();
    if !stale.is_empty() {
        refuse!(
            Conflict,
            "the map is stale: {}", text::some_of(&stale, NAMED_STALE_FILES);
            "run `{}`, or leave --no-rebuild-map out", Step::RefreshMap
        );
    }
    Ok(index)
}
