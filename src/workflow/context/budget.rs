//! Fitting sections of text into a number of lines and bytes, the most important first.

use std::collections::BTreeMap;

use crate::base::order::Order;
use crate::base::text;

/// A skip note is never left out, so it must be short.
const SKIP_BYTES: usize = 72;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) lines: usize,
    pub(crate) bytes: usize,
}

impl Budget {
    pub(crate) const DEFAULT: Self = Self { lines: 120, bytes: 12_000 };
    /// The least that holds a goal, a scope entry and a check.
    pub(crate) const SMALLEST: Self = Self { lines: 12, bytes: 512 };

    /// Takes the lines' cost out of the budget if all of them fit.
    fn spend<'a>(&mut self, lines: impl IntoIterator<Item = &'a String>) -> bool {
        let rest = lines.into_iter().try_fold(*self, |rest, line| {
            Some(Self {
                lines: rest.lines.checked_sub(1)?,
                bytes: rest.bytes.checked_sub(line.len() + 1)?,
            })
        });
        *self = rest.unwrap_or(*self);
        rest.is_some()
    }
}

/// The order in which sections get their share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// These take turns, so that a long one does not crowd out the others.
    Essential,
    Identifying,
    Useful,
    /// These take turns too.
    Leads,
}

#[derive(Debug)]
pub(super) struct Section {
    pub(super) heading: Option<&'static str>,
    pub(super) need: Need,
    /// Each text with the category that it is counted under when it is left out.
    pub(super) items: Vec<(&'static str, String)>,
}

impl Section {
    /// A section whose items are all of one category.
    pub(super) fn new(
        heading: Option<&'static str>,
        need: Need,
        category: &'static str,
        texts: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        Self {
            heading,
            need,
            items: texts.into_iter().map(|text| (category, text.to_string())).collect(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Fitted {
    pub(super) lines: Vec<String>,
    pub(super) omitted: BTreeMap<&'static str, usize>,
}

pub(super) fn fit(sections: &[Section], skipped: &[String], budget: Budget) -> Fitted {
    let skips = |bytes| {
        skipped.iter().map(|skip| shortened(&format!("[SKIP] {skip}"), bytes)).collect::<Vec<_>>()
    };
    let mut whole = choose(sections, Budget { lines: usize::MAX, bytes: usize::MAX }, usize::MAX);
    whole.lines.extend(skips(usize::MAX));
    if { budget }.spend(&whole.lines) {
        return whole;
    }
    let skips = skips(SKIP_BYTES.max(budget.bytes / 40));
    let nothing_fits = choose(sections, Budget { lines: 0, bytes: 0 }, 0);
    let footer = |fitted: &Fitted| {
        let counts: Vec<_> =
            fitted.omitted.iter().map(|(category, count)| format!("{category}={count}")).collect();
        shortened(&format!("Omitted: {}", counts.join(", ")), budget.bytes / 6)
    };
    let mut room = budget;
    room.spend(skips.iter().chain([&footer(&nothing_fits)]));
    let mut fitted = choose(sections, room, room.bytes / 5);
    if !fitted.omitted.is_empty() {
        fitted.lines.push(footer(&fitted));
    }
    fitted.lines.extend(skips);
    fitted
}

/// An essential line is cut to `longest` bytes rather than lost.
fn choose(sections: &[Section], mut room: Budget, longest: usize) -> Fitted {
    let mut turns: Vec<_> = (sections.iter().enumerate())
        .flat_map(|(at, section)| {
            section.items.iter().enumerate().map(move |(place, item)| (section, at, place, item))
        })
        .collect();
    turns.order_by_key(|(section, _, place, _)| match (section.need, *place) {
        (Need::Essential, 0) => (0, 0),
        (Need::Identifying, _) => (1, 0),
        (Need::Essential, place) => (2, place),
        (Need::Useful, _) => (3, 0),
        (Need::Leads, place) => (4, place),
    });
    let mut kept = vec![Vec::new(); sections.len()];
    let mut omitted = BTreeMap::new();
    for (section, at, _, (category, item)) in turns {
        let heading =
            section.heading.filter(|_| kept[at].is_empty()).map(|heading| format!("{heading}:"));
        let indent = if section.heading.is_some() { "  " } else { "" };
        let limit = if section.need == Need::Essential { longest } else { usize::MAX };
        let lines: Vec<_> =
            heading.into_iter().chain([shortened(&format!("{indent}{item}"), limit)]).collect();
        if room.spend(&lines) {
            kept[at].extend(lines);
        } else {
            *omitted.entry(*category).or_default() += 1;
        }
    }
    Fitted { lines: kept.concat(), omitted }
}

fn shortened(line: &str, bytes: usize) -> String {
    let line = text::one_line(line);
    if line.len() <= bytes {
        line.into()
    } else {
        format!("{}…", text::cut(&line, bytes.saturating_sub("…".len())))
    }
}
