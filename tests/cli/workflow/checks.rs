//! How a check is run, and when its pass counts.

use super::{FINISH, RECEIPT, approve, at_work, project, work};
use crate::support::TestRepo;

const COUNTED: &str = "echo run >> ../runs";

fn runs(repo: &TestRepo) -> usize {
    repo.read("../runs").lines().count()
}

#[test]
fn the_projects_checks_bind_every_task_and_stand_in_for_its_own() {
    let repo = project("--check 'test -f ../green'");
    repo.ok("workflow plan T-2 --by ann --goal g --file lib").has("check     test -f ../green");
    approve(&repo, "true").has("test -f ../green (required by the policy)");
    work(&repo);
    repo.run(FINISH).exits(1).has("`test -f ../green` failed");
    repo.write("../green", "");
    repo.ok(FINISH);
}

#[test]
fn a_failure_is_not_hidden_by_a_pipe() {
    at_work("sh -c 'echo red; exit 3' | tail -1").run(FINISH).exits(1).has("exit code 3");
}

#[test]
fn a_check_gets_none_of_our_keys_and_no_hook_variable() {
    let repo = at_work(r#"test "$AGENT_LOOP_API_KEY$GIT_INDEX_FILE$MINE" = kept"#);
    let env = [("AGENT_LOOP_API_KEY", "k"), ("GIT_INDEX_FILE", "x"), ("MINE", "kept")];
    repo.run_with(FINISH, &env).exits(0);
}

#[test]
fn a_pass_is_reused_only_while_packages_settings_and_path_stay() {
    let repo = project("");
    repo.write(".gitignore", "/vendor\n.env\n");
    repo.write("vendor/a/b/B.php", "<?php\n");
    repo.commit();
    approve(&repo, COUNTED);
    work(&repo);
    let validate = "workflow validate T-1";
    repo.ok(validate);
    repo.ok(validate);
    assert_eq!(runs(&repo), 1);
    for (changed, expected) in [("vendor/a/b/B.php", 2), (".env", 3)] {
        repo.write(changed, "other");
        repo.ok(validate);
        assert_eq!(runs(&repo), expected, "{changed}");
    }
    repo.run_with(validate, &[("PATH", "/usr/bin:/bin")]).exits(0);
    assert_eq!(runs(&repo), 4);
}

#[test]
fn a_forced_run_that_fails_opens_a_finished_task_again() {
    let repo = at_work("test ! -f ../red");
    repo.ok(FINISH);
    repo.write("../red", "");
    repo.refused(0, FINISH);
    repo.run(&format!("{FINISH} --force")).exits(1);
    repo.ok("workflow status").has("T-1");

    repo.sh("rm ../red");
    repo.ok(FINISH).has("[WARN] validation").has("flaky_check");
    assert!(repo.read(RECEIPT).contains("has also failed on it"));
}

#[test]
fn a_pass_on_code_that_was_swapped_meanwhile_does_not_count() {
    let swap = "cp src/Cart.php ../own; git checkout -q src; sleep 0.2; cp ../own src/Cart.php";
    let once = format!("if mkdir ../swapped; then {swap}; else ! grep broken src/Cart.php; fi");
    for (check, fault) in
        [(once.as_str(), "exit code 1"), (swap, "src/Cart.php changed while it ran")]
    {
        let repo = at_work(check);
        repo.write("src/Cart.php", "<?php broken\n");
        repo.run(FINISH).exits(1).has(fault);
    }
}

#[test]
fn a_check_may_write_the_same_content_again_and_rewrite_an_exempt_file() {
    let repo = project("");
    repo.write(".agent-loop/init.json", r#"{"policy": {"exempt": ["built.txt"]}}"#);
    repo.commit();
    let generate = "cp lib/Money.php ../copy && cp ../copy lib/Money.php";
    repo.ok(&format!(
        "workflow plan T-1 --by ann --goal g --file src --validation '{generate}' --validation 'echo x >> built.txt'"
    ));
    repo.ok("workflow approve T-1 --by lead");
    work(&repo);
    repo.ok(FINISH);
    repo.ok("verify");
}

#[test]
fn a_log_that_is_cut_keeps_its_end() {
    let repo = at_work("head -c 34000000 /dev/zero; echo the end");
    let validate = repo
        .command("workflow validate T-1 --format json")
        .stderr(std::process::Stdio::null())
        .output();
    let result = crate::support::Run::from(validate.unwrap()).json();
    let log = repo.read(result["commands"][0]["evidence"]["log"].as_str().unwrap());
    assert!(log.ends_with("the end\n") && log.contains("[445576 bytes left out]"));
}

#[test]
fn credentials_stay_out_of_briefs_notes_and_prompts() {
    let repo = at_work("true");
    let secret = "APP_SECRET=8f14e45fceea167a5a36dedd4bea2543";
    repo.refused(1, &format!("workflow amend T-1 --add-validation '{secret} phpunit'"))
        .has("credential");
    repo.refused(1, &format!("session checkpoint T-1 --title {secret}")).has("credential");

    repo.sh("git rm -q infra/doc/agent-learning/recall-output/.gitignore");
    repo.write("src/settings.ini", format!("marker=4711\n{secret}\n"));
    let prompt = repo.read(repo.ok("review code T-1").stdout.trim());
    assert!(prompt.contains("marker=4711") && !prompt.contains(secret));
    repo.sh("rm src/settings.ini && git add -A && ! git grep -q --cached marker=4711");
}

#[test]
fn findings_that_are_said_to_be_recorded_must_exist() {
    let finish = "workflow finish T-1 --by ann --learning findings_recorded";
    at_work("true").refused(1, finish).has("T-1 has none");
}

#[test]
fn only_a_fault_in_the_tasks_own_files_keeps_it_open() {
    let repo = at_work("true");
    repo.write("todo/cards/README.md", "One file for each piece of work.\n");
    repo.append("tasks/T-1.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n");
    repo.refused(1, FINISH).has("merge conflict markers").lacks("README");
    repo.write("tasks/T-1.md", "# T-1\n");
    repo.ok(FINISH);
    repo.refused(1, "verify").has("README");
}

#[test]
fn a_receipt_may_name_a_gate_of_a_later_release() {
    let repo = at_work("true");
    repo.ok(FINISH);
    repo.replace(RECEIPT, "\"id\": \"review\"", "\"id\": \"telepathy\"");
    repo.ok("verify");
    repo.ok("workflow report T-1").has("telepathy");
}
