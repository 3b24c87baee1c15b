//! The end of every run: `finish` decides, and what it finds goes back to the worker.

use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::ladder::{Ladder, Ruling};
use super::program::Progress;
use crate::base::error::{ErrorKind, refusal};
use crate::base::markdown;
use crate::base::record::Learning;
use crate::judge::gates;
use crate::proof::{self, Setup};
use crate::recall::{self, Compiled, Stated};
use crate::runner::agent::{Flow, Halt};
use crate::runner::budget::millis_since;
use crate::runner::excerpt::Excerpt;
use crate::runner::solver::Solver;
use crate::runner::trace::{Event, Span};
use crate::task::Task;
use crate::workflow::{self, Closing, Finish, Validation};

/// How often the gates may fail before the supervisor is asked.
const ROUNDS: usize = 3;
const MAX_OUTPUT_BYTES: usize = 12_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Judged {
    Passed { receipt: String },
    Failed { gates: String, output: String },
}

impl proof::Progress for Excerpt {
    fn starting(&mut self, command: &str) {
        self.push(format!("$ {command}\n").as_bytes());
    }

    fn output(&mut self, bytes: &[u8]) {
        self.push(bytes);
    }
}

impl Engine<'_> {
    pub(super) async fn pass_gates(
        &self,
        span: &Span,
        solver: &Solver,
        progress: &mut Progress,
    ) -> Flow<String> {
        let (mut ladder, mut round) = (Ladder::at(span), 0);
        loop {
            round += 1;
            let judge = async { self.judge(span) };
            let (gates, output) =
                match self.agent.once(span, &format!("gates {round}"), judge).await? {
                    Judged::Passed { receipt } => return Ok(receipt),
                    Judged::Failed { gates, output } => (gates, output),
                };
            let output = if output.is_empty() { output } else { markdown::fenced("", &output) };
            let mut news = format!("The task is not done. These gates fail:\n{gates}\n{output}");
            if round >= ROUNDS {
                match self.appeal(&mut ladder, &news).await? {
                    // Nobody's word passes a gate, but a person may have mended the cause.
                    Ruling::Accept => continue,
                    Ruling::Retry(guidance) => news = format!("{news}Guidance: {guidance}"),
                }
            }
            let Some(worker) = &mut progress.worker else {
                let name = &solver.name;
                return Err(Halt::Broken(format!(
                    "`{name}` skipped each step that can write, and {gates}"
                )));
            };
            worker.conversation.tell(news);
            self.deliver(worker).await?;
        }
    }

    fn judge(&self, span: &Span) -> Flow<Judged> {
        let (started, mut output) = (Instant::now(), Excerpt::new(MAX_OUTPUT_BYTES));
        let Closing { assessment, receipt, .. } = self.finish(&mut output)?;
        if let Some(gate) = assessment.failed().find(|gate| gate.id == gates::WORK_BRIEF) {
            return Err(refusal(
                ErrorKind::GateFailed,
                &gate.verdict.detail,
                gate.verdict.remedy.clone().unwrap_or_default(),
            )
            .into());
        }
        let failed =
            assessment.failed().map(|gate| format!("{}: {}", gate.id, gate.verdict.detail));
        let gates = failed.collect::<Vec<_>>().join("\n");
        let event =
            Event::Gates { passed: assessment.ok, text: gates.clone(), ms: millis_since(started) };
        self.agent.emit(span, event);
        Ok(match receipt.filter(|_| assessment.ok) {
            Some(receipt) => Judged::Passed { receipt },
            None => Judged::Failed { gates, output: output.into_text() },
        })
    }

    /// The run records no finding and judges no rule, so that is what it says unless told otherwise.
    fn finish(&self, output: &mut Excerpt) -> Result<Closing> {
        let (project, id) = (self.agent.project, &self.folder.task);
        let is_undecided = Task::load(project, id)?.learning_decision()?.is_none();
        let by_default = self.options.learning.is_none() && is_undecided;
        let briefing = Compiled::read(&recall::folder_of(project, id.as_str()))?;
        let owed = briefing.map(|found| recall::owed_outcomes(project, &found.meta)).transpose()?;
        let unknown = |rule: &String| format!("{rule}=unknown").parse::<Stated>().ok();
        let request = Finish {
            checks: Validation { force: false, setup: Setup::default(), by: Some(&self.actor()?) },
            learning: self.options.learning.or(by_default.then_some(Learning::Nothing)),
            reason: by_default.then_some("a supervised run was given no --learning"),
            outcomes: &owed.iter().flatten().filter_map(unknown).collect::<Vec<_>>(),

            run: Some(&self.folder.id),
        };
        workflow::finish(project, id, &request, output)
    }
}
