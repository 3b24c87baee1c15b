//! The tasks that the branch says are done, and whether their approvals count.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;
use serde::de::DeserializeOwned;

use super::APPROVAL;
use super::branch::Branch;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::{Change, FileId, Files};
use crate::base::ids::TaskId;
use crate::base::json;
use crate::base::order::Order;
use crate::base::project::{Approvals, Project};
use crate::base::record::Evidence;
use crate::base::scope::Scope;
use crate::base::step::{Ask, Step};
use crate::judge::{self, Assessment, Facts, Source, gates, work_tree};
use crate::proof::{Findings, syntax};
use crate::task::contract::{self, Approval, Brief, Contract, Receipt};
use crate::task::notes::{self, Notes};
use crate::task::{Check, Work};

const RECEIPT: &str = "receipt";
const WAIVER: &str = "waiver";

/// An approved revision that is not spent, with its receipt.
pub(crate) struct Claim {
    pub(crate) contract: Contract,
    /// Its waiver, if any, is one that the policy accepts.
    pub(crate) receipt: Receipt,
    pub(crate) scope: Scope,
    /// A later revision has a receipt too.
    pub(super) is_superseded: bool,
    /// No file in the scope has changed since a receipt recorded it.
    pub(super) is_current: bool,
    /// The changes that it answers for.
    pub(crate) files: Vec<Change>,
}

/// What the branch's checks showed when the pull-request check ran them.
pub(crate) struct Runs {
    pub(crate) evidence: Vec<Evidence>,
    pub(crate) found: Option<Findings>,
}

impl Runs {
    /// Makes these the checks and the findings of a task that has a contract.
    pub(super) fn add_to(&self, facts: &mut Facts) {
        /// Stands for the snapshot in the evidence, as checks may add files between them.
        const THIS_RUN: &str = "HEAD";

        let Some(contract) = &facts.contract else { return };
        let own = |record: &Evidence| Evidence {
            revision: contract.revision,
            snapshot: Some(THIS_RUN.into()),
            ..record.clone()
        };
        let evidence: Vec<_> = self.evidence.iter().map(own).collect();
        facts.checks =
            Check::all(contract.commands_under(&facts.policy), contract, &evidence, Some(THIS_RUN));
        (facts.source, facts.found) = (Source::Commits, self.found.clone());
    }
}

impl Claim {
    pub(crate) fn task(&self) -> &TaskId {
        &self.contract.task_id
    }

    /// Whether `path` is in the scope, or a waiver let the task change it all the same.
    pub(crate) fn reaches(&self, path: &str) -> bool {
        self.scope.contains(path)
            || (self.receipt.waives(gates::SCOPE) && self.receipt.changes.contains_key(path))
    }

    /// The task's facts on the branch. Without `runs`, its receipt's word is taken for the checks.
    pub(crate) fn facts(
        &self,
        branch: &Branch<'_>,
        other_briefs: Vec<Brief>,
        in_siblings: &[Change],
        runs: Option<&Runs>,
    ) -> Result<Facts> {
        let mut facts = self.approval_facts(branch);
        let changes =
            branch.changes.iter().filter(|change| self.reaches(&change.path)).cloned().collect();
        let mut work = Work { changes, ..Work::default() };
        facts.tests = syntax::compare(&work.changes, &|change| branch.contents(change));
        if let Some(runs @ Runs { found, .. }) = runs {
            runs.add_to(&mut facts);
            let is_loaded = |change: &&Change| {
                found.iter().any(|found| found.loaded_siblings.contains(&change.path))
            };
            work.in_siblings = in_siblings.iter().filter(is_loaded).cloned().collect();
        } else {
            let Receipt { evidence, snapshot, .. } = &self.receipt;
            let commands = self.contract.commands_under(&facts.policy);
            facts.checks = Check::all(commands, &self.contract, evidence, snapshot.as_deref());
        }
        facts.work = Some(Ok(work));
        facts.other_briefs = other_briefs;
        let notes = Folder::of(branch, branch.project, self.task(), &branch.at_head).notes()?;
        facts.open_comments = notes.open_comments(Some(&self.receipt));
        facts.decision.clone_from(&self.receipt.learning);
        work_tree::count_findings(branch.project, &mut facts)?;
        Ok(facts)
    }

    /// Judges the facts. A waiver is for the code that it was given on.
    pub(crate) fn judge(&self, facts: &Facts) -> Assessment {
        let mut assessment = judge::judge(facts);
        if let Some(waiver) = self.receipt.waiver.as_ref().filter(|_| self.is_current) {
            // The comments that it passed over are not among the open ones.
            let mut waiver = waiver.clone();
            waiver.gates.retain(|gate| gate != gates::COMMENTS);
            assessment.waive(&waiver);
        }
        assessment
    }

    fn approval_facts(&self, branch: &Branch<'_>) -> Facts {
        let (contract, policy) = (&self.contract, branch.rules.config.policy.clone());
        let must_sign = policy.approvals == Approvals::Signed;
        Facts {
            approval: contract.past_approval(),
            unsigned: contract.check_signature(&branch.signers).err().filter(|_| must_sign),
            receipt: Some(self.receipt.clone()),
            ..Facts::new(Source::Receipts, self.task().clone(), Some(contract.clone()), policy)
        }
    }
}

/// By task, each task's latest revision first. What does not count becomes a finding.
pub(crate) fn claims(branch: &Branch<'_>, findings: &mut Vec<Diagnostic>) -> Vec<Claim> {
    let contracts = contracts_folder(branch.project);
    let paths = branch.state_changes.iter().chain(&branch.changes).map(|change| &change.path);
    let tasks: BTreeSet<TaskId> = paths
        .filter_map(|path| path.strip_prefix(&contracts)?.split_once('/')?.0.parse().ok())
        .collect();

    let mut claims = Vec::new();
    for task in &tasks {
        let mut found = Vec::new();
        match of_task(branch, task, &mut found) {
            Ok(counted) => claims.extend(counted),
            Err(error) => found.push(Diagnostic::fail(RECEIPT, branch.project.describe(&error))),
        }
        findings.extend(found.into_iter().map(|finding| finding.about(task)));
    }
    claims
}

fn of_task(
    branch: &Branch<'_>,
    task: &TaskId,
    findings: &mut Vec<Diagnostic>,
) -> Result<Vec<Claim>> {
    let folder = |project, files| Folder::of(branch, project, task, files);
    let here = folder(branch.project, &branch.at_head);
    let (forked, on_base) =
        (folder(&branch.rules, &branch.at_merge_base), folder(&branch.rules, &branch.at_base));
    let mut receipts = here.read::<Receipt>("receipt")?;
    receipts.order_by_key(|receipt| Reverse(receipt.value.contract_revision));
    let latest = receipts.first().map_or(0, |receipt| receipt.value.contract_revision);
    if latest < forked.last_finished() {
        let (base, restore) =
            (branch.base, format!("git checkout {} -- {}", branch.base, forked.path));
        let message =
            format!("the receipt that shows its approval spent on {base} is gone; run `{restore}`");
        findings.push(Diagnostic::fail(RECEIPT, message));
    }

    let contracts = here.read::<Contract>("contract")?;
    let contracts: Vec<_> = contracts.into_iter().filter(|c| c.value.task_id == *task).collect();
    if let Some(open) = contracts.iter().find(|contract| {
        let Contract { status, revision, closed_as, .. } = &contract.value;
        ![contract::Status::Superseded, contract::Status::Rejected].contains(status)
            && *revision > latest
            && closed_as.is_none()
    }) {
        let revision = open.value.revision;
        let message =
            format!("revision {revision} of {task} is not finished, so it covers nothing");
        findings.push(Diagnostic::warn(RECEIPT, message).at(open.path));
    }

    let spent = forked.last_over().max(on_base.last_over());
    let mut claims = Vec::new();
    for Record { path, file, value: receipt } in receipts {
        let revision = receipt.contract_revision;
        let contract = contracts.iter().find(|contract| receipt.is_for(&contract.value));
        let mut fail = |rule, fault: String| {
            findings.push(
                Diagnostic::fail(rule, format!("revision {revision} of {task} {fault}")).at(path),
            );
        };
        match contract {
            _ if forked.has(file) || on_base.has(file) => {}
            _ if revision <= spent => fail(
                APPROVAL,
                format!(
                    "is spent on {}; more work needs `{}` and a new approval",
                    branch.base,
                    Step::Amend(task.clone(), Ask::Renewal)
                ),
            ),
            // Work that a later revision has taken over needs no sound record of its own.
            None if !claims.is_empty() => {}
            None => fail(RECEIPT, "has a receipt that fits no contract in the branch".into()),
            Some(contract) if claims.is_empty() => {
                claims.extend(admit(branch, contract, receipt, findings)?);
            }
            Some(contract) => {
                let claim = admit(branch, contract, receipt, &mut Vec::new())?;
                claims.extend(claim.map(|claim| Claim { is_superseded: true, ..claim }));
            }
        }
    }
    Ok(claims)
}

/// The claim, if its approval, receipt and waiver count. Nothing of any other is run.
fn admit(
    branch: &Branch<'_>,
    Record { path, value: contract, .. }: &Record<'_, Contract>,
    receipt: Receipt,
    findings: &mut Vec<Diagnostic>,
) -> Result<Option<Claim>> {
    let (task, scope) = (&contract.task_id, Scope::new(&contract.brief.scope)?);
    let (contract, files) = (contract.clone(), Vec::new());
    let claim = Claim { contract, receipt, scope, is_superseded: false, is_current: true, files };
    let Claim { contract, receipt, .. } = &claim;

    let gates = judge::judge(&claim.approval_facts(branch)).gates.into_iter();
    let approval = gates.filter(|gate| gate.id == gates::WORK_BRIEF).map(|gate| gate.verdict);
    let mut found: Vec<_> = approval
        .filter(|verdict| verdict.status >= Severity::Warn)
        .map(|verdict| {
            Diagnostic::new(verdict.status, APPROVAL, format!("{task}: {}", verdict.detail))
        })
        .collect();
    if contract.past_approval() == Approval::Unsealed {
        let message = format!("{task} has no seal, so its brief may have been edited since");
        found.push(Diagnostic::warn(APPROVAL, message));
    }
    if contract.past_approval().holds() {
        let fault = |fault| Diagnostic::fail(RECEIPT, format!("the receipt of {task} {fault}"));
        found.extend(receipt.faults(contract).into_iter().map(fault));
    }
    if let Some(waiver) = &receipt.waiver {
        let approvals = branch.rules.config.policy.approvals;
        if let (Approvals::Signed, Err(fault)) =
            (approvals, receipt.check_signature(&branch.signers))
        {
            found.push(Diagnostic::fail(WAIVER, format!("the waiver of {task} {fault}")));
        }
        if !waiver.agent_markers.is_empty() {
            let markers = waiver.agent_markers.join(", ");
            let message = format!("the waiver of {task} was given in an agent's shell ({markers})");
            found.push(Diagnostic::new(approvals.of_an_agent(), WAIVER, message));
        }
    }
    let counts = !found.iter().any(Diagnostic::fails);
    findings.extend(found.into_iter().map(|finding| finding.at(path)));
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

    fn notes(&self) -> Result<Notes> {
        let folder = format!("{}{}/", self.path, notes::FOLDER);
        let is_note = |path: &str| {
            path.starts_with(&folder) && Utf8Path::new(path).extension() == Some("json")
        };
        let files = self.entries().filter(|(path, _)| is_note(path));
        Notes::parse(files.map(|(path, file)| Ok((path.clone(), self.branch.text(*file)?))))
    }

    /// The last revision with a receipt, or 0. A file that is broken here must stay repairable.
    fn last_finished(&self) -> u32 {
        let receipts = self.records::<Receipt>("receipt").flatten();
        receipts.map(|receipt| receipt.value.contract_revision).max().unwrap_or(0)
    }

    /// The last revision that was finished, closed or replaced, or 0.
    fn last_over(&self) -> u32 {
        // A rejected amendment lies in the history, and has replaced nothing.
        let records = self.records::<Contract>("contract").flatten();
        let contracts = records.filter(|it| it.path.ends_with("/contract.json")).map(|it| it.value);
        let over = contracts.map(|c| c.revision.saturating_sub(c.closed_as.is_none().into()));
        over.fold(self.last_finished(), u32::max)
    }
}
