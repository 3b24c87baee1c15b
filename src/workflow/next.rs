//! The one command that moves a task forward. Like the gates, it depends on the facts alone.

use std::fmt::Display;

use serde::Serialize;

use super::facts::Facts;
use crate::base::git::Change;
use crate::base::ids::TaskId;
use crate::base::json::display_as_json_name;
use crate::base::project::{Approvals, Mode};
use crate::base::text::{shell_word, some_of};
use crate::task::contract::GateId;
use crate::task::{Stage, Standing};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Next {
    pub(crate) actor: Mover,
    /// Words in capitals, such as `NAME`, are for the actor to fill in.
    pub(crate) command: String,
    /// Work that no command can do, and that has to come before this one.
    pub(crate) first: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mover {
    Agent,
    Human,
}
display_as_json_name!(Mover);

impl Next {
    pub(super) fn approval(task: &TaskId, approvals: Approvals) -> Self {
        let approve = Self::agent(format_args!("workflow approve {task} {}", approvals.options()));
        Self { actor: Mover::Human, ..approve }
    }

    fn agent(command: impl Display) -> Self {
        Self { actor: Mover::Agent, command: format!("agent-loop {command}"), first: None }
    }

    fn after(self, work: Option<impl Into<String>>) -> Self {
        Self { first: work.map(Into::into), ..self }
    }
}

pub(super) fn step(facts: &Facts, mode: Mode, failed: &[GateId]) -> Next {
    let fails = |gate| failed.contains(&gate);
    if let Some(next) = towards_approval(facts).or_else(|| around_obstacles(facts, &fails)) {
        return next;
    }
    // A finished task has no session for the single steps to record in.
    if mode == Mode::Enforce || facts.task.stage() == Stage::Finished {
        finish(facts, &fails)
    } else {
        single_step(facts, &fails)
    }
}

fn towards_approval(facts: &Facts) -> Option<Next> {
    let task = &facts.task.id;
    let surplus = match facts.task.sessions.contenders().as_slice() {
        [first, _, ..] => Some(*first),
        [only] if only.ephemeral => Some(*only),
        _ => None,
    };
    if let Some(session) = surplus {
        return Some(Next::agent(format_args!(
            "session close {} --status dropped",
            shell_word(&session.id)
        )));
    }
    if facts.task.contract.is_none() {
        let by = &facts.by_flag;
        return Some(Next::agent(format_args!(
            "workflow plan {task}{by} --goal GOAL --file PATH --validation COMMAND"
        )));
    }
    if facts.spent_on.is_some() || facts.task.closure().is_some() {
        return Some(amend(facts, ""));
    }
    (!facts.approval_counts()).then(|| Next::approval(task, facts.policy.approvals))
}

/// What `finish` and `close` cannot resolve by themselves.
fn around_obstacles(facts: &Facts, fails: &dyn Fn(GateId) -> bool) -> Option<Next> {
    let task = &facts.task.id;
    if facts.verify_failures.iter().any(|line| !line.is_about_briefing()) {
        let next = Next::agent(format_args!("verify --task-id={task}"));
        return Some(next.after(Some("mend the files that the `verify` gate names")));
    }
    match &facts.work {
        Some(Err(_)) if fails(GateId::Scope) => return Some(amend(facts, " --rebase")),
        Some(Ok(work)) if fails(GateId::Scope) => {
            // Such as PHPUnit's result cache.
            let is_litter = |change: &Change| {
                change.before.is_none()
                    && facts.checks.iter().any(|check| check.side_effects().contains(&change.path))
            };
            if work.changes.iter().filter(|change| work.stray.contains(&change.path)).all(is_litter)
            {
                let ignore = format!(
                    "list what the checks write in .gitignore: {}",
                    some_of(&work.stray, 5)
                );
                return Some(
                    amend(facts, &format!(" --add-scope {}", facts.typed(".gitignore")))
                        .after(Some(ignore)),
                );
            }
            let paths = work
                .stray
                .iter()
                .take(20)
                .map(|path| format!(" --add-scope {}", shell_word(&facts.typed(path))));
            return Some(amend(facts, &paths.collect::<String>()));
        }
        _ => {}
    }
    if fails(GateId::TestsIntact) {
        return Some(amend(facts, " --allow fewer-tests").after(Some(
            "restore the tests that the `tests_intact` gate names; ask for this only if they must go",
        )));
    }
    let way = facts.edit.way_forward(task, &facts.typed(&facts.edit_folder));
    let actor = if way.needs_person { Mover::Human } else { Mover::Agent };
    fails(GateId::EditVerification)
        .then(|| Next { actor, ..Next::agent(way.command).after(way.first) })
}

fn amend(facts: &Facts, options: &str) -> Next {
    Next::agent(format_args!("workflow amend {}{options}", facts.task.id))
}

fn finish(facts: &Facts, fails: &dyn Fn(GateId) -> bool) -> Next {
    let mut command =
        format!("workflow finish {}{}{}", facts.task.id, facts.by_flag, facts.pending_flags);
    if fails(GateId::LearningDecision) {
        command.push_str(" --learning none");
    }
    command.extend(
        facts.owed_outcomes.iter().map(|id| format!(" --outcome {}=unknown", shell_word(id))),
    );
    let work = fails(GateId::Change).then(|| "do the work that the brief asks for".to_owned());
    Next::agent(command).after(work.or_else(|| failing_check(facts)))
}

/// The PHP tool's steps, which existing scripts take one by one.
fn single_step(facts: &Facts, fails: &dyn Fn(GateId) -> bool) -> Next {
    let (task, by) = (&facts.task.id, &facts.by_flag);
    if facts.task.open_session().is_none() || facts.needs_briefing() {
        Next::agent(format_args!("workflow start {task}"))
    } else if fails(GateId::Validation) {
        Next::agent(format_args!("workflow validate {task}")).after(failing_check(facts))
    } else if fails(GateId::Review) {
        Next::agent(format_args!("review blindspots {task}"))
    } else if fails(GateId::RecallOutcomes) {
        let commit = facts.head.as_deref().unwrap_or("none");
        Next::agent(format_args!("recall log-outcome --task {task}{by} --commit {commit}"))
            .after(Some("judge each rule in the briefing's recall-log.draft.json"))
    } else if fails(GateId::LearningDecision) {
        Next::agent(format_args!("session learning decide {task}{by} --status no_durable_learning"))
    } else {
        Next::agent(format_args!("workflow close {task} --status done"))
    }
}

/// A command that has failed on the code as it is now would fail again.
fn failing_check(facts: &Facts) -> Option<String> {
    facts.checks.iter().find_map(|check| match check.standing {
        Standing::Failed if check.is_current => Some(format!("make `{}` pass", check.command)),
        Standing::Void => Some(format!("see that `{}` changes no file", check.command)),
        _ => None,
    })
}
