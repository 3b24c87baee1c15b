//! The changed files, with comments and the proof's marks on their lines.

use std::collections::HashMap;
use std::ops::Range;

use maud::{Markup, html};

use super::task::View;
use super::{pill, plain, prose};
use crate::base::digest;
use crate::base::order;
use crate::base::parallel;
use crate::base::text::{self, count};
use crate::desk::{File, ShownWork};
use crate::page::highlight::Colours;
use crate::review::Line;

pub(in crate::page) const FILES_ON_A_PAGE: usize = 60;
/// Beyond these, a served page links to the file, so that a generated one cannot stall the browser.
const LINES_OF_A_FILE: usize = 1000;
const LINES_ON_A_PAGE: usize = 8000;
const LINE_BYTES: usize = 2000;
/// A longer list of files starts folded.
const FILES_LISTED_OPENLY: usize = 12;

pub(super) fn files(view: View<'_>, work: &ShownWork) -> Markup {
    let whole_file = view.live.and_then(|live| live.whole_file);
    let is_bounded = view.live.is_some() && whole_file.is_none();
    let mut room = LINES_ON_A_PAGE;
    let mut fits = |file: &File| {
        let lines = file.hunks.iter().map(Vec::len).sum::<usize>();
        let fits = !is_bounded || lines <= room.min(LINES_OF_A_FILE);
        room = room.saturating_sub(if fits { lines } else { 0 });
        fits
    };
    let compared: Vec<_> =
        work.files.iter().filter(|file| file.is_compared).map(|file| (file, fits(file))).collect();
    let section = |(file, fits): &(&File, bool)| section(view, work, file, *fits, is_bounded);
    let sections: Vec<_> = parallel::map(&compared, section).collect();
    html! {
        .toolbar {
            h2 { (count(work.files.len(), "file")) " changed" @if work.since_review { " since the last review" } }
            @if whole_file.is_some() {
                a href=(view.link(work.since_review, &[])) { "Back to all files" }
            } @else if let (Some(_), Some(_)) = (view.live, work.changed_since_review) {
                nav.switch aria-label="Which changes" { @for (since, label) in [(false, "All changes"), (true, "Since the last review")] {
                    @let is_current = since == work.since_review;
                    a href=(view.link(since, &[])) aria-current=[is_current.then_some("page")] data-key=[(!is_current).then_some("s")] { (label) }
                } }
            }
        }
        @if work.files.len() > 3 && whole_file.is_none() { (index(view, work)) }
        @for section in sections { (section) }
        @if is_bounded { (pages(view, work)) }
    }
}

/// The address of a file's section, or of a line in it, on whichever page that is.
pub(super) fn address(view: View<'_>, work: &ShownWork, path: &str, line: Option<usize>) -> String {
    let place = work.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok();
    let page = match place.map(|at| (at, &work.files[at])) {
        _ if view.live.is_none() => String::new(),
        Some((_, file)) if file.is_compared => String::new(),
        Some((at, _)) => {
            view.link(work.since_review, &[("page", &(at / FILES_ON_A_PAGE + 1).to_string())])
        }
        None => view.link(false, &[("file", path)]),
    };
    format!(
        "{page}#{}{}",
        anchor(view, path),
        line.map(|line| format!("-{line}")).unwrap_or_default()
    )
}

fn anchor(view: View<'_>, path: &str) -> String {
    format!("f{:.10}", digest::sha256(format!("{} {path}", view.shown.task_id)))
}

fn index(view: View<'_>, work: &ShownWork) -> Markup {
    html! { details.card.index open[work.files.len() <= FILES_LISTED_OPENLY] {
        summary { "List of files" }
        @if view.live.is_some() && work.files.len() > FILES_LISTED_OPENLY {
            input #filter type="search" placeholder="Filter by path" aria-label="Filter by path";
        }
        ul { @for file in &work.files { li { a href=(address(view, work, &file.path, None)) { (path(&file.path)) (size(file)) } } } }
    } }
}

fn pages(view: View<'_>, work: &ShownWork) -> Markup {
    let (page, last) =
        (view.live.map_or(1, |live| live.page), work.files.len().div_ceil(FILES_ON_A_PAGE));
    let to = |page: usize| view.link(work.since_review, &[("page", &page.to_string())]);
    html! { @if last > 1 { nav.pages aria-label="Pages of files" {
        @if page > 1 { a.button rel="prev" href=(to((page - 1).min(last))) { "Previous" } }
        span.muted { "Page " (page) " of " (last) }
        @if page < last { a.button rel="next" href=(to(page + 1)) { "Next" } }
    } } }
}

fn section(view: View<'_>, work: &ShownWork, file: &File, fits: bool, is_bounded: bool) -> Markup {
    let comments: Vec<_> = view.shown.comments.iter().filter(|it| it.is_in(&file.path)).collect();
    let whole = view.link(work.since_review, &[("file", &file.path)]);
    let mut below = HashMap::<usize, Vec<Markup>>::new();
    let mut above = Vec::new();
    for mark in &file.marks {
        below
            .entry(*mark.lines.end())
            .or_default()
            .push(html! { p.mark { (prose(&mark.message)) } });
    }
    for comment in comments {
        match comment.line_now.filter(|_| fits && file.shows(comment.line_now)) {
            Some(line) => below.entry(line).or_default().push(view.thread(comment, false)),
            None => above.push(view.thread(comment, true)),
        }
    }
    let id = anchor(view, &file.path);
    html! { details.file id=(id) data-path=(file.path) open {
        summary {
            (path(&file.path))
            @if file.change != "edited" { (pill("", file.change)) }
            @if file.outside_scope { (pill("bad", "outside the scope")) }
            (size(file))
        }
        @if let Some(note) = &file.note { p.note { (plain(note)) } }
        @if !above.is_empty() { .above { @for thread in above { (thread) } } }
        @if !fits {
            p.note { "This diff is long. " a href=(whole) { "Show it on a page of its own" } }
        } @else if !file.hunks.is_empty() {
            (table(file, &id, &below, is_bounded.then_some(&whole)))
        }
    } }
}

/// `whole` is the address of the whole file, on a page that leaves parts of it out.
fn table(
    file: &File,
    id: &str,
    below: &HashMap<usize, Vec<Markup>>,
    whole: Option<&String>,
) -> Markup {
    let colours =
        |text: Option<&String>| text.map(|text| Colours::of(&file.path, text)).unwrap_or_default();
    let texts = file.texts.as_ref();
    let (old, new) = (
        colours(texts.filter(|_| file.removed > 0).map(|t| &t.before)),
        colours(texts.map(|t| &t.after)),
    );
    let gap = |lines: usize| {
        html! { @if lines > 0 { tr.gap { td colspan="3" {
            @let label = count(lines, "unchanged line");
            @if let Some(whole) = whole { a href=(whole) tabindex="-1" { (label) } } @else { (label) }
        } } } }
    };
    let mut next = 1;
    let hunks: Vec<_> = file
        .hunks
        .iter()
        .map(|hunk| {
            let skipped = hunk.iter().find_map(|line| line.new).unwrap_or(next) - next;
            next = hunk.iter().rev().find_map(|line| line.new).map_or(next, |last| last + 1);
            (skipped, hunk, changed_parts(hunk))
        })
        .collect();
    let rest = texts.map_or(0, |texts| (texts.after.lines().count() + 1).saturating_sub(next));
    html! { table.diff { colgroup { col.number; col.number; col; } tbody {
        @for (skipped, hunk, changed) in hunks {
            (gap(skipped))
            @for (line, changed) in hunk.iter().zip(changed) {
                @let text = if whole.is_some() { text::cut(&line.text, LINE_BYTES) } else { &line.text };
                @let tokens = line.new.map_or_else(|| old.in_line(line.old.unwrap_or(0), text.len()), |at| new.in_line(at, text.len()));
                @let notes = line.new.and_then(|at| below.get(&at));
                @let is_marked = line.new.is_some_and(|at| file.marks.iter().any(|mark| mark.lines.contains(&at)));
                tr.code.add[line.old.is_none()].del[line.new.is_none()].marked[is_marked] id=[line.new.map(|at| format!("{id}-{at}"))] data-line=[line.new] {
                    td { @if let Some(old) = line.old { (old) } }
                    td { @if let Some(new) = line.new { (new) } }
                    td {
                        (code(text, &tokens, &changed))
                        @if let Some(whole) = whole.filter(|_| text.len() < line.text.len()) { a href=(whole) { "… the line goes on" } }
                    }
                }
                @if let Some(notes) = notes { tr.notes { td colspan="3" { @for note in notes { (note) } } } }
            }
        }
        (gap(rest))
    } } }
}

/// One line, cut at the bounds of its colours and of its `changed` part.
pub(super) fn code(text: &str, tokens: &[(Range<usize>, &str)], changed: &Range<usize>) -> Markup {
    let ends = tokens
        .iter()
        .map(|(range, _)| range)
        .chain([changed])
        .flat_map(|range| [range.start, range.end]);
    let bounds =
        order::distinct(ends.chain([0, text.len()]).filter(|at| text.is_char_boundary(*at)));
    html! { @for piece in bounds.windows(2) {
        @let (start, shown) = (piece[0], plain(&text[piece[0]..piece[1]]));
        @let token = tokens.get(tokens.partition_point(|(range, _)| range.end <= start));
        @let class = token.filter(|(range, _)| range.contains(&start)).map(|(_, class)| *class);
        @if changed.contains(&start) { mark class=[class] { (shown) } }
        @else if let Some(class) = class { span class=(class) { (shown) } }
        @else { (shown) }
    } }
}

/// For each line, the part that differs from the line on the other side that is most like it.
fn changed_parts(hunk: &[Line]) -> Vec<Range<usize>> {
    /// Each line of a run is compared with each other one.
    const LONGEST_RUN: usize = 40;
    let mut parts = Vec::with_capacity(hunk.len());
    for run in hunk.chunk_by(|one, next| (one.sign() == ' ') == (next.sign() == ' ')) {
        let short = if run.len() <= LONGEST_RUN { run } else { &[] };
        parts.extend(run.iter().map(|line| {
            let others = short.iter().filter(|other| other.sign() != line.sign());
            others
                .filter_map(|other| differing(&line.text, &other.text))
                .min_by_key(Range::len)
                .unwrap_or_default()
        }));
    }
    parts
}

/// What is left of `text` without the words that it starts and ends with like `other`. `None` if less than a third is alike.
pub(super) fn differing(text: &str, other: &str) -> Option<Range<usize>> {
    fn words(text: &str) -> Vec<&[u8]> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        text.as_bytes().chunk_by(|one, next| is_word(one) && is_word(next)).collect()
    }
    let (own, others) = (words(text), words(other));
    let same = own.iter().zip(&others).take_while(|(one, other)| one == other).count();
    let start: usize = own[..same].iter().map(|word| word.len()).sum();
    let ends = own[same..]
        .iter()
        .rev()
        .zip(others[same..].iter().rev())
        .take_while(|(one, other)| one == other);
    let end = text.len() - ends.map(|(word, _)| word.len()).sum::<usize>();
    let alike = text.get(..start).unwrap_or_default().trim_start().len() + text.len() - end;
    (3 * alike > text.trim_start().len().max(other.trim_start().len())).then_some(start..end)
}

fn path(path: &str) -> Markup {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    html! { span.path { span.muted { (plain(folder)) } (plain(name)) } }
}

fn size(file: &File) -> Markup {
    html! { span.size {
        @if file.added > 0 { span.plus { "+" (file.added) } }
        @if file.removed > 0 { span.minus { "−" (file.removed) } }
    } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_are_marked_and_a_rewritten_line_is_not() {
        let marked = |text: &'static str, other| &text[differing(text, other).unwrap_or_default()];
        assert_eq!(marked("return größe(895);", "return größe(896);"), "895");
        assert_eq!(marked("    return 1;", "    throw $e;"), "");
    }
}
