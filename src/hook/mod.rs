//! Answers to a coding agent's hooks: context at the start, scope on each write, gates at the stop.
//!
//! They stop a careless agent early. What they cannot see, the gates of `finish` still do.

mod active;
mod answer;
mod gemini;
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
pub(crate) use self::payload::MAX_PAYLOAD_BYTES;
use self::payload::Payload;
pub(crate) use self::place::is_governed;
pub(crate) use self::start::briefing;
use crate::init::{Event, Host};

/// What to print for `host`, given its `payload`. Nothing, if it may go on.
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
        Event::PreTool => {
            guard::objection(&project, &cwd, &payload.call(host, &cwd)?)?.map(Answer::Deny)
        }
        Event::Stop if payload.was_interrupted() => None,
        Event::Stop => stop::objection(&project?, host, &payload)?.map(Answer::Continue),
    };
    // Cursor takes silence from a hook that must not fail for a failure.
    let consent = (host == Host::Cursor && event == Event::PreTool).then(answer::cursor_allows);
    let answer = answer.map(|answer| answer.in_form_of(host, payload.names_its_event()));
    Ok(answer.transpose()?.or(consent))
}
