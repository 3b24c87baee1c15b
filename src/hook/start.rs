//! The session-start hook: what an agent must know before its first step.

use anyhow::Result;

use super::{active, answer};
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::step::Role;
use crate::base::text;
use crate::task::Stage;
use crate::ui;
use crate::workflow::{self, Budget};

/// More would leave too little room for each.
const TASKS_SHOWN: usize = 3;
/// For the lines around the tasks' contexts.
const FRAME_BYTES: usize = 2400;

/// The context and next step of the active tasks, or how to plan one.
pub(crate) fn briefing(project: &Project) -> Result<String> {
    let mut lines = vec!["This project is governed by agent-loop.".to_owned()];
    let (mut tasks, mut unreadable) = (Vec::new(), Vec::new());
    for task in active::tasks(project)? {
        match task {
            Ok(task) => tasks.push((task.stage() == Stage::Finished, task.id)),
            Err(error) => unreadable.push(project.describe(&error)),
        }
    }
    tasks.order_by_key(|(is_finished, _)| *is_finished);
    let has_open = tasks.first().is_some_and(|(is_finished, _)| !is_finished);
    let ids: Vec<_> = tasks.into_iter().map(|(_, id)| id).collect();
    let (shown, others) = ids.split_at(ids.len().min(TASKS_SHOWN));
    if has_open {
        lines.push(
            "Change only what a task's approved scope covers. Only a person approves or waives."
                .into(),
        );
    } else {
        lines.push(how_to_plan()?);
    }
    for id in shown {
        let bytes = (answer::MAX_BYTES - FRAME_BYTES) / shown.len();
        lines.push(String::new());
        match task_lines(project, id, Budget { bytes, ..Budget::DEFAULT }) {
            Ok(found) => lines.extend(found),
            Err(error) => unreadable.push(project.describe(&error)),
        }
    }
    if !others.is_empty() {
        let names: Vec<_> = others.iter().map(TaskId::as_str).collect();
        let names = text::some_of(&names, 10);
        let program = ui::program();
        lines.push(format!("\nAlso here: {names}. See `{program} workflow context TASK`."));
    }
    lines.extend(unreadable.iter().take(3).map(|why| format!("Unreadable: {why}")));
    Ok(lines.join("\n"))
}

fn how_to_plan() -> Result<String> {
    let id = active::named()?.map_or_else(|| "TASK".into(), |id| id.to_string());
    let program = ui::program();
    Ok(format!(
        "No task is open. Every change needs an approved task. Propose one:\n  \
         {program} workflow plan {id} --goal GOAL --file PATH --validation COMMAND\n\
         Then stop and ask a person to approve it. `{program} board next-pull` lists waiting cards."
    ))
}

fn task_lines(project: &Project, id: &TaskId, budget: Budget) -> Result<Vec<String>> {
    let mut lines = workflow::context(project, id, budget)?.lines;
    let status = workflow::status(project, id)?;
    let finish = format!("{} workflow finish {id}", ui::program());
    let next = match status.assessment.next {
        None => format!("{id} is done. After more work in its scope, run `{finish}` again."),
        Some(next) if next.actor == Role::Human => {
            format!("Next: a person has to run `{}`. Ask them, and wait.", next.command)
        }
        Some(next) => {
            let first = next.first.map(|work| format!("{work}, then ")).unwrap_or_default();
            format!("Next: {first}run `{}`.", next.command)
        }
    };
    lines.push(text::one_line(&next).into_owned());
    Ok(lines)
}
