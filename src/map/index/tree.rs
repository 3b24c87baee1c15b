//! The folders and files as they were last seen. Only a folder whose stamp moved is listed again.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use camino::Utf8Path;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::selection::{Filter, Selection};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::Git;
use crate::base::git::ignore_rules::{self, Ignores};
use crate::base::order::Order;
use crate::base::walk::{self, Folder, IGNORE_FILE};
use crate::map::frameworks;
use crate::map::problems;
use crate::map::stamp::{Stamp, Stamper, Watched};

/// Folders below this many levels are not entered.
const MAX_DEPTH: usize = 128;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) selection: Selection,
    /// The patterns of each source above the project's folder, the weakest first.
    outer_rules: Vec<Vec<String>>,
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
pub(super) type MovedStamps = FxHashMap<usize, Moved>;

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
    pub(super) fn moved_stamps(&self, root: &Utf8Path) -> MovedStamps {
        let check = |(at, listing): (usize, &Listing)| Some((at, listing.check(root)?));
        self.folders.par_iter().enumerate().filter_map(check).collect()
    }

    pub(super) fn has_rules_of(&self, root: &Utf8Path, selection: &Selection) -> bool {
        self.selection == *selection
            && !self.folders.is_empty()
            && self.outer_rules == outer_rules(root).0
    }

    /// The tree as it is now, with nothing watched. Without `moved_stamps`, every folder is listed.
    pub(super) fn walk(
        &self,
        root: &Utf8Path,
        selection: &Selection,
        moved_stamps: Option<&MovedStamps>,
    ) -> Result<Self> {
        let known = self.folders.iter().enumerate().filter_map(|(at, listing)| {
            Some(((listing.prefix.as_str(), listing.is_scanned), (listing, moved_stamps?.get(&at))))
        });
        let lister = Lister { root, filter: selection.filter(root)?, known: known.collect() };
        let (outer_rules, ignores) = outer_rules(root);
        let mut folders = lister.beneath("", false, ignores);
        for scanned in &selection.scan {
            let prefix = if scanned == "." { String::new() } else { format!("{scanned}/") };
            folders.extend(lister.beneath(&prefix, true, None));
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
                    let diagnostic = problems::skipped(path.trim_end_matches('/'), reason);
                    Diagnostic { severity: Severity::Info, ..diagnostic }
                })
            });
        skipped.collect()
    }
}

struct Lister<'a> {
    root: &'a Utf8Path,
    filter: Filter<'a>,
    /// By prefix, and by whether it is only scanned.
    known: FxHashMap<(&'a str, bool), Known<'a>>,
}

/// An earlier listing, and its entry in the [`MovedStamps`].
type Known<'a> = (&'a Listing, Option<&'a Moved>);

impl Lister<'_> {
    /// The listings of a folder and of all that it holds, by path.
    fn beneath(
        &self,
        prefix: &str,
        is_scanned: bool,
        ignores: Option<Arc<Ignores>>,
    ) -> Vec<Listing> {
        let top = Folder::new(self.root.join(prefix).into(), prefix.into(), ignores);
        let (mut listings, ()) = walk::walk(top, |folder| self.visit(folder, is_scanned), || ());
        listings.order_by(|a, b| a.prefix.cmp(&b.prefix));
        listings
    }

    /// An earlier listing still holds unless its names or an ignore file above it have changed.
    fn visit(&self, mut folder: Folder, is_scanned: bool) -> (Listing, Vec<Folder>) {
        let prefix = folder.prefix.clone();
        let known = self.known.get(&(&prefix, is_scanned)).filter(|_| !folder.has_new_rules);
        let kept = known.and_then(|&(listing, moved)| listing.with_stamps(moved));
        folder.obey(kept.as_ref().map_or(&[], Listing::rules));
        let listing = kept.unwrap_or_else(|| self.list(&mut folder, is_scanned));
        folder.has_new_rules = known.is_none_or(|(earlier, _)| earlier.rules() != listing.rules());
        let below =
            listing.folders.iter().map(|name| folder.child(OsStr::new(name), name)).collect();
        (listing, below)
    }

    fn list(&self, folder: &mut Folder, is_scanned: bool) -> Listing {
        let prefix = &*folder.prefix.clone();
        let path = self.root.join(prefix);
        let stamper = Stamper::open(Some(&path));
        let mut listing = Listing {
            prefix: prefix.into(),
            is_scanned,
            stamp: stamper.stamp("."),
            names: None,
            ignore_file: None,
            files: Vec::new(),
            folders: Vec::new(),
            skipped: Vec::new(),
        };
        let entries = match entries_of(folder) {
            Ok(entries) => entries,
            Err(reason) => return Listing { skipped: vec![(String::new(), reason)], ..listing },
        };
        listing.names = fingerprint(&entries);
        if !is_scanned && entries.iter().any(|(name, _)| name == IGNORE_FILE) {
            listing.ignore_file =
                Some((stamper.stamp(IGNORE_FILE), read_rules(&folder.path.join(IGNORE_FILE))));
        }
        folder.obey(listing.rules());
        for (name, kind) in entries {
            let text = name.to_string_lossy().into_owned();
            let (own, on_disk) = ([prefix, &text].concat(), path.join(&text));
            let is_folder = kind.is_dir() || (kind.is_symlink() && on_disk.is_dir());
            let is_selected =
                || if is_folder { self.filter.enters(&own) } else { self.filter.takes(&own) };
            let is_hidden = || folder.hides(&name, kind.is_dir()) && !self.filter.names(&own);
            if !(is_folder || frameworks::is_readable(&own))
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
                None => listing.files.push((text.clone(), stamper.stamp(&text))),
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
        let is_indexed =
            frameworks::is_readable(inside.as_str()) && self.filter.takes(inside.as_str());
        is_indexed.then_some("it is a link to a file that is indexed")
    }
}

impl Listing {
    fn check(&self, root: &Utf8Path) -> Option<Moved> {
        let path = root.join(&self.prefix);
        let stamper = Stamper::open(Some(&path));
        let holds = |name: &str, stamp: Stamp| stamper.stamp(name).is_still(stamp);
        let own = stamper.stamp(".");
        let has_same_names = || {
            let entries = entries_of(&Folder::new(path.clone().into(), self.prefix.clone(), None));
            self.names.is_some() && entries.is_ok_and(|entries| fingerprint(&entries) == self.names)
        };
        if self.ignore_file.as_ref().is_some_and(|(stamp, _)| !holds(IGNORE_FILE, *stamp))
            || !(own.is_still(self.stamp) || has_same_names())
        {
            return Some(Moved::Names);
        }
        if !self.files.iter().all(|(name, stamp)| holds(name, *stamp)) {
            return Some(Moved::Files(
                own,
                self.files.iter().map(|(name, _)| stamper.stamp(name)).collect(),
            ));
        }
        (!own.is_still(self.stamp)).then_some(Moved::Folder(own))
    }

    /// `None` if the folder must be listed again.
    fn with_stamps(&self, moved: Option<&Moved>) -> Option<Self> {
        let mut listing = self.clone();
        match moved {
            None => {}
            Some(Moved::Names) => return None,
            Some(Moved::Folder(stamp)) => listing.stamp = *stamp,
            Some(Moved::Files(stamp, stamps)) => {
                listing.stamp = *stamp;
                listing.files.iter_mut().zip(stamps).for_each(|(file, stamp)| file.1 = *stamp);
            }
        }
        Some(listing)
    }

    fn rules(&self) -> &[String] {
        self.ignore_file.as_ref().map_or(&[], |(_, rules)| rules)
    }
}

/// `None` if there is a link among them, which may lead elsewhere under the same name.
fn fingerprint(entries: &[(OsString, FileType)]) -> Option<String> {
    let mut hasher = crate::base::digest::Hasher::default();
    for (name, kind) in entries {
        hasher.update(name.as_encoded_bytes());
        hasher.update(if kind.is_dir() { "/" } else { "\0" });
    }
    let has_link = entries.iter().any(|(_, kind)| kind.is_symlink());
    (!has_link).then(|| crate::base::text::cut(&hasher.finish(), 16).into())
}

/// Sorted by name. The error is the reason to skip the folder.
fn entries_of(folder: &Folder) -> Result<Vec<(OsString, FileType)>, String> {
    if folder.prefix.matches('/').count() > MAX_DEPTH {
        return Err(format!("it lies more than {MAX_DEPTH} folders deep"));
    }
    let entries =
        folder.entries().map_err(|error| format!("it cannot be read ({})", error.kind()))?;
    let typed =
        entries.iter().filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?)));
    let mut entries: Vec<_> = typed.collect();
    entries.order_by(|a, b| a.0.cmp(&b.0));
    let has_git = !folder.prefix.is_empty() && entries.iter().any(|(name, _)| name == ".git");
    if has_git && crate::base::git::is_linked_worktree(&folder.path) {
        return Err("it is another git worktree".into());
    }
    Ok(entries)
}

/// The patterns from above `root`, and the rules that they make: none if they hide all of it.
fn outer_rules(root: &Utf8Path) -> (Vec<Vec<String>>, Option<Arc<Ignores>>) {
    let sources = Git::around(root).map(|git| ignore_rules::repository_sources(&git, root));
    let (mut patterns, mut ignores) = (Vec::new(), None);
    for source in sources.unwrap_or_default() {
        let own = read_rules(&source.file);
        ignores = Ignores::within(ignores, &source.folder, &own);
        patterns.push(own);
    }
    (patterns, ignores.filter(|rules| !root.ancestors().any(|up| rules.hide(up.as_ref(), true))))
}

/// An ignore file that is over the limit hides nothing from the map.
fn read_rules(file: &Path) -> Vec<String> {
    ignore_rules::read_patterns(file).unwrap_or_default()
}
