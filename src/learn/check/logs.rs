//! The rules for the logs under `history/`.

use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use serde_json::Value;

use super::fields::{Fields, inspect};
use super::{Place, Problems};
use crate::learn::history::{self, Log};
use crate::learn::ledger::{Proposals, View};
use crate::learn::{RunResult, Tier, VERSION, Verdict};

/// For one file. A file that is no log at all would give millions.
const MAX_FAULTS: usize = 1000;

/// The lines that could be read, in the order of their logs.
#[derive(Debug, Default)]
pub(in crate::learn) struct History {
    pub(in crate::learn) selections: Vec<SelectionLine>,
    pub(in crate::learn) outcomes: Vec<OutcomeLine>,
    /// Outcome lines of the older form, which are never counted.
    pub(in crate::learn) summaries: Vec<Value>,
    pub(in crate::learn) rejections: Vec<Rejection>,
}

#[derive(Debug)]
pub(in crate::learn) struct SelectionLine {
    pub(in crate::learn) id: String,
    pub(in crate::learn) task_id: String,
    pub(in crate::learn) guidance_id: String,
    pub(in crate::learn) tier: Tier,
    pub(in crate::learn) eligible: bool,
    pub(in crate::learn) selected: bool,
    pub(in crate::learn) has_outcome: bool,
}

#[derive(Debug)]
pub(in crate::learn) struct OutcomeLine {
    pub(in crate::learn) id: String,
    pub(in crate::learn) task_id: String,
    pub(in crate::learn) guidance_id: String,
    pub(in crate::learn) verdict: Verdict,
    pub(in crate::learn) applied: bool,
}

#[derive(Debug)]
pub(in crate::learn) struct Rejection {
    pub(in crate::learn) id: Option<String>,
    pub(in crate::learn) proposal_id: String,
    pub(in crate::learn) reason: String,
}

/// A compilation's id and a rule's. Each log has at most one event for it.
type Pair = (String, String);

impl History {
    pub(in crate::learn) fn read(
        view: &View,
        proposals: &Proposals,
        problems: &mut Problems,
    ) -> Self {
        let mut history = Self::default();
        let mut approved = HashSet::new();
        each_line(view, Log::Decisions, problems, |line| {
            let id = proposal_id(line, proposals);
            line.text("approved_by");
            line.text("approved_at");
            match (line.one_of("status", &["approved", "applied"]), id) {
                (Some("approved"), Some(id)) => drop(approved.insert(id.to_owned())),
                (Some(_), Some(id)) if !approved.contains(id) => {
                    line.require(
                        false,
                        "status",
                        &format!("is applied, but no earlier line approves {id}"),
                    );
                }
                _ => {}
            }
        });
        each_line(view, Log::Rejections, problems, |line| {
            if let (Some(proposal), Some(reason)) =
                (proposal_id(line, proposals), line.text("reason"))
            {
                let id = line.get("id").and_then(Value::as_str).map(Into::into);
                history.rejections.push(Rejection {
                    id,
                    proposal_id: proposal.into(),
                    reason: reason.into(),
                });
            }
        });
        each_line(view, Log::Retirements, problems, |line| {
            proposal_id(line, proposals);
            line.text("reason");
        });

        // The place of each selection in `selections`; `None` for one that is malformed.
        let mut selections = HashMap::new();
        let mut events = Events::default();
        each_line(view, Log::Selections, problems, |line| {
            let (head, selection) = (events.head(line, Log::Selections), selection_rest(line));
            let Some(Head { id, task_id, pair }) = head else { return };
            selections.insert(pair.clone(), selection.map(|_| history.selections.len()));
            if let Some((tier, eligible, selected)) = selection {
                let (guidance_id, has_outcome) = (pair.1, false);
                history.selections.push(SelectionLine {
                    id,
                    task_id,
                    guidance_id,
                    tier,
                    eligible,
                    selected,
                    has_outcome,
                });
            }
        });
        let mut events = Events::default();
        each_line(view, Log::Outcomes, problems, |line| {
            if is_summary(line.whole()) {
                check_summary(line, proposals);
                history.summaries.push(line.whole().clone());
            } else {
                history.add_outcome(line, &mut events, &selections);
            }
        });
        history
    }

    fn add_outcome(
        &mut self,
        line: &Fields,
        events: &mut Events,
        selections: &HashMap<Pair, Option<usize>>,
    ) {
        let head = events.head(line, Log::Outcomes);
        let verdict = line.variant("outcome", "helpful, irrelevant, harmful, not_used or unknown");
        let applied = line.flag("applied");
        line.optional("comment", Fields::string);
        line.string("commit");
        line.string("recorded_by");
        let Some(Head { id, task_id, pair }) = head else { return };
        let place = selections.get(&pair);
        line.require(
            place.is_some(),
            "guidance_id",
            "has no selection event for this compilation in recall-selections.jsonl",
        );
        if let Some(selection) = place.copied().flatten().and_then(|at| self.selections.get_mut(at))
        {
            line.require(selection.task_id == task_id, "task_id", "differs from its selection's");
            selection.has_outcome = true;
        }
        if let (Some(verdict), Some(applied)) = (verdict, applied) {
            self.outcomes.push(OutcomeLine { id, task_id, guidance_id: pair.1, verdict, applied });
        }
    }
}

/// What the events of one log have used up.
#[derive(Default)]
struct Events {
    ids: HashSet<String>,
    pairs: HashSet<Pair>,
}

struct Head {
    id: String,
    task_id: String,
    pair: Pair,
}

impl Events {
    /// Checks the fields that both kinds of event have.
    fn head(&mut self, line: &Fields, log: Log) -> Option<Head> {
        line.one_of("schema_version", &[VERSION]);
        line.time("recorded_at");
        let (id, task) = (line.id(log.kind()), line.text("task_id"));
        let (compilation, guidance) = (line.string("compilation_id"), line.string("guidance_id"));
        let pair = (compilation?.to_owned(), guidance?.to_owned());
        let head = Head { id: id.unwrap_or_default().to_owned(), task_id: task?.to_owned(), pair };
        let first = self.pairs.insert(head.pair.clone());
        line.require(
            first,
            "guidance_id",
            "has an earlier event for this compilation; delete one of the lines",
        );
        line.require(self.ids.insert(head.id.clone()) || !first, "id", "is an earlier line's too");
        Some(head)
    }
}

/// The type, and whether it was eligible and selected.
fn selection_rest(line: &Fields) -> Option<(Tier, bool, bool)> {
    let tier = line.variant("guidance_type", "memory, skill or constraint");
    let (eligible, selected) = (line.flag("eligible"), line.flag("selected"));
    let sound = selected != Some(true) || eligible != Some(false);
    line.require(sound, "selected", "cannot be true for a rule that is not eligible");
    line.optional("selection_reason", Fields::string);
    line.optional("exclusion_reason", Fields::string);
    line.strings("task_files");
    Some((tier?, eligible?, selected?))
}

fn is_summary(line: &Value) -> bool {
    let id = line.get("id").and_then(Value::as_str).unwrap_or_default();
    !id.starts_with(Log::Outcomes.kind()) && line.get("guidance_id").is_none()
}

fn check_summary(line: &Fields, proposals: &Proposals) {
    line.id("outcome");
    line.text("task_id");
    line.texts("guidance_used");
    line.optional("recorded_at", Fields::time);
    line.variant::<RunResult>("result", "a known result, such as successful or failed");
    for id in line.strings("applied_proposals").into_iter().flatten() {
        line.require(
            proposals.has(id),
            "applied_proposals",
            &format!("names {id}, which does not exist"),
        );
    }
}

fn proposal_id<'a>(line: &Fields<'a, '_>, proposals: &Proposals) -> Option<&'a str> {
    let id = line.text("proposal_id")?;
    line.require(proposals.has(id), "proposal_id", &format!("names {id}, which does not exist"));
    Some(id)
}

fn each_line(view: &View, log: Log, problems: &mut Problems, mut check: impl FnMut(&Fields)) {
    let pending = view.pending.map(|(transaction, _)| transaction);
    let files = problems.take(Place::file(&log.path(view.root)), log.files(view.root, pending));
    for path in files.into_iter().flatten() {
        if let Some(text) = problems.take(Place::file(&path), history::read(&path, pending)) {
            check_file(log, &path, &text, problems, &mut check);
        }
    }
}

fn check_file(
    log: Log,
    path: &Utf8Path,
    text: &str,
    problems: &mut Problems,
    mut check: impl FnMut(&Fields),
) {
    let limit = problems.faults.len() + MAX_FAULTS;
    for (number, line) in history::lines(text) {
        let bare = Place { line: Some(number), ..Place::file(path) };
        if problems.faults.len() >= limit {
            return problems.fault(bare, "and the lines below were not checked: too many faults");
        }
        let Some(record) = serde_json::from_str(line).ok().filter(Value::is_object) else {
            let conflict =
                ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
            let message = if conflict {
                "is a merge conflict marker; delete it, and keep the lines of both sides"
            } else {
                "is not a JSON object"
            };
            problems.fault(bare, message);
            continue;
        };
        let place = Place::of(path, Some(number), &record);
        problems.add_faults(place, inspect(&record, &mut check).1);
        if log != Log::Outcomes || !is_summary(&record) {
            problems.look_for_secrets(place, &record);
        }
    }
}
