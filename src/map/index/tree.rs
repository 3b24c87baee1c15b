//! The folders and files as they were last seen. Only a folder whose stamp moved is listed again.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use camino::Utf8Path;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ignores::{self, OuterRules};
use super::selection::{Filter, Selection};
use super::stamp::{self, Stamp, Watched};
use crate::base::git::ignore_rules::Ignores;
use crate::base::php;
use crate::map::links::{Diagnostic, DiagnosticKind, Severity};

const IGNORE_FILE: &str = ".gitignore";
/// Folders below this many levels are not entered.
const MAX_DEPTH: usize = 128;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) selection: Selection,
    outer_rules: OuterRules,
    folders: Vec<Listing>,
    pub(super) watched: BTreeMap<String, Watched>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Listing {
    /// From the root: empty, or ending in `/`.
    prefix: String,
    is_scanned: bool,
    stamp: Stamp,
    /// The [`fingerprint`] of all its entries.
    names: Option<String>,
    ignore_file: Option<(Stamp, Vec<String>)>,
    files: Vec<(String, Stamp)>,
    folders: Vec<String>,
    /// Names, and why they are passed over.
    skipped: Vec<(String, String)>,
}

/// A file that the map reads.
pub(super) struct Entry {
    pub(super) path: String,
    pub(super) is_indexed: bool,
    pub(super) stamp: Stamp,
}

/// The folders in which a stamp moved, by position.
pub(super) type Drift = FxHashMap<usize, Moved>;

pub(super) enum Moved {
    /// Only the folder's own stamp, as when a temporary file came and went.
    Folder(Stamp),
    /// The new stamps of the folder and of its files. The names are the same.
    Files(Stamp, Vec<Stamp>),
    /// The folder must be listed again.
    Names,
}

impl Tree {
    /// Stamps everything anew. This is the whole cost of knowing that a map is fresh.
    pub(super) fn drift(&self, root: &Utf8Path) -> Drift {
        let check = |(at, listing): (usize, &Listing)| Some((at, listing.check(root)?));
        self.folders.par_iter().enumerate().filter_map(check).collect()
    }

    pub(super) fn has_rules_of(&self, root: &Utf8Path, selection: &Selection) -> bool {
        self.selection == *selection
            && !self.folders.is_empty()
            && self.outer_rules == ignores::outer_rules(root)
    }

    /// The tree as it is now, with nothing watched. Without `drift`, every folder is listed.
    pub(super) fn walk(
        &self,
        root: &Utf8Path,
        selection: &Selection,
        drift: Option<&Drift>,
    ) -> Result<Self> {
        let known = self.folders.iter().enumerate().filter_map(|(at, listing)| {
            Some(((listing.prefix.as_str(), listing.is_scanned), (listing, drift?.get(&at))))
        });
        let walk = Walk { root, filter: selection.filter(root)?, known: known.collect() };
        let outer_rules = ignores::outer_rules(root);
        let mut folders = walk.visit("", false, ignores::above(root, &outer_rules), true);
        for scanned in &selection.scan {
            let prefix = if scanned == "." { String::new() } else { format!("{scanned}/") };
            folders.extend(walk.visit(&prefix, true, None, true));
        }
        Ok(Self { selection: selection.clone(), outer_rules, folders, watched: BTreeMap::new() })
    }

    /// Indexed files come first; one that is also scanned comes twice.
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry> {
        self.folders.iter().flat_map(|listing| {
            listing.files.iter().map(|(name, stamp)| Entry {
                path: [listing.prefix.as_str(), name].concat(),
                is_indexed: !listing.is_scanned,
                stamp: *stamp,
            })
        })
    }

    /// What the walk passed over although it might hold PHP.
    pub(super) fn skipped(&self) -> Vec<Diagnostic> {
        let skipped =
            self.folders.iter().filter(|listing| !listing.is_scanned).flat_map(|listing| {
                listing.skipped.iter().map(|(name, reason)| {
                    let path = [listing.prefix.as_str(), name].concat();
                    let message = format!("skipped: {reason}");
                    let diagnostic = Diagnostic::warning(
                        DiagnosticKind::Skipped,
                        path.trim_end_matches('/'),
                        message,
                    );
                    Diagnostic { severity: Severity::Info, ..diagnostic }
                })
            });
        skipped.collect()
    }
}

struct Walk<'a> {
    root: &'a Utf8Path,
    filter: Filter<'a>,
    /// By prefix, and by whether it is only scanned.
    known: FxHashMap<(&'a str, bool), Known<'a>>,
}

/// An earlier listing, and its entry in the [`Drift`].
type Known<'a> = (&'a Listing, Option<&'a Moved>);

impl Walk<'_> {
    /// `same_rules`: no ignore file above has changed, so an earlier listing may still hold.
    fn visit(
        &self,
        prefix: &str,
        is_scanned: bool,
        outer: Option<Arc<Ignores>>,
        same_rules: bool,
    ) -> Vec<Listing> {
        let known = self.known.get(&(prefix, is_scanned)).filter(|_| same_rules);
        let listing = match known {
            Some(&(listing, None)) => listing.clone(),
            Some(&(listing, Some(&Moved::Folder(stamp)))) => Listing { stamp, ..listing.clone() },
            Some(&(listing, Some(Moved::Files(stamp, stamps)))) => {
                let names = listing.files.iter().map(|(name, _)| name.clone());
                Listing {
                    stamp: *stamp,
                    files: names.zip(stamps.iter().copied()).collect(),
                    ..listing.clone()
                }
            }
            _ => self.list(prefix, is_scanned, outer.clone()),
        };
        let same_rules = known.is_some_and(|(earlier, _)| earlier.rules() == listing.rules());
        let ignores = Ignores::within(outer, self.root.join(prefix).as_ref(), listing.rules());
        let visit = |name: &String| {
            self.visit(&format!("{prefix}{name}/"), is_scanned, ignores.clone(), same_rules)
        };
        let beneath: Vec<_> = listing.folders.par_iter().map(visit).collect();
        [listing].into_iter().chain(beneath.into_iter().flatten()).collect()
    }

    fn list(&self, prefix: &str, is_scanned: bool, outer: Option<Arc<Ignores>>) -> Listing {
        let path = self.root.join(prefix);
        let folder = stamp::Folder::open(Some(&path));
        let mut listing = Listing {
            prefix: prefix.into(),
            is_scanned,
            stamp: folder.stamp("."),
            names: None,
            ignore_file: None,
            files: Vec::new(),
            folders: Vec::new(),
            skipped: Vec::new(),
        };
        let entries = match entries_of(&path, prefix) {
            Ok(entries) => entries,
            Err(reason) => return Listing { skipped: vec![(String::new(), reason)], ..listing },
        };
        listing.names = fingerprint(&entries);
        if !is_scanned && entries.iter().any(|(name, _)| name == IGNORE_FILE) {
            listing.ignore_file =
                Some((folder.stamp(IGNORE_FILE), ignores::read_rules(&path.join(IGNORE_FILE))));
        }
        let ignores = Ignores::within(outer, path.as_ref(), listing.rules());
        for (name, kind) in entries {
            let text = name.to_string_lossy().into_owned();
            let (own, on_disk) = ([prefix, &text].concat(), path.join(&text));
            let is_folder = kind.is_dir() || (kind.is_symlink() && on_disk.is_dir());
            let is_selected =
                || if is_folder { self.filter.enters(&own) } else { self.filter.takes(&own) };
            let is_hidden = || {
                ignores.as_ref().is_some_and(|rules| rules.hide(on_disk.as_ref(), kind.is_dir()))
                    && !self.filter.names(&own)
            };
            if !(is_folder || php::is_source_path(&text))
                || text == ".git"
                || !(is_scanned || (is_selected() && !is_hidden()))
            {
                continue;
            }
            let link_fault =
                || kind.is_symlink().then(|| self.link_fault(&on_disk, is_folder)).flatten();
            match name.to_str().map_or(Some("its name is not UTF-8"), |_| link_fault()) {
                Some(reason) => listing.skipped.push((text, reason.into())),
                None if is_folder => listing.folders.push(text),
                None => listing.files.push((text.clone(), folder.stamp(&text))),
            }
        }
        listing
    }

    /// A link counts only if it leads to a file of the project that is not indexed by its own name.
    fn link_fault(&self, link: &Utf8Path, is_folder: bool) -> Option<&'static str> {
        let Ok(target) = link.canonicalize_utf8() else { return Some("it is a link to nothing") };
        let Ok(inside) = target.strip_prefix(self.root) else {
            return Some("it is a link that leaves the project");
        };
        if is_folder {
            return Some("it is a link to a folder");
        }
        let is_indexed = php::is_source_path(inside.as_str()) && self.filter.takes(inside.as_str());
        is_indexed.then_some("it is a link to a file that is indexed")
    }
}

impl Listing {
    fn check(&self, root: &Utf8Path) -> Option<Moved> {
        let path = root.join(&self.prefix);
        let folder = stamp::Folder::open(Some(&path));
        let holds = |name: &str, stamp: Stamp| folder.stamp(name).vouches_for(stamp);
        let own = folder.stamp(".");
        let has_same_names = || {
            let entries = entries_of(&path, &self.prefix);
            self.names.is_some() && entries.is_ok_and(|entries| fingerprint(&entries) == self.names)
        };
        if self.ignore_file.as_ref().is_some_and(|(stamp, _)| !holds(IGNORE_FILE, *stamp))
            || !(own.vouches_for(self.stamp) || has_same_names())
        {
            return Some(Moved::Names);
        }
        if !self.files.iter().all(|(name, stamp)| holds(name, *stamp)) {
            return Some(Moved::Files(
                own,
                self.files.iter().map(|(name, _)| folder.stamp(name)).collect(),
            ));
        }
        (!own.vouches_for(self.stamp)).then_some(Moved::Folder(own))
    }

    fn rules(&self) -> &[String] {
        self.ignore_file.as_ref().map_or(&[], |(_, rules)| rules)
    }
}

/// `None` if there is a link among them, which may lead elsewhere under the same name.
fn fingerprint(entries: &[(std::ffi::OsString, std::fs::FileType)]) -> Option<String> {
    let mut hasher = crate::base::digest::Hasher::default();
    for (name, kind) in entries {
        hasher.update(name.as_encoded_bytes());
        hasher.update(if kind.is_dir() { "/" } else { "\0" });
    }
    let has_link = entries.iter().any(|(_, kind)| kind.is_symlink());
    (!has_link).then(|| crate::base::text::cut(&hasher.finish(), 16).into())
}

/// Sorted by name. The error is the reason to skip the folder.
fn entries_of(
    folder: &Utf8Path,
    prefix: &str,
) -> Result<Vec<(std::ffi::OsString, std::fs::FileType)>, String> {
    if prefix.matches('/').count() > MAX_DEPTH {
        return Err(format!("it lies more than {MAX_DEPTH} folders deep"));
    }
    let entries = std::fs::read_dir(folder)
        .map_err(|error| format!("it cannot be read ({})", error.kind()))?;
    let typed =
        entries.flatten().filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?)));
    let mut entries: Vec<_> = typed.collect();
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let has_git = !prefix.is_empty() && entries.iter().any(|(name, _)| name == ".git");
    if has_git && ignores::worktree_record(folder).is_some() {
        return Err("it is another git worktree".into());
    }
    Ok(entries)
}
