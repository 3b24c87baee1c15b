use super::{at_work, finished, waiting};
use crate::workflow::FINISH;

const ACCEPT: &str = "review accept T-1 --by lead";

#[test]
fn since_a_review_only_the_new_lines_of_an_uncommitted_file_are_shown() {
    let repo = finished();
    repo.ok(ACCEPT);
    repo.append("src/Cart.php", "// later\n");
    repo.ok(FINISH);
    assert_eq!(waiting(&repo), ["finished T-1"]);
    repo.ok("review show T-1 --since-review").has("+// later").lacks("+// tidied");
    repo.ok("review show T-1").has("+// tidied\n+// later");

    repo.commit();
    assert_eq!(repo.sh("git grep -l tidied"), "src/Cart.php\n");
    repo.sh("git clone -q . ../fresh");
    repo.run_in("../fresh", "review show T-1 --since-review")
        .has("this is the whole change")
        .has("+// tidied");
}

#[test]
fn a_change_that_was_undone_since_the_review_is_shown() {
    let repo = finished();
    repo.ok(ACCEPT);
    repo.sh("git checkout src && echo new > src/new.txt");
    repo.ok("review show T-1 --since-review").has("-// tidied").has("+new");
}

#[test]
fn after_the_merge_only_the_tasks_own_lines_are_shown() {
    let repo = at_work();
    repo.commit();
    repo.sh("git checkout -q main && printf '<?php // theirs\\nclass Cart {}\\n' > src/Cart.php && git commit -qam theirs");
    repo.sh("git checkout -q work && git merge -q --no-edit main");
    repo.ok(FINISH);
    repo.commit();
    repo.sh("git checkout -q main && git merge -q work && echo '// later' >> src/Cart.php && git commit -qam later");
    repo.sh("git clone -q . ../fresh");
    repo.run_in("../fresh", "review show T-1")
        .has("is merged")
        .has("(edited, +1 -0)")
        .lacks("later");
    repo.run_in("../fresh", "review blindspots T-1").exits(0).lacks("[FAIL]");
    let prompt = repo.run_in("../fresh", "review code T-1").stdout;
    let prompt = repo.read(&format!("../fresh/{}", prompt.trim()));
    assert!(prompt.contains("+// tidied") && !prompt.contains("later"), "{prompt}");
}

#[test]
fn files_that_have_no_lines_to_show_say_why() {
    let repo = at_work();
    repo.sh("git checkout src && git mv src/Cart.php src/Basket.php && printf 'a\\0' > src/logo.png && chmod +x lib/Money.php");
    let shown = repo.ok("review show T-1");
    shown.has("It moved here from src/Cart.php, unchanged.").has("It is not text");
    shown.has("lib/Money.php (mode changed, outside the scope").has("from 100644 to 100755");
}

#[test]
fn showing_runs_nothing_writes_nothing_and_keeps_text_text() {
    let repo = crate::workflow::at_work("touch ../ran");
    repo.append("src/Cart.php", "// </td><script>\x1b[2J\u{202e}\n");
    repo.refused(0, "review show T-1").lacks("\x1b").lacks("\u{202e}");
    let html = repo.refused(0, "review show T-1 --format html");
    html.has("&lt;/td&gt;&lt;script&gt;")
        .lacks("<script")
        .lacks("\u{202e}")
        .lacks(repo.path("").to_str().unwrap().trim_end_matches('/'));
    assert!(!repo.exists("../ran"));
}

#[test]
fn stored_notes_rejections_and_handoffs_open() {
    let repo = crate::support::TestRepo::from_fixture("formats/1.0-desk");
    repo.refused(0, "verify").has("1 contract").has("1 receipt");
    let shown = repo.refused(0, "review show T-1 --format json").json();
    assert_eq!(shown["accepted_by"], "lead");
    assert_eq!(shown["rejection"]["reason"], "Too wide");
    assert_eq!(shown["comments"][0]["line_now"], 3);
    assert_eq!(shown["comments"][0]["replies"][0]["text"], "It has none");
    assert!(shown["block"].is_null());
    repo.ok("workflow context T-1").has("Never round a line");
}

#[test]
fn the_pull_request_check_writes_the_page_over_no_other_file() {
    let repo = finished();
    repo.commit();
    repo.ok("verify --base main --html ../review.html");
    assert!(repo.read("../review.html").contains("// tidied"));
    repo.refused(1, "verify --base main --trust-receipts --html src/Cart.php")
        .has("no earlier output");
}

#[test]
fn the_pull_request_page_shows_what_ci_saw_and_not_what_the_receipt_says() {
    let repo = crate::workflow::project("");
    repo.sh("git checkout -qb work");
    crate::workflow::approve(&repo, "test ! -e ../broken");
    crate::workflow::work(&repo);
    repo.ok(crate::workflow::FINISH);
    repo.commit();
    repo.write("../broken", "");
    repo.run("verify --base main --html ../review.html").exits(1);
    assert!(repo.read("../review.html").contains("failed with exit code 1"));
}
