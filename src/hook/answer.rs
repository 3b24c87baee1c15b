//! Each host's form of an answer. A key too many makes Codex let a denied call through.

use anyhow::Result;
use serde_json::json;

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
    pub(super) fn in_form_of(&self, host: Host) -> Result<String> {
        let (Self::Context(whole) | Self::Deny(whole) | Self::Continue(whole)) = self;
        let printable = text::printable(whole);
        let text = text::cut(&printable, MAX_BYTES);
        json::compact(&match (self, host) {
            (Self::Context(_), Host::Claude | Host::Codex | Host::Gemini) => json!({
                "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text},
            }),
            (Self::Context(_), Host::Copilot | Host::Opencode) => {
                json!({"additionalContext": text})
            }
            (Self::Deny(_), Host::Claude | Host::Codex) => json!({
                "hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": text,
                },
            }),
            (Self::Deny(_), Host::Copilot) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": text})
            }
            (Self::Deny(_), Host::Gemini | Host::Opencode) => {
                json!({"decision": "deny", "reason": text})
            }
            (Self::Continue(_), _) => json!({"decision": "block", "reason": text}),
        })
    }
}
