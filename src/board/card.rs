//! A card, and how it is read from its file.

use std::fmt::{self, Display};
use std::str::FromStr;

use camino::Utf8Path;
use indexmap::IndexMap;
use serde::Serialize;

use super::field::MAX_STATUS_BYTES;
use super::outline::{Outline, heading_text};
use super::{CardId, CardTime, Claim, Field, Lane, depends_on, listed};
use crate::base::ids::InvalidName;
use crate::base::{digest, text};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Card {
    pub(crate) id: CardId,
    pub(crate) title: String,
    pub(crate) lane: Lane,
    pub(crate) status: String,
    pub(crate) domain: Option<String>,
    pub(crate) assignee: Option<String>,
    pub(crate) created_at: Option<CardTime>,
    pub(crate) updated_at: Option<CardTime>,
    pub(crate) summary: String,
    pub(crate) next_action: String,
    pub(crate) validation: String,
    pub(crate) priority: Option<i64>,
    pub(crate) wave: String,
    pub(crate) depends_on: Vec<CardId>,
    pub(crate) task_brief: String,
    pub(crate) handoff_notes: String,
    pub(crate) claim: Option<Claim>,
    pub(crate) external_issue: Option<ExternalIssue>,
    pub(crate) format_version: u32,
    pub(crate) extension_fields: IndexMap<String, String>,
    /// The SHA-256 of the text, as UTF-8 with LF line ends.
    pub(crate) revision: String,
    /// Relative to the folder that holds `todo/`.
    pub(crate) source_file: String,
    /// Times and dependencies that mean nothing to us, with the reason. They stay in the file.
    #[serde(skip)]
    pub(super) unclear: Vec<(Field, String)>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ExternalIssue {
    pub(crate) system: String,
    pub(crate) key: String,
}

/// Why a file is no card.
#[derive(Debug)]
pub(super) struct Malformed {
    pub(super) label: Option<String>,
    pub(super) repeated: bool,
    pub(super) line: Option<usize>,
    pub(super) reason: String,
}

impl Card {
    pub(super) fn parse(bytes: &[u8], source_file: &str) -> Result<Self, Malformed> {
        let text = text::decode(bytes);
        if text.contains('\0') {
            return Err(Malformed::new("it holds NUL bytes; save it as UTF-8"));
        }
        let fields = Fields::of(&text)?;
        let id = match fields.parsed(Field::Ticket)? {
            Some(id) => id,
            None => CardId::of_file(Utf8Path::new(source_file)).ok_or_else(|| {
                fields.fault(Field::Ticket, "neither this bullet nor the file's name gives an id")
            })?,
        };
        let lane = fields.parsed(Field::Lane)?.ok_or_else(|| {
            fields.fault(Field::Lane, "missing; add `- **Lane:** BACKLOG` above the first section")
        })?;
        let mut unclear = Vec::new();
        Ok(Self {
            title: fields.title(&id),
            lane,
            status: fields.status()?,
            domain: fields.optional(Field::Domain),
            assignee: fields.optional(Field::Assignee),
            created_at: fields.moment(Field::Created, &mut unclear),
            updated_at: fields.moment(Field::Updated, &mut unclear),
            summary: fields.value(Field::Summary).into(),
            next_action: fields.value(Field::Next).into(),
            validation: fields.value(Field::Validation).into(),
            priority: match fields.0.bullet(Field::Priority) {
                Some(_) => fields.number(Field::Priority)?,
                None => fields.number(Field::PullRank)?,
            },
            wave: fields.value(Field::Wave).into(),
            depends_on: fields.dependencies(&id, &mut unclear),
            task_brief: fields.brief(&id).into(),
            handoff_notes: fields.section(Field::Handoff).unwrap_or_default().into(),
            claim: fields.parsed(Field::Claim)?,
            external_issue: fields.parsed(Field::ExternalIssue)?,
            format_version: fields.number(Field::FormatVersion)?.unwrap_or(1),
            extension_fields: fields.extensions()?,
            revision: digest::sha256(&text),
            source_file: source_file.into(),
            unclear,
            id,
        })
    }

    /// The field as a card spells it; empty if it is not set.
    pub(crate) fn value(&self, field: Field) -> String {
        fn shown(value: Option<&impl Display>) -> String {
            value.map(ToString::to_string).unwrap_or_default()
        }
        match field {
            Field::Title => self.title.clone(),
            Field::Ticket => self.id.to_string(),
            Field::Lane => self.lane.to_string(),
            Field::Status => self.status.clone(),
            Field::Domain => shown(self.domain.as_ref()),
            Field::Assignee => shown(self.assignee.as_ref()),
            Field::Created => shown(self.created_at.as_ref()),
            Field::Updated => shown(self.updated_at.as_ref()),
            Field::Summary => self.summary.clone(),
            Field::Next => self.next_action.clone(),
            Field::Validation => self.validation.clone(),
            Field::Priority | Field::PullRank => shown(self.priority.as_ref()),
            Field::Wave => self.wave.clone(),
            Field::DependsOn => listed(&self.depends_on),
            Field::Claim => shown(self.claim.as_ref()),
            Field::ExternalIssue => shown(self.external_issue.as_ref()),
            Field::FormatVersion => self.format_version.to_string(),
            Field::Handoff => self.handoff_notes.clone(),
            Field::Brief => self.task_brief.clone(),
        }
    }

    /// What the card asks for: its brief, else its summary, else a title that is more than its id.
    pub(crate) fn goal(&self) -> Option<&str> {
        let texts = [&self.task_brief, &self.summary, &self.title].map(String::as_str);
        texts.into_iter().find(|text| !text.is_empty() && *text != self.id.as_str())
    }
}

impl Malformed {
    pub(super) fn new(reason: impl Display) -> Self {
        Self { label: None, repeated: false, line: None, reason: reason.to_string() }
    }

    /// `file:line: Label: reason`.
    pub(super) fn describe(&self, file: &str) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let label = self.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
        format!("{file}{line}: {label}{}", self.reason)
    }
}

/// An outline in which no known label is repeated.
struct Fields<'a>(Outline<'a>);

impl<'a> Fields<'a> {
    fn of(text: &'a str) -> Result<Self, Malformed> {
        let fields = Self(Outline::of(text));
        if let Some(marker) = fields.0.conflict_marker() {
            let line = Some(fields.0.line_number(marker));
            return Err(Malformed { line, ..Malformed::new("it has merge conflict markers") });
        }
        let mut seen = Vec::new();
        for bullet in &fields.0.bullets {
            let Some(field) = bullet.field else { continue };
            if seen.contains(&field) {
                return Err(fields.repeated(field.label(), bullet.line.start));
            }
            seen.push(field);
        }
        Ok(fields)
    }

    fn value(&self, field: Field) -> &'a str {
        self.0.bullet(field).map_or("", |bullet| self.0.text(&bullet.value))
    }

    fn optional(&self, field: Field) -> Option<String> {
        Some(self.value(field)).filter(|value| !value.is_empty()).map(String::from)
    }

    /// The value of a field that is not free text, where `-` stands for none.
    fn given(&self, field: Field) -> Option<&'a str> {
        Some(self.value(field)).filter(|value| !matches!(*value, "" | "-"))
    }

    fn parsed<T: FromStr<Err = InvalidName>>(&self, field: Field) -> Result<Option<T>, Malformed> {
        self.given(field).map(str::parse).transpose().map_err(|error| self.fault(field, error))
    }

    fn number<T: FromStr>(&self, field: Field) -> Result<Option<T>, Malformed> {
        let parse = |text: &str| {
            text.parse().map_err(|_| self.fault(field, format!("{text:?} is not a whole number")))
        };
        self.given(field).map(parse).transpose()
    }

    fn moment(&self, field: Field, unclear: &mut Vec<(Field, String)>) -> Option<CardTime> {
        let parsed = self.given(field)?.parse();
        parsed.map_err(|InvalidName(reason)| unclear.push((field, reason))).ok()
    }

    fn status(&self) -> Result<String, Malformed> {
        let status = self.value(Field::Status);
        if status.len() > MAX_STATUS_BYTES || status.contains(char::is_control) {
            let rule = format!("use at most {MAX_STATUS_BYTES} bytes, and no control characters");
            return Err(self.fault(Field::Status, rule));
        }
        Ok(status.into())
    }

    fn dependencies(&self, id: &CardId, unclear: &mut Vec<(Field, String)>) -> Vec<CardId> {
        let (ids, remark) = depends_on::read(&self.0, id);
        unclear.extend(remark.map(|remark| (Field::DependsOn, remark)));
        ids
    }

    fn title(&self, id: &CardId) -> String {
        let heading = self.0.title.as_ref().map_or("", |line| heading_text(self.0.text(line)));
        match without_id(heading, id) {
            "" => id.to_string(),
            title => title.into(),
        }
    }

    fn section(&self, field: Field) -> Option<&'a str> {
        self.0.section(field).map(|section| self.0.text(&self.0.body(section)))
    }

    fn brief(&self, id: &CardId) -> &'a str {
        let inline = || Some(self.0.text(&self.0.inline_brief(id.as_str())?));
        self.section(Field::Brief).or_else(inline).unwrap_or_default()
    }

    fn extensions(&self) -> Result<IndexMap<String, String>, Malformed> {
        let mut extensions = IndexMap::new();
        for bullet in self.0.bullets.iter().filter(|bullet| bullet.field.is_none()) {
            let (label, value) = (self.0.text(&bullet.label), self.0.text(&bullet.value));
            if extensions.insert(label.to_owned(), value.to_owned()).is_some() {
                return Err(self.repeated(label, bullet.line.start));
            }
        }
        Ok(extensions)
    }

    fn fault(&self, field: Field, reason: impl Display) -> Malformed {
        let line = self.0.bullet(field).map(|bullet| self.0.line_number(bullet.line.start));
        Malformed { label: Some(field.label().into()), line, ..Malformed::new(reason) }
    }

    fn repeated(&self, label: &str, offset: usize) -> Malformed {
        Malformed {
            label: Some(label.into()),
            repeated: true,
            line: Some(self.0.line_number(offset)),
            reason: "this label occurs twice; keep one".into(),
        }
    }
}

/// A heading's text less a leading `ID:`.
pub(super) fn without_id<'a>(heading: &'a str, id: &CardId) -> &'a str {
    match heading.split_once(':') {
        Some((start, rest)) if start.eq_ignore_ascii_case(id.as_str()) => rest.trim_start(),
        _ => heading,
    }
}

impl FromStr for ExternalIssue {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        match text.split_once(':').map(|(system, key)| (system.trim(), key.trim())) {
            Some((system, key)) if !system.is_empty() && !key.is_empty() => {
                Ok(Self { system: system.into(), key: key.into() })
            }
            _ => Err(InvalidName(format!("{text:?} is not `system:key`, like github:42"))),
        }
    }
}

impl Display for ExternalIssue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.system, self.key)
    }
}
