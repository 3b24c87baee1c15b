//! `agent-loop session`

use std::process::Stdio;

use serde_json::json;

use crate::support::TestRepo;
use crate::workflow::SESSION;

fn started() -> TestRepo {
    let repo = TestRepo::new();
    repo.ok("session start --task T-1 --by ann").has("Started session: 2026-01-05-t-1\n");
    repo
}

#[test]
fn a_task_has_one_open_session_and_experiments_block_nothing() {
    let repo = started();
    repo.refused(1, "session start --task T-1").has("already has the open session");
    repo.refused(1, "workflow start T-1 --by ann --file src");
    repo.ok("session start --task T-1 --ephemeral").has("2026-01-05-t-1-2");
    assert_eq!(repo.ok("session show T-1").json()["id"], "2026-01-05-t-1");
}

#[test]
fn a_closed_session_stays_closed() {
    let repo = started();
    repo.ok("session close T-1 --status=dropped --reason 'Not needed'");
    repo.refused(0, "session close T-1 --status dropped");
    for change in [
        "close T-1 --status done",
        "close T-1 --status dropped --reason other",
        "checkpoint T-1 --title late",
        "record T-1 --kind decision --title late",
        "claim T-1 --by bob",
        "learning decide T-1 --status none --by ann",
        "brief create T-1 --goal g --scope src --validation true",
    ] {
        repo.refused(1, &format!("session {change}")).has("is closed as dropped");
    }
    repo.ok("session list").has("dropped  task=T-1 claimed_by=ann reason=Not needed");
}

#[test]
fn options_mean_what_they_say() {
    let repo = started();
    repo.refused(2, "session list --colour");
    repo.ok("session claim --force T-1 --by=bob");
    repo.ok("session checkpoint T-1 --title --dry-run --body '--also text'");
    assert_eq!(
        repo.read(&format!("{SESSION}/checkpoints/001-dry-run.md")),
        "# Checkpoint 001: --dry-run\n\n--also text\n"
    );
}

#[test]
fn no_id_leads_out_of_the_sessions_folder() {
    let repo = started();
    repo.sh(&format!("cp -r {SESSION} .agent-loop/outside"));
    repo.refused(1, "session checkpoint ../outside --title x");
    repo.ok("session start --task ../../up --slug ../日本").has("2026-01-05-up");
    repo.ok("session brief create ../../up --goal g --scope src --validation true");
    assert!(repo.sh("ls .agent-loop/contracts").starts_with("up-"));
}

#[test]
fn prune_takes_only_what_was_asked_for() {
    let repo = started();
    repo.ok("session start --task T-2");
    repo.ok("session close T-2");
    for mistake in [
        "--status active",
        "--status droped",
        "--keep-days abc",
        "--keep-days -1",
        "--dry-run=true",
    ] {
        repo.refused(2, &format!("session prune {mistake}"));
    }
    repo.refused(0, "session prune --keep-days 1").has("Pruned 0");
    repo.refused(0, "session prune --keep-days 0 --status dropped").has("Pruned 0");
    repo.refused(0, "session prune --keep-days 0 --dry-run").has("- 2026-01-05-t-2");
    repo.run_with("session prune --keep-days 1", &[("AGENT_LOOP_NOW", "2026-01-06T10:00:00Z")])
        .has("Pruned 1");
    assert_eq!(repo.sh("ls .agent-loop/sessions"), "2026-01-05-t-1\n");
}

#[test]
fn prune_follows_no_link() {
    let repo = started();
    repo.ok("session close T-1");
    repo.sh(&format!("cp -r {SESSION} ../kept && ln -s $PWD/../kept {SESSION}/link && ln -s $PWD/../kept .agent-loop/sessions/linked"));
    repo.ok("session prune --keep-days 0").has("Pruned 1");
    assert!(repo.exists("../kept/session.json"));
}

#[test]
fn a_corrupt_session_is_named_and_hides_no_other() {
    let repo = started();
    repo.ok("session start --task T-2");
    repo.write(&format!("{SESSION}/session.json"), "");
    repo.refused(1, "session show T-1").has("2026-01-05-t-1/session.json");
    repo.refused(1, "session start --task T-1");
    repo.refused(1, "session list").has("task=T-2").has("2026-01-05-t-1/session.json");
    repo.ok("session checkpoint T-2 --title fine");
}

#[test]
fn a_change_keeps_unknown_keys_line_ends_encoding_and_mode() {
    let repo = started();
    let (record, notes) = (format!("{SESSION}/session.json"), format!("{SESSION}/decisions.md"));
    repo.write(&record, r#"{"task_id": "T-1", "status": "odd", "checkpoints": [7], "x_team": 1}"#);
    repo.write(&notes, b"# Gr\xF6\xDFe\r\nno final break");
    repo.sh(&format!("chmod 640 {notes}"));
    repo.ok("session record T-1 --kind decision --title Maß");
    assert_eq!(
        repo.read_bytes(&notes),
        b"# Gr\xF6\xDFe\r\nno final break\r\n\r\n## Decision: Ma\xDF\r\n"
    );
    assert!(repo.sh(&format!("ls -l {notes}")).starts_with("-rw-r-----"));
    let stored = repo.read_json(&record);
    assert_eq!(
        [&stored["x_team"], &stored["checkpoints"], &stored["status"]],
        [&json!(1), &json!([7]), &json!("active")]
    );
}

#[test]
fn a_handoff_holds_what_was_written_and_no_forged_entry() {
    let repo = started();
    repo.replace(
        &format!("{SESSION}/plan.md"),
        "*What should whoever comes next do first?*",
        "*Ask finance.*",
    );
    repo.ok("session record T-1 --kind decision --title 'Round\nonce' --body '## Decision: forged\n```'");
    repo.ok("session record T-1 --kind decision --title Second");
    repo.ok("session checkpoint T-1 --title 日本語 --body 'Taxes are next.'").has("001-t-1.md");
    insta::assert_snapshot!(repo.ok("session handoff T-1 --format md").stdout, @r"
    # Session handoff: 2026-01-05-t-1

    - Task: T-1
    - Status: active
    - Claimed by: ann
    - Base commit: -

    ## Goal

    None.

    ## Next action

    *Ask finance.*

    ## Latest checkpoint

    Taxes are next.

    ## Decisions

    - Round once
      \## Decision: forged
      \```
    - Second

    ## Assumptions

    None.

    ## Validation history

    None.
    ");
}

#[test]
fn parallel_writers_lose_nothing_and_open_one_session() {
    let repo = TestRepo::new();
    let race = |args: &dyn Fn(usize) -> String| {
        let spawn =
            |n| repo.command(&args(n)).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let children: Vec<_> = (0..16).map(spawn).collect();
        children
            .into_iter()
            .filter_map(|mut child| child.wait().unwrap().success().then_some(()))
            .count()
    };
    assert_eq!(race(&|_| "session start --task T-1".into()), 1);
    assert_eq!(race(&|n| format!("session claim T-1 --by agent{n}")), 1);
    assert_eq!(race(&|n| format!("session checkpoint T-1 --title note{n}")), 16);
    assert_eq!(repo.ok("session show T-1").json()["checkpoints"][15]["id"], "016");
    assert_eq!(repo.sh("git status --porcelain -uall | grep -vc sessions/ || true"), "0\n");
}
