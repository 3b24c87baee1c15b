//! The one place that turns a task's facts into its gates and its next step. It reads no file.

use serde::Serialize;

use super::briefing::Briefing;
use super::facts::{Facts, Review};
use super::next::{self, Next};
use crate::base::ids::TaskId;
use crate::base::project::{Approvals, Mode};
use crate::base::record::Source;
use crate::base::text::{self, count, some_of};
use crate::edit;
use crate::proof::syntax::Comparison;
use crate::task::contract::{Allowance, Approval, Closure, GateId, GateResult, GateStatus, Waiver};
use crate::task::{Check, Stage, Standing};

/// How many paths a gate names before it only counts.
const PATHS_SHOWN: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Assessment {
    pub(crate) task_id: TaskId,
    /// The task is done, or no gate fails.
    pub(crate) ok: bool,
    pub(crate) gates: Vec<Gate>,
    pub(crate) next: Option<Next>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Gate {
    pub(crate) id: GateId,
    pub(crate) status: GateStatus,
    pub(crate) detail: String,
    pub(crate) remedy: Option<String>,
}

impl Assessment {
    pub(crate) fn failed(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| gate.status == GateStatus::Fail)
    }

    pub(crate) fn fails(&self, id: GateId) -> bool {
        self.failed().any(|gate| gate.id == id)
    }

    /// Replaces one gate's result with what only the calling command knows.
    pub(super) fn amend(
        &mut self,
        id: GateId,
        status: GateStatus,
        detail: &str,
        remedy: Option<String>,
    ) {
        if let Some(gate) = self.gates.iter_mut().find(|gate| gate.id == id) {
            *gate = Gate { id, status, detail: detail.into(), remedy };
        }
        self.ok &= status != GateStatus::Fail;
    }
}

impl Gate {
    /// Shows a failure that `waiver` covers as a warning.
    pub(super) fn waive(&mut self, waiver: &Waiver) {
        if waiver.gates.contains(&self.id) {
            self.status = GateStatus::Warn;
            self.detail = format!("{} (waived by {})", self.detail, waiver.accepted_by);
            self.remedy = None;
        }
    }
}

/// What `status`, `report` and the stop hook show: a closed task as it closed, an open one as it is.
pub(crate) fn assess(facts: &Facts) -> Assessment {
    let settled = |ok, gates| Assessment { task_id: facts.task.id.clone(), ok, gates, next: None };
    match (facts.task.stage(), &facts.task.receipt) {
        (_, Some(receipt)) if !facts.has_new_work() => {
            let recorded = |result: &GateResult| {
                let GateResult { id, status, detail } = result.clone();
                let mut gate = Gate { id, status, detail, remedy: None };
                receipt.waiver.iter().for_each(|waiver| gate.waive(waiver));
                gate
            };
            settled(true, receipt.gates.iter().map(recorded).collect())
        }
        (Stage::Closed(closure), _) => {
            let detail = format!("the task was closed as {closure}, with no receipt");
            let gates = GATES.map(|(id, _)| Gate {
                id,
                status: GateStatus::Skip,
                detail: detail.clone(),
                remedy: None,
            });
            settled(closure == Closure::Done, gates.into())
        }
        _ => judge(facts, facts.policy.mode),
    }
}

/// Every gate on the facts as they are now, as strictly as `mode` says.
pub(super) fn judge(facts: &Facts, mode: Mode) -> Assessment {
    let gate = |(id, judge): (GateId, Judge)| {
        let (status, detail, remedy) = match judge(facts) {
            Verdict::Pass(detail) => (GateStatus::Ok, detail, None),
            Verdict::Skip(detail) => (GateStatus::Skip, detail, None),
            Verdict::Doubt(detail, remedy) => (GateStatus::Warn, detail, Some(remedy)),
            Verdict::Advise(detail, remedy) if mode == Mode::Advise => {
                (GateStatus::Warn, detail, Some(remedy))
            }
            Verdict::Advise(detail, remedy) | Verdict::Fail(detail, remedy) => {
                (GateStatus::Fail, detail, Some(remedy))
            }
        };
        Gate { id, status, detail, remedy }
    };
    let gates = Vec::from(GATES.map(gate));
    let failed: Vec<_> =
        gates.iter().filter(|gate| gate.status == GateStatus::Fail).map(|gate| gate.id).collect();
    let next = Some(next::step(facts, mode, &failed));
    Assessment { task_id: facts.task.id.clone(), ok: failed.is_empty(), gates, next }
}

/// Each but the first two has a detail and a remedy.
enum Verdict {
    Pass(String),
    Skip(String),
    /// Warns in either mode.
    Doubt(String, String),
    /// Fails under `enforce`, and warns under `advise`.
    Advise(String, String),
    Fail(String, String),
}

type Judge = fn(&Facts) -> Verdict;

const GATES: [(GateId, Judge); 11] = [
    (GateId::Recall, recall),
    (GateId::Review, review),
    (GateId::WorkBrief, work_brief),
    (GateId::Validation, validation),
    (GateId::RecallOutcomes, recall_outcomes),
    (GateId::LearningDecision, learning_decision),
    (GateId::EditVerification, edit_verification),
    (GateId::Verify, verify),
    (GateId::Scope, scope),
    (GateId::Change, change),
    (GateId::TestsIntact, tests_intact),
];

fn run(command: std::fmt::Arguments<'_>) -> String {
    format!("run `agent-loop {command}`")
}

fn recall(facts: &Facts) -> Verdict {
    let task = &facts.task.id;
    let detail = match &facts.briefing {
        Briefing::Compiled(_) => return Verdict::Pass("the briefing is compiled".into()),
        Briefing::Missing => "there is no briefing".into(),
        Briefing::Unusable(why) => why.clone(),
    };
    let step = if facts.is_approved() { "start" } else { "approve" };
    Verdict::Fail(detail, format!("`agent-loop workflow {step} {task}` compiles it"))
}

fn review(facts: &Facts) -> Verdict {
    let detail = match &facts.review {
        Review::Passed { warnings, .. } if warnings.is_empty() => {
            return Verdict::Pass("no blind spot found".into());
        }
        Review::Passed { warnings, .. } => {
            return Verdict::Pass(format!("passed; look at {}", warnings.join(", ")));
        }
        Review::Missing => "there is no blind-spot review".into(),
        Review::Failed => "the blind-spot review failed".into(),
        Review::Outdated(_) => "the blind-spot review is of an earlier revision".into(),
        Review::Invalid(why) => why.clone(),
    };
    Verdict::Fail(detail, run(format_args!("review blindspots {}", facts.task.id)))
}

fn work_brief(facts: &Facts) -> Verdict {
    let task = &facts.task.id;
    let Some(contract) = &facts.task.contract else {
        return Verdict::Fail(
            "there is no brief".into(),
            run(format_args!("workflow plan {task}")),
        );
    };
    let (revision, by) = (contract.revision, contract.approved_by.as_deref().unwrap_or_default());
    let options = facts.policy.approvals.options();
    let ask = format!("ask a person to run `agent-loop workflow approve {task} {options}`");
    if let Some(branch) = &facts.spent_on {
        let detail =
            format!("the approval of revision {revision} is spent: its receipt is on {branch}");
        return Verdict::Fail(
            detail,
            format!("more work needs `agent-loop workflow amend {task}` and a new approval"),
        );
    }
    if let Some(closure) = facts.task.closure() {
        let remedy =
            format!("more work needs `agent-loop workflow amend {task}` and a new approval");
        return Verdict::Fail(format!("the task was closed as {closure}"), remedy);
    }
    if let [first, _, ..] = facts.task.sessions.contenders().as_slice() {
        let remedy =
            run(format_args!("session close {} --status dropped", text::shell_word(&first.id)));
        return Verdict::Fail("the task has several open sessions".into(), remedy);
    }
    let markers = contract
        .approved_under
        .as_ref()
        .map(|under| under.agent_markers.join(", "))
        .unwrap_or_default();
    if let Some(fault) = facts.unsigned.as_ref().filter(|_| facts.approval.holds()) {
        return Verdict::Fail(format!("the approval of revision {revision} {fault}"), ask);
    }
    let is_signed = facts.policy.approvals == Approvals::Signed;
    match facts.approval {
        Approval::Candidate => Verdict::Fail(format!("revision {revision} is not approved"), ask),
        Approval::Broken => {
            Verdict::Fail(format!("revision {revision} is not as it was approved"), ask)
        }
        Approval::Sealed if !markers.is_empty() => Verdict::Doubt(
            format!("revision {revision} was approved as {by} in an agent's shell ({markers})"),
            if is_signed {
                "keep the key out of the agent's reach, or load it with `ssh-add -c`".into()
            } else {
                "set policy.approvals to \"human\" to refuse such approvals".into()
            },
        ),
        Approval::Sealed if is_signed => {
            Verdict::Pass(format!("revision {revision} is approved and signed by {by}"))
        }
        Approval::Sealed => Verdict::Pass(format!("revision {revision} is approved by {by}")),
        Approval::Unsealed => {
            Verdict::Pass(format!("revision {revision} is approved by {by}, in the PHP tool"))
        }
    }
}

fn validation(facts: &Facts) -> Verdict {
    let task = &facts.task.id;
    if facts.checks.is_empty() {
        return Verdict::Fail(
            "there is no brief, so no check".into(),
            run(format_args!("workflow plan {task}")),
        );
    }
    let open: Vec<_> =
        facts.checks.iter().filter(|check| check.standing != Standing::Observed).collect();
    if open.is_empty() {
        return Verdict::Pass(format!(
            "{} passed on this code",
            count(facts.checks.len(), "command")
        ));
    }
    let detail = open.iter().map(|check| describe(check)).collect::<Vec<_>>().join("; ");
    let remedy = validation_remedy(task, &facts.checks);
    if open.iter().all(|check| matches!(check.standing, Standing::Reported | Standing::Outdated)) {
        Verdict::Advise(detail, remedy)
    } else {
        Verdict::Fail(detail, remedy)
    }
}

pub(super) fn validation_remedy(task: &TaskId, checks: &[Check]) -> String {
    let validate = run(format_args!("workflow validate {task}"));
    if checks.iter().any(|check| !check.side_effects().is_empty()) {
        format!(
            "a check must leave the files as they are. If it writes a cache, list that in .gitignore, \
             and ask for `agent-loop workflow amend {task} --add-scope .gitignore`"
        )
    } else if checks.iter().any(|check| check.standing == Standing::Failed && check.is_current) {
        format!("fix the cause, then {validate}")
    } else {
        validate
    }
}

/// One command's standing as a clause.
pub(super) fn describe(check: &Check) -> String {
    let state = match (check.standing, &check.record) {
        (Standing::Observed, _) => "passed".into(),
        (Standing::Reported, _) => "is reported to pass, but was not observed".into(),
        (Standing::Outdated, _) => "passed, but the code has changed since".into(),
        (Standing::OtherRevision, _) => "has evidence only for another revision".into(),
        (Standing::Void, Some(record)) => {
            format!("does not count, as it changed {}", some_of(&record.changed_files, PATHS_SHOWN))
        }
        (Standing::Failed, Some(record)) => {
            let why = record.note.as_ref().map(|note| format!(", {note}")).unwrap_or_default();
            let log = record.log.as_ref().map(|log| format!(" (log: {log})")).unwrap_or_default();
            let when = match check.side_effects() {
                [] if record.source == Source::Reported || check.is_current => String::new(),
                [] => ", before the code last changed".into(),
                files => format!(", and changed {}", some_of(files, PATHS_SHOWN)),
            };
            format!("failed with exit code {}{why}{when}{log}", record.exit_code)
        }
        _ => "has not run".into(),
    };
    format!("`{}` {state}", check.command)
}

fn recall_outcomes(facts: &Facts) -> Verdict {
    let task = &facts.task.id;
    match &facts.briefing {
        Briefing::Compiled(_) if facts.owed_outcomes.is_empty() => {
            Verdict::Pass("no outcome is owed".into())
        }
        Briefing::Compiled(_) => Verdict::Fail(
            format!("no outcome is logged for {}", facts.owed_outcomes.join(", ")),
            format!(
                "pass `--outcome ID=helpful|irrelevant|harmful|not_used|unknown` to `agent-loop workflow finish {task}`"
            ),
        ),
        _ => Verdict::Skip("there is no briefing to judge".into()),
    }
}

fn learning_decision(facts: &Facts) -> Verdict {
    let task = &facts.task.id;
    match &facts.decision {
        Some(decided) => Verdict::Pass(format!("{}, by {}", decided.decision, decided.decided_by)),
        None => Verdict::Fail(
            "nobody has said whether this revision taught anything".into(),
            format!(
                "pass `--learning none|findings_recorded|follow_up_required` to `agent-loop workflow finish {task}`"
            ),
        ),
    }
}

fn edit_verification(facts: &Facts) -> Verdict {
    let detail = match &facts.edit {
        edit::Standing::None => return Verdict::Pass("there is no edit bundle".into()),
        edit::Standing::Verified => return Verdict::Pass("the edit bundle is verified".into()),
        edit::Standing::Discarded { by, reason } => {
            return Verdict::Pass(format!("{by} discarded the edit bundle: {reason}"));
        }
        edit::Standing::Unverified => "the edit bundle has not been verified".into(),
        edit::Standing::Rejected { why, .. } => why.clone(),
    };
    let way = facts.edit.way_forward(&facts.task.id, &facts.typed(&facts.edit_folder));
    Verdict::Fail(detail, run(format_args!("{}", way.command)))
}

fn verify(facts: &Facts) -> Verdict {
    let failures: Vec<_> = facts
        .verify_failures
        .iter()
        .map(|line| format!("{}: {}", line.check, line.message))
        .collect();
    if failures.is_empty() {
        return Verdict::Pass("the workflow state is consistent".into());
    }
    Verdict::Fail(
        some_of(&failures, 5),
        format!("mend what `agent-loop verify --task-id={}` reports", facts.task.id),
    )
}

fn scope(facts: &Facts) -> Verdict {
    let task = &facts.task.id;
    match &facts.work {
        None => Verdict::Skip("there is no brief".into()),
        Some(Err(why)) => Verdict::Advise("the changes cannot be determined".into(), why.clone()),
        Some(Ok(work)) if work.stray.is_empty() => {
            Verdict::Pass("nothing changed outside the scope".into())
        }
        Some(Ok(work)) => Verdict::Advise(
            format!("changed outside the scope: {}", some_of(&work.stray, PATHS_SHOWN)),
            format!(
                "undo that, or ask for it with `agent-loop workflow amend {task} --add-scope PATH`"
            ),
        ),
    }
}

fn change(facts: &Facts) -> Verdict {
    let (Some(contract), Some(Ok(work))) = (&facts.task.contract, &facts.work) else {
        return Verdict::Skip("the changes are not known".into());
    };
    match work.changes.len() {
        0 if contract.brief.allow.contains(&Allowance::NoChange) => {
            Verdict::Pass("nothing changed, which the brief allows".into())
        }
        0 => Verdict::Advise(
            "the task has changed nothing".into(),
            format!(
                "do the work, or ask with `agent-loop workflow amend {} --allow no-change`",
                facts.task.id
            ),
        ),
        files => Verdict::Pass(format!("{} changed", count(files, "file"))),
    }
}

fn tests_intact(facts: &Facts) -> Verdict {
    let (Some(contract), Some(Ok(_))) = (&facts.task.contract, &facts.work) else {
        return Verdict::Skip("the changes are not known".into());
    };
    let Comparison { tests, losses, unknown, .. } = &facts.tests;
    let lost = losses.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
    if losses.is_empty() && !unknown.is_empty() {
        Verdict::Doubt(
            format!("the earlier tests of {} cannot be read", some_of(unknown, PATHS_SHOWN)),
            "commit test files before planning, so that there is something to compare".into(),
        )
    } else if losses.is_empty() && *tests == 0 {
        Verdict::Pass("no existing test was touched".into())
    } else if losses.is_empty() {
        Verdict::Pass(format!("{} compared, none lost", count(*tests, "test")))
    } else if contract.brief.allow.contains(&Allowance::FewerTests) {
        Verdict::Pass(format!("as the brief allows, {lost}"))
    } else {
        let task = &facts.task.id;
        let ask = format!("ask with `agent-loop workflow amend {task} --allow fewer-tests`");
        Verdict::Advise(lost, format!("undo that, or {ask}"))
    }
}
