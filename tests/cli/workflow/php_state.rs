//! State that the PHP tool wrote, in either of its layouts, is found and continued.

use super::*;

const OLD: &str = "session_plan/2025-06-02-t-1";

fn first_layout() -> TestRepo {
    TestRepo::from_fixture("formats/php-first-layout")
}

fn later_layout() -> TestRepo {
    TestRepo::from_fixture("formats/php-later-layout")
}

#[test]
fn an_approved_task_of_either_layout_finishes() {
    for repo in [first_layout(), later_layout()] {
        repo.refused(0, "verify --strict");
        repo.ok("workflow context T-1").has("approved by lead").has("[reported] true");
        work(&repo);
        repo.write("stray.php", "");
        repo.refused(1, FINISH).has("stray.php");
        repo.sh("rm stray.php");
        repo.ok(FINISH);
        repo.ok("verify --strict");
        assert_eq!(repo.read_json(CONTRACT)["approved_by"], "lead");
    }
}

#[test]
fn the_later_layout_keeps_its_folders_fields_and_decision() {
    let repo = later_layout();
    repo.ok("workflow status T-1").has("follow_up_required");
    repo.ok("workflow amend T-1 --add-scope lib");
    repo.ok("workflow plan T-2 --by ann --goal g --file lib --validation true");
    repo.ok("workflow approve T-2 --by lead");
    let contract = repo.read_json(CONTRACT);
    assert_eq!(contract["acceptance_criteria"][0], "Totals are whole cents");
    assert_eq!(contract["operating_prompts"][0]["id"], "careful");
    assert!(
        repo.exists(".agent-loop/tasks/T-2.md") && repo.exists(".agent-loop/recall/T-2/system.md")
    );
    assert_eq!(repo.sh("ls"), "src\n");
}

#[test]
fn a_task_that_the_later_layout_closed_is_done() {
    let repo = later_layout();
    repo.sh("rm -r .agent-loop/sessions/*");
    repo.write(
        ".agent-loop/runs/T-1/verification.json",
        r#"{"contract_revision": 1, "verdict": "satisfied"}"#,
    );
    repo.ok("workflow status T-1").has("T-1 is done.");
}

#[test]
fn its_sessions_base_commit_is_the_base() {
    let repo = first_layout();
    let base = repo.sh("git rev-parse HEAD");
    repo.replace(
        &format!("{OLD}/session.json"),
        "\"base_commit\": null",
        &format!("\"base_commit\": \"{}\"", base.trim()),
    );
    repo.write("stray.php", "");
    repo.commit();
    assert_eq!(stray(&repo), ["stray.php"]);
}

#[test]
fn its_brief_edited_after_approval_is_not_approved() {
    let repo = first_layout();
    repo.replace(&format!("{OLD}/work-brief.json"), "\"src\"", "\".\"");
    repo.refused(1, CLOSE).has("revision 1 is not as it was approved");
}

#[test]
fn its_evidence_does_not_pass_with_a_failing_exit_code_or_ahead_of_its_revision() {
    let evidence = format!("{OLD}/validation-evidence.jsonl");
    let repo = first_layout();
    repo.replace(&evidence, "\"exit_code\":0", "\"exit_code\":2");
    repo.refused(1, CLOSE).has("failed with exit code 2");

    let repo = first_layout();
    repo.replace(&evidence, "\"work_brief_revision\":1", "\"work_brief_revision\":2");
    repo.ok("workflow amend T-1 --goal other");
    repo.ok("workflow approve T-1 --by lead");
    repo.refused(1, CLOSE).has("[FAIL] validation");
}

#[test]
fn a_corrupt_or_inconsistent_brief_fails_verify_by_name() {
    for (file, content) in [("work-brief.json", "{"), ("approval.json", "[]")] {
        let repo = first_layout();
        repo.write(&format!("{OLD}/{file}"), content);
        repo.refused(1, "verify").has(file);
    }
    let repo = first_layout();
    repo.sh(&format!("rm {OLD}/approval.json"));
    repo.refused(1, "verify").has("work-brief.json is not as it was approved");
}

#[test]
fn pruning_its_session_keeps_brief_approval_and_decision() {
    let repo = first_layout();
    repo.ok("session learning decide T-1 --status follow_up_required --by ann");
    repo.replace("session_plan/2025-06-02-t-1/session.json", "\"active\"", "\"done\"");
    repo.ok("session prune --keep-days 0").has("- 2025-06-02-t-1");
    repo.ok("session brief show T-1").has("Tidy the cart").has("\"approved_by\": \"lead\"");
    repo.ok("workflow status T-1").has("T-1 is done.");
    assert!(
        repo.read(".agent-loop/contracts/T-1/history/2025-06-02-t-1/learning-decision.json")
            .contains("follow_up_required")
    );
}
