//! Answers to a coding agent's hooks: context at the start, scope on each write, gates at the stop.
//!
//! They stop a careless agent early. What they cannot see, the gates of `finish` still do.

mod active;
mod answer;
mod guard;
mod payload;
mod place;
mod protected;
mod reserved;
mod shell;
mod start;
mod stop;

use anyhow::Result;
use camino::Utf8Path;

use self::answer::Answer;
use self::payload::Payload;
pub(crate) use self::place::is_governed;
pub(crate) use self::start::briefing;
use crate::init::{Event, Host};

/// What to print for `host`, given its `payload`. To let it go on, nothing is printed.
///
/// `directory` is `-C`, which beats the folder that the payload names.
pub(crate) fn respond(
    host: Host,
    event: Event,
    payload: &[u8],
    directory: Option<&Utf8Path>,
) -> Result<Option<String>> {
    let payload = Payload::parse(payload)?;
    let here = place::resolved(directory.unwrap_or(".".into()))?;
    let cwd = payload.cwd.as_ref().map_or_else(|| here.clone(), |cwd| here.join(cwd));
    // Settings that cannot be read must not stop the commands that would mend them.
    let project = place::project_around(if directory.is_some() { &here } else { &cwd });
    if let Some(project) = project.as_ref().ok().filter(|project| place::is_governed(&project.root))
    {
        host.record_run(project, event);
    }
    let answer = match event {
        Event::SessionStart => Some(Answer::Context(briefing(&project?)?)),
        Event::PreTool => guard::objection(&project, &cwd, &payload.call()?)?.map(Answer::Deny),
        Event::Stop => stop::objection(&project?, host, &payload)?.map(Answer::Continue),
    };
    answer.map(|answer| answer.in_form_of(host)).transpose()
}
