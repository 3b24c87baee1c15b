//! Budgets, kills and resuming.

use super::mock::together;
use super::*;

#[test]
fn a_spent_budget_survives_and_a_larger_one_resumes() {
    let bench = Bench::new([bash("echo x >> src/calls"), fix(), done()]);
    let limited = format!("{DIRECT} --max-tokens 100");
    for _ in 0..2 {
        bench.run(&limited).exits(1).has("budget of 100 tokens is spent").has("--max-tokens");
        assert_eq!(bench.model.requests(), 1);
    }
    bench.run(&format!("{DIRECT} --max-turns 2")).exits(1).has("budget of 2 turns is spent");
    bench.run(DIRECT).exits(0).has("3 turns, 330 tokens");
    assert_eq!(bench.repo.read("src/calls"), "x\n");
}

#[test]
fn the_time_budget_of_the_settings_ends_a_silent_request() {
    let budget =
        |repo: &TestRepo| configure(repo, |s| s["run"] = json!({"budget": {"seconds": 1}}));
    let bench = Bench::with([Say::Nothing], CHECK, budget);
    bench.run(DIRECT).exits(1).has("budget of 1 seconds is spent");
    assert!(bench.log()["spent"]["ms"].as_u64().unwrap() >= 1000);
}

#[test]
fn a_kill_before_any_reply_repeats_nothing_that_was_finished() {
    let steps = [
        with(ai("first"), json!({"rubric": "It is tidy."})),
        json!({"name": "count", "kind": "check", "command": "echo check >> src/calls"}),
        ai("second"),
    ];
    let first = [bash("echo first >> src/calls"), done(), accept(), text("A note.")];
    let second = [together(&[bash("echo second >> src/calls"), fix()]), done()];
    let script = drafted(&steps, first.into_iter().chain(second));
    let bench = Bench::new(script.iter().flat_map(|say| [Say::Nothing, say.clone()]));
    for killed in 0..script.len() {
        let mut child = bench.spawn(AUTO);
        wait_until(|| bench.model.requests() > 2 * killed);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    bench.run(AUTO).exits(0).has("9 turns");
    assert_eq!(bench.repo.read("src/calls"), "first\ncheck\nsecond\n");
    let seen = bench.model.seen();
    assert_eq!(seen.len(), 2 * script.len());
    assert!(seen.chunks(2).all(|pair| pair[0].body == pair[1].body));
}

#[test]
fn a_run_resumes_from_every_line_of_its_journal() {
    let check = json!({"name": "test", "kind": "check", "command": CHECK});
    let work = [write("src/Price.php", "<?php round(1);\n"), done(), text("A note."), done()];
    let script = drafted(&[ai("first"), check, ai("second")], work);
    let bench = Bench::new(script.clone());
    bench.run(AUTO).exits(0);
    let (file, state) = (bench.run_file("journal.jsonl"), bench.run_file("state.json"));
    let journal = bench.repo.read(&file);
    let lines: Vec<_> = journal.split_inclusive('\n').collect();
    for kept in 0..lines.len() {
        let torn = lines[..kept].concat() + &lines[kept][..9];
        let replies = torn.matches(": reply\"").count();
        bench.repo.write(&file, torn);
        bench.repo.replace(&state, "\"done\"", "\"running\"");
        let before = bench.model.requests();
        bench.model.then(script[replies..].to_vec());
        bench.run(AUTO).exits(0);
        assert_eq!(bench.model.requests() - before, script.len() - replies, "after line {kept}");
    }
}

#[test]
fn a_command_that_a_kill_cut_off_is_not_run_again() {
    let slow = bash(
        "echo slow >> src/calls; while [ -e src/calls ] && [ ! -e ../go ]; do sleep 0.05; done",
    );
    let bench = Bench::new([together(&[bash("echo quick >> src/calls"), slow, fix()]), done()]);
    let mut child = bench.spawn(DIRECT);
    wait_until(|| bench.repo.exists("src/calls") && bench.repo.read("src/calls").contains("slow"));
    child.kill().unwrap();
    child.wait().unwrap();
    bench.repo.write("../go", "");
    bench.run(DIRECT).exits(0);
    assert_eq!(bench.repo.read("src/calls"), "quick\nslow\n");
    assert!(bench.model.seen()[1].results()[1].contains("interrupted during this call"));
}

#[test]
fn two_runs_cannot_overlap_and_ctrl_c_pauses() {
    let bench = Bench::new([fix(), Say::Nothing, done()]);
    let child = bench.spawn(DIRECT);
    wait_until(|| bench.model.requests() == 2);
    bench.run(&format!("{DIRECT} --restart")).exits(1).has("already being run");
    bench.repo.ok("session checkpoint T-1 --title 'The project is not locked'");
    bench.repo.sh(&format!("kill -INT {}", child.id()));
    Run::from(child.wait_with_output().unwrap()).exits(1).has("is paused: it was interrupted");
    bench.run(RUN).exits(0);
}

#[test]
fn a_damaged_run_can_be_restarted() {
    let bench = Bench::new([fix()]);
    bench.run(DIRECT).exits(1);
    bench.repo.write(&bench.run_file("journal.jsonl"), "nonsense\n");
    bench.run(DIRECT).exits(1).has("journal.jsonl:1 is damaged").has("--restart");
    bench.repo.write(&bench.run_file("state.json"), "{");
    bench.model.then([done()]);
    bench.run(&format!("{DIRECT} --restart")).exits(0).has("run 002-");
}
