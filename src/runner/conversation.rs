//! One model's history. It only grows, as signed thinking demands, until it has to be started anew.

use super::backend::Message;
use super::excerpt::Excerpt;
use super::tools::Artifact;
use super::trace::Span;

const DIGEST_BYTES: usize = 24_000;
const ENTRY_BYTES: usize = 2000;
/// A digest shorter than this would say nothing.
const SHORTEST_DIGEST: usize = 200;

#[derive(Clone)]
pub(super) struct Conversation {
    pub(super) span: Span,
    pub(super) role: String,
    pub(super) system: String,
    pub(super) messages: Vec<Message>,
    /// The lengths of a chat's earlier turns, which `messages` starts with.
    pub(super) earlier: Vec<usize>,
    pub(super) turns: usize,
    /// Recorded since the last time that they were taken.
    pub(super) artifacts: Vec<Artifact>,
}

impl Conversation {
    pub(super) fn new(span: Span, role: &str, system: String, prompt: String) -> Self {
        let messages = vec![Message::User { text: prompt }];
        let (earlier, artifacts) = Default::default();
        Self { span, role: role.into(), system, messages, earlier, turns: 0, artifacts }
    }

    pub(super) fn tell(&mut self, text: impl Into<String>) {
        self.messages.push(Message::User { text: text.into() });
    }

    /// What the model has been told since its last reply or tool result.
    pub(super) fn latest_prompt(&self) -> String {
        let latest = self.messages.iter().rev().map_while(|message| match message {
            Message::User { text } => Some(text.as_str()),
            _ => None,
        });
        latest.collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>().join("\n\n")
    }

    /// Drops the older half of the earlier turns. With none left, replaces all but the opening with
    /// a digest of at most half the size. Says whether there was anything to drop.
    pub(super) fn compact(&mut self) -> bool {
        if !self.earlier.is_empty() {
            let dropped: usize = self.earlier.drain(..self.earlier.len().div_ceil(2)).sum();
            self.messages.drain(..dropped.min(self.messages.len()));
            self.messages.iter_mut().for_each(Message::drop_signed_thinking);
            return true;
        }
        let later = self.messages.get(1..).unwrap_or_default();
        let size: usize = later.iter().map(|message| as_text(message, usize::MAX).len()).sum();
        if size / 2 < SHORTEST_DIGEST {
            return false;
        }
        let entries: Vec<_> = later.iter().map(|message| as_text(message, ENTRY_BYTES)).collect();
        let digest = Excerpt::of(&entries.join("\n"), DIGEST_BYTES.min(size / 2));
        self.messages.truncate(1);
        self.tell(format!("The history was shortened to fit. Read again what you need.\n{digest}"));
        true
    }
}

fn as_text(message: &Message, max_bytes: usize) -> String {
    let text = match message {
        Message::User { text } => text.clone(),
        Message::Tool { text, .. } => format!("Result: {text}"),
        Message::Model(reply) => {
            let calls = reply.calls.iter().map(|call| format!("{} {}", call.name, call.arguments));
            format!("You: {} {}", reply.text, calls.collect::<Vec<_>>().join("; "))
        }
    };
    Excerpt::of(&text, max_bytes)
}
