use super::*;

fn gates(repo: &TestRepo) -> Value {
    repo.run(&format!("{VERIFY} --format json")).json()["gates"].clone()
}

/// A bundle that would pass.
fn done() -> TestRepo {
    let repo = library();
    repo.ok(REPLACE);
    answer(&repo);
    repo
}

#[test]
fn a_mechanical_edit_passes() {
    insta::assert_snapshot!(done().run(VERIFY), @r"
    exit: 0
    [OK] edit verification passed
    Bundle:    .agent-loop/edit/T-1
    Task:      T-1
    Target:    method:Library\Loan::fee
    Changed:   src/Loan.php
    Questions: 3 passed, 0 failed, 0 missing
    Checklist: 3 passed, 0 failed, 0 missing
    Result:    .agent-loop/edit/T-1/verification-result.json
    ");
}

#[test]
fn a_commands_edit_passes() {
    let repo = library();
    repo.write("../new.php", repo.read(LOAN).replace("* 20", "* 25"));
    let runner = "--runner-command cp --runner-arg ../new.php --runner-arg src/Loan.php";
    repo.ok(&format!("edit Loan::fee --task T-1 --runner command {runner} -- x"));
    answer(&repo);
    repo.ok("verify-edit .agent-loop/edit/T-1 --run-commands");
}

#[test]
fn work_done_after_the_default_runner_passes_even_once_committed() {
    let repo = library();
    repo.append("src/Desk.php", "}// broken before\n");
    repo.ok(PREPARE);
    answer(&repo);
    repo.run(VERIFY).exits(1).has("no file has changed");
    repo.replace(LOAN, "* 20", "* 25");
    repo.commit();
    repo.ok(VERIFY).has("Changed:   src/Loan.php\n");
}

#[test]
fn an_edit_passes_outside_git_and_with_nothing_on_the_path() {
    let repo = library();
    repo.sh("rm -rf .git");
    run_bare(&repo, PREPARE).exits(0);
    answer(&repo);
    repo.replace(LOAN, "* 20", "* 25");
    run_bare(&repo, VERIFY).exits(0);
}

#[test]
fn a_dry_run_never_passes() {
    let repo = library();
    repo.ok("edit Loan::fee --task T-1 --dry-run -- x");
    answer(&repo);
    repo.replace(LOAN, "* 20", "* 25");
    repo.run(VERIFY).exits(1).has("dry run");
}

#[test]
fn no_edit_passes_without_its_commands_or_with_one_wrong_answer() {
    let repo = done();
    repo.run("edit verify T-1").exits(1).has("agent_loop_verify not_run");
    repo.replace(&in_bundle("agent-result.json"), "12-15", "11-15");
    repo.run(VERIFY).exits(1).has("probe:source-location:001: the answer is wrong");
}

#[test]
fn the_sheets_list_of_changed_files_is_not_believed() {
    let repo = done();
    repo.write("src/New.php", "<?php function (");
    change_json(&repo, "agent-result.json", |sheet| sheet["changed_files"] = json!([]));
    repo.run(VERIFY).exits(1).has("php_lint_changed_files failed").has("src/New.php");
}

#[test]
fn a_bundle_that_was_tampered_with_is_not_graded() {
    for name in [
        "recall/verification-key.json",
        "recall/verification-plan.json",
        "execution.json",
        "request.json",
        "snapshot.json",
    ] {
        let repo = done();
        repo.append(&in_bundle(name), "\n");
        repo.refused(2, VERIFY).has(name);
        repo.sh(&format!("rm {BUNDLE}/{name}"));
        repo.refused(2, VERIFY).has(name);
    }
}

#[test]
fn evidence_must_lie_in_the_project_or_the_bundle() {
    let repo = done();
    repo.write("../outside.txt", "x");
    repo.sh("ln -s ../outside.txt link.txt && git add link.txt && git commit -qm link");
    repo.ok(PREPARE);
    repo.write(&in_bundle("evidence/tests.log"), "Loan::fee is there");
    repo.write(&in_bundle("evidence/other.log"), "ok");
    let absolute = repo.path("../outside.txt");
    for (reference, grade) in [
        ("evidence/tests.log", "passed"),
        ("evidence/other.log", "failed"),
        ("prompt.md", "failed"),
        ("src/Loan.php", "passed"),
        (r"method:Library\Loan::fee", "passed"),
        ("../outside.txt", "failed"),
        (absolute.to_str().unwrap(), "failed"),
        ("link.txt", "failed"),
        ("src", "failed"),
        (" ", "missing"),
    ] {
        change_json(&repo, "agent-result.json", |sheet| {
            sheet["checklist_evidence"]["check:target-resolvable"] = json!(reference);
        });
        let verdict = repo.run("edit verify T-1 --format json").json();
        assert_eq!(verdict["details"]["checklist"][1]["status"], grade, "{reference}");
    }
}

#[test]
fn deleted_and_new_files_reach_the_bundles_map_and_not_the_shared_one() {
    let repo = done();
    repo.sh("rm tests/LoanTest.php && cp -r .agent-map ../map-before");
    repo.write("src/Shelf.php", "<?php class Shelf {}");
    repo.ok(VERIFY);
    repo.sh("diff -r .agent-map ../map-before");
    let query = format!("--no-refresh --index {BUNDLE}/post-edit-map.json");
    repo.ok(&format!("map query Shelf {query}")).has("src/Shelf.php");
}

#[test]
fn a_renamed_target_fails_and_a_missing_map_does_not_pass() {
    let repo = done();
    repo.replace(LOAN, "function fee", "function charge");
    assert_eq!(gates(&repo)["target_resolvable"], "failed");
    repo.sh("rm -r .agent-map");
    assert_eq!(gates(&repo)["post_edit_map_fresh"], "not_run");
}

#[test]
fn a_copied_bundle_is_graded_against_its_own_plan() {
    let repo = done();
    repo.sh(&format!("mv {BUNDLE} ../copy"));
    repo.ok("edit Loan::isLate --task T-1 -- x");
    repo.ok("edit verify ../copy --run-commands").has("Loan::fee");
    assert!(!repo.exists(&in_bundle("verification-result.json")));
}

#[test]
fn a_command_that_changes_the_code_or_hangs_does_not_count() {
    for (command, fault) in
        [("touch made.txt", "made.txt changed while it ran"), ("sleep 600", "stopped after 1 s")]
    {
        let repo = library_with_task(command);
        repo.ok(REPLACE);
        answer(&repo);
        repo.run(&format!("{VERIFY} --timeout 1")).exits(1).has(fault);
    }
}

#[test]
fn evidence_must_bear_on_its_item() {
    let repo = done();
    repo.write("LICENSE", "MIT");
    let failed = |evidence: &str| {
        change_json(&repo, "agent-result.json", |sheet| {
            let items = sheet["checklist_evidence"].as_object_mut().unwrap();
            items.values_mut().for_each(|slot| *slot = json!(evidence));
        });
        let verdict = repo.run(&format!("{VERIFY} --format json")).exits(1).json();
        let items = verdict["details"]["checklist"].as_array().unwrap().iter();
        let failed = items.filter(|item| item["status"] == "failed");
        failed
            .map(|item| item["id"].as_str().unwrap().split(':').nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(failed("LICENSE"), ["caller", "target-resolvable", "verification"]);
    assert_eq!(failed("./src/Loan.php:12-15"), ["verification"]);
    assert_eq!(failed("tests/LoanTest.php"), ["caller", "target-resolvable"]);
    repo.run(VERIFY).has("does not bear on this item, which is about src/Desk.php");
}
