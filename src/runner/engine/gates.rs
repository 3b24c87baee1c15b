//! The end of every run: `finish` decides, and what it finds goes back to the worker.

use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::checks::MAX_OUTPUT_BYTES;
use super::escalation::{Decision, Escalation};
use super::program::Progress;
use crate::base::error::{ErrorKind, refusal};
use crate::base::markdown;
use crate::base::record::Learning;
use crate::judge::gates;
use crate::proof::Setup;
use crate::recall::{self, Compiled, RuleOutcome};
use crate::runner::agent::{Flow, Halt};
use crate::runner::budget::millis_since;
use crate::runner::excerpt::Excerpt;
use crate::runner::solver::Solver;
use crate::runner::trace::{Event, Span};
use crate::task::Task;
use crate::workflow::{self, Closing, Finish, Validation};

/// How many of a gate's tests the worker is told about.
const FINDINGS_TOLD: usize = 5;
/// How often the gates may fail before the supervisor is asked.
const ROUNDS: usize = 3;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Judged {
    Passed { receipt: String },
    Failed { gates: String, output: String },
}

impl Engine<'_> {
    pub(super) async fn pass_gates(
        &self,
        span: &Span,
        solver: &Solver,
        progress: &mut Progress,
    ) -> Flow<String> {
        let (mut escalation, mut round) = (Escalation::at(span), 0);
        loop {
            round += 1;
            let judge = self.judge(span, round);
            let (gates, output) =
                match self.agent.once(span, &format!("gates {round}"), judge).await? {
                    Judged::Passed { receipt } => return Ok(receipt),
                    Judged::Failed { gates, output } => (gates, output),
                };
            let output = if output.is_empty() { output } else { markdown::fenced("", &output) };
            let mut message = format!("The task is not done. These gates fail:\n{gates}\n{output}");
            if round >= ROUNDS {
                match self.escalate(&mut escalation, &message).await? {
                    // Nobody's word passes a gate, but a person may have mended the cause.
                    Decision::Accept => continue,
                    Decision::Retry(guidance) => message = format!("{message}Guidance: {guidance}"),
                }
            }
            let Some(worker) = &mut progress.worker else {
                let name = &solver.name;
                return Err(Halt::Broken(format!(
                    "`{name}` skipped each step that can write, and {gates}"
                )));
            };
            worker.conversation.tell(message);
            self.deliver(worker).await?;
        }
    }

    async fn judge(&self, span: &Span, round: usize) -> Flow<Judged> {
        let (started, mut output) = (Instant::now(), Excerpt::new(MAX_OUTPUT_BYTES));
        let asked_at = span.child(format_args!("gates {round}"));
        let commands = self.contract.required_commands().join("\n");
        let Closing { assessment, receipt, .. } =
            self.with_checks(&asked_at, &commands, |setup| self.finish(setup, &mut output)).await?;
        // The worker has no tool for these, so the run pauses until someone has seen to them.
        let needs_someone = [gates::WORK_BRIEF, gates::COMMENTS];
        if let Some(gate) = assessment.failed().find(|gate| needs_someone.contains(&&*gate.id)) {
            return Err(refusal(
                ErrorKind::GateFailed,
                &gate.verdict.detail,
                gate.verdict.remedy.clone().unwrap_or_default(),
            )
            .into());
        }
        let failed = assessment.failed().map(|gate| {
            let findings =
                gate.verdict.findings.iter().filter(|finding| finding.fails()).take(FINDINGS_TOLD);
            let lines = findings.flat_map(|finding| {
                [finding.to_string()].into_iter().chain(finding.details.clone())
            });
            lines.fold(format!("{}: {}", gate.id, gate.verdict.detail), |told, line| {
                told + "\n  " + &line
            })
        });
        let gates = self.agent.secrets.mask_output(&failed.collect::<Vec<_>>().join("\n"));
        let event =
            Event::Gates { passed: assessment.ok, text: gates.clone(), ms: millis_since(started) };
        self.agent.emit(span, &event);
        let output = self.agent.secrets.mask_output(&output.into_text());
        if round == 1 && assessment.failed().any(|gate| gate.id == gates::VALIDATION) {
            self.mention_hidden_files(span);
        }
        Ok(match receipt.filter(|_| assessment.ok) {
            Some(receipt) => Judged::Passed { receipt },
            None => Judged::Failed { gates, output },
        })
    }

    /// The run records no finding and judges no rule, so that is what it says unless told otherwise.
    fn finish(&self, setup: Setup<'_>, output: &mut Excerpt) -> Result<Closing> {
        let (project, id) = (self.agent.project, &self.folder.task);
        let is_undecided = Task::load(project, id)?.learning_decision()?.is_none();
        let by_default = self.options.learning.is_none() && is_undecided;
        let briefing = Compiled::read(&recall::folder_of(project, id.as_str()))?;
        let owed = briefing.map(|found| recall::owed_outcomes(project, &found.meta)).transpose()?;
        let unknown = |rule: &String| format!("{rule}=unknown").parse::<RuleOutcome>().ok();
        let request = Finish {
            checks: Validation { force: false, setup, by: Some(&self.actor()?) },
            learning: self.options.learning.or(by_default.then_some(Learning::Nothing)),
            reason: by_default.then_some("a supervised run was given no --learning"),
            outcomes: &owed.iter().flatten().filter_map(unknown).collect::<Vec<_>>(),

            run: Some(&self.folder.id),
        };
        workflow::finish(project, id, &request, output)
    }
}
