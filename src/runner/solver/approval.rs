//! A person's approval of one solver, by its hash, for one revision of a contract.

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::Solver;
use crate::base::clock::Time;
use crate::base::error::{ErrorKind, refusal, refuse};
use crate::base::ids::{Actor, TaskId};
use crate::base::json;
use crate::base::project::{Approvals, Project};
use crate::base::signature::{Approver, Signature, Signers, Statement};
use crate::base::step::Step;
use crate::runner::folder::RunFolder;
use crate::task::Task;
use crate::workflow;

/// A run's solver, as it is put before a person.
#[derive(Debug, Serialize)]
pub(crate) struct Proposal {
    pub(crate) task_id: TaskId,
    pub(crate) run: String,
    pub(crate) file: String,
    pub(crate) solver_sha256: String,
    pub(crate) solver: Solver,
    /// What the critic held against it in the end.
    pub(crate) objection: Option<String>,
    pub(crate) needs_approval: bool,
    /// The policy takes only signed approvals.
    pub(crate) needs_signature: bool,
    pub(crate) approval: Option<Approval>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Approval {
    solver_sha256: String,
    contract_sha256: String,
    pub(crate) contract_revision: u32,
    pub(crate) approved_by: String,
    approved_at: Time,
    /// `--auto-approve` gave the approval, so nobody read the solver.
    pub(crate) automatic: bool,
    pub(crate) agent_markers: Vec<String>,
    signature: Option<Signature>,
}

#[derive(Clone, Copy)]
pub(in crate::runner) struct Consent<'a> {
    pub(in crate::runner) by: &'a Actor,
    pub(in crate::runner) key: Option<&'a Utf8Path>,
    pub(in crate::runner) automatic: bool,
}

/// `workflow solver show`.
pub(crate) fn proposal(project: &Project, id: &TaskId) -> Result<Proposal> {
    Proposal::of(project, &RunFolder::latest_of(project, id)?)
}

/// `workflow solver approve`.
pub(crate) fn approve(
    project: &Project,
    id: &TaskId,
    by: &Actor,
    key: Option<&Utf8Path>,
) -> Result<Proposal> {
    let folder = RunFolder::latest_of(project, id)?;
    let proposal = Proposal::of(project, &folder)?;
    if proposal.needs_approval {
        grant(project, &folder, &proposal.solver, Consent { by, key, automatic: false })?;
    }
    Proposal::of(project, &folder)
}

impl Proposal {
    pub(in crate::runner) fn of(project: &Project, folder: &RunFolder) -> Result<Self> {
        let id = &folder.task;
        let Some(solver) = json::read::<Solver>(&folder.solver_file())? else {
            refuse!(NotFound, "the run of {id} has no solver yet"; "run `{}`", Step::Run(Some(id.clone())));
        };
        let approval = solver.approval(project, folder)?;
        Ok(Self {
            task_id: id.clone(),
            run: folder.id.clone(),
            file: project.relative(&folder.solver_file()),
            solver_sha256: solver.digest()?,
            objection: folder.state()?.objection,
            needs_approval: approval.is_none() && !solver.is_built_in(),
            needs_signature: Task::load(project, id)?.policy(project)?.approvals
                == Approvals::Signed,
            approval,
            solver,
        })
    }
}

impl Solver {
    /// The approval that holds for the task's contract as it is now.
    pub(in crate::runner) fn approval(
        &self,
        project: &Project,
        folder: &RunFolder,
    ) -> Result<Option<Approval>> {
        let task = Task::load(project, &folder.task)?;
        let (contract, solver) = (task.planned()?.digest()?, self.digest()?);
        let needs_signature = task.policy(project)?.approvals == Approvals::Signed;
        let signers = needs_signature.then(|| Signers::of(project)).transpose()?;
        let holds = |approval: &Approval| {
            let is_signed = |signers: &Signers| {
                let (by, signature) = (&approval.approved_by, approval.signature.as_ref());
                approval.statement().is_ok_and(|said| signers.check(by, &said, signature).is_ok())
            };
            approval.solver_sha256 == solver
                && approval.contract_sha256 == contract
                && signers.as_ref().is_none_or(is_signed)
        };
        Ok(json::read_lines(&folder.approvals_file(), &[])?.into_iter().rfind(holds))
    }
}

impl Approval {
    fn statement(&self) -> Result<Statement> {
        Statement::new("solver", &[&self.contract_sha256, &self.solver_sha256, &self.approved_by])
    }
}

pub(in crate::runner) fn grant(
    project: &Project,
    folder: &RunFolder,
    solver: &Solver,
    Consent { by, key, automatic }: Consent<'_>,
) -> Result<()> {
    let (id, task) = (&folder.task, Task::load(project, &folder.task)?);
    workflow::ensure_approved(project, &task)?;
    let contract = task.planned()?;
    if folder.state()?.contract_sha256 != contract.digest()? {
        refuse!(Conflict, "this solver was written for an earlier revision of {id}"; "run `{}`", Step::Run(Some(id.clone())));
    }
    solver.check(&contract.brief).map_err(|faults| {
        refusal(
            ErrorKind::Invalid,
            format!("{} is not valid:\n{faults}", folder.solver_file()),
            "correct that file",
        )
    })?;
    let approver =
        Approver::admit(project, task.policy(project)?.approvals, "approve a solver", by, key)?;
    let mut approval = Approval {
        solver_sha256: solver.digest()?,
        contract_sha256: contract.digest()?,
        contract_revision: contract.revision,
        approved_by: by.to_string(),
        approved_at: project.now(),
        automatic,
        agent_markers: approver.agent_markers.clone(),
        signature: None,
    };
    // A key may ask for its passphrase, so the project is not locked yet.
    approval.signature = approver.sign(&approval.statement()?)?;
    let mut tx = project.transaction()?;
    tx.append_json(&folder.approvals_file(), &approval)?;
    tx.commit()
}
