//! What the bot has received and has yet to send, on disk, so that a restart loses none of it.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::bot::Update;
use super::{Bot, Chat, Outgoing};
use crate::base::json;
use crate::base::project::Project;

pub(crate) struct Mailbox {
    project: Project,
    path: Utf8PathBuf,
    mail: Mutex<Mail>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mail {
    /// The first update that has not been stored.
    pub(crate) offset: i64,
    pub(crate) inbox: VecDeque<Incoming>,
    pub(crate) outbox: VecDeque<Outgoing>,
    /// The tokens of the waiting runs that the users have been told of.
    pub(crate) announced: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Incoming {
    pub(crate) id: i64,
    pub(crate) user: i64,
    pub(crate) text: String,
}

impl Mailbox {
    /// Mail from and to anyone who is no longer allowed is dropped.
    pub(crate) fn open(chat: &Chat<'_>, bot: &Bot) -> Result<Self> {
        let path = chat.file(&format!("bot.{}.json", bot.name()));
        let mut mail: Mail = json::read_versioned(&path, &["1.0"])?.unwrap_or_default();
        mail.inbox.retain(|incoming| bot.users.contains(&incoming.user));
        mail.outbox.retain(|message| bot.users.contains(&message.chat));
        Ok(Self { project: chat.project.clone(), path, mail: mail.into() })
    }

    pub(crate) fn look<T>(&self, read: impl FnOnce(&Mail) -> T) -> T {
        read(&self.mail.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The change only counts once it is on disk.
    pub(crate) fn change(&self, change: impl FnOnce(&mut Mail)) -> Result<()> {
        let mut mail = self.mail.lock().unwrap_or_else(PoisonError::into_inner);
        let mut changed = mail.clone();
        change(&mut changed);
        let mut tx = self.project.transaction()?;
        tx.write_json(&self.path, &changed)?;
        tx.commit()?;
        *mail = changed;
        Ok(())
    }

    /// Moves the offset past `update`, in one write with its incoming, if it has one.
    pub(crate) fn receive(&self, update: &Update, incoming: Option<(i64, String)>) -> Result<()> {
        let id = update.update_id;
        self.change(|mail| {
            mail.offset = id.saturating_add(1);
            mail.inbox.extend(incoming.map(|(user, text)| Incoming { id, user, text }));
        })
    }
}
