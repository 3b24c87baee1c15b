use super::*;

/// Each probe's id and accepted answers.
fn key_for(repo: &TestRepo, target: &str) -> Value {
    repo.ok(&format!("edit {target} --task T-1 -- x"));
    let key = bundled(repo, "recall/verification-key.json");
    let probes = key["probes"].as_object().unwrap().iter();
    probes.map(|(id, probe)| (id.clone(), probe["accepted_answers"].clone())).collect()
}

#[test]
fn a_method_is_asked_about_its_contract_and_its_calls() {
    assert_eq!(
        key_for(&library(), "MailNotifier::send"),
        json!({
            "probe:implemented-contract:001": [r"method:Library\Notifier::send"],
            "probe:outgoing-call:001": [r"method:Library\Logs::log"],
            "probe:source-location:001": ["src/MailNotifier.php:9-12"],
        })
    );
}

#[test]
fn a_trait_method_gets_its_questions() {
    let repo = library();
    let key = key_for(&repo, "Logs::log");
    assert_eq!(key["probe:incoming-call:001"], json!([r"method:Library\MailNotifier::send"]));
    assert_eq!(
        bundled(&repo, "agent-result.json")["probe_answers"]["probe:incoming-call:001"],
        json!([])
    );
}

#[test]
fn two_calls_on_one_line_are_one_question_with_either_answer() {
    let repo = library();
    assert!(key_for(&repo, "Desk::takeBack").get("probe:outgoing-call:003").is_none());
    let (fee, late) = (r"method:Library\Loan::fee", r"method:Library\Loan::isLate");
    for (given, passed) in
        [(json!(fee), 1), (json!(late), 1), (json!([late, fee]), 1), (json!([fee, "x"]), 0)]
    {
        change_json(&repo, "agent-result.json", |sheet| {
            sheet["probe_answers"]["probe:outgoing-call:002"] = given;
        });
        let verdict = repo.run("edit verify T-1 --format json").json();
        assert_eq!(verdict["knowledge_probes"]["passed"], passed);
    }
}

#[test]
fn only_the_key_holds_an_answer() {
    let repo = library();
    repo.write(
        "tests/DeskTest.php",
        "<?php class DeskTest { function t(Library\\Desk $d) { $d->takeBack(); } }",
    );
    repo.write(
        "src/One.php",
        "<?php class One { function a($x) { $x->b(); $this->c(); } function c() {} }",
    );
    for target in ["Loan::fee", "MailNotifier::send", "Notifier::send", "Desk::takeBack", "One::a"]
    {
        let key = key_for(&repo, target);
        let printed = repo.run(VERIFY).exits(1).to_string();
        let files = repo.sh(&format!(
            "find {BUNDLE} -type f ! -name verification-key.json ! -name '*.sqlite' -exec cat {{}} +"
        ));
        let seen = (printed + &files).replace(r"\\", r"\");
        for answer in key.as_object().unwrap().values().flat_map(|a| a.as_array().unwrap()) {
            let answer = answer.as_str().unwrap().trim_start_matches("method:");
            assert!(!seen.contains(answer), "{target} gives away {answer}");
        }
    }
}

#[test]
fn a_method_with_many_callers_still_has_a_small_bundle() {
    let repo = library();
    let callers: Vec<_> =
        (0..500).map(|n| format!("function m{n}(Loan $l) {{ $l->fee(); }}\n")).collect();
    repo.write(
        "src/Many.php",
        format!("<?php namespace Library; class Many {{\n{}}}", callers.concat()),
    );
    repo.ok(PREPARE);
    let plan = bundled(&repo, "recall/verification-plan.json");
    assert_eq!(plan["knowledge_probes"].as_array().unwrap().len(), 5);
    assert_eq!(plan["checklist"].as_array().unwrap().len(), 23);
    let prompt = repo.read(&in_bundle("prompt.md"));
    assert!(prompt.contains("481 more") && prompt.len() < 12_000, "{prompt}");
}

#[test]
fn an_approved_brief_bounds_the_target_and_adds_its_commands() {
    let repo = library_with_task("grep -q 25 src/Loan.php");
    repo.ok("map build");
    repo.refused(1, "edit Desk::takeBack --task T-1 -- x").has("--add-scope src/Desk.php");
    repo.ok(PREPARE);
    answer(&repo);
    repo.append(LOAN, "// not yet\n");
    repo.run(VERIFY).exits(1).has("approved_validation_command failed");
    repo.replace(LOAN, "* 20", "* 25");
    repo.run("edit verify T-1").exits(1).has("approved_validation_command not_run");
    repo.ok(VERIFY);
}

#[test]
fn a_brief_widened_after_its_approval_opens_no_file() {
    let repo = library_with_task("true");
    repo.ok("map build");
    repo.replace(".agent-loop/contracts/T-1/contract.json", LOAN, "src");
    repo.refused(1, "edit Desk::takeBack --task T-1 -- x").has("not as it was approved");
}
