//! Every stage of a task in one record. Nothing here writes.

use anyhow::Result;
use serde::Serialize;

use super::risk;
use crate::base::clock::Time;
use crate::base::diagnostic::Severity;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::{Learning, Source, version_one};
use crate::base::scope::{Scope, without_dots};
use crate::base::step::Next;
use crate::base::text;
use crate::judge::work_tree::Reader;
use crate::judge::{self, Facts, Judged, Review, briefing};
use crate::learn::{self, TaskCounts};
use crate::recall::{self, Compiled};
use crate::task::contract::{Approval, Contract};
use crate::task::{Check, Task};
use crate::{review, session};

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    schema_version: String,
    pub(crate) task_id: TaskId,
    pub(crate) session: SessionPart,
    pub(crate) work_brief: BriefPart,
    pub(crate) scope: ScopePart,
    pub(crate) validation: Vec<CommandPart>,
    pub(crate) recall: RecallPart,
    pub(crate) review: ReviewPart,
    pub(crate) learning: LearningPart,
    pub(crate) accepted_risk: RiskPart,
    pub(crate) receipt: Option<String>,
    ok: bool,
    pub(crate) gates: Vec<Judged>,
    pub(crate) next: Option<Next>,
}

#[derive(Debug, Serialize)]
pub(crate) struct SessionPart {
    count: usize,
    active_count: usize,
    pub(crate) status: &'static str,
    pub(crate) id: Option<String>,
    path: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct BriefPart {
    pub(crate) status: String,
    pub(crate) revision: Option<u32>,
    pub(crate) goal: Option<String>,
    behavior_anchors: Vec<String>,
    pub(crate) scope: Vec<String>,
    pub(crate) non_goals: Vec<String>,
    pub(crate) approval: ApprovalPart,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct ApprovalPart {
    revision: Option<u32>,
    pub(crate) by: Option<String>,
    at: Option<Time>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ScopePart {
    changed_files_supplied: bool,
    pub(crate) changed_files: Vec<String>,
    pub(crate) outside_approved_scope: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct CommandPart {
    pub(crate) command: String,
    work_brief_revision: u32,
    pub(crate) status: &'static str,
    exit_code: Option<u32>,
    duration_ms: Option<u64>,
    executed_at: Option<Time>,
    pub(crate) source: Option<Source>,
}

#[derive(Debug, Serialize)]
pub(crate) struct RecallPart {
    pub(crate) status: &'static str,
    pub(crate) meta_path: String,
    task_files: Vec<String>,
    outcome_draft: bool,
    pub(crate) logged_outcomes: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct ReviewPart {
    exists: bool,
    pub(crate) status: Option<Severity>,
    pub(crate) invalid: bool,
    path: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct LearningPart {
    status: &'static str,
    root: Option<String>,
    #[serde(flatten)]
    pub(crate) counts: TaskCounts,
    pub(crate) decision: Option<Learning>,
}

#[derive(Debug, Serialize)]
pub(crate) struct RiskPart {
    pub(crate) recorded: bool,
    pub(crate) path: String,
}

/// With no `supplied` files (as typed), the changed files are the ones that the task really has.
pub(crate) fn report(project: &Project, id: &TaskId, supplied: &[String]) -> Result<Report> {
    let task = &Task::load(project, id)?;
    let facts = Reader::new(project, None).facts(task)?;
    let assessment = judge::assess(&facts);
    let learning = LearningPart::of(project, &facts);
    let risk_page = risk::page_path(project, id);
    Ok(Report {
        schema_version: version_one(),
        task_id: id.clone(),
        session: SessionPart::of(project, task),
        work_brief: BriefPart::of(&facts),
        scope: ScopePart::of(project, &facts, supplied)?,
        validation: facts
            .checks
            .iter()
            .map(|check| CommandPart::of(check, task.revision()))
            .collect(),
        recall: RecallPart::of(project, id, learning.counts.outcomes),
        review: ReviewPart::of(project, &facts),
        learning,
        accepted_risk: RiskPart {
            recorded: risk_page.is_file(),
            path: project.relative(&risk_page),
        },
        receipt: task.receipt.as_ref().map(|_| project.relative(&task.files.receipt_path())),
        ok: assessment.ok,
        gates: assessment.gates,
        next: assessment.next,
    })
}

/// `session brief show`: the contract, with its approval in the PHP tool's shape.
#[derive(Debug, Serialize)]
pub(crate) struct ShownBrief {
    #[serde(flatten)]
    contract: Contract,
    approval: Option<ShownApproval>,
}

#[derive(Debug, Serialize)]
struct ShownApproval {
    schema_version: String,
    task_id: TaskId,
    work_brief_revision: u32,
    approved_by: Option<String>,
    approved_at: Option<Time>,
}

/// `name` is a session or a task: the brief outlives its sessions.
pub(crate) fn shown_brief(project: &Project, name: &str) -> Result<ShownBrief> {
    let id = session::resolve(project, name)
        .map_or_else(|_| TaskId::for_label(name), |session| session.task());
    let task = Task::load(project, &id)?;
    let contract = task.planned()?.clone();
    let approval = briefing::approval(project, &task).holds().then(|| ShownApproval {
        schema_version: version_one(),
        task_id: id,
        work_brief_revision: contract.revision,
        approved_by: contract.approved_by.clone(),
        approved_at: contract.approved_at.clone(),
    });
    Ok(ShownBrief { contract, approval })
}

impl SessionPart {
    fn of(project: &Project, task: &Task) -> Self {
        let (status, session) = match (task.sessions.contenders().len(), task.sessions.current()) {
            (_, None) => ("missing", None),
            (0, closed) => ("closed", closed),
            (1, open) => ("active", open),
            _ => ("ambiguous", None),
        };
        Self {
            count: task.sessions.all().len(),
            active_count: task.sessions.open().count(),
            status,
            id: session.map(|session| session.id.clone()),
            path: session.map(|session| project.relative(&session.folder)),
        }
    }
}

impl BriefPart {
    fn of(facts: &Facts) -> Self {
        let Some(contract) = facts.contract.clone() else {
            return Self { status: "missing".into(), ..Self::default() };
        };
        let approval = ApprovalPart {
            revision: Some(contract.revision),
            by: contract.approved_by,
            at: contract.approved_at,
        };
        Self {
            status: if facts.approval == Approval::Broken {
                "invalid".into()
            } else {
                contract.status.to_string()
            },
            revision: Some(contract.revision),
            goal: Some(contract.brief.goal),
            behavior_anchors: contract.brief.behavior_anchors,
            scope: contract.brief.scope,
            non_goals: contract.brief.non_goals,
            approval: if facts.approval.holds() { approval } else { ApprovalPart::default() },
        }
    }
}

impl ScopePart {
    fn of(project: &Project, facts: &Facts, supplied: &[String]) -> Result<Self> {
        let entries = facts.contract.as_ref().map(|contract| contract.brief.scope.as_slice());
        let scope = Scope::new(entries.unwrap_or_default())?;
        let changed_files = match facts.standing_receipt() {
            _ if !supplied.is_empty() => text::tidy_list(
                supplied
                    .iter()
                    .map(|typed| project.typed_entry(typed).unwrap_or_else(|_| typed.clone())),
            ),
            Some(receipt) => receipt.changes.keys().cloned().collect(),
            _ if facts.local.was_closed_as.is_some() => Vec::new(),
            _ => facts
                .known_work()
                .iter()
                .flat_map(|work| &work.changes)
                .map(|change| change.path.clone())
                .collect(),
        };
        let is_inside = |path: &str| match supplied {
            [] => scope.contains(path),
            _ => !path.starts_with('/') && scope.contains(&without_dots(path)),
        };
        let outside_approved_scope =
            changed_files.iter().filter(|path| !is_inside(path)).cloned().collect();
        Ok(Self {
            changed_files_supplied: !supplied.is_empty(),
            changed_files,
            outside_approved_scope,
        })
    }
}

impl CommandPart {
    fn of(check: &Check, revision: u32) -> Self {
        let record = check.record.as_ref();
        Self {
            command: check.command.clone(),
            work_brief_revision: revision,
            status: check.state.status(),
            exit_code: record.map(|record| record.exit_code),
            duration_ms: record.and_then(|record| record.duration_ms),
            executed_at: record.map(|record| record.executed_at.clone()),
            source: record.map(|record| record.source),
        }
    }
}

impl RecallPart {
    fn of(project: &Project, task: &TaskId, logged_outcomes: usize) -> Self {
        let folder = briefing::folder(project, task);
        let (status, task_files) = match Compiled::read(&folder) {
            Ok(None) => ("missing", Vec::new()),
            Ok(Some(Compiled { meta, .. })) if meta.task_id == task.as_str() && !meta.blocked => {
                ("present", meta.task_files)
            }
            _ => ("invalid", Vec::new()),
        };
        let (meta_path, outcome_draft) = (
            project.relative(&folder.join("meta.json")),
            folder.join(recall::DRAFT_FILE).is_file(),
        );
        Self { status, meta_path, task_files, outcome_draft, logged_outcomes }
    }
}

impl ReviewPart {
    fn of(project: &Project, facts: &Facts) -> Self {
        let id = &facts.id;
        Self {
            exists: !matches!(facts.local.review, Review::Missing),
            status: match facts.local.review {
                Review::Missing | Review::Invalid(_) => None,
                Review::Failed => Some(Severity::Fail),
                Review::Outdated(status) | Review::Passed { status, .. } => Some(status),
            },
            invalid: matches!(facts.local.review, Review::Invalid(_)),
            path: project.relative(&review::Report::path(&briefing::folder(project, id), id)),
        }
    }
}

impl LearningPart {
    fn of(project: &Project, facts: &Facts) -> Self {
        let root = Some(&project.layout.learning).filter(|root| root.is_dir());
        let counts = learn::task_counts(project, facts.id.as_str());
        let is_valid = counts.is_ok() && learn::validate(project).faults.is_empty();
        Self {
            status: root.map_or("unavailable", |_| if is_valid { "valid" } else { "invalid" }),
            root: root.map(|root| project.relative(root)),
            counts: counts.unwrap_or_default(),
            decision: facts.decision.as_ref().map(|decided| decided.decision),
        }
    }
}
