//! The workflow's `edit_verification` gate.

use super::*;

const FINISH: &str = "workflow finish T-1 --by ann --learning none";
const DISCARD: &str = "edit discard T-1 --by bob --reason 'Done by hand'";

fn verified() -> TestRepo {
    let repo = library_with_task("true");
    repo.ok(REPLACE);
    answer(&repo);
    repo.ok(VERIFY);
    repo
}

#[test]
fn a_verified_edit_lets_the_task_finish_also_after_a_commit() {
    let repo = verified();
    repo.commit();
    repo.ok(FINISH).has("the edit bundle is verified");
}

#[test]
fn a_verdict_goes_stale_with_the_code_or_the_answers() {
    let repo = verified();
    repo.append(LOAN, "// later\n");
    repo.run(FINISH).exits(1).has("the code has changed since");
    repo.run("workflow close T-1 --status done").exits(1).has("the code has changed since");
    repo.ok(VERIFY);
    repo.append(&in_bundle("agent-result.json"), "\n");
    repo.run(FINISH).exits(1).has("the answers have changed since");
    repo.ok(VERIFY);
    repo.ok(FINISH);
}

#[test]
fn a_hand_written_verdict_is_rejected() {
    let repo = library_with_task("true");
    repo.ok(REPLACE);
    repo.run("edit verify T-1").exits(1);
    repo.run(FINISH).exits(1).has("agent_loop_verify not_run").has("3 answers missing");
    change_json(&repo, "verification-result.json", |verdict| verdict["status"] = json!("passed"));
    repo.run(FINISH).exits(1).has("not the one that `edit verify` wrote");
}

#[test]
fn an_earlier_edits_verdict_does_not_pass_a_later_one() {
    let repo = verified();
    let verdict = repo.read(&in_bundle("verification-result.json"));
    repo.ok(PREPARE);
    repo.run(FINISH).exits(1).has("has not been verified");
    repo.write(&in_bundle("verification-result.json"), verdict);
    repo.run(FINISH).exits(1).has("not the one that `edit verify` wrote");
}

#[test]
fn a_deleted_bundle_blocks_until_it_is_discarded_openly() {
    let repo = verified();
    repo.sh("rm -r .agent-loop/edit");
    repo.run(FINISH).exits(1).has("was deleted").has("edit discard T-1");
    repo.ok(DISCARD);
    repo.refused(1, DISCARD);
    repo.ok(FINISH);
    let receipt = repo.read(".agent-loop/contracts/T-1/receipt.json");
    assert!(receipt.contains("bob discarded the edit bundle: Done by hand"), "{receipt}");
}

#[test]
fn where_only_people_waive_an_agent_cannot_discard() {
    let repo = verified();
    repo.write(".agent-loop/init.json", r#"{"policy": {"approvals": "human"}}"#);
    repo.run_with(DISCARD, &[("AI_AGENT", "1")]).exits(1).has("only a person");
    assert!(repo.exists(BUNDLE));
}

#[test]
fn a_damaged_record_blocks_and_can_be_discarded() {
    let repo = verified();
    repo.write(".agent-loop/contracts/T-1/edit.json", "{");
    repo.run(FINISH).exits(1).has("edit.json");
    repo.ok(DISCARD);
    repo.ok(FINISH);
}

#[test]
fn a_finished_task_takes_more_work_in_a_clone_that_lacks_the_bundle() {
    let repo = verified();
    repo.ok(FINISH);
    repo.sh("rm -r .agent-loop/edit");
    repo.append(LOAN, "// after review\n");
    repo.ok(FINISH).has("there is no edit bundle");
}
