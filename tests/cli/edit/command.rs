use super::*;

fn run_script(repo: &TestRepo, script: &str, options: &str) -> Run {
    repo.write("../agent.sh", script);
    let runner = "--runner command --runner-command sh --runner-arg ../agent.sh";
    repo.run(&format!("edit Loan::fee --task T-1 {runner} {options} -- x"))
}

fn exit_code(repo: &TestRepo) -> Value {
    bundled(repo, "execution.json")["runner"]["exit_code"].clone()
}

/// Whether the process whose id is in `../child` has ended; a zombie has.
fn child_has_ended(repo: &TestRepo) -> bool {
    let state = repo.sh("ps -o stat= -p $(cat ../child) || true");
    state.trim().is_empty() || state.contains('Z')
}

#[test]
fn the_command_gets_the_prompt_and_its_arguments_with_no_shell_between() {
    let repo = library();
    run_script(
        &repo,
        "cat > ../seen; printf '[%s]' \"$@\"",
        "--runner-arg '$HOME *' --runner-arg=-x",
    )
    .exits(0);
    assert_eq!(repo.read("../seen"), repo.read(&in_bundle("prompt.md")));
    assert_eq!(repo.read(&in_bundle("evidence/runner/stdout.txt")), "[$HOME *][-x]");
}

#[test]
fn answers_that_the_command_gives_are_kept() {
    let repo = library();
    repo.ok(PREPARE);
    answer(&repo);
    repo.write("../sheet", repo.read(&in_bundle("agent-result.json")));
    let script = format!("echo '// done' >> {LOAN}; cp ../sheet {BUNDLE}/agent-result.json");
    run_script(&repo, &script, "").exits(0).has("changed src/Loan.php");
    repo.ok(VERIFY);
}

#[test]
fn a_key_that_the_command_alters_is_noticed() {
    let repo = library();
    run_script(&repo, &format!("echo >> {BUNDLE}/recall/verification-key.json"), "").exits(0);
    repo.refused(2, VERIFY);
}

#[test]
fn a_command_that_floods_and_never_reads_leaves_bounded_evidence() {
    let repo = library();
    run_script(&repo, "head -c 30000000 /dev/zero; echo last words", "").exits(0);
    let kept = repo.read_bytes(&in_bundle("evidence/runner/stdout.txt"));
    assert!(kept.len() < 9 << 20 && kept.ends_with(b"last words\n"));
}

#[test]
fn a_time_out_stops_the_grandchildren_too() {
    let repo = library();
    run_script(&repo, "sleep 600 & echo $! > ../child; wait", "--runner-timeout 1").exits(1);
    assert_eq!(exit_code(&repo), 124);
    assert!(repo.read(&in_bundle("evidence/runner/stderr.txt")).contains("timed out"));
    assert!(child_has_ended(&repo));
}

#[test]
fn an_interrupt_stops_the_grandchildren_and_is_recorded() {
    let repo = library();
    run_script(&repo, "sleep 600 & echo $! > ../child; kill -INT $PPID; wait", "").exits(1);
    assert_eq!(exit_code(&repo), 130);
    assert!(child_has_ended(&repo));
}

#[test]
fn a_run_that_was_killed_never_passes() {
    let repo = library();
    run_script(&repo, "kill -9 $PPID", "").exits(-1);
    answer(&repo);
    repo.run(VERIFY).exits(1).has("the runner has not finished");
}

#[test]
fn a_missing_program_is_recorded_as_127() {
    let repo = library();
    repo.run("edit Loan::fee --task T-1 --runner command --runner-command no-such-agent -- x")
        .exits(1)
        .has("no-such-agent");
    assert_eq!(exit_code(&repo), 127);
}

#[test]
fn auto_never_starts_the_command() {
    let repo = library();
    repo.run(
        "edit Loan::fee --task T-1 --runner auto --runner-command touch --runner-arg ran -- x",
    )
    .exits(1)
    .has("escalation_required");
    assert!(!repo.exists("ran"));
    assert_eq!(exit_code(&repo), 2);
}

#[test]
fn changed_files_are_the_runners_own_also_in_a_linked_worktree() {
    let repo = library();
    repo.sh("git worktree add -q ../linked && echo '// before' >> ../linked/src/Desk.php");
    let runner = "--runner command --runner-command rm --runner-arg src/Logs.php";
    let args = format!("edit Loan::fee --output-dir seen/bundle {runner} -- x");
    repo.run_in("../linked", &args).exits(0);
    let sheet = repo.read_json("../linked/seen/bundle/agent-result.json");
    assert_eq!(sheet["changed_files"], json!(["src/Logs.php"]));
    assert_eq!(sheet["changed_files_source"], "git_status_diff");
}
