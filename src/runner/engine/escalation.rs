//! Who decides when a step is in trouble: the supervisor once, and from then on the person.

use super::{Engine, prompts};
use crate::base::markdown;
use crate::runner::agent::{Flow, Halt};
use crate::runner::conversation::Conversation;
use crate::runner::trace::{Event, Span};

/// How often help has been asked for at one place in the run.
pub(super) struct Escalation {
    span: Span,
    attempts: usize,
}

pub(super) enum Decision {
    Accept,
    Retry(String),
}

impl Escalation {
    pub(super) fn at(span: &Span) -> Self {
        Self { span: span.clone(), attempts: 0 }
    }
}

impl Engine<'_> {
    /// Asks the supervisor or the person what to do. "Stop" from either ends the run.
    pub(super) async fn escalate(
        &self,
        escalation: &mut Escalation,
        trouble: &str,
    ) -> Flow<Decision> {
        escalation.attempts += 1;
        let span = escalation.span.child(format_args!("appeal {}", escalation.attempts));
        if escalation.attempts == 1 {
            let (role, system) = (self.role("supervisor"), prompts::supervisor(&self.memory.task));
            let diff = markdown::fenced("diff", &self.observe(&span, "changes").await?.diff);
            let prompt = format!("# The changes so far\n{diff}\n# Where it stalled\n{trouble}");
            let mut supervisor = Conversation::new(span.clone(), &role, system, prompt);
            let text = self.agent.turn(&mut supervisor, &[]).await?.1.text;
            if !matches!(keyword(&text).as_deref(), Some("escalate" | "")) {
                let event = Event::Answer { by: "supervisor".into(), text: text.clone() };
                self.agent.note(&span, "ruling", event).await?;
                return decision("supervisor", text);
            }
        }
        let question =
            format!("{}\nAnswer `accept`, `stop`, or say how to go on.", trouble.trim_end());
        decision("person", self.agent.ask(&span, &question, None).await?)
    }
}

fn decision(by: &str, text: String) -> Flow<Decision> {
    match keyword(&text).as_deref() {
        Some("accept") => Ok(Decision::Accept),
        Some("stop") => Err(Halt::Failed(format!("the {by} said: {}", text.trim()))),
        _ => Ok(Decision::Retry(text)),
    }
}

/// The first word, if it is meant as a decision: "Stop editing the test" is guidance.
fn keyword(text: &str) -> Option<String> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()));
    let goes_on =
        rest.trim_start_matches(' ').starts_with(|c: char| c.is_alphanumeric() || c == '`')
            && rest.starts_with(' ');
    (!goes_on || word == word.to_uppercase()).then(|| word.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_that_starts_with_a_keyword_is_guidance() {
        for (text, word) in [
            ("**ACCEPT**", Some("accept")),
            ("stop: hopeless", Some("stop")),
            ("STOP it cannot work", Some("stop")),
            ("Stop editing the test.", None),
            (" \n", Some("")),
        ] {
            assert_eq!(keyword(text).as_deref(), word, "{text}");
        }
    }
}
