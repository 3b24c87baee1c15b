//! What the board says about a task.

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::refuse;
use crate::base::json::{self, Unknown, if_fits};
use crate::base::text;
use crate::learn::VERSION;

const SHORT_TEXT: usize = 1200;
const LONG_TEXT: usize = 3000;

/// Serialises as `kanban-context.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(crate) struct KanbanContext {
    schema_version: String,
    pub(super) task_id: String,
    pub(super) source: Source,
    pub(super) card: PassedCard,
    /// The file that it was read from, if any.
    #[serde(skip)]
    pub(super) file: Option<camino::Utf8PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Source {
    pub(super) path: String,
    pub(super) revision: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Card {
    #[serde(deserialize_with = "if_fits")]
    pub(crate) title: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) lane: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) status: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) priority: Option<i64>,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) summary: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) next_action: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) validation: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) task_brief: String,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) handoff_notes: String,
}

/// A card with whatever fields its writer gave it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct PassedCard(Unknown);

impl PassedCard {
    pub(crate) fn fields(&self) -> Card {
        serde_json::from_value(Value::Object(self.0.clone())).unwrap_or_default()
    }
}

impl KanbanContext {
    /// `path` and `revision` are the card's. Its texts are trimmed, and long ones are cut.
    pub(crate) fn new(task: &str, path: &str, revision: &str, card: &Card) -> Result<Self> {
        let tidy = |content: &str, limit| excerpt(text::with_lf(content).trim(), limit).0;
        let card = Card {
            title: card.title.trim().to_owned(),
            summary: tidy(&card.summary, SHORT_TEXT),
            next_action: tidy(&card.next_action, SHORT_TEXT),
            validation: tidy(&card.validation, SHORT_TEXT),
            task_brief: tidy(&card.task_brief, LONG_TEXT),
            handoff_notes: tidy(&card.handoff_notes, LONG_TEXT),
            ..card.clone()
        };
        Ok(Self {
            schema_version: VERSION.into(),
            task_id: task.into(),
            source: Source { path: path.into(), revision: revision.into() },
            card: serde_json::from_value(serde_json::to_value(card)?)?,
            file: None,
        })
    }

    pub(crate) fn read(path: &Utf8Path) -> Result<Self> {
        let Some(context) = json::read_versioned::<Self>(path, &[VERSION])? else {
            refuse!(NotFound, "the kanban context {path} does not exist"; "name an existing file, or leave the option out");
        };
        if context.source.path.trim().is_empty() || context.source.revision.trim().is_empty() {
            refuse!(Invalid, "{path}: `source` has a blank `path` or `revision`"; "name the card's file and revision there");
        }
        Ok(Self { file: Some(path.to_owned()), ..context })
    }
}

/// At most `limit` characters of `content`, and whether that cut it. A cut adds a marker line.
pub(super) fn excerpt(content: &str, limit: usize) -> (String, bool) {
    match content.char_indices().nth(limit) {
        Some((end, _)) => (format!("{}\n[truncated]", text::cut(content, end).trim_end()), true),
        None => (content.to_owned(), false),
    }
}
