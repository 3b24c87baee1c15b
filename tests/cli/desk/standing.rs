use serde_json::json;

use crate::support::TestRepo;
use crate::workflow::{self, FINISH};

const CI: &str = "verify --strict --base main";

/// On the branch `work`. `main` has two standing approvals, and a check that `../red` fails.
fn project() -> TestRepo {
    let repo = workflow::project("");
    let mut settings = repo.read_json(".agent-loop/init.json");
    settings["policy"]["checks"] = json!(["test ! -f ../red"]);
    settings["policy"]["standing"] = json!([
        {"name": "typos", "scope": ["docs", "tests", "**/*.json"], "max_lines": 3},
        {"name": "bots", "scope": ["composer.lock"]},
    ]);
    repo.write(".agent-loop/init.json", settings.to_string());
    repo.write(
        "tests/ATest.php",
        "<?php class ATest extends TestCase { function testA() { $this->assertTrue(a()); } }\n",
    );
    repo.commit();
    repo.sh("git checkout -qb work");
    repo
}

#[test]
fn a_small_change_needs_no_task_but_the_checks() {
    let repo = project();
    repo.write("docs/a.md", "one\ntwo\n");
    repo.commit();
    repo.ok(CI).has("the standing approval `typos` covers docs/a.md");
    repo.run(&format!("{CI} --trust-receipts")).exits(1).has("no receipt");
    repo.write("../red", "");
    repo.run(CI).exits(1);
}

#[test]
fn what_does_not_fit_one_entry_needs_a_task() {
    for (script, why) in [
        ("mkdir docs && seq 4 > docs/a.md", "allows 3 changed lines, and these are 4"),
        ("mkdir docs && printf '\\0' > docs/a.png", "not all of these files are text"),
        (
            "mkdir docs && echo a > docs/a.md && echo b > composer.lock",
            "no approved, finished task",
        ),
        ("mkdir docs && ln -s ../src docs/link", "no approved, finished task"),
        (
            "sed -i.bak s/:3/:9/ .agent-loop/init.json && rm .agent-loop/*.bak",
            "no approved, finished task",
        ),
        ("git rm -q tests/ATest.php", "testA"),
    ] {
        let repo = project();
        repo.sh(script);
        repo.commit();
        repo.run(CI).exits(1).has(why);
    }
}

#[test]
fn a_task_may_mend_a_typo_on_its_way() {
    let repo = project();
    workflow::approve(&repo, "true");
    workflow::work(&repo);
    repo.write("docs/a.md", "1\n2\n3\n4\n");
    repo.run(FINISH).exits(1).has("changed outside the scope: docs/a.md");
    repo.write("docs/a.md", "one\n");
    repo.ok(FINISH);
    repo.commit();
    repo.ok(CI).has("`typos`");
}

#[test]
fn a_misspelt_entry_is_refused() {
    let repo = project();
    repo.replace(".agent-loop/init.json", "max_lines", "max_line");
    repo.refused(1, "workflow status").has("max_line");
}
