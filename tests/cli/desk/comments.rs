use super::{finished, waiting};
use crate::workflow::{FINISH, NOTHING};

const COMMENT: &str = "review comment T-1 --by lead --file src/Cart.php --line 3 'Name the unit'";

#[test]
fn a_comment_holds_a_finished_task_here_and_in_ci_until_it_is_answered() {
    let repo = finished();
    repo.ok(COMMENT).has("comment 1 is open");
    assert_eq!(waiting(&repo), NOTHING);
    repo.ok("workflow context T-1").has("#1 lead at src/Cart.php:3: Name the unit");
    repo.run(FINISH).exits(1).has("review reply T-1 1");
    repo.commit();
    repo.run("verify --strict --base main")
        .exits(1)
        .has("src/Cart.php:3: comment 1 by lead has no answer");

    repo.ok("review reply T-1 1 --by ann 'It has none'");
    assert_eq!(waiting(&repo), ["finished T-1"]);
    repo.commit();
    repo.ok("verify --strict --base main");
}

#[test]
fn a_comment_follows_its_line_and_shows_what_it_was() {
    let repo = finished();
    repo.ok(COMMENT);
    repo.write("src/Cart.php", "<?php\n\nclass Cart {}\n// in cents\n");
    repo.ok("review reply T-1 1 --by ann 'Named it'");
    let shown = "+// in cents\n[NOTE] #1 lead at src/Cart.php:3: Name the unit\n    the line was: // tidied\n    ann answers: Named it";
    repo.ok("review show T-1").has(shown);
}

#[test]
fn notes_from_two_branches_merge_and_keep_their_answers() {
    let repo = finished();
    repo.commit();
    repo.sh("git branch second");
    repo.ok("review comment T-1 --by lead First");
    repo.commit();
    repo.sh("git checkout -q second");
    repo.run_with(
        "review comment T-1 --by bob Second",
        &[("AGENT_LOOP_NOW", "2026-01-06T10:00:00Z")],
    )
    .exits(0);
    repo.ok("review reply T-1 1 --by ann Done");
    repo.commit();
    repo.sh("git merge -q --no-edit work");
    repo.ok("review show T-1")
        .has("[OPEN] #1 lead: First\n[NOTE] #2 bob: Second\n    ann answers: Done");
}

#[test]
fn a_waiver_does_not_cover_a_later_comment() {
    let repo = finished();
    repo.ok(COMMENT);
    repo.ok("workflow start T-1 --by ann");
    repo.ok("workflow close T-1 --status done --accept-risk Later --accept-risk-by lead");
    repo.commit();
    repo.ok("verify --strict --base main");
    repo.run_with(COMMENT, &[("AGENT_LOOP_NOW", "2026-01-06T10:00:00Z")]).exits(0);
    repo.commit();
    repo.run("verify --strict --base main").exits(1).has("comment 2");
}

#[test]
fn bad_comments_and_answers_change_nothing() {
    let repo = finished();
    repo.refused(1, &COMMENT.replace("line 3", "line 4")).has("has no line 4");
    repo.refused(1, &COMMENT.replace("line 3", "line 0"));
    repo.refused(1, &COMMENT.replace("Cart", "Gone")).has("has no file src/Gone.php");
    repo.refused(1, &format!("{COMMENT} --snapshot 0123")).has("has changed since you read it");
    repo.refused(1, &format!("review comment T-1 --by lead {}", "x".repeat(20_000))).has("16 KB");
    repo.refused(1, "review comment T-8 --by lead Hello");
    repo.refused(1, "review reply T-1 1 --by ann Done").has("has no comment 1");
}
