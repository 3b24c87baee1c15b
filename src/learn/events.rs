//! Which guidance each task was given, and what came of it.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::history::{self, Log};
use super::{Root, Tier, VERSION};
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::json::{self, display_as_json_name, or_default};
use crate::base::store::Transaction;

/// How one rule fared in a compilation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evaluated {
    pub(crate) guidance_id: String,
    pub(crate) guidance_type: Tier,
    pub(crate) eligible: bool,
    pub(crate) selected: bool,
    pub(crate) selection_reason: Option<SelectionReason>,
    pub(crate) exclusion_reason: Option<ExclusionReason>,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) task_files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source_proposal: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SelectionReason {
    Global,
    ScopeOverlap,
    TagOverlap,
    ConstraintScope,
    Explicit,
    RequiredValidation,
    RejectedGuidanceWarning,
    OutcomeWarning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ExclusionReason {
    NoScopeOverlap,
    Inactive,
    Stale,
    Superseded,
    Conflicting,
    Rejected,
    InvalidSchema,
}

/// What a selected rule did for a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Helpful,
    Irrelevant,
    Harmful,
    NotUsed,
    Unknown,
}

/// How a whole task went, in a [`Summary`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunResult {
    #[default]
    Successful,
    PartiallySuccessful,
    Failed,
    Unknown,
    ViolationDetected,
    FalsePositive,
    RuleBypassed,
    RuleSuppressed,
    RuleDisabled,
    NoViolationObserved,
}
display_as_json_name!(SelectionReason, ExclusionReason, Verdict);

/// A line of `recall-selections.jsonl`, after its version and id.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SelectionEvent {
    pub(crate) compilation_id: String,
    pub(crate) task_id: String,
    #[serde(flatten)]
    pub(crate) item: Evaluated,
    pub(crate) recorded_at: Time,
}

/// A line of `outcomes.jsonl` about one rule, after its version and id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OutcomeEvent {
    #[serde(default)]
    pub(crate) compilation_id: String,
    #[serde(default)]
    pub(crate) task_id: String,
    pub(crate) guidance_id: String,
    pub(crate) outcome: Verdict,
    #[serde(default)]
    pub(crate) applied: bool,
    pub(crate) comment: Option<String>,
    #[serde(default)]
    pub(crate) commit: String,
    #[serde(default)]
    pub(crate) recorded_by: String,
    #[serde(default)]
    pub(crate) recorded_at: Time,
}

/// A line of `outcomes.jsonl` in the older form: one for a whole task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    pub(crate) task_id: String,
    pub(crate) session: Option<String>,
    pub(crate) created_at: Option<Time>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) guidance_used: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) constraints_used: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) applied_proposals: Vec<String>,
    pub(crate) selected: Option<Vec<String>>,
    pub(crate) applied: Option<Vec<String>>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) helpful: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) irrelevant: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) harmful: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) result: RunResult,
    #[serde(deserialize_with = "or_default")]
    pub(crate) comment: String,
    pub(crate) actor: Option<String>,
    pub(crate) commit: Option<String>,
}

impl Summary {
    pub(crate) fn selected(&self) -> Vec<&String> {
        match &self.selected {
            Some(selected) => selected.iter().collect(),
            None => self.guidance_used.iter().chain(&self.constraints_used).collect(),
        }
    }
}

/// A line of `outcomes.jsonl`.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Event(OutcomeEvent),
    Summary(Box<Summary>),
}

impl Outcome {
    /// `origin` names the line in errors.
    pub(super) fn parse(line: &str, origin: &str) -> Result<Self> {
        match LineKeys::parse(line, origin)?.guidance_id {
            Some(_) => json::parse(line, origin).map(Self::Event),
            None => json::parse(line, origin).map(Self::Summary),
        }
    }
}

/// The fields that identify a line in the log of selections or of outcomes.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct LineKeys {
    task_id: Option<String>,
    compilation_id: Option<String>,
    guidance_id: Option<String>,
    recorded_at: Option<Time>,
}

impl LineKeys {
    fn parse(line: &str, origin: &str) -> Result<Self> {
        json::parse_versioned(line, origin, &[VERSION])
    }

    /// The wanted tasks' lines in the log of outcomes, as far as they can be read.
    pub(super) fn of_outcomes(root: &Root, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Self>> {
        let mut keys = Vec::new();
        Log::Outcomes.each_line(root, None, |line, _| {
            let key = serde_json::from_str::<Self>(line).ok();
            keys.extend(key.filter(|key| key.task_id.as_deref().is_some_and(&is_wanted)));
            Ok(())
        })?;
        Ok(keys)
    }
}

/// Which rules have an outcome, by task and compilation.
pub(crate) struct LoggedOutcomes(HashSet<[String; 3]>);

impl LoggedOutcomes {
    pub(crate) fn read(root: &Root) -> Result<Self> {
        let keys = LineKeys::of_outcomes(root, |_| true)?.into_iter();
        let triple = |it: LineKeys| Some([it.task_id?, it.compilation_id?, it.guidance_id?]);
        Ok(Self(keys.filter_map(triple).collect()))
    }

    pub(crate) fn has(&self, task: &str, compilation: &str, rule: &str) -> bool {
        self.0.contains(&[task, compilation, rule].map(String::from))
    }
}

/// Both logs, opened to add the events of one compilation.
pub(crate) struct EventLog<'a> {
    root: &'a Root,
    now: Time,
    /// The rules that have a selection event for the compilation already.
    pub(crate) selections: HashSet<String>,
    /// The rules that have an outcome for the compilation already.
    pub(crate) outcomes: HashSet<String>,
}

impl<'a> EventLog<'a> {
    /// Refuses logs that are damaged: nothing is added behind a line that cannot be read.
    pub(crate) fn open(
        root: &'a Root,
        transaction: &Transaction,
        compilation: &str,
        now: Time,
    ) -> Result<Self> {
        let logged = |log: Log| {
            let mut ids = HashSet::new();
            log.each_line(root, Some(transaction), |line, origin| {
                let key = LineKeys::parse(line, origin)?;
                if key.recorded_at.is_some_and(|time| time.instant().is_none()) {
                    refuse!(Damaged, "{origin}: `recorded_at` is not a time"; "write it like {now}");
                }
                if key.compilation_id.as_deref() == Some(compilation) {
                    ids.extend(key.guidance_id);
                }
                Ok(())
            })?;
            anyhow::Ok(ids)
        };
        let (selections, outcomes) = (logged(Log::Selections)?, logged(Log::Outcomes)?);
        Ok(Self { root, now, selections, outcomes })
    }

    pub(crate) fn add_events(
        self,
        transaction: &mut Transaction,
        selections: &[SelectionEvent],
        outcomes: &[OutcomeEvent],
    ) -> Result<()> {
        let selections = self.lines(Log::Selections.kind(), selections);
        Log::Selections.append(self.root, transaction, &selections)?;
        Log::Outcomes.append(self.root, transaction, &self.lines(Log::Outcomes.kind(), outcomes))
    }

    /// Gives the new line's id. A summary that differs only in when and by whom is a repeat.
    pub(crate) fn add_summary(
        self,
        transaction: &mut Transaction,
        summary: &Summary,
    ) -> Result<String> {
        let gist = |summary: &Summary| {
            json::compact(&Summary { created_at: None, actor: None, ..summary.clone() }).ok()
        };
        Log::Outcomes.each_line(self.root, Some(transaction), |line, origin| {
            if let Outcome::Summary(old) = Outcome::parse(line, origin)?
                && old.task_id == summary.task_id
                && gist(&old) == gist(summary)
            {
                refuse!(Conflict, "this outcome of {} is logged already", summary.task_id; "nothing more needs doing");
            }
            Ok(())
        })?;
        let id = history::new_id("outcome", &self.now);
        let line = Line { schema_version: VERSION, id: id.clone(), event: summary };
        Log::Outcomes.append(self.root, transaction, &[line])?;
        Ok(id)
    }

    fn lines<'e, T>(&self, kind: &str, events: &'e [T]) -> Vec<Line<'e, T>> {
        let line =
            |event| Line { schema_version: VERSION, id: history::new_id(kind, &self.now), event };
        events.iter().map(line).collect()
    }
}

#[derive(Serialize)]
struct Line<'a, T> {
    schema_version: &'static str,
    id: String,
    #[serde(flatten)]
    event: &'a T,
}
