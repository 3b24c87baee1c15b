//! The slash commands and the notices, which are the same in the console and on Telegram.

use anyhow::Result;

use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::runner::chat::{Chat, Name, Need, Waiting};
use crate::ui::{Page, Render, Tag};
use crate::workflow;

pub(super) const STOP: &str = "/stop";
const HELP: &str = "\
/status             the task's gates
/stop               cancel the turn
/new                forget this conversation
/answer TASK TEXT   answer a run's question
/approve TASK NAME  approve a run's solver";

/// Who types a command, and what they have been shown.
pub(super) struct Speaker<'a> {
    pub(super) conversation: &'a Name,
    /// Where the channel knows it.
    pub(super) name: Option<Actor>,
    pub(super) announced: &'a [String],
}

/// The command's output, or `None` if `line` is for the model: a path also starts with a slash.
pub(super) fn obey(chat: &Chat<'_>, speaker: &Speaker<'_>, line: &str) -> Option<Result<String>> {
    let (command, rest) = first_word(line.strip_prefix('/')?);
    command.chars().all(char::is_alphabetic).then(|| match command {
        "status" => status(chat),
        "stop" => Ok("No turn is running.".into()),
        "new" => chat.forget(speaker.conversation).map(|()| "The history is forgotten.".into()),
        "answer" | "approve" => settle(chat, speaker, command == "approve", rest),
        _ => Ok(HELP.into()),
    })
}

fn status(chat: &Chat<'_>) -> Result<String> {
    let tasks = match chat.task {
        Some(task) => vec![workflow::status(chat.project, task)?],
        None => workflow::overview(chat.project)?.tasks,
    };
    let mut page = Page::default();
    if tasks.is_empty() {
        page.line("No task is open.");
    }
    for status in tasks {
        page.heading(format_args!("{} is {}", status.assessment.task_id, status.state));
        status.assessment.gates.iter().for_each(|gate| gate.render(&mut page));
        status.assessment.next.iter().for_each(|next| next.render(&mut page));
    }
    Ok(page.plain())
}

fn settle(chat: &Chat<'_>, speaker: &Speaker<'_>, approves: bool, rest: &str) -> Result<String> {
    let (task, text) = first_word(rest);
    let was_shown =
        |run: &Waiting| run.task.as_str() == task && speaker.announced.contains(&run.token);
    let Some(run) = Waiting::all(chat.project).into_iter().find(was_shown) else {
        refuse!(NotFound, "no run of `{task}` has asked for that here"; "wait for its notice, and name the task first");
    };
    match (approves, speaker.name.clone().or_else(|| text.parse().ok())) {
        (true, Some(by)) => run.approve(chat.project, &by, None)?,
        (true, None) => refuse!(Invalid, "an approval needs a name"; "type /approve {task} NAME"),
        _ if text.is_empty() => {
            refuse!(Invalid, "the answer is missing"; "type /answer {task} TEXT")
        }
        _ => run.answer(chat.project, &chat.mask(text), speaker.name.as_ref())?,
    }
    Ok(recorded(&run))
}

pub(super) fn recorded(run: &Waiting) -> String {
    format!("Recorded. `agent-loop workflow run {}` goes on from there.", run.task)
}

/// What a run waits for. `how` says how a solver is approved in this channel.
pub(super) fn notice(run: &Waiting, how: &str) -> String {
    let (mut page, task) = (Page::default(), &run.task);
    match &run.need {
        Need::Answer(question) => {
            page.tagged(Tag::ActionRequired, format_args!("the run of {task} asks:"));
            question.render(&mut page);
            page.line(format_args!("Reply with /answer {task} TEXT"));
        }
        Need::Approval(proposal) => {
            page.tagged(
                Tag::ActionRequired,
                format_args!("the run of {task} waits for its solver:"),
            );
            proposal.render(&mut page);
            if proposal.needs_signature {
                page.line(format_args!(
                    "Approval needs the key: agent-loop workflow solver approve {task} --by NAME --sign KEY"
                ));
            } else {
                page.line(how);
            }
        }
    }
    page.plain()
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}
