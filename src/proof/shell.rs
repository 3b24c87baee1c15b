//! Turning a check's command into a job: which shell runs it, and with which variables.

use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;
use tree_sitter::{Node, Parser, Tree};

use super::Setup;
use crate::base::env;
use crate::base::order::Order;
use crate::base::php::NodeExt;
use crate::base::process::Job;

const OWN_KEYS: [&str; 2] = ["AGENT_LOOP_API_KEY", "AGENT_LOOP_TELEGRAM_TOKEN"];
/// Git sets these for its hooks. A test that makes a repository of its own would write to ours.
const GIT_HOOK_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];
/// A reader such as `head` or `grep -q` leaves early, and PHP then exits with 255. So `relay` goes
/// on reading, and the writer ends with its true code. An endless one gets SIGPIPE, which is 141.
const PIPE_FUNCTIONS: &str = r#"agent_loop_relay() { cat 2>/dev/null || head -c 67108864 >/dev/null; }
agent_loop_wrote() { [ "$1" = 141 ] || return "$1"; }
"#;

/// The job that runs `command` in `folder`, failing if any stage of a pipeline does.
pub(super) fn job(
    command: &str,
    folder: &Utf8Path,
    probe: &Utf8Path,
    setup: &Setup<'_>,
    limit: Duration,
) -> Result<Job> {
    let job = match with_guarded_pipes(command) {
        // Debian's `sh` has no pipefail, and the systems without bash have an `sh` that does.
        Some(script) => Job::new(which::which("bash").unwrap_or_else(|_| "sh".into()), folder)
            .args(["-o", "pipefail", "-c", &script])
            .merge_streams(),
        None => Job::shell(command, folder),
    };
    let job = match setup.confine {
        Some(confine) => confine(job, folder, probe)?,
        None => job,
    };
    let withheld = OWN_KEYS.iter().chain(&GIT_HOOK_VARIABLES);
    let job = withheld.fold(job, |job, name| job.env(name, None));
    Ok(job.env(env::IN_CHECK, Some("1")).without_terminal().timeout(limit))
}

/// The command with each pipeline's writers wrapped; `None` if it has no pipeline.
fn with_guarded_pipes(command: &str) -> Option<String> {
    if !command.contains('|') {
        return None;
    }
    let Some(tree) = parse(command) else { return Some(command.to_owned()) };

    let is_pipe = |node: &Node| {
        matches!(node.kind(), "|" | "|&") && node.parent().is_some_and(|up| up.kind() == "pipeline")
    };
    let pipes: Vec<_> = tree.root_node().descendants().filter(is_pipe).collect();
    let mut insertions = Vec::new();
    for pipe in pipes.iter().filter(|pipe| pipe.kind() == "|") {
        if let Some(writer) = pipe.prev_named_sibling() {
            insertions.push((last_command_in(writer).start_byte(), "{ "));
            insertions.push((pipe.start_byte(), "\nagent_loop_wrote $?; } | agent_loop_relay "));
        }
    }
    insertions.order();
    let mut script = command.to_owned();
    for (at, text) in insertions.into_iter().rev() {
        script.insert_str(at, text);
    }
    (!pipes.is_empty()).then(|| [PIPE_FUNCTIONS, &script].concat())
}

/// The words of each simple command in `command`.
pub(super) fn simple_commands(command: &str) -> Vec<Vec<String>> {
    let Some(tree) = parse(command) else { return Vec::new() };
    let simple = tree.root_node().descendants().filter(|node| node.kind() == "command");
    simple.filter_map(|node| shlex::split(&node.text(command.as_bytes()))).collect()
}

fn parse(command: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(command, None).filter(|tree| !tree.root_node().has_error())
}

/// The grammar takes all of `! a` and of `a && b 2>&1` for the writer, where a shell takes less.
fn last_command_in(mut node: Node<'_>) -> Node<'_> {
    loop {
        let inner = match node.kind() {
            "redirected_statement" => node.child_by_field_name("body"),
            "list" | "pipeline" | "negated_command" => node.named_children(&mut node.walk()).last(),
            _ => None,
        };
        let Some(inner) = inner else { return node };
        node = inner;
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::base::process::End;

    #[test]
    fn every_stage_of_a_pipeline_counts_but_not_a_writer_whose_reader_left() {
        let dies_on_a_closed_pipe = "(trap '' PIPE; seq 99999 || exit 255) | grep -q 1";
        for (command, code) in [
            ("true | cat", 0),
            ("(exit 3) | cat", 3),
            ("sh -c 'exit 3' 2>&1 | cat | tail -5", 3),
            ("(seq 99999; exit 3) | head -1", 3),
            ("yes | head -1", 0),
            ("yes | head -1 && exit 4", 4),
            (dies_on_a_closed_pipe, 0),
            ("! echo a | grep b", 0),
            ("! echo a | grep a", 1),
            ("false | cat || true", 0),
            ("cd / && echo a 2>&1 | grep -c a && test \"$PWD\" = /", 0),
            ("test \"$(echo 'ä|b' | tr -d '|')\" = äb", 0),
            ("cat <<END | grep b\na\nEND", 1),
            ("case a in a|b) exit 5;; esac", 5),
        ] {
            let job =
                job(command, ".".into(), ".".into(), &Setup::default(), Duration::from_mins(1));
            assert_eq!(job.unwrap().capture().unwrap().end, End::Exited(code), "{command}");
        }
    }
}
