//! What an agent needs to know about a task, within a budget. No note bodies and no source.

mod budget;
mod discussion;
mod navigation;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::budget::Budget;
use self::budget::{Need, Section};
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::version_one;
use crate::judge::Facts;
use crate::judge::briefing::Briefing;
use crate::judge::work_tree::Reader;
use crate::recall::{self, Compiled, Payload};
use crate::session::{NoteKind, Session};
use crate::task::contract::Approval;
use crate::task::{CheckState, Task};

const RECENT_CHECKPOINTS: usize = 5;

#[derive(Debug, Serialize)]
pub(crate) struct Context {
    schema_version: String,
    task_id: TaskId,
    pub(crate) lines: Vec<String>,
    /// How many items of each category the budget left out.
    omitted: BTreeMap<&'static str, usize>,
    /// The inputs that were missing or unusable.
    skipped: Vec<String>,
}

/// Under any budget the goal, the scope and the required validation come first.
pub(crate) fn context(project: &Project, id: &TaskId, budget: Budget) -> Result<Context> {
    let task = Task::load(project, id)?;
    let facts = Reader::new(project, None).facts(&task)?;
    let session = task.sessions.current();
    let mut skipped = Vec::new();
    let mut sections = vec![
        Section::new(None, Need::Essential, "header", [format!("Task: {id}")]),
        Section::new(
            None,
            Need::Identifying,
            "header",
            [format!("Session: {}", session.map_or("none", |s| &s.id))],
        ),
    ];
    sections.extend(brief_sections(&facts));
    sections.extend(discussion::sections(&task, &facts)?);
    let subject = match (&facts.contract, facts.local.briefing.compiled()) {
        (Some(contract), _) => Some((&contract.brief.scope, &contract.brief.tags[..])),
        (None, compiled) => compiled.map(|compiled| (&compiled.meta.task_files, &[][..])),
    };
    match subject.map(|(files, tags)| recall::rules_in_words(project, files, tags)) {
        Some(Ok(rules)) => {
            sections.push(Section::new(Some("Selected guidance"), Need::Useful, "guidance", rules))
        }
        Some(Err(error)) => skipped.push(format!("rules: {}", project.describe(&error))),
        None => {}
    }
    sections.extend(session.map(note_sections).transpose()?.into_iter().flatten());
    match &facts.local.briefing {
        Briefing::Compiled(compiled) => match card_section(compiled) {
            Ok(found) => sections.push(found),
            Err(error) => skipped.push(format!("recall: {}", project.describe(&error))),
        },
        Briefing::Missing => skipped.push("recall: there is no briefing".into()),
        Briefing::Unusable(why) => skipped.push(format!("recall: {why}")),
    }
    let files = subject.map(|(files, _)| files);
    let goal = facts.contract.as_ref().map_or("", |contract| &contract.brief.goal);
    sections.extend(navigation::sections(
        project,
        files.map_or(&[], Vec::as_slice),
        goal,
        &mut skipped,
    ));

    let fitted = budget::fit(&sections, &skipped, budget);
    Ok(Context {
        schema_version: version_one(),
        task_id: id.clone(),
        lines: fitted.lines,
        omitted: fitted.omitted,
        skipped,
    })
}

fn brief_sections(facts: &Facts) -> Vec<Section> {
    let Some(contract) = &facts.contract else {
        return vec![Section::new(None, Need::Identifying, "brief", ["Work brief: missing"])];
    };
    let standing = match (facts.approval, &contract.approved_by) {
        (Approval::Broken, _) => "edited after its approval".into(),
        (_, Some(by)) => format!("approved by {by}"),
        _ if contract.rejection().is_some() => "rejected".into(),
        (_, None) => "candidate, not approved".into(),
    };
    let checks = facts.checks.iter().map(|check| match check.state {
        CheckState::Reported => {
            format!("[reported] {}", check.command)
        }
        state => format!("[{}] {}", state.status(), check.command),
    });
    let brief = &contract.brief;
    let scope_heading = if facts.approval.holds() { "Approved scope" } else { "Proposed scope" };
    vec![
        Section::new(
            None,
            Need::Identifying,
            "brief",
            [format!("Work brief: revision {}, {standing}", contract.revision)],
        ),
        Section::new(Some("Goal"), Need::Essential, "brief", [&brief.goal]),
        Section::new(Some(scope_heading), Need::Essential, "scope", &brief.scope),
        Section::new(Some("Required validation"), Need::Essential, "validation", checks),
        Section::new(Some("Non-goals"), Need::Useful, "brief", &brief.non_goals),
        Section::new(
            Some("Acceptance criteria"),
            Need::Useful,
            "brief",
            &brief.acceptance_criteria,
        ),
    ]
}

fn note_sections(session: &Session) -> Result<[Section; 2]> {
    let mut items = Vec::new();
    for (kind, category) in [(NoteKind::Decision, "decision"), (NoteKind::Assumption, "assumption")]
    {
        let titles = session.note_titles(kind)?.into_iter();
        items.extend(titles.map(|title| (category, format!("{title} ({})", kind.file_name()))));
    }
    let recent = session.checkpoints().rev().take(RECENT_CHECKPOINTS);
    Ok([
        Section { heading: Some("Session decisions and assumptions"), need: Need::Useful, items },
        Section::new(
            Some("Recent checkpoints"),
            Need::Useful,
            "checkpoint",
            recent.map(|c| format!("{} {}", c.id, c.title)),
        ),
    ])
}

fn card_section(compiled: &Compiled) -> Result<Section> {
    let mut coordination = Vec::new();
    for fact in compiled.facts()? {
        if let Payload::Kanban { card, .. } = fact.payload {
            let card = card.fields();
            let status =
                if card.status.is_empty() { String::new() } else { format!(" / {}", card.status) };
            coordination.push(format!("{} ({}{status})", card.title, card.lane));
            coordination.extend(
                (!card.next_action.is_empty()).then(|| format!("Next: {}", card.next_action)),
            );
        }
    }
    Ok(Section::new(Some("Task coordination"), Need::Useful, "coordination", coordination))
}
