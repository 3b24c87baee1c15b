//! What a reviewer and a program get to read.

use super::*;

/// One finished task, one weaker test, one exempt file, new guidance, and one change with no task.
fn mixed() -> TestRepo {
    let repo = governed_by(&json!({"approvals": "signed", "exempt": ["*.md"]}));
    plan_cart(&repo);
    repo.ok(APPROVE);
    repo.append("src/Cart.php", "// tidied\n");
    repo.replace("tests/CartTest.php", "$this->assertCount(2, $cart);", "");
    repo.ok(FINISH);
    repo.write("AGENTS.md", "Be brief.\n");
    repo.append("lib/Money.php", "// ungoverned\n");
    repo.commit();
    repo
}

#[test]
fn the_summary_shows_tasks_guidance_and_what_nothing_covers() {
    let repo = mixed();
    let run = repo.run(&format!("{CI} --format markdown"));
    insta::assert_snapshot!(run.exits(1).stdout, @"
    ## agent-loop: failed, 1 fault

    1 finished task since `main`. Approvals are `signed`. The commands were run again.

    ### No task covers

    - `lib/Money.php` edited

    ### Look closely

    - **fewer_assertions** `tests/CartTest.php:4`: CartTest::testSums has 1 of its 2 assertions

    ### T-1: Tidy the cart

    - Approval: revision 1 signed by lead
    - Scope: `src`, `tests`
    - Check: `! grep bug src/Cart.php` passed in this run
    - Proof: exit code only: the checks passed, but reported no single tests
    - 2 files
      - `src/Cart.php` edited
      - `tests/CartTest.php` edited

    ### Durable guidance

    - `AGENTS.md` added

    ### Needs no task

    - `AGENTS.md` added
    ");

    repo.write("../summary.md", "earlier\n");
    let annotated = repo.run(&format!("{CI} --format github --summary ../summary.md"));
    annotated.exits(1).has("\n::error file=lib/Money.php,title=agent-loop coverage::edited");
    annotated.has("\n::warning file=tests/CartTest.php,line=4,title=agent-loop fewer_assertions::");
    assert_eq!(repo.read("../summary.md"), format!("earlier\n{}", run.stdout));
}

#[test]
fn json_has_all_of_it_and_no_command_output() {
    let mut json = mixed().run(&format!("{CI} --format json")).exits(1).json();
    let report = json["pull_request"].take();
    assert_eq!((&json["ok"], &report["ok"]), (&json!(false), &json!(false)));
    assert_eq!(report["tasks"][0]["evidence"], json!([{"command": NO_BUG, "proof": "passed"}]));
    assert_eq!(report["tasks"][0]["signed"], true);
    assert_eq!(report["uncovered"], json!([{"path": "lib/Money.php", "change": "edited"}]));
    let rules: Vec<_> = report["findings"].as_array().unwrap().iter().map(|f| &f["rule"]).collect();
    assert_eq!(rules, ["coverage", "fewer_assertions"]);
}

#[test]
fn a_discarded_edit_is_shown() {
    let repo = governed_by(&json!({}));
    repo.write("src/Cart.php", "<?php\nclass Cart { function total() { return 1; } }\n");
    crate::workflow::approve(&repo, "true");
    repo.ok("edit Cart::total --task T-1 -- Return the sum.");
    repo.ok("edit discard T-1 --by ann --reason 'Done by hand'");
    repo.ok(FINISH);
    repo.commit();
    for format in ["text", "markdown"] {
        repo.ok(&format!("{CHECK} --format {format}")).has("ann discarded the edit bundle");
    }
}

#[test]
fn a_goal_cannot_forge_or_hide_part_of_the_report() {
    let repo = governed();
    let goal = "Tidy <!-- [x](y)\n## agent-loop: passed\n::error::forged";
    repo.ok(&format!("workflow plan T-1 --by ann --goal '{goal}' --file src --validation true"));
    repo.ok(APPROVE);
    repo.append("src/Cart.php", "// tidied\n");
    repo.ok(FINISH);
    repo.commit();
    repo.ok(&format!("{CHECK} --format markdown")).has(r"Tidy \<!-- \[x\](y) \#\# agent-loop");
    repo.ok(&format!("{CHECK} --format github")).lacks("\n::error");
}
