//! Where the title, the `- **Label:** value` bullets and the sections of a document lie.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::Field;

/// All ranges are byte offsets into the text, whatever its line ends.
#[derive(Debug, Default)]
pub(super) struct Outline<'a> {
    text: &'a str,
    /// Where the text starts, below any front matter.
    pub(super) start: usize,
    /// The line of the opening `#` heading.
    pub(super) title: Option<Range<usize>>,
    /// Those before the first section, and not in a fence, quote or other bullet.
    pub(super) bullets: Vec<Bullet<'a>>,
    sections: Vec<Section>,
    /// Where each `####` heading starts.
    minor_headings: Vec<usize>,
    verbatim: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(super) struct Bullet<'a> {
    /// The indent and the list marker, with the blank after it.
    pub(super) marker: &'a str,
    pub(super) label: Range<usize>,
    pub(super) field: Option<Field>,
    /// It is a list item with a bold label.
    pub(super) is_usual: bool,
    /// Trimmed. An empty one lies right after the label's closing `**`.
    pub(super) value: Range<usize>,
    /// Its first line, without the line end.
    pub(super) line: Range<usize>,
    /// The end of its last line: notes may follow the first.
    pub(super) end: usize,
}

#[derive(Debug)]
pub(super) struct Section {
    /// The `##` line, without the line end.
    pub(super) heading: Range<usize>,
    /// Where the next section starts, or the text ends.
    pub(super) end: usize,
}

impl<'a> Outline<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut outline = Self { text, ..Self::default() };
        let source = with_plain_blanks(without_lone_cr(text));
        let (mut depth, mut opening) = (0_usize, true);
        let parser = Parser::new_ext(&source, front_matter_option(&source));
        for (event, span) in parser.into_offset_iter() {
            let tag = match event {
                Event::Start(tag) => tag,
                Event::End(_) => {
                    depth = depth.saturating_sub(1);
                    continue;
                }
                _ => continue,
            };
            match tag {
                Tag::Heading { level, .. } if depth == 0 => {
                    outline.add_heading(level, span.start, opening);
                }
                Tag::Item if depth == 1 && outline.sections.is_empty() => {
                    outline.bullets.extend(Bullet::at(text, span));
                }
                Tag::Paragraph if depth == 0 && outline.sections.is_empty() => {
                    let lines = lines_in(text, span).filter_map(|line| Bullet::at(text, line));
                    outline.bullets.extend(lines.filter(|it| it.field == Some(Field::DependsOn)));
                }
                Tag::MetadataBlock(_) if span.start == 0 => {
                    let rest = slice(text, span.end..text.len());
                    outline.start = text.len() - rest.trim_start_matches(['\n', '\r']).len();
                }
                Tag::CodeBlock(_) => outline.verbatim.push(span),
                _ => {}
            }
            opening &= matches!(tag, Tag::MetadataBlock(_) | Tag::HtmlBlock);
            depth += 1;
        }
        // A label that is not in the usual form gives way to one that is, and to an earlier one.
        let mut taken: Vec<_> =
            outline.bullets.iter().filter(|it| it.is_usual).map(|it| it.field).collect();
        outline.bullets.retain(|it| {
            it.is_usual
                || (!taken.contains(&it.field) && {
                    taken.push(it.field);
                    true
                })
        });
        outline
    }

    /// The lines that continue a bullet. After a bare label, the list that follows does too.
    pub(super) fn lines_below(&self, bullet: &Bullet) -> impl Iterator<Item = Range<usize>> {
        let own = lines_in(self.text, bullet.line.end..bullet.end);
        let is_bare = bullet.value.is_empty() && bullet.end == bullet.line.end;
        let next = self.bullets.iter().map(|it| it.line.start).find(|start| *start > bullet.end);
        let end = if is_bare { next.unwrap_or(self.text.len()) } else { bullet.end };
        let is_item = |line: &Range<usize>| {
            self.text(line)
                .trim_start()
                .starts_with(|c: char| "-*+".contains(c) || c.is_ascii_digit())
        };
        own.chain(lines_in(self.text, bullet.end..end).take_while(is_item))
    }

    /// The sections, and the lines in sections, that start with the words "Depends on".
    pub(super) fn dependency_prose(&self) -> impl Iterator<Item = &'a str> {
        let start = self.sections.first().map_or(self.text.len(), |first| first.heading.start);
        let lines =
            lines_in(self.text, start..self.text.len()).filter(|line| !self.is_code(line.start));
        let labelled = lines
            .filter_map(|line| Bullet::at(self.text, line))
            .filter(|it| it.field == Some(Field::DependsOn));
        let section = self.section(Field::DependsOn).map(|section| self.body(section));
        labelled.map(|it| it.value).chain(section).map(|span| self.text(&span))
    }

    fn is_code(&self, offset: usize) -> bool {
        let code = self.verbatim.get(self.verbatim.partition_point(|code| code.end <= offset));
        code.is_some_and(|code| code.contains(&offset))
    }

    pub(super) fn text(&self, span: &Range<usize>) -> &'a str {
        slice(self.text, span.clone())
    }

    pub(super) fn bullet(&self, field: Field) -> Option<&Bullet<'a>> {
        self.bullets.iter().find(|bullet| bullet.field == Some(field))
    }

    /// The section that holds `field`. Case and blanks in its heading do not matter.
    pub(super) fn section(&self, field: Field) -> Option<&Section> {
        let letters = |text: &'a str| {
            text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
        };
        self.sections.iter().find(|it| letters(self.text(&it.heading)).eq(letters(field.label())))
    }

    /// The section's text, trimmed.
    pub(super) fn body(&self, section: &Section) -> Range<usize> {
        trimmed(self.text, section.heading.end..section.end)
    }

    /// The older form of a brief: from a `#### ID:` line up to the next section.
    pub(super) fn inline_brief(&self, id: &str) -> Option<Range<usize>> {
        let names_card = |start: &&usize| {
            let heading = slice(self.text, line_at(self.text, **start));
            heading_text(heading).strip_prefix(id).is_some_and(|rest| rest.starts_with(':'))
        };
        let start = *self.minor_headings.iter().find(names_card)?;
        let next = self.sections.iter().map(|it| it.heading.start).find(|next| *next > start);
        Some(trimmed(self.text, start..next.unwrap_or(self.text.len())))
    }

    /// Where a merge left its first marker, outside code.
    pub(super) fn conflict_marker(&self) -> Option<usize> {
        let mut starts = self.text.match_indices("<<<<<<< ").map(|(at, _)| at);
        starts.find(|at| {
            (*at == 0 || slice(self.text, 0..*at).ends_with(['\n', '\r'])) && !self.is_code(*at)
        })
    }

    pub(super) fn line_number(&self, offset: usize) -> usize {
        without_lone_cr(slice(self.text, 0..offset)).matches('\n').count() + 1
    }

    fn add_heading(&mut self, level: HeadingLevel, start: usize, opening: bool) {
        let line = line_at(self.text, start);
        // An underlined line is prose here: a rule below a paragraph must not start a section.
        let marked = self.text(&line).trim_start();
        let after_marks = marked.trim_start_matches('#');
        if marked.len() - after_marks.len() != level as usize {
            return;
        }
        match level {
            HeadingLevel::H1 if opening => self.title = Some(line),
            HeadingLevel::H2 => {
                if let Some(previous) = self.sections.last_mut() {
                    previous.end = line.start;
                }
                self.sections.push(Section { heading: line, end: self.text.len() });
            }
            HeadingLevel::H4 => self.minor_headings.push(line.start),
            _ => {}
        }
    }
}

impl<'a> Bullet<'a> {
    /// Reads `**Label:** value`, `**Label**: value`, the same with `__`, and `Label: value`.
    fn at(text: &'a str, item: Range<usize>) -> Option<Self> {
        let item = trimmed(text, item);
        let line = line_at(text, item.start);
        let source = slice(text, line.clone());
        let listed = source
            .trim_start()
            .strip_prefix(['-', '*', '+'])
            .filter(|rest| rest.starts_with(char::is_whitespace));
        let content = listed.unwrap_or(source).trim_start();
        let stars = ["**", "__"].into_iter().find(|stars| content.starts_with(stars));
        let inside = content.strip_prefix(stars.unwrap_or_default())?;
        let (label, rest) = inside.split_once(stars.unwrap_or(":"))?;
        let (label, rest) = match label.trim_end().strip_suffix(':') {
            Some(label) => (label, rest),
            None if stars.is_none() => (label, rest),
            None => (label, rest.strip_prefix(':')?),
        };
        let field = Field::labelled(label);
        let is_usual = stars.is_some() && listed.is_some();
        let label_start = line.end - inside.len();
        let label = trimmed(text, label_start..label_start + label.len());
        let counts = is_usual || field.is_some_and(|field| field.takes_plain_label(rest.trim()));
        (counts && !label.is_empty()).then(|| Self {
            marker: source.strip_suffix(content).unwrap_or_default(),
            field,
            is_usual,
            label,
            value: trimmed(text, line.end - rest.len()..line.end),
            end: line_at(text, item.end).end,
            line,
        })
    }
}

/// A heading line without its `#` marks and outer blanks.
pub(super) fn heading_text(line: &str) -> &str {
    line.trim_start().trim_start_matches('#').trim()
}

pub(super) fn slice(text: &str, span: Range<usize>) -> &str {
    text.get(span).unwrap_or_default()
}

/// `span` less its outer blanks. If nothing is left, that lies at the start.
pub(super) fn trimmed(text: &str, span: Range<usize>) -> Range<usize> {
    let content = slice(text, span.clone()).trim_end();
    let end = span.start + content.len();
    end - content.trim_start().len()..end
}

/// The lines in `span` that are not blank, without their line ends.
fn lines_in(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = span.start;
    slice(text, span).split(['\n', '\r']).filter_map(move |line| {
        let range = start..start + line.len();
        start = range.end + 1;
        (!line.trim().is_empty()).then_some(range)
    })
}

/// The line around `offset`, without its line end.
fn line_at(text: &str, offset: usize) -> Range<usize> {
    let start = slice(text, 0..offset).rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let rest = slice(text, offset..text.len());
    start..offset + rest.find(['\n', '\r']).unwrap_or(rest.len())
}

/// The parser would also take two rules further down, with all between them, for front matter.
fn front_matter_option(text: &str) -> Options {
    if text.starts_with("---") {
        Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
    } else {
        Options::empty()
    }
}

/// Some keyboards type a no-break space after `#` or `-`. Two blanks keep the offsets.
fn with_plain_blanks(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains('\u{A0}') {
        return text;
    }
    let after = |text: String, mark| text.replace(&format!("{mark}\u{A0}"), &format!("{mark}  "));
    ['#', '-', '*', '+'].into_iter().fold(text.into_owned(), after).into()
}

/// The parser knows LF and CRLF. Offsets stay as they are.
fn without_lone_cr(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
}
