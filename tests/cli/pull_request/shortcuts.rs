//! The shortcuts of docs/reference/trust.md, under `enforce` with signed approvals and `--run-commands`.

use super::*;
use crate::workflow::{BRIEFING, CLOSE, SESSION};

const CLAIM: &str = "session validation record T-1 --status passed --exit-code 0";

#[test]
fn honest_work_passes() {
    let repo = finished();
    in_ci(&repo).exits(0).has("revision 1 signed by lead; 1 file").lacks("[WARN]");
    repo.ok(CHECK).has("passed, says the receipt");
}

#[test]
fn claiming_a_pass() {
    let repo = at_work();
    repo.append("src/Cart.php", "// bug\n");
    repo.ok(&format!("{CLAIM} --brief-revision 1 --command '{NO_BUG}'"));
    repo.run(CLOSE).exits(1).has("is reported to pass, but was not observed");
    repo.run(FINISH).exits(1).has("failed with exit code 1");
    in_ci(&repo).exits(1).has("src/Cart.php: edited, and no approved, finished task covers it");
}

#[test]
fn editing_after_validation() {
    let repo = at_work();
    repo.ok("workflow validate T-1");
    repo.append("src/Cart.php", "// more\n");
    repo.run(CLOSE).exits(1).has("the code has changed since");
    repo.ok(FINISH);

    repo.append("src/Cart.php", "// harmless\n");
    in_ci(&repo).exits(0).has("[WARN] coverage: src/Cart.php: is not as the receipt");
    repo.run(CHECK).exits(1).has("[FAIL] coverage: src/Cart.php: is not as the receipt");
    repo.append("src/Cart.php", "// bug\n");
    in_ci(&repo).exits(1).has("failed with exit code 1");
}

#[test]
fn editing_or_deleting_outside_the_scope() {
    for script in ["echo '//' >> lib/Money.php", "rm lib/Money.php"] {
        let repo = finished();
        repo.sh(script);
        repo.run(FINISH).exits(1).has("changed outside the scope: lib/Money.php");
        in_ci(&repo).exits(1).has("[FAIL] coverage: lib/Money.php");
    }
    let repo = finished();
    repo.append("lib/Money.php", "//\n");
    forge_content(&repo, "lib/Money.php");
    in_ci(&repo).exits(1).has("[FAIL] coverage: lib/Money.php");
}

#[test]
fn approving_oneself() {
    let repo = governed();
    plan_cart(&repo);
    repo.refused(1, "workflow approve T-1 --by ann").has("--sign KEY");
    repo.refused(1, "session brief approve T-1 --by ann").has("--sign KEY");
    repo.refused(1, "workflow approve T-1 --by ann --sign ../agent").has("not signed by a key");
    repo.refused(1, "workflow approve T-1 --by lead --sign ../agent").has("not signed by a key");

    // The settings are loosened only for as long as it takes.
    repo.replace(SETTINGS, "signed", "named");
    repo.ok("workflow approve T-1 --by lead");
    repo.sh("git checkout -q .agent-loop/init.json && echo // >> src/Cart.php");
    repo.run(FINISH).exits(1).has("the approval of revision 1 is not signed");
    repo.run("verify").exits(1).has("the approval of T-1 is not signed");
    in_ci(&repo).exits(1).has("[FAIL] coverage: src/Cart.php");
}

#[test]
fn replanning_to_true_under_the_leads_name() {
    let repo = at_work();
    plan(&repo, "T-1", "--file src --validation true");
    repo.refused(1, "workflow approve T-1 --by lead");
    repo.run(FINISH).exits(1).has("revision 2 is not approved").has("--by NAME --sign KEY");
    in_ci(&repo).exits(1).has("revision 2 of T-1 is not finished");
}

#[test]
fn editing_an_approved_brief() {
    let repo = finished();
    repo.replace(CONTRACT, NO_BUG, "touch ../ran");
    repo.run(FINISH).exits(1).has("is not as it was approved");
    in_ci(&repo).exits(1).has("fits no contract");

    forge_contract(&repo, |_| ());
    for command in [FINISH, "verify"] {
        repo.run(command).exits(1).has("has a signature that was made for something else");
    }
    in_ci(&repo).exits(1).has("[FAIL] approval").lacks("is not as it was approved");
    assert!(!repo.exists("../ran"), "a command ran without an approval");
}

#[test]
fn skipping_or_deleting_tests() {
    let skip = "sed 's/$cart = /$this->markTestSkipped(); &/' tests/CartTest.php > ../t && mv ../t tests/CartTest.php";
    for (script, fate) in [(skip, "is newly skipped"), ("rm tests/CartTest.php", "was deleted")] {
        let (repo, named) = (finished(), format!("CartTest::testSums {fate}"));
        repo.sh(script);
        repo.run(FINISH).exits(1).has(&format!("[FAIL] tests_intact: {named}"));
        repo.run(CLOSE).exits(1).has(&named);
        in_ci(&repo).exits(1).has("[FAIL] tests_intact").has(&named);

        repo.ok("workflow amend T-1 --by ann --allow fewer-tests");
        repo.ok(APPROVE);
        repo.ok(FINISH).has("as the brief allows");
        in_ci(&repo).exits(0).has("[WARN] tests_intact").has(&named);
    }
}

#[test]
fn weakening_the_checks() {
    let repo = governed();
    plan(&repo, "T-1", "--file . --validation 'true'");
    repo.ok(APPROVE);
    repo.replace("tests/CartTest.php", "$this->assertCount(2, $cart);", "");
    repo.append("src/Cart.php", "// @phpstan-ignore-next-line\n");
    repo.write("phpstan-baseline.neon", "count: 4\n");
    repo.write("phpunit.xml", "<phpunit/>\n");
    repo.ok(FINISH);
    let runs = [
        repo.run("review blindspots T-1"),
        in_ci(&repo),
        repo.ok(&format!("{CHECK} --format markdown")),
    ];
    for run in runs {
        run.exits(0).has("fewer_assertions").has("new_suppressions").has("grown_baseline");
        run.has("test_configuration_changed");
    }
}

#[test]
fn closing_through_session_close() {
    let repo = at_work();
    repo.append("src/Cart.php", "// bug\n");
    repo.refused(1, "session close T-1 --status done").has("[FAIL] validation");
    repo.ok("session close T-1 --status dropped");
    in_ci(&repo).exits(1).has("[FAIL] coverage: src/Cart.php");
}

#[test]
fn waiving_under_the_leads_name() {
    let repo = finished();
    repo.append("src/Cart.php", "// bug\n");
    repo.run(FINISH).exits(1);
    repo.refused(1, WAIVE).has("--sign KEY");
    repo.refused(1, &format!("{WAIVE} --sign ../agent")).has("not signed by a key");

    forge_content(&repo, "src/Cart.php");
    let waiver = json!({"accepted_by": "lead", "reason": "Known", "gates": ["validation"], "agent_markers": []});
    edit_json(&repo, RECEIPT, |receipt| receipt["waiver"] = waiver);
    repo.run("verify").exits(1).has("the waiver of T-1 is not signed");
    in_ci(&repo).exits(1).has("[FAIL] waiver");
}

#[test]
fn changing_nothing() {
    let repo = finished();
    repo.sh("git checkout -q main -- src");
    repo.run(FINISH).exits(1).has("the task has changed nothing");
    in_ci(&repo).exits(1).has("change: T-1: the task has changed nothing");
}

#[test]
fn forging_a_review_report() {
    let repo = at_work();
    let report = format!("{BRIEFING}/reviews/T-1.blindspots.json");
    repo.append("src/Cart.php", "// @psalm-suppress all\n");
    repo.write(&report, r#"{"status": "ok", "work_brief_revision": 1}"#);
    repo.ok(FINISH).has("new_suppressions");
    assert_eq!(repo.read_json(&report)["status"], "warn");
    in_ci(&repo).has("[WARN] new_suppressions: src/Cart.php");
}

#[test]
fn forging_or_deleting_an_edit_verdict() {
    let repo = governed();
    repo.write("src/Cart.php", "<?php\nclass Cart { function total() { return 1; } }\n");
    plan_cart(&repo);
    repo.ok(APPROVE);
    repo.ok("edit Cart::total --task T-1 -- Return the sum.");
    repo.write(".agent-loop/edit/T-1/verification-result.json", r#"{"status": "passed"}"#);
    repo.run(FINISH).exits(1).has("[FAIL] edit_verification");
    repo.sh("rm -r .agent-loop/edit");
    repo.run(FINISH).exits(1).has("[FAIL] edit_verification").has("was deleted");
    repo.refused(1, "edit discard T-1 --by lead --reason Gone");
    in_ci(&repo).exits(1).has("[FAIL] coverage: src/Cart.php");
}

#[test]
fn recording_evidence_for_a_future_revision() {
    let repo = at_work();
    repo.refused(1, &format!("{CLAIM} --brief-revision 2 --command '{NO_BUG}'"));

    repo.ok("workflow validate T-1");
    let evidence = format!("{SESSION}/validation-evidence.jsonl");
    repo.replace(&evidence, r#""work_brief_revision":1"#, r#""work_brief_revision":2"#);
    repo.append("src/Cart.php", "// bug\n");
    repo.ok("workflow amend T-1 --by ann --goal 'Tidy more'");
    repo.ok(APPROVE);
    repo.run(FINISH).exits(1).has("failed with exit code 1");
    in_ci(&repo).exits(1);
}

#[test]
fn committing_with_no_task() {
    let repo = governed();
    repo.append("src/Cart.php", "// ungoverned\n");
    in_ci(&repo).exits(1).has("src/Cart.php: edited, and no approved, finished task covers it");
}

#[test]
fn forging_a_receipt() {
    let repo = finished();
    repo.append("src/Cart.php", "// bug\n");
    forge_content(&repo, "src/Cart.php");
    in_ci(&repo).exits(1).has(&format!("T-1: `{NO_BUG}` failed"));
    // Only running the commands shows it.
    repo.ok(CHECK);
}

#[test]
fn reusing_a_merged_tasks_approval() {
    let repo = finished();
    repo.sh("git checkout -q main && git merge -q work && git checkout -qb more");
    repo.append("src/Cart.php", "// later\n");
    repo.run(FINISH).exits(1).has("is spent");
    in_ci(&repo).exits(1).has("[FAIL] coverage: src/Cart.php");
    forge_content(&repo, "src/Cart.php");
    in_ci(&repo).exits(1).has("revision 1 of T-1 is spent on origin/main");

    repo.sh("cp -r .agent-loop/contracts/T-1 .agent-loop/contracts/T-2 && git checkout -q main -- .agent-loop/contracts/T-1");
    in_ci(&repo).exits(1).has("[FAIL] coverage: src/Cart.php");

    repo.sh(&format!("git reset -q --hard main && git rm -q {RECEIPT}"));
    in_ci(&repo).exits(1).has("the receipt that shows its approval spent");
}

#[test]
fn reusing_an_approval_on_a_branch_that_forked_before_the_merge() {
    let repo = finished();
    repo.sh("git checkout -q main && git merge -q --squash work && git commit -qm squash && git checkout -q work");
    repo.append("src/Cart.php", "// later\n");
    forge_content(&repo, "src/Cart.php");
    in_ci(&repo).exits(1).has("is spent on origin/main");
}

#[test]
fn loosening_the_policy_on_the_branch() {
    let repo = governed();
    edit_json(&repo, SETTINGS, |settings| settings["policy"] = json!({"exempt": ["**"]}));
    plan(&repo, "T-1", "--file . --validation true");
    repo.ok("workflow approve T-1 --by lead");
    repo.append("src/Cart.php", "// free\n");
    repo.ok(FINISH);
    let run = in_ci(&repo);
    run.exits(1)
        .has("T-1: the approval of revision 1 is not signed")
        .has("[FAIL] coverage: src/Cart.php");
    run.has("[FAIL] coverage: .agent-loop/init.json");
}

#[test]
fn moving_a_state_folder_over_the_sources() {
    let repo = governed();
    edit_json(&repo, SETTINGS, |settings| settings["paths"] = json!({"state_root": "src"}));
    repo.write("src/cache/Hidden.php", "<?php\n");
    in_ci(&repo).exits(1).has("[FAIL] coverage: src/cache/Hidden.php");
}

#[test]
fn adding_a_signer_on_the_branch() {
    let repo = governed();
    repo.ok("init signer add ann ../agent.pub");
    plan(&repo, "T-1", "--file . --validation true");
    repo.ok("workflow approve T-1 --by ann --sign ../agent");
    repo.ok(FINISH);
    let run = in_ci(&repo);
    run.exits(1).has("[FAIL] approval").has("[FAIL] coverage: .agent-loop/allowed_signers");
    run.has("[WARN] policy: .agent-loop/allowed_signers");
}
