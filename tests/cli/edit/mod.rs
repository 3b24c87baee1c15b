//! `edit`, `edit verify`, and the map's facts in a briefing. All pass with or without PHP.

mod bundles;
mod command;
mod gate;
mod map_facts;
mod mechanical;
mod plans;
mod verdicts;

use serde_json::{Value, json};

use crate::support::{Run, TestRepo};

const BUNDLE: &str = ".agent-loop/edit/T-1";
const LOAN: &str = "src/Loan.php";
const PREPARE: &str = "edit Loan::fee --task T-1 -- Raise the fee.";
const REPLACE: &str = "edit Loan::fee --task T-1 --runner auto --replace-old '* 20' --replace-new '* 25' -- Raise it.";
const VERIFY: &str = "edit verify --bundle .agent-loop/edit/T-1 --run-commands";

fn library() -> TestRepo {
    TestRepo::from_fixture("edit")
}

/// With an approved brief for T-1, whose scope is `src/Loan.php`.
fn library_with_task(validation: &str) -> TestRepo {
    let repo = library();
    repo.ok(&format!(
        "workflow plan T-1 --by ann --goal Fees --file {LOAN} --validation '{validation}'"
    ));
    repo.ok("workflow approve T-1 --by bob");
    repo
}

fn in_bundle(name: &str) -> String {
    format!("{BUNDLE}/{name}")
}

fn bundled(repo: &TestRepo, name: &str) -> Value {
    repo.read_json(&in_bundle(name))
}

fn change_json(repo: &TestRepo, name: &str, change: impl FnOnce(&mut Value)) {
    let mut value = bundled(repo, name);
    change(&mut value);
    repo.write(&in_bundle(name), value.to_string());
}

/// Answers the questions on `Loan::fee` as a reader of the fixture would.
fn answer(repo: &TestRepo) {
    change_json(repo, "agent-result.json", |sheet| {
        sheet["probe_answers"] = json!({
            "probe:incoming-call:001": [r"method:Library\Tests\LoanTest::testFee"],
            "probe:incoming-call:002": r"method:Library\Desk::takeBack",
            "probe:source-location:001": ["src/Loan.php:12-15"],
        });
        for (item, evidence) in sheet["checklist_evidence"].as_object_mut().unwrap() {
            let is_test = item.starts_with("check:verification:");
            *evidence = json!([if is_test { "tests/LoanTest.php" } else { LOAN }]);
        }
    });
}

/// Runs a command with no program to be found, so without PHP too.
fn run_bare(repo: &TestRepo, args: &str) -> Run {
    repo.run_with(args, &[("PATH", "")])
}

/// Makes `script` the project's PHP.
fn use_php(repo: &TestRepo, script: &str) {
    repo.write("../php.sh", script);
    repo.write(".agent-loop/init.json", r#"{"php": ["sh", "../php.sh"]}"#);
}
