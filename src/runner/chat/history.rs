//! A conversation between starts. It is kept and dropped in whole turns, so no call loses its result.

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::base::error::{ErrorKind, refusal};
use crate::base::json;
use crate::base::project::Project;
use crate::runner::backend::Message;
use crate::runner::conversation::Conversation;

const MAX_BYTES: usize = 120_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct History {
    turns: Vec<Vec<Message>>,
    /// The id of the message that began the last turn.
    last_id: Option<i64>,
    /// What needs no more asking.
    pub(super) always: Vec<String>,
}

impl History {
    pub(super) fn read(path: &Utf8Path) -> Result<Self> {
        let history = json::read_versioned(path, &["1.0"]);
        Ok(history
            .map_err(|error| refusal(ErrorKind::Damaged, error, "start afresh with /new"))?
            .unwrap_or_default())
    }

    pub(super) fn save(&self, project: &Project, path: &Utf8Path) -> Result<()> {
        let mut tx = project.transaction()?;
        tx.write_json(path, self)?;
        tx.commit()
    }

    pub(super) fn reply_to(&self, id: Option<i64>) -> Option<&str> {
        match self.turns.last()?.last()? {
            Message::Model(reply) if id.is_some() && id == self.last_id => Some(&reply.text),
            _ => None,
        }
    }

    /// Puts the earlier turns before the conversation's opening.
    pub(super) fn prepend_to(&self, conversation: &mut Conversation) {
        conversation.earlier = self.turns.iter().map(Vec::len).collect();
        conversation.messages.splice(..0, self.turns.concat());
    }

    /// Keeps the newest turns that fit, and the last one in any case.
    pub(super) fn take_from(&mut self, mut conversation: Conversation, id: Option<i64>) {
        conversation.messages.iter_mut().for_each(Message::drop_signed_thinking);
        let mut messages = conversation.messages.into_iter();
        self.turns = conversation
            .earlier
            .iter()
            .map(|length| messages.by_ref().take(*length).collect())
            .collect();
        self.turns.push(messages.collect());
        self.last_id = id;

        let mut bytes = 0;
        let fitting = self.turns.iter().rev().take_while(|turn| {
            bytes += json::compact(turn).map_or(0, |text| text.len());
            bytes <= MAX_BYTES
        });
        let surplus = self.turns.len() - fitting.count().max(1);
        self.turns.drain(..surplus);
    }
}
