//! A second model judges work by a rubric, in a conversation of its own.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Engine, prompts};
use crate::base::text;
use crate::runner::agent::{Ending, Flow};
use crate::runner::conversation::Conversation;
use crate::runner::excerpt::Excerpt;
use crate::runner::secrets::is_for_credentials;
use crate::runner::tools::{Artifact, Conclusion, Judgement, Source, Tool, Toolbox};
use crate::runner::trace::Span;
use crate::task::{Observer, Task, Work};

const MAX_DIFF_BYTES: usize = 40_000;

pub(super) struct Review<'a> {
    pub(super) rubric: &'a str,
    pub(super) work: String,
    /// The only commands that the critic can run are the ones recorded here.
    pub(super) evidence: &'a [Artifact],
}

/// The task's changes, as the engine sees them.
#[derive(Serialize, Deserialize)]
pub(super) struct Observed {
    pub(super) snapshot: String,
    pub(super) diff: String,
}

impl Engine<'_> {
    /// The critic's objection, if it has one. No verdict is no acceptance.
    pub(super) async fn criticise(&self, span: Span, review: Review<'_>) -> Flow<Option<String>> {
        let mut tools = [Tool::READING, &[Tool::Verdict]].concat();
        if review.evidence.iter().any(|artifact| matches!(artifact.source, Source::Command(_))) {
            tools.push(Tool::Replay);
        }
        let toolbox = Toolbox { evidence: review.evidence, ..Toolbox::new(tools, &self.memory) };
        let prompt = format!("# Rubric\n{}\n\n# The work\n{}", review.rubric, review.work);
        let system = prompts::critic(&self.memory.task);
        let mut critic = Conversation::new(span, &self.role("reviewer"), system, prompt);
        for _ in 0..2 {
            if let Ending::Concluded(Conclusion::Verdict(found)) =
                self.agent.exchange(&mut critic, &toolbox).await?
            {
                return Ok(match found.verdict {
                    Judgement::Accept => None,
                    Judgement::Reject => Some(found.reason),
                    Judgement::CannotVerify => {
                        Some(format!("it cannot be verified: {}", found.reason))
                    }
                });
            }
            critic.tell("Call `verdict` now.");
        }
        Ok(Some("the critic gave no verdict".into()))
    }

    pub(super) async fn observe(&self, span: &Span, label: &str) -> Flow<Observed> {
        self.agent.once(span, label, async { Ok(self.changes()?) }).await
    }

    fn changes(&self) -> Result<Observed> {
        let project = self.agent.project;
        let observer = Observer::new(project);
        let work = Work::observe(&observer, &Task::load(project, &self.folder.task)?)?;
        let mut diff = Excerpt::new(MAX_DIFF_BYTES);
        for change in &work.changes {
            diff.push(format!("=== {} ({})\n", change.path, change.verb()).as_bytes());
            let [before, after] = Work::contents(project, observer.git.as_ref(), change)
                .map(|bytes| text::decode(&bytes.unwrap_or_default()));
            let path = project.root.join(&change.path);
            let is_secret = self.agent.hidden.contains(&path) || is_for_credentials(&path);
            if !is_secret && !before.contains('\0') && !after.contains('\0') {
                diff.push(crate::base::diff::unified(&before, &after).as_bytes());
            }
        }
        Ok(Observed { snapshot: work.snapshot, diff: diff.into_text() })
    }
}
