//! Once the frameworks have linked a file, each thing in it is listed once, under its best name.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::Resolver;
use crate::map::code::CallKind;
use crate::map::links::{Link, TextId, is_code, name_in};

impl Resolver<'_> {
    /// Books the calls in each registered closure on what runs it. They are no longer those of the
    /// file, which nothing calls, but stay those of a routine around them. Needs sorted calls.
    pub(super) fn rebook_closures(&mut self) {
        let (file, mut copies) = (self.text(&format!("file:{}", self.path)), Vec::new());
        let mut is_moved = vec![false; self.links.calls.len()];
        for (origin, bytes) in std::mem::take(&mut self.closures) {
            let (source, reason) = (self.text(&origin.source), self.text(origin.reason));
            let calls = &self.links.calls;
            let first = calls.partition_point(|link| link.site.subject.start < bytes.start);
            let inside = calls.iter().zip(&mut is_moved).skip(first);
            for (link, is_moved) in
                inside.take_while(|(link, _)| link.site.subject.start < bytes.end)
            {
                let id = self.texts.get_index(link.source.0);
                if id.is_some_and(|id| is_code(id)) {
                    *is_moved = link.source == file;
                    copies.push(Link {
                        source,
                        reason: link.reason.or(Some(reason)),
                        ..link.clone()
                    });
                }
            }
        }
        let mut is_moved = is_moved.into_iter();
        self.links.calls.retain(|_| is_moved.next() != Some(true));
        self.links.calls.extend(copies);
    }

    /// `[$object, 'method']` is no call of its own where a framework's rule has explained it.
    pub(super) fn drop_explained_callables(&mut self) {
        let explained = self.links.calls.iter().filter(|link| link.kind == CallKind::Framework);
        let mut lines: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for Link { targets, site, .. } in explained {
            lines.entry(targets.clone()).or_default().push(site.line_start..=site.line_end);
        }
        self.links.calls.retain(|link| {
            let covers = |lines: &Vec<RangeInclusive<usize>>| {
                lines.iter().any(|lines| lines.contains(&link.site.line_start))
            };
            link.kind != CallKind::Callable || !lines.get(&link.targets).is_some_and(covers)
        });
    }

    /// A string is no mere guess where a link on its line goes by the name in it.
    pub(super) fn drop_explained_strings(&mut self) {
        let text = |id: TextId| self.texts.get_index(id.0).map_or("", String::as_str);
        let mut lines: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        let by_name = |link: &&Link| link.reason.is_some() || link.kind == CallKind::Callable;
        for Link { name, targets, site, .. } in self.links.calls.iter().filter(by_name) {
            for name in targets.iter().chain([name]).map(|&id| name_in(text(id))) {
                lines.entry(name).or_default().push(site.line_start..=site.line_end);
            }
        }
        self.links.quoted_names.retain(|string| {
            let lines = lines.get(name_in(text(string.name)));
            !lines.is_some_and(|lines| lines.iter().any(|own| own.contains(&string.line)))
        });
    }
}
