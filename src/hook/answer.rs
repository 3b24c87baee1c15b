//! Each host's form of an answer. A key too many makes Codex let a denied call through.

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::{json, text};
use crate::init::Host;

/// Hosts cut or file away a text of more than about 10,000 characters.
pub(super) const MAX_BYTES: usize = 8900;

#[derive(Debug)]
pub(super) enum Answer {
    Context(String),
    /// The tool call may not run, for this reason.
    Deny(String),
    /// The agent may not stop, for this reason.
    Continue(String),
}

impl Answer {
    /// Copilot in VS Code shares the hooks of Copilot CLI. It names the event in its payload, and
    /// reads only `hookSpecificOutput`.
    pub(super) fn in_form_of(&self, host: Host, payload_names_event: bool) -> Result<String> {
        let (Self::Context(whole) | Self::Deny(whole) | Self::Continue(whole)) = self;
        let printable = text::printable(whole);
        let text = text::cut(&printable, MAX_BYTES);
        let (event, plain) = match self {
            Self::Context(_) => ("SessionStart", json!({"additionalContext": text})),
            Self::Deny(_) => (
                "PreToolUse",
                json!({"permissionDecision": "deny", "permissionDecisionReason": text}),
            ),
            Self::Continue(_) => ("Stop", json!({"decision": "block", "reason": text})),
        };
        let nested = json!({"hookSpecificOutput": joined(json!({"hookEventName": event}), &plain)});
        json::compact(&match (self, host) {
            (Self::Context(_), Host::Cursor) => json!({"additional_context": text}),
            (Self::Deny(_), Host::Cursor) => {
                json!({"permission": "deny", "user_message": text, "agent_message": text})
            }
            (Self::Continue(_), Host::Cursor) => json!({"followup_message": text}),
            (_, Host::Copilot) if payload_names_event => joined(nested, &plain),
            (Self::Deny(_), Host::Gemini | Host::Opencode) => {
                json!({"decision": "deny", "reason": text})
            }
            (Self::Continue(_), _) | (_, Host::Copilot | Host::Opencode) => plain,
            (_, Host::Claude | Host::Codex | Host::Gemini) => nested,
        })
    }
}

pub(super) fn cursor_allows() -> String {
    json!({"permission": "allow"}).to_string()
}

fn joined(mut object: Value, more: &Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}
