//! Narrowing a target to the lines around some texts.

use crate::base::order::Order;
use crate::base::text;
use crate::map::{Role, Slice, with_lead};

const MATCHES: usize = 3;
const LINES_AROUND: usize = 12;

/// The parts of `slice` around each literal in the lines `target`; all of it if there is none.
pub(super) fn windows(
    slice: &Slice,
    target: (usize, usize),
    literals: &[String],
    warnings: &mut Vec<String>,
) -> Vec<Slice> {
    // From here on, lines count from 1 at the slice's start.
    let lines: Vec<_> = slice.content.split_inclusive('\n').collect();
    let above = slice.line_start.saturating_sub(1);
    let (first, last) = (target.0.saturating_sub(above).max(1), target.1.saturating_sub(above));
    let text_of = |first: usize, last| lines.get(first - 1..last).unwrap_or_default().concat();
    let body = text_of(first, last).replace("\r\n", "\n");
    let line_at = |offset| first + body.split_at(offset).0.matches('\n').count();

    let mut spans = Vec::new();
    for literal in literals {
        let needle = text::with_lf(literal);
        let found: Vec<_> = body.match_indices(&*needle).map(|(at, _)| at).collect();
        match found.len() {
            0 => warnings.push(format!("the focus `{literal}` does not occur in the target")),
            1..=MATCHES => {}
            all => warnings.push(format!(
                "the focus `{literal}` occurs {all} times; only the first {MATCHES} get a window"
            )),
        }
        for at in found.into_iter().take(MATCHES) {
            let start = line_at(at).saturating_sub(LINES_AROUND).max(first);
            let end = (line_at(at + needle.len()) + LINES_AROUND).min(last);
            spans.push((with_lead(&lines, start), end));
        }
    }
    if spans.is_empty() {
        spans.push((with_lead(&lines, first), last));
    }
    spans.order();
    spans.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        if overlaps {
            kept.1 = kept.1.max(next.1);
        }
        overlaps
    });
    let window = |(start, end)| Slice {
        line_start: above + start,
        line_end: above + end,
        roles: [Role::Primary].into(),
        content: text_of(start, end),
        ..slice.clone()
    };
    spans.into_iter().map(window).collect()
}
