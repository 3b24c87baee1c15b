//! Reading and checking the lines of the logs under `history/`.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::fields::{Faults, Loose};
use super::history::{self, Log};
use super::problems::{Place, Problems};
use super::proposal::{ProposalStatus, Proposals};
use super::record::View;
use super::{RunResult, Tier, VERSION, Verdict};
use crate::base::clock::Time;

/// The most that one file reports. A file that is no log at all would give millions.
const MAX_FAULTS: usize = 1000;

/// The lines that could be read, in the order of their logs.
#[derive(Debug, Default)]
pub(super) struct History {
    pub(super) selections: Vec<(Event, Selection)>,
    pub(super) outcomes: Vec<(Event, RuleOutcome)>,
    /// Outcome lines of the older form, one for a whole task, which are never counted.
    pub(super) summaries: Vec<Value>,
    pub(super) rejections: Vec<Closing>,
}

/// What a selection and an outcome have in common: each is about one rule in one briefing.
#[derive(Debug, Deserialize)]
pub(super) struct Event {
    schema_version: String,
    pub(super) id: String,
    pub(super) task_id: String,
    compilation_id: String,
    pub(super) guidance_id: String,
    recorded_at: Time,
}

#[derive(Debug, Deserialize)]
#[expect(dead_code, reason = "some fields are only checked for their type")]
pub(super) struct Selection {
    pub(super) guidance_type: Tier,
    pub(super) eligible: bool,
    pub(super) selected: bool,
    selection_reason: Option<String>,
    exclusion_reason: Option<String>,
    task_files: Vec<String>,
    #[serde(skip)]
    pub(super) has_outcome: bool,
}

#[derive(Debug, Deserialize)]
#[expect(dead_code, reason = "some fields are only checked for their type")]
pub(super) struct RuleOutcome {
    pub(super) outcome: Verdict,
    pub(super) applied: bool,
    comment: Option<String>,
    commit: String,
    recorded_by: String,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "some fields are only checked for their type")]
struct TaskOutcome {
    id: String,
    task_id: String,
    guidance_used: Vec<String>,
    applied_proposals: Vec<String>,
    result: RunResult,
    recorded_at: Option<Time>,
}

#[derive(Deserialize)]
struct Decision {
    proposal_id: String,
    status: ProposalStatus,
    approved_by: String,
    approved_at: String,
}

/// A rejection or a retirement.
#[derive(Debug, Deserialize)]
pub(super) struct Closing {
    #[serde(default)]
    pub(super) id: Loose<Option<String>>,
    pub(super) proposal_id: String,
    pub(super) reason: String,
}

impl History {
    pub(super) fn read(view: &View, proposals: &Proposals, problems: &mut Problems) -> Self {
        let exists = |field: &str, id: &str, faults: &mut Faults| {
            faults.require(
                proposals.has(id),
                field,
                format_args!("names {id}, which does not exist"),
            );
        };
        let mut approved = HashSet::new();
        read_log(view, Log::Decisions, problems, |raw, faults| {
            let Decision { proposal_id: id, status, approved_by, approved_at } =
                faults.parse(raw)?;
            exists("proposal_id", &id, faults);
            faults.text("approved_by", &approved_by);
            faults.text("approved_at", &approved_at);
            faults.require(status.is_active(), "status", "must be approved or applied");
            let is_in_order = status != ProposalStatus::Applied || approved.contains(&id);
            let demand = format_args!("is applied, but no earlier line approves {id}");
            faults.require(is_in_order, "status", demand);
            approved.extend((status == ProposalStatus::Approved).then_some(id));
            None::<()>
        });
        let closing = |raw: &Value, faults: &mut Faults| {
            let line: Closing = faults.parse(raw)?;
            exists("proposal_id", &line.proposal_id, faults);
            faults.text("reason", &line.reason);
            Some(line)
        };
        let rejections = read_log(view, Log::Rejections, problems, closing);
        read_log(view, Log::Retirements, problems, closing);

        let mut selected = Seen::default();
        let mut selections = read_log(view, Log::Selections, problems, |raw, faults| {
            let event = selected.event(raw, Log::Selections, faults);
            let selection: Selection = faults.parse(raw)?;
            let demand = "cannot be true for a rule that is not eligible";
            faults.require(selection.eligible || !selection.selected, "selected", demand);
            Some((event?, selection))
        });
        let mut by_key: HashMap<_, _> = selections.iter_mut().map(|it| (it.0.key(), it)).collect();
        let (mut judged, mut summaries) = (Seen::default(), Vec::new());
        let outcomes = read_log(view, Log::Outcomes, problems, |raw, faults| {
            if is_summary(raw) {
                summaries.push(raw.clone());
                let line: TaskOutcome = faults.parse(raw)?;
                faults.id("outcome", &line.id);
                faults.text("task_id", &line.task_id);
                line.recorded_at.inspect(|time| faults.time("recorded_at", time));
                line.applied_proposals
                    .iter()
                    .for_each(|id| exists("applied_proposals", id, faults));
                return None;
            }
            let (event, outcome) = (judged.event(raw, Log::Outcomes, faults), faults.parse(raw));
            let (key, event) = event.map(|event| (event.key(), event))?;
            let demand = "has no selection event for this compilation in recall-selections.jsonl";
            faults.require(selected.keys.contains(&key), "guidance_id", demand);
            if let Some((first, selection)) = by_key.get_mut(&key) {
                faults.require(
                    first.task_id == event.task_id,
                    "task_id",
                    "differs from its selection's",
                );
                selection.has_outcome = true;
            }
            Some((event, outcome?))
        });
        Self { selections, outcomes, summaries, rejections }
    }
}

impl Event {
    /// Each log has at most one event with this key.
    fn key(&self) -> (String, String) {
        (self.compilation_id.clone(), self.guidance_id.clone())
    }
}

/// The ids and keys of the events that one log has had so far.
#[derive(Default)]
struct Seen {
    ids: HashSet<String>,
    keys: HashSet<(String, String)>,
}

impl Seen {
    fn event(&mut self, raw: &Value, log: Log, faults: &mut Faults) -> Option<Event> {
        let event: Event = faults.parse(raw)?;
        faults.require(event.schema_version == VERSION, "schema_version", "must be 1.0");
        faults.time("recorded_at", &event.recorded_at);
        faults.id(log.kind(), &event.id);
        faults.text("task_id", &event.task_id);
        let (is_first, has_new_id) =
            (self.keys.insert(event.key()), self.ids.insert(event.id.clone()));
        let demand = "has an earlier event for this compilation; delete one of the lines";
        faults.require(is_first, "guidance_id", demand);
        faults.require(has_new_id || !is_first, "id", "is an earlier line's too");
        Some(event)
    }
}

fn is_summary(line: &Value) -> bool {
    let id = line.get("id").and_then(Value::as_str).unwrap_or_default();
    !id.starts_with(Log::Outcomes.kind()) && line.get("guidance_id").is_none()
}

/// What `check` makes of each line of each file of the log.
fn read_log<T>(
    view: &View,
    log: Log,
    problems: &mut Problems,
    mut check: impl FnMut(&Value, &mut Faults) -> Option<T>,
) -> Vec<T> {
    let (pending, mut lines) = (view.pending.map(|(transaction, _)| transaction), Vec::new());
    let files = problems.take(Place::file(&log.path(view.root)), log.files(view.root, pending));
    for path in files.into_iter().flatten() {
        let text = problems.take(Place::file(&path), history::read(&path, pending));
        let limit = problems.faults.len() + MAX_FAULTS;
        for (number, line) in history::lines(&text.unwrap_or_default()) {
            let raw: Value = serde_json::from_str(line).unwrap_or_default();
            let place = Place::of(&path, Some(number), &raw);
            if problems.faults.len() >= limit {
                problems.fault(place, "and the lines below were not checked: too many faults");
                break;
            } else if raw.is_object() {
                lines.extend(problems.check(place, |faults| check(&raw, faults)));
                if log != Log::Outcomes || !is_summary(&raw) {
                    problems.look_for_secrets(place, &raw);
                }
            } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)) {
                problems.fault(
                    place,
                    "is a merge conflict marker; delete it, and keep the lines of both sides",
                );
            } else {
                problems.fault(place, "is not a JSON object");
            }
        }
    }
    lines
}
