//! Telegram's Bot API. The token is part of each address, so no address ever enters an error.

use std::time::Duration;

use anyhow::Result;
use reqwest::Url;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Chat;
use crate::base::digest;
use crate::base::error::refuse;
use crate::runner::agent::block_on;
use crate::runner::backend::{MAX_REPLY_BYTES, client_for, read_up_to};
use crate::runner::secrets::Secrets;
use crate::runner::settings::BOT_TOKEN;

const USERS: &str = "AGENT_LOOP_TELEGRAM_USERS";
const BASE_URL: &str = "AGENT_LOOP_TELEGRAM_URL";
const POLL_SECONDS: u64 = 25;
const PAUSE: Duration = Duration::from_secs(2);
/// Telegram's limit for one message, in UTF-16 units.
const MAX_MESSAGE: usize = 4096;

pub(crate) struct Bot {
    base: Url,
    token: String,
    secrets: Secrets,
    /// The ids of those who may talk to it. In a private chat, each is also the chat's id.
    pub(crate) users: Vec<i64>,
}

/// Why a call failed.
#[derive(Debug)]
pub(crate) struct BotError {
    pub(crate) cause: String,
    /// When to try again; `None` if that is useless.
    pub(crate) wait: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outgoing {
    pub(super) chat: i64,
    text: String,
    buttons: Vec<Button>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Button {
    pub(crate) text: String,
    /// What a press sends back. Telegram allows 64 bytes.
    pub(crate) callback_data: String,
}

/// A button that an allowed user pressed in their own chat.
pub(crate) struct Press {
    id: String,
    pub(crate) user: i64,
    pub(crate) data: String,
}

#[derive(Deserialize)]
pub(crate) struct Update {
    pub(super) update_id: i64,
    message: Option<Message>,
    callback_query: Option<Callback>,
}

#[derive(Deserialize)]
struct Message {
    from: Option<User>,
    chat: TelegramChat,
    text: Option<String>,
}

#[derive(Deserialize)]
struct User {
    id: i64,
}

#[derive(Deserialize)]
struct TelegramChat {
    id: i64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Callback {
    id: String,
    from: User,
    message: Option<Message>,
    data: Option<String>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    result: Option<T>,
    description: Option<String>,
    parameters: Option<RetryAfter>,
}

#[derive(Deserialize)]
struct RetryAfter {
    retry_after: Option<u64>,
}

impl Bot {
    pub(crate) fn new(chat: &Chat<'_>) -> Result<Self> {
        let variables = &chat.settings.variables;
        let Some(token) = variables.get(BOT_TOKEN) else {
            refuse!(Settings, "{BOT_TOKEN} is not set"; "set it to the token that @BotFather gave you");
        };
        let listed = variables.get(USERS).unwrap_or_default();
        let ids = listed.split([',', ' ']).filter(|id| !id.is_empty());
        let users: Option<Vec<_>> =
            ids.map(|id| id.parse().ok().filter(|id: &i64| *id > 0)).collect();
        let Some(users) = users.filter(|users| !users.is_empty()) else {
            refuse!(Settings, "{USERS} does not list who may use the bot"; "set it to numeric user ids, separated by commas");
        };
        variables.refuse_diversion(BASE_URL, Some(&token))?;
        let base = variables.address(BASE_URL, "https://api.telegram.org")?;
        Ok(Self { base, token, secrets: chat.settings.secrets.clone(), users })
    }

    /// Tells bots apart, as each counts its updates by itself. It survives a new token.
    pub(super) fn name(&self) -> String {
        format!("{:.8}", digest::sha256(self.token.split(':').next().unwrap_or_default()))
    }

    /// Waits for updates, and thereby confirms those before `offset`.
    pub(crate) fn poll(&self, offset: i64) -> Result<Vec<Update>, BotError> {
        let kinds = ["message", "callback_query"];
        self.call(
            "getUpdates",
            &json!({"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": kinds}),
        )
    }

    pub(crate) fn send(&self, message: &Outgoing) -> Result<(), BotError> {
        let mut body = json!({"chat_id": message.chat, "text": self.mask(&message.text)});
        // A preview would have Telegram fetch an address that the model wrote.
        body["link_preview_options"] = json!({"is_disabled": true});
        if !message.buttons.is_empty() {
            body["reply_markup"] = json!({"inline_keyboard": [message.buttons]});
        }
        self.call::<IgnoredAny>("sendMessage", &body).map(drop)
    }

    /// Ends the button's spinner. Nothing depends on it.
    pub(crate) fn confirm(&self, press: &Press, text: &str) {
        let body = json!({"callback_query_id": press.id, "text": text});
        let _ = self.call::<IgnoredAny>("answerCallbackQuery", &body);
    }

    /// The sender and the text, if the update is a message that may be heard.
    pub(crate) fn text_of<'a>(&self, update: &'a Update) -> Option<(i64, &'a str)> {
        let message = update.message.as_ref()?;
        let user = message.from.as_ref()?.id;
        self.admits(user, &message.chat).then_some((user, message.text.as_deref()?))
    }

    pub(crate) fn press_of(&self, update: &Update) -> Option<Press> {
        let Callback { id, from, message, data } = update.callback_query.as_ref()?;
        let press = Press { id: id.clone(), user: from.id, data: data.clone()? };
        self.admits(from.id, &message.as_ref()?.chat).then_some(press)
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.secrets.mask(text)
    }

    fn admits(&self, user: i64, room: &TelegramChat) -> bool {
        self.users.contains(&user) && room.kind == "private" && room.id == user
    }

    fn call<T: DeserializeOwned + Send>(&self, method: &str, body: &Value) -> Result<T, BotError> {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}/bot{}/{method}",
            self.base.path().trim_end_matches('/'),
            self.token
        ));
        let exchange = async {
            let request = client_for(&self.base)?.post(url).json(body);
            let sent = request.timeout(Duration::from_secs(POLL_SECONDS * 2)).send().await;
            let response = sent.map_err(reqwest::Error::without_url)?;
            let status = response.status().as_u16();
            let body = read_up_to(response, MAX_REPLY_BYTES).await.unwrap_or_default();
            anyhow::Ok((status, serde_json::from_slice::<Envelope<T>>(&body).ok()))
        };
        let trouble = |cause: String, wait| BotError {
            cause: self.mask(&format!("Telegram's {method}: {cause}")),
            wait,
        };
        // A question is sent from inside a turn, whose thread already has a runtime.
        let done = std::thread::scope(|scope| scope.spawn(|| block_on(exchange).flatten()).join());
        match done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok((_, Some(Envelope { result: Some(result), .. }))) => Ok(result),
            Ok((status, envelope)) => {
                let (why, advice) =
                    envelope.map(|e| (e.description, e.parameters)).unwrap_or_default();
                let asked = advice.and_then(|advice| advice.retry_after).map(Duration::from_secs);
                let wait = matches!(status, 200 | 429 | 500..).then(|| asked.unwrap_or(PAUSE));
                Err(trouble(format!("HTTP {status} {}", why.unwrap_or_default()), wait))
            }
            Err(error) => Err(trouble(error.root_cause().to_string(), Some(PAUSE))),
        }
    }
}

impl Outgoing {
    /// As many messages as `text` needs, split at line ends where possible. The last has the buttons.
    pub(crate) fn split(chat: i64, text: &str, buttons: Vec<Button>) -> Vec<Self> {
        let (mut rest, mut parts) = (text.trim(), Vec::new());
        while !rest.is_empty() {
            let mut units = 0;
            let too_far = rest.char_indices().find(|(_, letter)| {
                units += letter.len_utf16();
                units > MAX_MESSAGE
            });
            let line_end = |at| rest.split_at(at).0.rfind('\n').map_or(at, |end| end + 1);
            let (part, later) = rest.split_at(too_far.map_or(rest.len(), |(at, _)| line_end(at)));
            if !part.trim().is_empty() {
                parts.push(Self { chat, text: part.into(), buttons: Vec::new() });
            }
            rest = later;
        }
        if let Some(last) = parts.last_mut() {
            last.buttons = buttons;
        }
        parts
    }
}
