//! From a task to its receipt: get a solver, have it approved, run it, and repair it if it breaks.

mod checks;
mod critic;
mod drafting;
mod escalation;
mod gates;
mod program;
mod prompts;
mod worker;

use anyhow::Result;

use self::program::Progress;
use super::agent::{Agent, Flow, Halt};
use super::excerpt::Excerpt;
use super::folder::{ChosenSolver, RunFolder};
use super::launch::Options;
use super::solver::{self, Consent, Proposal, Solver};
use super::tools::RunContext;
use super::trace::{Event, Span};
use crate::base::error::{ErrorKind, refusal};
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::store;
use crate::recall;
use crate::task::contract::Contract;
use crate::workflow::{self, Budget};

const MAX_REPAIRS: usize = 2;
const MAX_BRIEFING_BYTES: usize = 16_000;

struct Engine<'a> {
    agent: &'a Agent<'a>,
    folder: &'a RunFolder,
    contract: &'a Contract,
    options: &'a Options<'a>,
    memory: RunContext,
    /// The task was sized as complex, so each role takes its `-smart` model.
    is_complex: bool,
}

/// Gives the receipt's path.
pub(super) async fn run(
    agent: &Agent<'_>,
    folder: &RunFolder,
    contract: &Contract,
    options: &Options<'_>,
    given: Option<ChosenSolver>,
) -> Flow<String> {
    // Recorded, because a resumed conversation must keep its system text.
    let task = async { Ok(describe_task(agent.project, &folder.task)?) };
    let memory = RunContext {
        brief: contract.brief.clone(),
        task: agent.once(&Span::default(), "task", task).await?,
        solver_file: folder.solver_file(),
        trace_file: folder.trace_file(),
        ..RunContext::default()
    };
    let mut engine = Engine { agent, folder, contract, options, memory, is_complex: false };
    let is_generated = match given {
        Some(given) => given.generated,
        None => engine.generate().await?,
    };

    let (mut progress, mut repairs) = (Progress::default(), 0);
    loop {
        let solver = engine.approved(repairs).await?;
        let version = if repairs == 0 { String::new() } else { format!(" (repair {repairs})") };
        let span = Span::default().child(format_args!("workflow {}{version}", solver.name));
        match engine.execute(&span, &solver, &mut progress).await {
            Err(Halt::Broken(why)) if is_generated && repairs < MAX_REPAIRS => {
                repairs += 1;
                engine.repair(repairs, &solver, &progress, &why).await?;
            }
            end => return end,
        }
    }
}

/// The brief, the session's notes and the project's guidance, as a model is told them.
pub(super) fn describe_task(project: &Project, id: &TaskId) -> Result<String> {
    let context = workflow::context(project, id, Budget::DEFAULT)?.lines.join("\n");
    let briefing = store::read_text(&recall::folder_of(project, id.as_str()).join("system.md"))?;
    Ok(format!("{context}\n\n{}", Excerpt::of(&briefing.unwrap_or_default(), MAX_BRIEFING_BYTES)))
}

impl Engine<'_> {
    fn role(&self, role: &str) -> String {
        let raises = self.is_complex && !role.ends_with("-smart");
        if raises { format!("{role}-smart") } else { role.into() }
    }

    /// Who acts, where no person is named.
    fn actor(&self) -> Result<Actor> {
        let known = self.agent.project.actor_if_known(self.options.by);
        known.map_or_else(|| Ok(format!("run {}", self.folder.id).parse()?), Ok)
    }

    /// The solver in the run's folder, once it is approved as it stands there.
    async fn approved(&self, repairs: usize) -> Flow<Solver> {
        let (agent, project, span) = (self.agent, self.agent.project, Span::default());
        let obtain = async {
            let proposal = Proposal::of(project, self.folder)?;
            if proposal.needs_approval {
                let automatic = self.options.auto_approve;
                let by = if proposal.needs_signature {
                    return Err(Halt::NeedsApproval);
                } else if automatic {
                    self.actor()?
                } else {
                    agent
                        .meter
                        .pause(|| agent.frontend.approve(&proposal))
                        .ok_or(Halt::NeedsApproval)?
                };
                solver::grant(
                    project,
                    self.folder,
                    &proposal.solver,
                    Consent { by: &by, key: None, automatic },
                )?;
            }
            if let Some(approval) = proposal.solver.approval(project, self.folder)? {
                let how = if approval.automatic { " with --auto-approve" } else { "" };
                let (name, by) = (&proposal.solver.name, approval.approved_by);
                agent.emit(
                    &span,
                    &Event::Note { text: format!("solver {name} is approved by {by}{how}") },
                );
            }
            Ok(proposal.solver)
        };
        let solver = agent.once(&span, &format!("solver {}", repairs + 1), obtain).await?;
        if !solver.is_built_in() && solver.approval(project, self.folder)?.is_none() {
            let hint = "start over with --restart";
            return Err(refusal(
                ErrorKind::NotApproved,
                "the approval of this run's solver no longer holds",
                hint,
            )
            .into());
        }
        Ok(solver)
    }
}
