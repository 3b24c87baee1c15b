//! Logging what the selected rules did for a task.

use std::cell::OnceCell;
use std::str::FromStr;

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde::Serialize;

use super::Meta;
use super::draft::{self, Draft, Row};
use crate::base::error::{Hint, refuse};
use crate::base::ids::Actor;
use crate::base::json::{self, Unknown};
use crate::base::project::Project;
use crate::base::store::{self, Transaction};
use crate::base::text;
use crate::learn::{
    self, Evaluated, EventLog, OutcomeEvent, Root, Rules, SelectionEvent, Summary, VERSION, Verdict,
};

/// An outcome as it is typed: `ID=VALUE`, or `ID=VALUE:comment`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RuleOutcome {
    pub(crate) id: String,
    verdict: Verdict,
    comment: Option<String>,
}

impl FromStr for RuleOutcome {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "write ID=VALUE or ID=VALUE:comment, where VALUE is helpful, irrelevant, harmful, not_used or unknown";
        let (id, rest) =
            typed.split_once('=').filter(|(id, _)| !id.trim().is_empty()).ok_or(SHAPE)?;
        let (verdict, comment) = rest.split_once(':').unwrap_or((rest, ""));
        let verdict = serde_json::from_value(verdict.trim().replace('-', "_").into());
        Ok(Self {
            id: id.trim().to_owned(),
            verdict: verdict.map_err(|_| SHAPE)?,
            comment: Some(comment.trim().to_owned()).filter(|comment| !comment.is_empty()),
        })
    }
}

impl std::fmt::Display for RuleOutcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.id, self.verdict)?;
        self.comment.iter().try_for_each(|comment| write!(f, ":{comment}"))
    }
}

/// Who logs outcomes, and for which commit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recorder<'a> {
    pub(crate) by: &'a Actor,
    pub(crate) commit: &'a str,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Logged {
    /// The compilation's id; for a draft of the older form, the new record's.
    pub(crate) id: String,
    /// The rules that got an outcome.
    pub(crate) outcomes: Vec<String>,
    /// The rules that had one already, which stands.
    pub(crate) already_logged: Vec<String>,
}

/// The selected ids that have no outcome for this compilation in the committed log.
pub(crate) fn owed_outcomes(project: &Project, meta: &Meta) -> Result<Vec<String>> {
    OwedOutcomes::default().of(project, meta)
}

/// Like [`owed_outcomes`], but reads the log once for any number of briefings.
#[derive(Default)]
pub(crate) struct OwedOutcomes(OnceCell<learn::LoggedOutcomes>);

impl OwedOutcomes {
    pub(crate) fn of(&self, project: &Project, meta: &Meta) -> Result<Vec<String>> {
        if meta.selected_ids().next().is_none() {
            return Ok(Vec::new());
        }
        let judged = if let Some(judged) = self.0.get() {
            judged
        } else {
            let judged = learn::LoggedOutcomes::read(&Root::of(project)?)?;
            self.0.get_or_init(|| judged)
        };
        let is_owed = |id: &&String| !judged.has(&meta.task_id, &meta.compilation_id, id);
        Ok(meta.selected_ids().filter(is_owed).cloned().collect())
    }
}

/// Stages the `given` outcomes. Rules that are not named still owe theirs; a repeat adds nothing.
pub(crate) fn log_outcomes(
    project: &Project,
    transaction: &mut Transaction,
    meta: &Meta,
    given: &[RuleOutcome],
    recorder: Recorder,
) -> Result<Logged> {
    if given.is_empty() {
        return Ok(Logged { id: meta.compilation_id.clone(), ..Logged::default() });
    }
    let root = Root::of(project)?;
    let mut draft = Draft::of(meta);
    fill_in(&mut draft, given)?;
    let is_given = |id: &String| given.iter().any(|outcome| outcome.id == *id);
    draft.guidance_outcomes.retain(|row| is_given(&row.guidance_id));
    // The rules that were not selected count for nothing, and a root can have thousands.
    draft.evaluated_guidance.retain(|item| is_given(&item.guidance_id));

    // An outcome for a rule that no longer exists would block every later compilation.
    let known = Rules::load(&root)?.known_ids();
    if let Some(RuleOutcome { id, .. }) = given.iter().find(|outcome| !known.contains(&outcome.id))
    {
        refuse!(NotFound, "{id} is no longer in the learning root"; "restore its file, or compile the briefing again");
    }
    let log = EventLog::open(&root, transaction, &draft.compilation_id, project.now())?;
    append(project, transaction, log, draft, recorder)
}

/// Logs the draft at `path`, with the `given` outcomes in place of its own. A repeat is refused.
pub(crate) fn log_draft(
    project: &Project,
    path: &Utf8Path,
    given: &[RuleOutcome],
    recorder: Recorder,
) -> Result<Logged> {
    const MEND: &str = "correct the draft, or compile the briefing again for a new one";
    let mut transaction = project.transaction()?;
    let Some(text) = store::read_text(path)? else {
        refuse!(NotFound, "the draft {path} does not exist"; "compile the task's briefing first, or name a draft with --draft");
    };
    let fields: Unknown = json::parse_versioned(&text, path.as_str(), &[VERSION])?;
    let root = Root::of(project)?;
    let rules = Rules::load(&root)?;

    let event_keys = ["compilation_id", "evaluated_guidance", "guidance_outcomes"];
    let logged = if event_keys.iter().any(|key| fields.contains_key(*key)) {
        let mut draft: Draft = json::parse(&text, path.as_str())?;
        draft.check(&rules).with_context(|| path.to_owned()).hint(MEND)?;
        fill_in(&mut draft, given)?;
        let log = EventLog::open(&root, &transaction, &draft.compilation_id, project.now())?;
        let mut ids = draft.guidance_outcomes.iter().map(|row| &row.guidance_id);
        let complete = ids.all(|id| log.outcomes.contains(id));
        if complete && !(log.selections.is_empty() && log.outcomes.is_empty()) {
            refuse!(
                Conflict,
                "the outcomes of {} are logged already", draft.compilation_id;
                "a logged outcome stands; compile the briefing again to log new ones"
            );
        }
        append(project, &mut transaction, log, draft, recorder)?
    } else {
        if !given.is_empty() {
            refuse!(Invalid, "{path} is a draft of the older form, which takes no --outcome"; "fill in its lists instead");
        }
        let summary: Summary = json::parse(&text, path.as_str())?;
        draft::check_summary(&summary, &rules).with_context(|| path.to_owned()).hint(MEND)?;
        let outcomes: Vec<_> = summary.selected().into_iter().cloned().collect();
        let summary = Summary {
            session: summary.session.or_else(|| Some("sess_none".into())),
            created_at: Some(project.now()),
            selected: Some(outcomes.clone()),
            applied: summary.applied.or_else(|| Some(summary.applied_proposals.clone())),
            actor: Some(recorder.by.to_string()),
            commit: Some(recorder.commit.to_owned()),
            ..summary
        };
        let log = EventLog::open(&root, &transaction, "", project.now())?;
        Logged { id: log.add_summary(&mut transaction, &summary)?, outcomes, ..Logged::default() }
    };
    transaction.commit()?;
    Ok(logged)
}

fn fill_in(draft: &mut Draft, given: &[RuleOutcome]) -> Result<()> {
    let rows = &mut draft.guidance_outcomes;
    for outcome @ RuleOutcome { id, verdict, comment } in given {
        if given.iter().any(|other| other.id == *id && other != outcome) {
            refuse!(Invalid, "{id} is given two different outcomes"; "pass one --outcome for each rule");
        }
        let Some(row) = rows.iter_mut().find(|row| row.guidance_id == *id) else {
            let selected: Vec<_> = rows.iter().map(|row| &row.guidance_id).collect();
            let hint = match selected.as_slice() {
                [] => "no rule was selected, so leave --outcome out".into(),
                _ => format!("the selected rules are {}", text::some_of(&selected, 20)),
            };
            refuse!(Invalid, "{id} was not selected for {}", draft.task_id; "{hint}");
        };
        row.outcome = *verdict;
        row.applied = matches!(verdict, Verdict::Helpful | Verdict::Harmful);
        row.comment = comment.clone().or(row.comment.take());
    }
    Ok(())
}

/// Adds the events that the log does not have yet.
fn append(
    project: &Project,
    transaction: &mut Transaction,
    log: EventLog,
    draft: Draft,
    recorder: Recorder,
) -> Result<Logged> {
    let Draft { compilation_id, task_id, task_files, evaluated_guidance, guidance_outcomes } =
        draft;
    let now = project.now();
    let selection = |mut item: Evaluated| {
        if item.task_files.is_empty() {
            item.task_files.clone_from(&task_files);
        }
        item.source_proposal = None;
        let (compilation_id, task_id) = (compilation_id.clone(), task_id.clone());
        SelectionEvent { compilation_id, task_id, item, recorded_at: now.clone() }
    };
    let outcome = |row: Row| OutcomeEvent {
        compilation_id: compilation_id.clone(),
        task_id: task_id.clone(),
        guidance_id: row.guidance_id,
        outcome: row.outcome,
        applied: row.applied,
        comment: row.comment,
        commit: recorder.commit.to_owned(),
        recorded_by: recorder.by.to_string(),
        recorded_at: now.clone(),
    };
    let unlogged =
        evaluated_guidance.into_iter().filter(|e| !log.selections.contains(&e.guidance_id));
    let selections: Vec<_> = unlogged.map(selection).collect();
    let (old, new): (Vec<_>, Vec<_>) = guidance_outcomes
        .into_iter()
        .map(outcome)
        .partition(|e| log.outcomes.contains(&e.guidance_id));
    log.add_events(transaction, &selections, &new)?;

    let ids = |events: Vec<OutcomeEvent>| events.into_iter().map(|e| e.guidance_id).collect();
    Ok(Logged { id: compilation_id, outcomes: ids(new), already_logged: ids(old) })
}
