//! Running a solver's steps in order, with its conditions and jumps.

use std::time::Instant;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::escalation::{Decision, Escalation};
use super::worker::{Delivery, Worker};
use crate::runner::agent::{Flow, Halt};
use crate::runner::budget::millis_since;
use crate::runner::solver::{Condition, Kind, Output, Solver, Step};
use crate::runner::tools::{Artifact, Source, ToolError, Writable};
use crate::runner::trace::{Event, Span};

/// What the steps have achieved. It carries over into a repaired solver.
#[derive(Default)]
pub(super) struct Progress {
    /// Each finished step by its name, with what it delivered; `None` if it was skipped.
    finished: IndexMap<String, (Step, Option<Delivery>)>,
    handoff: Option<String>,
    /// Why the run has come back to the next `ai` step.
    retry_reason: Option<String>,
    /// The last worker that could write, to which failed gates go back.
    pub(super) worker: Option<Worker>,
}

/// How often one step has run, jumped and asked for help, in one version of the solver.
#[derive(Default)]
struct StepCounts {
    visits: usize,
    jumps: u8,
    escalation: Option<Escalation>,
}

#[derive(Serialize, Deserialize)]
struct Checked {
    passed: bool,
    /// The shell could not start the command.
    is_unrunnable: bool,
    text: String,
}

impl Progress {
    pub(super) fn finished_names(&self) -> String {
        self.finished.keys().cloned().collect::<Vec<_>>().join(", ")
    }

    /// An output of a step that was skipped equals nothing.
    fn holds(&self, Condition { output, is }: &Condition) -> bool {
        let (step, name) = output.split_once('.').unwrap_or_default();
        let delivery = self.finished.get(step).and_then(|(_, delivery)| delivery.as_ref());
        delivery
            .and_then(|found| found.done.outputs.get(name))
            .is_some_and(|value| value.matches(is))
    }

    /// What the next `ai` step is told of those before it.
    pub(super) fn describe_earlier_steps(&mut self) -> String {
        let delivered = self.finished.iter().filter_map(|(name, (_, delivery))| {
            let Delivery { done, artifacts } = delivery.clone()?;
            // The handoff stands in for the summary.
            let done = crate::runner::tools::Done { summary: String::new(), ..done };
            let told = Delivery { done, artifacts }.to_string();
            (!told.is_empty()).then(|| format!("# From step `{name}`\n{told}"))
        });
        let retry_reason =
            self.retry_reason.take().map(|why| format!("# Why this step runs again\n{why}"));
        delivered.chain(retry_reason).collect::<Vec<_>>().join("\n")
    }
}

impl Engine<'_> {
    /// Gives the receipt's path.
    pub(super) async fn execute(
        &self,
        span: &Span,
        solver: &Solver,
        progress: &mut Progress,
    ) -> Flow<String> {
        let unchanged = solver.steps.iter().zip(progress.finished.values());
        let mut at = unchanged.take_while(|(step, (finished, _))| *step == finished).count();
        let mut counts_by_step = FxHashMap::<usize, StepCounts>::default();
        while let Some(step) = solver.steps.get(at) {
            progress.finished.truncate(at);
            let counts = counts_by_step.entry(at).or_default();
            counts.visits += 1;
            let again = if counts.visits > 1 {
                format!(" (visit {})", counts.visits)
            } else {
                String::new()
            };
            let span = span.child(format_args!("step {}{again}", step.name));
            let delivery = if step.when.as_ref().is_none_or(|when| progress.holds(when)) {
                self.agent.once(&span, "start", async { self.agent.check_limits() }).await?;
                Some(self.perform(&span, solver, at, progress).await?)
            } else {
                self.agent.note(&span, "skipped", Event::Note { text: "skipped".into() }).await?;
                None
            };
            progress.finished.insert(step.name.to_string(), (step.clone(), delivery.clone()));
            at = match delivery {
                Some(delivery) => self.next(&span, solver, at, &delivery, counts, progress).await?,
                None => at + 1,
            };
        }
        self.pass_gates(span, solver, progress).await
    }

    async fn perform(
        &self,
        span: &Span,
        solver: &Solver,
        at: usize,
        progress: &mut Progress,
    ) -> Flow<Delivery> {
        let Some((step, later)) = solver.steps.get(at..).and_then(<[_]>::split_first) else {
            return Ok(Delivery::default());
        };
        let mut delivery = Delivery::default();
        match step.kind {
            Kind::Ai => {
                let (earlier, handoff) =
                    (progress.describe_earlier_steps(), progress.handoff.take());
                let mut worker = self.worker(span, step, &earlier, handoff.as_deref());
                delivery = self.deliver(&mut worker).await?;
                if later.iter().any(|step| step.kind == Kind::Ai) {
                    // A small model may answer with a tool call, and no note.
                    let note = self.handoff(&worker).await?;
                    let is_blank = note.trim().is_empty();
                    progress.handoff =
                        Some(if is_blank { delivery.done.summary.clone() } else { note });
                }
                if step.can_write() {
                    progress.worker = Some(worker);
                }
            }
            Kind::Check => {
                let checked = self.agent.once(span, "check", self.check(span, step)).await?;
                if checked.is_unrunnable {
                    let (name, command, text) = (&step.name, &step.command, checked.text);
                    return Err(Halt::Broken(format!(
                        "step `{name}` cannot run `{command}`: {text}"
                    )));
                }
                let source = Source::Command(step.command.clone());
                delivery.artifacts.push(Artifact::new(
                    step.name.to_string(),
                    source,
                    &checked.text,
                ));
                delivery.done.outputs.insert(Step::PASSED.into(), Output::Boolean(checked.passed));
            }
            Kind::Ask => {
                let answer = self.agent.ask(span, &step.prompt, None).await?;
                let asked = Artifact::new("question".into(), Source::Claim, &step.prompt);
                delivery.artifacts.push(asked);
                delivery.done.outputs.insert(Step::ANSWER.into(), Output::String(answer));
            }
        }
        Ok(delivery)
    }

    /// The position of the step that follows.
    async fn next(
        &self,
        span: &Span,
        solver: &Solver,
        at: usize,
        delivery: &Delivery,
        counts: &mut StepCounts,
        progress: &mut Progress,
    ) -> Flow<usize> {
        let Some(step) = solver.steps.get(at) else { return Ok(at) };
        let has_failed = step.kind == Kind::Check
            && delivery.done.outputs.get(Step::PASSED) == Some(&Output::Boolean(false));
        let wanted = if step.expect_failure { "fail" } else { "pass" };
        let cause = if has_failed {
            format!("had to {wanted}, and did not")
        } else {
            "led back here".into()
        };
        let report = format!("Step `{}` {cause}.\n{delivery}", step.name);
        let target = step.back.as_ref().and_then(|back| solver.position(&back.to));
        if let Some((back, target)) = step.back.as_ref().zip(target)
            && back.when.as_ref().map_or(has_failed, |when| progress.holds(when))
            && counts.jumps < back.times
        {
            counts.jumps += 1;
            let text = format!("back to {} ({} of {})", back.to, counts.jumps, back.times);
            self.agent.note(span, "back", Event::Note { text }).await?;
            progress.retry_reason = Some(report);
            return Ok(target);
        }
        let passed = format!("{}.{}", step.name, Step::PASSED);
        let mut later_conditions = solver.steps.iter().skip(at + 1).flat_map(Step::conditions);
        if !has_failed || later_conditions.any(|condition| condition.output == passed) {
            return Ok(at + 1);
        }
        let last_writer = || solver.steps.iter().take(at).rposition(Step::can_write);
        match self
            .escalate(counts.escalation.get_or_insert_with(|| Escalation::at(span)), &report)
            .await?
        {
            Decision::Accept => Ok(at + 1),
            Decision::Retry(guidance) => {
                progress.retry_reason = Some(format!("{report}Guidance: {guidance}"));
                Ok(target.or_else(last_writer).unwrap_or(at))
            }
        }
    }

    /// A command of the contract runs as the gates will run it; any other, like a model's.
    async fn check(&self, span: &Span, step: &Step) -> Flow<Checked> {
        let (agent, command, started) = (self.agent, &step.command, Instant::now());
        let ran = if self.contract.required_commands().contains(command) {
            Ok(self.run_check(span, command).await?)
        } else {
            let writable = Writable::new(&self.contract.brief.scope)?;
            let permitted = agent.shell.permit(agent, span, command, false).await;
            permitted.and_then(|()| agent.shell.run(agent, command, &writable))
        };
        let checked = match ran {
            Ok(ran) => Checked {
                passed: ran.code.is_some() && ran.passed() != step.expect_failure,
                is_unrunnable: matches!(ran.code, Some(126 | 127)),
                text: ran.to_string(),
            },
            Err(ToolError::Denied(text) | ToolError::Failed(text)) => {
                Checked { passed: false, is_unrunnable: false, text }
            }
            Err(ToolError::Halt(halt)) => return Err(halt),
        };
        let (command, passed, text) = (command.clone(), checked.passed, checked.text.clone());
        agent.emit(span, &Event::Check { command, passed, text, ms: millis_since(started) });
        Ok(checked)
    }
}
