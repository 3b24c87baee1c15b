//! An `ai` step: a tool loop, its critic, and rework in the same conversation.

use super::critic::Review;
use super::escalation::{Decision, Escalation};
use super::{Engine, prompts};
use crate::base::markdown;
use crate::runner::agent::{Ending, Flow, Halt};
use crate::runner::conversation::Conversation;
use crate::runner::solver::Step;
use crate::runner::tools::{Artifact, Conclusion, Done, Tool, Toolbox, Writable};
use crate::runner::trace::{Event, Span};

/// A step's model at work. It outlives the step, as failed gates come back to it.
pub(super) struct Worker {
    pub(super) step: Step,
    pub(super) conversation: Conversation,
    escalation: Escalation,
    reviews: usize,
}

#[derive(Clone, Default)]
pub(super) struct Delivery {
    pub(super) done: Done,
    pub(super) artifacts: Vec<Artifact>,
}

impl Engine<'_> {
    /// `earlier` is what the steps before have delivered.
    pub(super) fn worker(
        &self,
        span: &Span,
        step: &Step,
        earlier: &str,
        handoff: Option<&str>,
    ) -> Worker {
        let outputs: Vec<_> =
            step.outputs.iter().map(|(name, kind)| format!("{name} ({kind})")).collect();
        let parts = [
            Some(step.prompt.clone()),
            step.writes
                .as_ref()
                .map(|paths| format!("In this step, write only to: {}", paths.join(", "))),
            step.rubric
                .as_ref()
                .map(|rubric| format!("A critic will judge the step by this:\n{rubric}")),
            (!outputs.is_empty())
                .then(|| format!("Give `done` these outputs: {}", outputs.join(", "))),
            (!earlier.is_empty()).then(|| earlier.to_owned()),
        ];
        let prompt = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        let system = prompts::worker(&self.memory.task, handoff);
        Worker {
            step: step.clone(),
            conversation: Conversation::new(span.clone(), &self.role(step.role()), system, prompt),
            escalation: Escalation::at(span),
            reviews: 0,
        }
    }

    /// Lets the worker go on until its critic, the supervisor or the person accepts the step.
    pub(super) async fn deliver(&self, worker: &mut Worker) -> Flow<Delivery> {
        let Some(rubric) = worker.step.rubric.clone() else { return self.attempt(worker).await };
        let span = worker.conversation.span.clone();
        let label = format!("before review {}", worker.reviews + 1);
        let mut last =
            (self.observe(&span, &label).await?.snapshot, Delivery::default().to_string());
        let mut rounds_left = worker.step.rounds();
        loop {
            let delivery = self.attempt(worker).await?;
            worker.reviews += 1;
            let span = span.child(format_args!("critic {}", worker.reviews));
            let observed = self.observe(&span, "changes").await?;
            let this = (observed.snapshot, delivery.to_string());
            let objection = if this == last {
                Some("the attempt is empty, or the same as the last".into())
            } else {
                let diff = markdown::fenced("diff", &observed.diff);
                let work = format!(
                    "The step was: {}\n\n{delivery}\nAll of the task's changes so far:\n{diff}",
                    worker.step.prompt
                );
                let review = Review { rubric: &rubric, work, evidence: &delivery.artifacts };
                self.criticise(span.clone(), review).await?
            };
            let Some(objection) = objection else { return Ok(delivery) };
            self.agent
                .note(&span, "objection", Event::Note { text: format!("rejected: {objection}") })
                .await?;
            last = this;
            rounds_left = rounds_left.saturating_sub(1);
            let mut message =
                format!("The critic rejects the step: {objection}\nYour artifacts are cleared.");
            if rounds_left == 0 {
                let name = &worker.step.name;
                let trouble =
                    format!("The critic still rejects step `{name}`: {objection}\n{delivery}");
                match self.escalate(&mut worker.escalation, &trouble).await? {
                    Decision::Accept => return Ok(delivery),
                    Decision::Retry(guidance) => {
                        message = format!("{message}\nGuidance: {guidance}")
                    }
                }
            }
            worker.conversation.tell(message);
        }
    }

    /// One go at the step, with help for its questions and its loops.
    async fn attempt(&self, worker: &mut Worker) -> Flow<Delivery> {
        let Worker { step, conversation, escalation, .. } = worker;
        let toolbox = self.toolbox(step)?;
        let mut was_reminded = false;
        let done = loop {
            let (trouble, is_question) = match self.agent.exchange(conversation, &toolbox).await? {
                Ending::Concluded(Conclusion::Done(done)) => break done,
                Ending::Said(summary) if step.outputs.is_empty() => {
                    break Done { summary, ..Done::default() };
                }
                Ending::Said(_) | Ending::Concluded(_) => {
                    if std::mem::replace(&mut was_reminded, true) {
                        return Err(Halt::Broken(format!(
                            "step `{}` does not deliver its outputs",
                            step.name
                        )));
                    }
                    conversation
                        .tell("Call `done` with the outputs that this step has to deliver.");
                    continue;
                }
                Ending::Asked(question) => (format!("Step `{}` asks: {question}", step.name), true),
                Ending::Stuck(how) => (format!("Step `{}` is stuck: {how}.", step.name), false),
            };
            match self.escalate(escalation, &trouble).await? {
                Decision::Retry(guidance) => conversation.tell(guidance),
                Decision::Accept if is_question => {
                    conversation.tell("Agreed. Go on as you propose.")
                }
                Decision::Accept => break Done::default(),
            }
        };
        Ok(Delivery { done, artifacts: std::mem::take(&mut conversation.artifacts) })
    }

    /// One more turn, on a copy: the worker's own conversation may yet be continued.
    pub(super) async fn handoff(&self, worker: &Worker) -> Flow<String> {
        let span = worker.conversation.span.child("handoff");
        let mut copy = Conversation { span: span.clone(), turns: 0, ..worker.conversation.clone() };
        copy.tell(prompts::HANDOFF);
        let text = self.agent.turn(&mut copy, &self.toolbox(&worker.step)?.specs()).await?.1.text;
        self.agent.note(&span, "note", Event::Handoff { text: text.clone() }).await?;
        Ok(text)
    }

    fn toolbox(&self, step: &Step) -> Flow<Toolbox<'_>> {
        Ok(Toolbox {
            writable: Writable::new(step.writes.as_ref().unwrap_or(&self.contract.brief.scope))?,
            outputs: step.outputs.clone(),
            ..Toolbox::new([step.tools(), vec![Tool::Done]].concat(), &self.memory)
        })
    }
}

impl std::fmt::Display for Delivery {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.done.summary.trim().is_empty() {
            write!(
                f,
                "Its own summary, not verified:\n{}",
                markdown::fenced("", &self.done.summary)
            )?;
        }
        for (name, value) in &self.done.outputs {
            writeln!(f, "Output {name}: {value}")?;
        }
        self.artifacts.iter().try_for_each(|artifact| write!(f, "Artifact {artifact}"))
    }
}
