//! Telling a person from an agent where the environment cannot.

use std::sync::OnceLock;

/// Editor extensions set these in the terminals that people open, too.
const SET_BY_EDITORS: [&str; 2] = ["CLAUDECODE", "CURSOR_AGENT"];

static ASK: OnceLock<fn(&str) -> bool> = OnceLock::new();

/// Lets a front end put yes-or-no questions to whoever sits at its terminal.
pub(crate) fn ask_with(ask: fn(&str) -> bool) {
    ASK.get_or_init(|| ask);
}

/// Whether a person at the terminal says that they, and no agent, want to do `act`.
pub(super) fn confirms(act: &str, markers: &[String]) -> bool {
    let question = format!(
        "This looks like a coding agent's shell ({} set), and only a person may {act}.\n\
         Are you a person, typing in your own terminal?",
        markers.join(", ")
    );
    markers.iter().all(|marker| SET_BY_EDITORS.contains(&marker.as_str()))
        && ASK.get().is_some_and(|ask| ask(&question))
}
