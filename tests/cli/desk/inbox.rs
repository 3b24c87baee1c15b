use super::{PLAN, elsewhere, finished, planned_elsewhere, waiting};
use crate::workflow::{self, FINISH, NOTHING};

#[test]
fn a_task_in_another_worktree_is_listed_and_decided_on_from_here() {
    let repo = planned_elsewhere();
    assert_eq!(waiting(&repo), ["plan T-1"]);
    repo.ok("workflow status").has("T-1: Tidy the cart").has("other");
    repo.ok("workflow status T-1").has("candidate");
    repo.ok("workflow approve T-1 --by lead --revision 1").has("other");
    assert!(!repo.exists(workflow::CONTRACT));
    assert_eq!(waiting(&repo), NOTHING);

    repo.append("../other/src/Cart.php", "// tidied\n");
    elsewhere(&repo, FINISH);
    assert_eq!(waiting(&repo), ["finished T-1"]);
    repo.ok("review accept T-1 --by lead");
    assert_eq!(waiting(&repo), NOTHING);
}

#[test]
fn the_oldest_comes_first() {
    let repo = planned_elsewhere();
    repo.run_with(&PLAN.replace("T-1", "T-9"), &[("AGENT_LOOP_NOW", "2026-01-04T10:00:00Z")])
        .exits(0);
    assert_eq!(waiting(&repo), ["plan T-9", "plan T-1"]);
    repo.ok("workflow inbox").has("1 day ago, here");
}

#[test]
fn the_copy_that_is_furthest_along_counts() {
    let repo = workflow::project("");
    repo.ok(PLAN);
    repo.commit();
    repo.sh("git branch stale && git worktree add -q -b other ../other");
    assert_eq!(waiting(&repo), ["plan T-1"]);
    elsewhere(&repo, "workflow amend T-1 --by ann --add-scope lib");
    repo.refused(1, "workflow approve T-1 --by lead --revision 1").has("at revision 2");
    repo.ok("workflow approve T-1 --by lead --revision 2");
    assert_eq!(waiting(&repo), NOTHING);
}

#[test]
fn different_plans_with_one_id_are_both_listed_and_never_confused() {
    let repo = planned_elsewhere();
    repo.sh("git worktree add -q -b third ../third");
    repo.run_in("../third", &PLAN.replace("Tidy", "Drop")).exits(0);
    assert_eq!(waiting(&repo), ["plan T-1", "plan T-1"]);
    repo.refused(1, "workflow approve T-1 --by lead").has("different plans").has("-C");
    repo.ok("-C ../third workflow approve T-1 --by lead").has("Drop the cart");
}

#[test]
fn a_fetched_branch_can_be_read_but_not_written() {
    let repo = finished();
    repo.ok(&PLAN.replace("T-1", "T-2"));
    repo.commit();
    repo.sh("git checkout -q main && git clone -q . ../lead");
    let inbox = repo.run_in("../lead", "workflow inbox --format json").json();
    assert_eq!(inbox["items"][0]["where"], "origin/work");
    assert_eq!(waiting(&repo), ["finished T-1", "plan T-2"]);
    repo.run_in("../lead", "review show T-1").exits(0).has("+// tidied");
    repo.run_in("../lead", "workflow approve T-2 --by lead").exits(1).has("origin/work");
}

#[test]
fn merged_work_waits_for_nobody_even_where_an_old_copy_is_left() {
    let repo = workflow::project("");
    repo.sh("git checkout -qb work");
    repo.ok(PLAN);
    repo.commit();
    repo.sh("git branch stale");
    repo.ok("workflow approve T-1 --by lead");
    workflow::work(&repo);
    repo.ok(FINISH);
    repo.commit();
    repo.sh("git checkout -q main && git merge -q --squash work && git commit -qm squashed");
    assert_eq!(waiting(&repo), NOTHING);
}

#[test]
fn work_that_goes_on_after_its_receipt_leaves_the_inbox() {
    let repo = finished();
    workflow::work(&repo);
    assert_eq!(waiting(&repo), NOTHING);
}

#[test]
fn a_broken_task_hides_no_other() {
    let repo = planned_elsewhere();
    repo.write("../other/.agent-loop/contracts/T-7/contract.json", "{");
    repo.ok("workflow inbox").has("T-7/contract.json is not valid JSON").has("plan T-1");
}

#[test]
fn a_proposal_waits_until_one_worktree_decides() {
    let repo = workflow::project("");
    let finding = "learn finding-create --task T-1 --by ann --scope src --observation Seen --conclusion Cause --evidence Read";
    let finding = repo.ok(&format!("{finding} --format json")).json()["id"].clone();
    let proposal =
        format!("learn proposal-create --by ann --finding {finding} --rule Cents --format json");
    let id = repo.ok(&proposal).json()["id"].as_str().unwrap().to_owned();
    repo.commit();
    repo.sh("git branch stale && git worktree add -q -b other ../other");
    assert_eq!(waiting(&repo), [format!("proposal {id}")]);
    repo.ok(&format!("learn proposal-approve {id} --by lead"));
    assert_eq!(waiting(&repo), NOTHING);
}

#[test]
fn the_board_names_the_cards_that_another_worktree_has_moved_or_made() {
    let repo = planned_elsewhere();
    elsewhere(&repo, "workflow approve T-1 --by lead");
    elsewhere(&repo, "board card create T-5 --title Vouchers");
    repo.ok("board render").has("- T-1 is in DOING in ").has("- T-5 is in BACKLOG in ");
    repo.run_in("../other", "board render").lacks("other worktrees");
}

#[test]
fn branches_are_read_where_only_git_itself_can() {
    let repo = crate::support::TestRepo::without_git();
    repo.sh("git init -q -b main --object-format=sha256");
    workflow::add_sources(&repo);
    repo.ok("init scaffold --prefix T");
    repo.commit();
    repo.sh("git checkout -qb work");
    repo.ok(PLAN);
    repo.commit();
    repo.sh("git checkout -q main");
    assert_eq!(waiting(&repo), ["plan T-1"]);
}
