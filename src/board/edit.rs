//! Changing fields in a card's bytes, and nothing else in them.
//!
//! Every result is read again: a value that would not read back, or would change another field,
//! is refused.

use std::ops::Range;

use anyhow::Result;

use super::card::without_id;
use super::outline::{Outline, heading_text, slice, trimmed};
use super::{Card, CardId, CardTime, Fault, Field, Lane, depends_on};
use crate::base::error::ErrorKind;
use crate::base::text::{self, Encoding};

/// A card with the bytes that it was read from.
#[derive(Clone, Debug)]
pub(super) struct Document {
    pub(super) card: Card,
    pub(super) bytes: Vec<u8>,
}

impl Document {
    /// A card that has only what every card has.
    pub(super) fn blank(
        id: &CardId,
        lane: &Lane,
        now: CardTime,
        format_version: u32,
        source_file: &str,
    ) -> Result<Self> {
        let text = format!(
            "# {id}: {id}\n\n- **Ticket:** {id}\n- **Lane:** {lane}\n- **Created:** {now}\n\
             - **Updated:** {now}\n- **Format version:** {format_version}\n"
        );
        Self::parse(text.into(), source_file)
    }

    pub(super) fn parse(bytes: Vec<u8>, source_file: &str) -> Result<Self> {
        let card = Card::parse(&bytes, source_file).map_err(|malformed| {
            let card = CardId::of_file(source_file.into());
            Fault::Invalid { card, field: malformed.label.clone() }.of_kind(
                ErrorKind::Damaged,
                malformed.describe(source_file),
                "correct that file",
            )
        })?;
        Ok(Self { card, bytes })
    }

    /// Sets a field, or clears it with a blank value; says whether that changed it.
    pub(super) fn set(&mut self, field: Field, value: &str) -> Result<bool> {
        let Self { card, bytes } = &*self;
        let refuse = |reason: &str, hint: &str| {
            Fault::invalid(&card.id, field).because(format!("{} {reason}", field.key()), hint)
        };
        let value = text::with_lf(value);
        let value = match value.trim() {
            "" if field == Field::Title => card.id.as_str(),
            value => value,
        };
        if value == card.value(field) && card.unclear.iter().all(|(other, _)| *other != field) {
            return Ok(false);
        }
        if value.contains('\n') && !field.is_section() {
            return Err(refuse("must be one line", "put longer text in --brief or --handoff"));
        }
        if value.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
            return Err(refuse("holds a control character", "leave it out"));
        }
        let (old, encoding) = Encoding::decode(bytes);
        if encoding.encode(&old) != *bytes {
            let reason = format!("cannot be set: {} mixes encodings", card.source_file);
            return Err(refuse(&reason, "save that file as UTF-8"));
        }
        let bytes = encoding.encode(&with_field(&old, &card.id, field, value));
        let edited = Card::parse(&bytes, &card.source_file).map_err(|malformed| {
            refuse(&format!("is refused: {}", malformed.reason), "give another value")
        })?;
        let leaves_block_open = || field.is_section() && swallows_next_section(value);
        // An inline brief that starts above the bullets quotes them, and so changes with them.
        let quotes_bullets =
            || !field.is_section() && Outline::of(&old).section(Field::Brief).is_none();
        if edited.value(field) != value
            || !same_but_for(field, card, &edited)
            || (field != Field::Brief && edited.task_brief != card.task_brief && !quotes_bullets())
            || leaves_block_open()
        {
            return Err(refuse(
                "would not read back as given, or would change another field",
                "use `###` for headings, and close every fence and comment, in the value and the card",
            ));
        }
        let has_changed = self.bytes != bytes;
        *self = Self { card: edited, bytes };
        Ok(has_changed)
    }
}

/// Whether all other fields are the same. The caller compares the brief.
fn same_but_for(changed: Field, old: &Card, new: &Card) -> bool {
    let mut all = Field::BULLETS.into_iter().chain([Field::Title, Field::Handoff]);
    old.extension_fields == new.extension_fields
        && all.all(|field| field.key() == changed.key() || old.value(field) == new.value(field))
}

fn swallows_next_section(body: &str) -> bool {
    Outline::of(&format!("## -\n{body}\n\n## {}\n", Field::Brief.label()))
        .section(Field::Brief)
        .is_none()
}

fn with_field(text: &str, id: &CardId, field: Field, value: &str) -> String {
    let editor = Editor { text, outline: Outline::of(text), line_end: text::line_end(text) };
    match field {
        Field::Title => editor.with_title(id, value),
        Field::Handoff | Field::Brief => editor.with_section(id, field, value),
        Field::Priority => editor.with_priority(id, value),
        Field::DependsOn => editor.with_dependencies(id, value),
        _ => editor.with_bullet(field, value),
    }
}

struct Editor<'a> {
    text: &'a str,
    outline: Outline<'a>,
    line_end: &'static str,
}

impl Editor<'_> {
    fn with_title(&self, id: &CardId, title: &str) -> String {
        let Some(line) = &self.outline.title else {
            let start = self.outline.start;
            return self.splice(start..start, &format!("# {id}: {title}\n\n"));
        };
        let line = trimmed(self.text, line.clone());
        match without_id(heading_text(self.outline.text(&line)), id) {
            "" => self.splice(line, &format!("# {id}: {title}")),
            old => self.splice(line.end - old.len()..line.end, title),
        }
    }

    fn with_priority(&self, id: &CardId, value: &str) -> String {
        match (self.outline.bullet(Field::PullRank), self.outline.bullet(Field::Priority)) {
            (Some(rank), None) => {
                let relabelled = self.splice(rank.label.clone(), Field::Priority.label());
                with_field(&relabelled, id, Field::Priority, value)
            }
            (Some(_), Some(_)) if value.is_empty() => {
                with_field(&self.with_bullet(Field::Priority, ""), id, Field::PullRank, "")
            }
            _ => self.with_bullet(Field::Priority, value),
        }
    }

    /// The ids go on the label's line, in place of those that were listed below it.
    fn with_dependencies(&self, id: &CardId, value: &str) -> String {
        let bullet = self.outline.bullet(Field::DependsOn);
        let listed = bullet.map(|it| depends_on::lines_below(&self.outline, it, id));
        let mut text = self.text.to_owned();
        for (line, _) in listed.iter().flatten().rev() {
            let above = slice(self.text, 0..line.start).trim_end_matches(['\n', '\r']);
            text.replace_range(above.len()..line.end, "");
        }
        Editor { text: &text, outline: Outline::of(&text), ..*self }
            .with_bullet(Field::DependsOn, value)
    }

    fn with_bullet(&self, field: Field, value: &str) -> String {
        match self.outline.bullet(field) {
            // A bullet with notes below it is only emptied, or they would pass to the bullet above.
            Some(bullet) if value.is_empty() && bullet.end == bullet.line.end => {
                self.splice(self.whole_line(&bullet.line), "")
            }
            Some(bullet) if bullet.value.is_empty() => {
                let blank = slice(self.text, bullet.value.end..bullet.line.end).starts_with(' ');
                let start = bullet.value.start;
                self.splice(start..start + usize::from(blank), &format!(" {value}"))
            }
            Some(bullet) => self.splice(bullet.value.clone(), value),
            None if value.is_empty() => self.text.into(),
            None => self.with_new_bullet(field, value),
        }
    }

    /// Puts it after the nearest field that comes before it in a new card. `Lane` always does.
    fn with_new_bullet(&self, field: Field, value: &str) -> String {
        let earlier = self.outline.bullets.iter().filter(|it| it.field < Some(field));
        let in_list = earlier.filter(|it| !it.marker.trim().is_empty() && !it.value.is_empty());
        let Some(above) = in_list.max_by_key(|bullet| bullet.field) else {
            return self.text.into();
        };
        let line = format!("\n{}**{}:** {value}", above.marker, field.label());
        self.splice(above.end..above.end, &line)
    }

    fn with_section(&self, id: &CardId, field: Field, value: &str) -> String {
        // Without its heading, an older inline brief would count again.
        let keeps_heading =
            field == Field::Brief && self.outline.inline_brief(id.as_str()).is_some();
        let Some(section) = self.outline.section(field) else {
            return self.with_new_section(field, value);
        };
        let body = self.outline.body(section);
        if value.is_empty() && !keeps_heading {
            let above = slice(self.text, 0..section.heading.start).trim_end_matches(['\n', '\r']);
            self.splice(above.len()..body.end, "")
        } else if body.is_empty() {
            self.splice(body, &format!("\n{value}"))
        } else {
            let above = slice(self.text, 0..body.start).trim_end_matches([' ', '\t']);
            self.splice(above.len()..body.end, value)
        }
    }

    fn with_new_section(&self, field: Field, value: &str) -> String {
        let section = format!("## {}\n{value}", field.label());
        let section = section.trim_end();
        if let Some(brief) = self.outline.section(Field::Brief) {
            return self
                .splice(brief.heading.start..brief.heading.start, &format!("{section}\n\n"));
        }
        let end = self.text.trim_end_matches(['\n', '\r']).len();
        self.splice(end..end, &format!("\n\n{section}"))
    }

    /// The line with the line end after it, or at the end of the text the one before it.
    fn whole_line(&self, line: &Range<usize>) -> Range<usize> {
        let rest = slice(self.text, line.end..self.text.len());
        if !rest.is_empty() {
            return line.start..line.end + text::line_end(rest).len();
        }
        let above = slice(self.text, 0..line.start);
        let above = above.strip_suffix("\r\n").or_else(|| above.strip_suffix(['\n', '\r']));
        above.map_or(line.start, str::len)..line.end
    }

    /// `new` has LF line ends, and gets the document's.
    fn splice(&self, span: Range<usize>, new: &str) -> String {
        let (before, after) = (0..span.start, span.end..self.text.len());
        [slice(self.text, before), &new.replace('\n', self.line_end), slice(self.text, after)]
            .concat()
    }
}

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;
