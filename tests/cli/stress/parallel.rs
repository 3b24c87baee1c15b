//! Sixteen agents at once get what they would get one after the other: no write is lost, a claim
//! has one winner, and a task one session.

use std::process::Stdio;

use super::{State, WRITERS, busy_project, copy_of, runs_checks};
use crate::support::{Run, TestRepo};

const AGENTS: usize = 16;

#[test]
fn sixteen_writers_at_once_do_what_they_would_do_in_turn() {
    let project = busy_project();
    let faults: Vec<_> = WRITERS.iter().filter_map(|writer| fault_of(&project, writer)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn fault_of(project: &TestRepo, writer: &str) -> Option<String> {
    let commands = || (0..AGENTS).map(|agent| writer.replace("NUMBER", &agent.to_string()));
    let (in_turn, at_once) = (copy_of(project), copy_of(project));
    let expected: Vec<_> = commands().map(|command| in_turn.run(&command)).collect();
    if expected[0].code != 0 || State::of(&in_turn) == State::of(project) {
        return Some(format!("{writer} writes nothing: {}", expected[0]));
    }

    let spawn = |command: String| {
        at_once.command(&command).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = commands().map(spawn).collect();
    let runs: Vec<Run> =
        children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect();

    let [wanted, found] = [&in_turn, &at_once]
        .map(State::of)
        .map(|state| if runs_checks(writer) { state.without_evidence() } else { state });
    if wanted != found {
        return Some(format!("{writer} differs in {:?}", wanted.paths_unlike(&found)));
    }
    let codes = |runs: &[Run]| {
        let mut codes: Vec<_> = runs.iter().map(|run| run.code).collect();
        codes.sort_unstable();
        codes
    };
    let refused = runs.iter().find(|run| run.code != 0).map(ToString::to_string);
    (codes(&expected) != codes(&runs))
        .then(|| format!("{writer} exits {:?}: {}", codes(&runs), refused.unwrap_or_default()))
}
