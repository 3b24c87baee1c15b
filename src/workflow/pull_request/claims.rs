//! The tasks that the branch says are done, and whether their approvals count.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::branch::Branch;
use super::report::{Evidence, File, Findings, Rule, Severity, TaskSummary};
use crate::base::git::{FileId, Files};
use crate::base::ids::TaskId;
use crate::base::json;
use crate::base::project::{Approvals, Project};
use crate::base::scope::Scope;
use crate::task::contract::{self, Approval, Contract, GateId, GateResult, Receipt};

/// An approved revision that is not spent, with its receipt.
pub(super) struct Claim {
    pub(super) contract: Contract,
    /// Its waiver, if any, is one that the policy accepts.
    pub(super) receipt: Receipt,
    pub(super) scope: Scope,
    /// A later revision has a receipt too.
    pub(super) is_superseded: bool,
    /// No file in the scope has changed since a receipt recorded it.
    pub(super) is_current: bool,
    pub(super) files: Vec<File>,
    signed: bool,
    has_edit: bool,
}

impl Claim {
    pub(super) fn task(&self) -> &TaskId {
        &self.contract.task_id
    }

    /// Whether `path` is in the scope, or a waiver let the task change it all the same.
    pub(super) fn reaches(&self, path: &str) -> bool {
        self.scope.contains(path)
            || (self.receipt.waives(GateId::Scope) && self.receipt.changes.contains_key(path))
    }

    /// A waiver is for the code that it was given on.
    pub(super) fn is_waived(&self, gate: GateId) -> bool {
        self.is_current && self.receipt.waives(gate)
    }

    pub(super) fn summary(self, evidence: Vec<Evidence>) -> TaskSummary {
        let Contract { task_id, revision, brief, approved_by, .. } = self.contract;
        let is_edit = |gate: &GateResult| self.has_edit && gate.id == GateId::EditVerification;
        TaskSummary {
            edit: self.receipt.gates.into_iter().find(is_edit).map(|gate| gate.detail),
            task_id,
            revision,
            goal: brief.goal,
            scope: brief.scope,
            allow: brief.allow,
            approved_by: approved_by.unwrap_or_default(),
            signed: self.signed,
            files: self.files,
            evidence,
            waiver: self.receipt.waiver,
        }
    }
}

/// By task, each task's latest revision first. What does not count becomes a finding.
pub(super) fn load(branch: &Branch<'_>, findings: &mut Findings) -> Vec<Claim> {
    let contracts = contracts_folder(branch.project);
    let paths = branch.state_changes.iter().chain(&branch.changes).map(|change| &change.path);
    let tasks: BTreeSet<TaskId> = paths
        .filter_map(|path| path.strip_prefix(&contracts)?.split_once('/')?.0.parse().ok())
        .collect();
    let mut claims = Vec::new();
    for task in &tasks {
        match of_task(branch, task, findings) {
            Ok(found) => claims.extend(found),
            Err(error) => {
                findings.fail(Rule::Receipt, branch.project.describe(&error)).of(task);
            }
        }
    }
    claims
}

fn of_task(branch: &Branch<'_>, task: &TaskId, findings: &mut Findings) -> Result<Vec<Claim>> {
    let folder = |project, files| Folder::of(branch, project, task, files);
    let here = folder(branch.project, &branch.at_head);
    let (forked, on_base) =
        (folder(&branch.rules, &branch.at_merge_base), folder(&branch.rules, &branch.at_base));
    let mut receipts = here.read::<Receipt>("receipt")?;
    receipts.sort_by_key(|receipt| Reverse(receipt.value.contract_revision));
    let latest = receipts.first().map_or(0, |receipt| receipt.value.contract_revision);
    if latest < forked.last_finished() {
        let (base, restore) =
            (branch.base, format!("git checkout {} -- {}", branch.base, forked.path));
        let message =
            format!("the receipt that shows its approval spent on {base} is gone; run `{restore}`");
        findings.fail(Rule::Receipt, message).of(task);
    }

    let contracts = here.read::<Contract>("contract")?;
    let contracts: Vec<_> = contracts.into_iter().filter(|c| c.value.task_id == *task).collect();
    if let Some(open) = contracts.iter().find(|contract| {
        let Contract { status, revision, closed_as, .. } = &contract.value;
        *status != contract::Status::Superseded && *revision > latest && closed_as.is_none()
    }) {
        let revision = open.value.revision;
        let message =
            format!("revision {revision} of {task} is not finished, so it covers nothing");
        findings.warn(Rule::Receipt, message).of(task).at(open.path);
    }

    let spent = forked.last_over().max(on_base.last_over());
    let mut claims = Vec::new();
    for Record { path, file, value: receipt } in receipts {
        let revision = receipt.contract_revision;
        let contract = contracts.iter().find(|contract| receipt.is_for(&contract.value));
        let mut fail = |rule, fault: String| {
            findings.fail(rule, format!("revision {revision} of {task} {fault}")).of(task).at(path);
        };
        match contract {
            _ if forked.has(file) || on_base.has(file) => {}
            _ if revision <= spent => fail(
                Rule::Approval,
                format!(
                    "is spent on {}; more work needs `agent-loop workflow amend {task}` and a new approval",
                    branch.base
                ),
            ),
            // Work that a later revision has taken over needs no sound record of its own.
            None if !claims.is_empty() => {}
            None => fail(Rule::Receipt, "has a receipt that fits no contract in the branch".into()),
            Some(contract) if claims.is_empty() => {
                claims.extend(judge(branch, contract, receipt, findings)?);
            }
            Some(contract) => {
                let claim = judge(branch, contract, receipt, &mut Findings::default())?;
                claims.extend(claim.map(|claim| Claim { is_superseded: true, ..claim }));
            }
        }
    }
    Ok(claims)
}

fn judge(
    branch: &Branch<'_>,
    Record { path, value: contract, .. }: &Record<'_, Contract>,
    receipt: Receipt,
    findings: &mut Findings,
) -> Result<Option<Claim>> {
    let (task, approvals) = (&contract.task_id, branch.rules.config.policy.approvals);
    let signature = contract.check_signature(&branch.signers);
    let mut faults: Vec<_> = receipt
        .faults(contract)
        .iter()
        .map(|fault| (Rule::Receipt, format!("the receipt of {task} {fault}")))
        .collect();
    let approval = format!("the approval of {task}");
    match &signature {
        _ if !contract.past_approval().holds() => {
            faults = vec![(Rule::Approval, format!("{task} is not approved as it now reads"))];
        }
        Err(fault) if approvals == Approvals::Signed => {
            faults
                .push((Rule::Approval, format!("{approval} {fault}, as {} demands", branch.base)));
        }
        _ => {}
    }
    if let (Approvals::Signed, Err(fault)) = (approvals, receipt.check_signature(&branch.signers)) {
        faults.push((Rule::Waiver, format!("the waiver of {task} {fault}")));
    }

    let markers = contract.approved_under.as_ref().map(|under| &under.agent_markers);
    let waiver_markers = receipt.waiver.as_ref().map(|waiver| &waiver.agent_markers);
    let mut counts = faults.is_empty();
    for (rule, markers) in [(Rule::Approval, markers), (Rule::Waiver, waiver_markers)] {
        if let Some(markers) = markers.filter(|markers| !markers.is_empty()) {
            let severity =
                if approvals == Approvals::Human { Severity::Fail } else { Severity::Warn };
            counts &= severity == Severity::Warn;
            let message = format!(
                "the {rule} of {task} was given in an agent's shell ({})",
                markers.join(", ")
            );
            findings.add(severity, rule, message).of(task).at(path);
        }
    }
    for (rule, fault) in faults {
        findings.fail(rule, fault).of(task).at(path);
    }
    if contract.past_approval() == Approval::Unsealed {
        let message = format!("{approval} has no seal, so the brief may have been edited since");
        findings.warn(Rule::Approval, message).of(task).at(path);
    }
    let claim = Claim {
        scope: Scope::new(&contract.brief.scope)?,
        contract: contract.clone(),
        receipt,
        is_superseded: false,
        is_current: true,
        files: Vec::new(),
        signed: signature.is_ok(),
        has_edit: branch
            .at_head
            .contains_key(&format!("{}{task}/edit.json", contracts_folder(branch.project))),
    };
    Ok(counts.then_some(claim))
}

fn contracts_folder(project: &Project) -> String {
    project.relative(&project.layout.contracts()) + "/"
}

/// One task's folder of contracts in one commit.
struct Folder<'a> {
    branch: &'a Branch<'a>,
    path: String,
    files: &'a Files,
}

struct Record<'a, T> {
    path: &'a str,
    file: FileId,
    value: T,
}

impl<'a> Folder<'a> {
    fn of(branch: &'a Branch<'a>, project: &Project, task: &TaskId, files: &'a Files) -> Self {
        Self { branch, path: format!("{}{task}/", contracts_folder(project)), files }
    }

    fn entries(&self) -> impl Iterator<Item = (&'a String, &'a FileId)> {
        self.files.range(self.path.clone()..).take_while(|(path, _)| path.starts_with(&self.path))
    }

    fn has(&self, file: FileId) -> bool {
        self.entries().any(|(_, own)| own.content == file.content)
    }

    /// `<kind>.json` and its predecessors in `history/`.
    fn records<T: DeserializeOwned>(
        &self,
        kind: &str,
    ) -> impl Iterator<Item = Result<Record<'a, T>>> {
        let starts = [format!("{}{kind}.json", self.path), format!("{}history/{kind}.", self.path)];
        let named =
            self.entries().filter(move |(path, _)| starts.iter().any(|s| path.starts_with(s)));
        named.map(|(path, file)| {
            let value =
                json::parse_versioned(&self.branch.text(*file)?, path, &contract::VERSIONS)?;
            Ok(Record { path, file: *file, value })
        })
    }

    fn read<T: DeserializeOwned>(&self, kind: &str) -> Result<Vec<Record<'a, T>>> {
        self.records(kind).collect()
    }

    /// The last revision with a receipt, or 0. A file that is broken here must stay repairable.
    fn last_finished(&self) -> u32 {
        let receipts = self.records::<Receipt>("receipt").flatten();
        receipts.map(|receipt| receipt.value.contract_revision).max().unwrap_or(0)
    }

    /// The last revision that was finished, closed or replaced, or 0.
    fn last_over(&self) -> u32 {
        let contracts = self.records::<Contract>("contract").flatten().map(|record| record.value);
        let over = contracts.map(|c| c.revision.saturating_sub(c.closed_as.is_none().into()));
        over.fold(self.last_finished(), u32::max)
    }
}
