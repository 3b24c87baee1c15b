//! Runs, chats and edit bundles that earlier releases stored go on. Never regenerate the fixture.

use super::*;

fn stored(script: impl IntoIterator<Item = Say>) -> Bench {
    let repo = TestRepo::from_fixture("formats/1.0-agents");
    // The contract names its base commit, so the history must be the one that it was made on.
    repo.write("../history", include_str!("../../../fixtures/formats/1.0-agents.git-export"));
    repo.sh("git fast-import --quiet --force < ../history && git reset -q");
    Bench { repo, model: Model::new(script) }
}

#[test]
fn a_parked_run_in_format_1_0_keeps_its_approval_and_repeats_no_step() {
    let bench = stored([done()]);
    bench.repo.ok("workflow solver show T-1").has("approved by lead");
    bench.repo.ok("workflow log").has("read_file src/Price.php").has("| Half up?");
    bench.run(RUN).exits(1).has("waits for an answer");
    bench.repo.ok("workflow answer T-1 'Yes, half up.' --by lead");
    bench.run(RUN).exits(0);
    // The stored handoff is blank, so the first step's summary stands in for it.
    let seen = bench.model.seen();
    assert!(
        seen.len() == 1 && seen[0].mentions("It rounds now.") && seen[0].mentions("Yes, half up.")
    );
}

#[test]
fn a_chat_in_format_1_0_keeps_its_turns_its_reminder_and_its_always() {
    let bench = stored([write("src/B.php", "<?php\n"), text("Written.")]);
    let later = [("AGENT_LOOP_NOW", "2026-01-05T11:00:00Z")];
    let child = chat::start(&bench, "--task T-1", &later, "One more.\n");
    Run::from(child.wait_with_output().unwrap()).exits(0).has("Reminder: Tea").lacks("May src");
    assert_eq!(bench.model.seen()[0].results().len(), 2);
    assert!(bench.repo.exists("src/B.php"));
}

#[test]
fn an_edit_bundle_in_format_1_0_keeps_its_verdict_and_can_be_judged_again() {
    let Bench { repo, .. } = stored([]);
    repo.ok("workflow status T-1").has("Edit bundle: verified").lacks("edit_verification");
    repo.append("src/Price.php", "// More.\n");
    repo.ok("workflow status T-1").has("stale");
    repo.ok("map build");

    // The stored sheet gives the target's file as the evidence for a test, which no longer counts.
    let item = "check:verification:4d553d16f2df";
    repo.run("edit verify T-1 --run-commands").exits(1).has(item);
    let sheet = ".agent-loop/edit/T-1/agent-result.json";
    let mut answers = repo.read_json(sheet);
    answers["checklist_evidence"][item] = "tests/PriceTest.php".into();
    repo.write(sheet, answers.to_string());
    repo.ok("edit verify T-1 --run-commands");
}
