//! User text inside Markdown that we write: it stays text, and forges no structure.

use std::fmt::Write;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use crate::base::text;

/// A heading at the top level of a document: not in a fence, quote or list.
#[derive(Debug)]
pub(crate) struct Heading<'a> {
    pub(crate) level: HeadingLevel,
    /// The source text, without its markers.
    pub(crate) title: &'a str,
    /// The heading's own lines.
    pub(crate) span: Range<usize>,
}

/// The `#` headings of `document`, in order.
pub(crate) fn headings(document: &str) -> Vec<Heading<'_>> {
    let mut found = Vec::new();
    let mut depth = 0_usize;
    for (event, span) in Parser::new(document).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                let source = document.get(span.clone()).unwrap_or_default().trim();
                if let (0, Tag::Heading { level, .. }) = (depth, tag)
                    && source.starts_with('#')
                {
                    let title = source.trim_start_matches('#').trim();
                    found.push(Heading { level, title, span });
                }
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    found
}

/// The text under the `##` heading `title`, up to the next `#` or `##` heading.
pub(crate) fn section<'a>(document: &'a str, title: &str) -> Option<&'a str> {
    let mut major = headings(document).into_iter().filter(|h| h.level <= HeadingLevel::H2);
    let start = major.find(|heading| heading.title.eq_ignore_ascii_case(title))?.span.end;
    let end = major.next().map_or(document.len(), |next| next.span.start);
    document.get(start..end)
}

/// `content` in a fence that nothing inside it can close. Ends with a newline.
pub(crate) fn fenced(language: &str, content: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(content).max(2) + 1);
    let content = content.trim_end_matches('\n');
    format!("{fence}{language}\n{content}\n{fence}\n")
}

/// `content` as one inline code span.
pub(crate) fn code(content: &str) -> String {
    let content = text::one_line(content);
    let ticks = "`".repeat(longest_backtick_run(&content) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{content}{pad}{ticks}")
}

/// `content` as one table cell.
pub(crate) fn cell(content: &str) -> String {
    text::one_line(content).replace("\\|", "\\\\|").replace('|', "\\|")
}

/// `content` with `> ` before every line. Ends with a newline.
pub(crate) fn quoted(content: &str) -> String {
    text::printable(content).lines().fold(String::new(), |mut quote, line| {
        let _ = writeln!(quote, "> {line}");
        quote
    })
}

/// `content` as a section's body: it starts no heading, and leaves no fence or comment open.
///
/// Ordinary prose, lists and closed fences pass unchanged.
pub(crate) fn body(content: &str) -> String {
    let content = text::printable(content);
    let content = content.trim_matches('\n').trim_end();
    let probe = format!("{content}\n\n# end\n");
    let mut starts = Parser::new(&probe).into_offset_iter().filter_map(|(event, span)| {
        matches!(event, Event::Start(Tag::Heading { .. })).then_some(span.start)
    });
    if starts.next().is_some_and(|first| first > content.len()) {
        return content.to_owned();
    }
    let escaped = content.lines().map(|line| {
        let rest = line.trim_start();
        let underlines = !rest.is_empty() && rest.trim_end().chars().all(|c| "-=".contains(c));
        let opens = ["#", "```", "~~~", "<"].iter().any(|start| rest.starts_with(start));
        if underlines || opens {
            format!("{}\\{rest}", line.strip_suffix(rest).unwrap_or_default())
        } else {
            line.to_owned()
        }
    });
    escaped.collect::<Vec<_>>().join("\n")
}

fn longest_backtick_run(content: &str) -> usize {
    content.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_forges_no_heading_and_hides_none() {
        for content in ["a\n## Decision: x", "```\nopen", "<!-- open", "title\n---", "~~~\n# a"] {
            let document = format!("## One\n\n{}\n\n## Two\n", body(content));
            let titles: Vec<_> = headings(&document).iter().map(|h| h.title).collect();
            assert_eq!(titles, ["One", "Two"], "{content:?}");
        }
    }

    #[test]
    fn a_harmless_body_is_unchanged() {
        let content = "Run:\n\n```sh\n# a comment\n```\n\n- one\n- two";
        assert_eq!(body(content), content);
    }

    #[test]
    fn fences_and_spans_outlast_their_content() {
        assert_eq!(fenced("", "````\n"), "`````\n````\n`````\n");
        assert_eq!(code("a`b"), "`` a`b ``");
    }

    #[test]
    fn a_section_ends_at_the_next_major_heading() {
        let document = "# T\n## Goal\nx\n### Sub\n```\n## no\n```\n## Next\ny";
        assert_eq!(section(document, "Goal"), Some("x\n### Sub\n```\n## no\n```\n"));
    }
}
