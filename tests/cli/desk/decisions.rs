use super::{AGENT, PLAN, at_work, waiting};
use crate::workflow::{self, CONTRACT, FINISH, NOTHING};

const REJECT: &str = "workflow reject T-1 --by lead --reason 'Too wide'";

#[test]
fn a_rejected_plan_tells_the_agent_why_and_the_next_reader_too() {
    let repo = workflow::project("");
    repo.ok(PLAN);
    repo.refused(1, &format!("{REJECT} --revision 2"));
    repo.ok(REJECT);
    repo.refused(1, REJECT).has("only a candidate");
    repo.ok("workflow status T-1").has("rejected by lead: Too wide").has("workflow plan T-1");
    repo.ok("verify --strict");
    repo.run(FINISH).exits(1);
    repo.ok(PLAN);
    assert_eq!(waiting(&repo), ["plan T-1"]);
    repo.ok("review show T-1").has("revision 1 was rejected by lead: Too wide");
}

#[test]
fn after_a_rejected_amendment_the_task_finishes_under_its_earlier_approval() {
    let repo = at_work();
    repo.ok("workflow amend T-1 --add-scope lib --remove-scope src --reason 'It lives there'");
    assert_eq!(waiting(&repo), ["amendment T-1"]);
    repo.ok("review show T-1").has("+ scope     lib").has("- scope     src").has("It lives there");
    repo.ok(REJECT).has("revision 1 stays in force");
    repo.ok("workflow context T-1").has("revision 2 was rejected by lead: Too wide");
    repo.refused(1, "workflow approve T-1 --by lead --revision 2");
    repo.ok(FINISH);
    repo.commit();
    repo.ok("verify --strict --base main").lacks("not finished");
    repo.ok("workflow amend T-1 --add-scope docs").has("revision 3");
}

#[test]
fn only_an_entry_of_the_scope_can_be_removed() {
    let repo = at_work();
    repo.refused(1, "workflow amend T-1 --remove-scope src/Cart.php").has("not an entry");
    repo.refused(1, "workflow amend T-1 --remove-scope src");
}

#[test]
fn a_contract_that_the_php_tool_rejected_opens() {
    let repo = workflow::project("");
    repo.ok(PLAN);
    let mut contract = repo.read_json(CONTRACT);
    contract.as_object_mut().unwrap().remove("baseline");
    (contract["status"], contract["rejection_kind"]) = ("rejected".into(), "change_request".into());
    repo.write(CONTRACT, contract.to_string());
    repo.ok("verify --strict");
    repo.ok("workflow status T-1").has("revision 1 was rejected");
    repo.ok(PLAN);
    assert!(!repo.read(CONTRACT).contains("reject"));
}

#[test]
fn an_agents_shell_cannot_reject_comment_or_accept() {
    let repo = at_work();
    repo.ok("workflow amend T-1 --add-scope lib");
    let before = repo.files();
    for command in [REJECT, "review comment T-1 --by lead Fine", "review accept T-1 --by lead"] {
        repo.run_with(command, &AGENT).exits(1).has("only a person");
    }
    assert_eq!(repo.files(), before);
}

#[test]
fn a_block_lasts_until_a_person_answers_or_the_work_is_finished() {
    let block = "workflow block T-1 --reason 'The test contradicts the goal'";
    for lift in
        ["review comment T-1 --by lead 'Change the test'", "workflow approve T-1 --by lead", FINISH]
    {
        let repo = at_work();
        repo.run_with(block, &AGENT).exits(0);
        assert_eq!(waiting(&repo), ["blocked T-1"]);
        assert_eq!(repo.ok("workflow status T-1 --format json").json()["next"]["actor"], "human");
        repo.ok(lift);
        repo.ok("workflow context T-1").lacks("contradicts");
        assert_eq!(waiting(&repo), if lift == FINISH { &["finished T-1"][..] } else { &NOTHING });
    }
}

#[test]
fn a_saved_handoff_reaches_another_clone_with_the_text_of_its_notes() {
    let repo = at_work();
    repo.ok("session record T-1 --kind decision --title 'Round once' --body 'Never round a line'");
    repo.ok("session handoff T-1 --save").has("Tidy the cart");
    repo.commit();
    repo.sh("git clone -q . ../bob");
    for command in ["workflow context T-1", "session handoff T-1"] {
        repo.run_in("../bob", command).exits(0).has("Round once").has("Never round a line");
    }
}

#[test]
fn an_agents_shell_gets_only_the_failing_gates_and_the_end_of_a_failing_check() {
    let repo = workflow::at_work("seq 100000; test -f ../green");
    let refused = repo.run_with(FINISH, &AGENT);
    refused.exits(1).has("[FAIL] validation").has("99999\n100000").lacks("[OK]").lacks("\n500\n");
    repo.write("../green", "");
    repo.run_with(FINISH, &AGENT).exits(0).has("T-1 is done").lacks("99999").lacks("[OK] scope");
}

#[test]
fn a_task_in_another_worktree_is_waived_from_here_and_worked_on_only_there() {
    let repo = super::planned_elsewhere();
    repo.ok("workflow approve T-1 --by lead");
    for work in [FINISH, "workflow validate T-1", "session close T-1 --status dropped"] {
        repo.refused(1, work).has("T-1 is in the worktree").has("-C");
    }
    repo.ok("workflow close T-1 --status done --accept-risk Late --accept-risk-by lead");
    assert!(repo.exists("../other/.agent-loop/contracts/T-1/receipt.json"));
}

#[test]
fn approving_finished_work_again_asks_for_no_more_work() {
    super::finished().ok("workflow approve T-1 --by lead").has("was already").lacks("Next:");
}

#[test]
fn an_agent_drops_a_task_only_while_it_has_no_changes() {
    let (repo, drop) = (at_work(), "session close T-1 --status dropped");
    repo.run_with(drop, &AGENT).exits(1).has("only a person").has("workflow block T-1");
    repo.sh("git checkout -q src");
    repo.run_with(drop, &AGENT).exits(0);
    at_work().ok(drop);
}

#[test]
fn finished_work_waits_for_its_review_while_the_next_task_changes_the_same_file() {
    let repo = super::finished();
    repo.commit();
    repo.ok(&PLAN.replace("T-1", "T-2"));
    repo.ok("workflow approve T-2 --by lead");
    repo.append("src/Cart.php", "// later\n");
    assert_eq!(waiting(&repo), ["finished T-1"]);
    repo.ok(&FINISH.replace("T-1", "T-2"));
    assert_eq!(waiting(&repo), ["finished T-1", "finished T-2"]);
    repo.ok("review show T-1").has("// tidied").lacks("// later");

    repo.append("src/Cart.php", "// by no task\n");
    assert_eq!(waiting(&repo), NOTHING);
}
