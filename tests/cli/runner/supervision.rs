//! Critics, checks, jumps, the supervisor and the person.

use super::mock::together;
use super::*;

fn judged() -> Value {
    with(ai("fix"), json!({"rubric": "The tax is rounded."}))
}

#[test]
fn rework_continues_the_workers_conversation_not_the_critics() {
    let claim = call("artifact", json!({"label": "tests", "text": "All green."}));
    let evidence = call("artifact", json!({"label": "proof", "command": CHECK}));
    let first = [
        together(&[write("src/A.php", "<?php // try\n"), claim, done()]),
        reject("Nothing is rounded."),
    ];
    let second =
        [together(&[fix(), evidence, done()]), call("replay", json!({"label": "proof"})), accept()];
    let bench = Bench::new(drafted(&[judged()], first.into_iter().chain(second)));
    bench.run(AUTO).exits(0);
    let seen = bench.model.seen();
    let (worker, critic, rework, second_critic) = (&seen[3], &seen[4], &seen[5], &seen[6]);
    assert!(
        critic.last().contains("a claim, not verified") && critic.last().contains("+<?php // try")
    );
    assert!(!critic.tools().contains(&"bash") && !critic.tools().contains(&"replay"));
    assert!(rework.messages().starts_with(worker.messages()) && !rework.mentions("# Rubric"));
    assert!(rework.last().contains("Nothing is rounded."));
    assert!(
        second_critic.last().contains("the engine ran") && !second_critic.mentions("All green.")
    );
    assert_eq!(seen[7].last(), "exit code 0\n");
}

#[test]
fn an_empty_or_repeated_attempt_costs_no_review_and_the_cap_calls_the_supervisor() {
    let attempts =
        [text(""), done(), reject("No."), done(), text("Use round()."), fix(), done(), accept()];
    let bench = Bench::new(drafted(&[with(judged(), json!({"max_rounds": 3}))], attempts));
    bench.run(AUTO).exits(0).has("empty, or the same as the last");
    let seen = bench.model.seen();
    assert!(
        seen[7].system().contains("has stalled")
            && seen[7].last().contains("```diff")
            && seen[7].tools().is_empty()
    );
    assert!(seen[8].last().contains("Guidance: Use round()."));
}

#[test]
fn the_supervisor_can_accept_a_step_or_stop_the_run() {
    for (ruling, code, message) in
        [("ACCEPT", 0, "is done"), ("STOP: hopeless", 1, "the supervisor said: STOP: hopeless")]
    {
        let work = [fix(), done(), reject("No."), text(ruling)];
        let bench = Bench::new(drafted(&[with(judged(), json!({"max_rounds": 1}))], work));
        bench.run(AUTO).exits(code).has(message);
    }
}

#[test]
fn a_question_waits_in_the_inbox_and_is_answered_on_the_page() {
    let bench = Bench::new([text("Up or to even? [question]"), text("ESCALATE"), fix(), done()]);
    bench.run(DIRECT).exits(1);
    bench.repo.ok("workflow inbox").has("question T-1").has("workflow answer T-1");
    let page = crate::desk::server::Page::serve(&bench.repo, "", &[]);
    let [shown, answered] = page.fill_in("question?id=T-1", "Half up.");
    assert!(shown.contains("Up or to even?") && answered.contains("\"ok\":true"), "{answered}");
    bench.run(DIRECT).exits(0);
    assert_eq!(bench.model.seen()[2].last(), "Half up.");
}

#[test]
fn an_escalated_question_parks_until_it_is_answered() {
    let bench =
        Bench::new([text("Round up or to even? [question]"), text("ESCALATE"), fix(), done()]);
    bench.repo.refused(1, "workflow answer T-1 early").has("has no run");
    for _ in 0..2 {
        let parked = bench.run(&format!("{DIRECT} --format json")).exits(1).json();
        assert_eq!(
            (&parked["status"], &parked["next"]["actor"]),
            (&json!("waiting_for_answer"), &json!("human"))
        );
        assert!(parked["question"]["text"].as_str().unwrap().contains("Round up or to even?"));
    }
    let as_agent = bench.run_with("workflow answer T-1 accept --by lead", &[("CLAUDECODE", "1")]);
    as_agent.exits(1).has("only a person may answer a run");
    bench.repo.ok("workflow answer T-1 'Half up.' --by lead");
    bench.repo.refused(1, "workflow answer T-1 twice").has("waits for no answer");
    bench.run(DIRECT).exits(0);
    assert_eq!(bench.model.seen()[2].last(), "Half up.");
    bench.repo.ok("workflow log").has("answer lead: Half up.");
}

#[test]
fn a_loop_goes_to_the_supervisor_once_and_then_to_the_person() {
    let circles = vec![read("src/Price.php"); 3];
    let bench = Bench::new([circles.clone(), vec![text("Edit it now.")], circles].concat());
    bench.run(DIRECT).exits(1).has("it is in a loop: `read_file`").has("waits for an answer");
    assert_eq!((bench.model.seen()[4].last(), bench.model.requests()), ("Edit it now.", 7));
}

#[test]
fn the_same_look_after_each_new_edit_is_no_loop_but_going_to_and_fro_is() {
    let round = |content: &str| [write("src/Note.php", content), bash("echo no syntax errors")];
    let script = ["a", "b", "c"].map(round).concat().into_iter().chain([fix(), done()]);
    Bench::new(script).run(DIRECT).exits(0).lacks("appeal");
    let script = ["a", "b"].repeat(4).into_iter().map(|content| write("src/Note.php", content));
    let bench = Bench::new(script.take(6).chain([text("ESCALATE")]));
    bench.run(DIRECT).exits(1).has("it is in a loop: `write_file`");
}

#[test]
fn a_failed_check_jumps_back_a_bounded_number_of_times() {
    let check = json!({"name": "test", "kind": "check", "command": CHECK, "back": {"to": "fix", "times": 1}});
    let bench = Bench::new(drafted(
        &[ai("fix"), check],
        [done(), done(), text("Use round()."), fix(), done()],
    ));
    bench.run(AUTO).exits(0).has("back to fix (1 of 1)").has("step fix (visit 3)");
    let seen = bench.model.seen();
    assert!(seen[4].last().contains("\nexpected 1189") && seen[6].last().contains("Use round()."));
}

#[test]
fn typed_outputs_and_answers_steer_loops_and_conditions() {
    let more = json!({"to": "scan", "times": 1, "when": {"output": "scan.more", "is": true}});
    let steps = [
        json!({"name": "choose", "kind": "ask", "prompt": "Add docs?"}),
        with(ai("scan"), json!({"outputs": {"more": "boolean"}, "back": more})),
        json!({"name": "docs", "kind": "check", "command": "touch src/docs", "when": {"output": "choose.answer", "is": "yes"}}),
    ];
    let deliver = |value: Value| call("done", json!({"outputs": {"more": value}}));
    let work = [deliver("yes".into()), deliver(true.into()), fix(), deliver(true.into())];
    let bench = Bench::new(drafted(&steps, work));
    bench.run(AUTO).exits(1).has("Add docs?");
    bench.repo.ok("workflow answer T-1 No");
    bench.run(AUTO).exits(0).has("step scan (visit 2)").has("note skipped");
    assert!(bench.model.seen()[4].last().contains("needs `more`, a boolean"));
    assert!(!bench.repo.exists("src/docs"));
}

#[test]
fn a_step_cannot_get_round_its_tools_or_its_paths() {
    let step = with(
        ai("fix"),
        json!({"tools": ["edit_file", "write_file", "artifact"], "writes": ["src/Price.php"]}),
    );
    let evidence = call("artifact", json!({"label": "x", "command": "touch src/ran"}));
    let calls = together(&[evidence, bash("touch src/ran"), write("src/ran", "")]);
    let bench = Bench::new(drafted(&[step], [calls, fix(), done()]));
    bench.run(AUTO).exits(0);
    assert!(bench.model.seen()[4].results().iter().all(|result| result.starts_with("Denied")));
    assert!(!bench.repo.exists("src/ran"));
}

#[test]
fn a_reproduction_that_does_not_fail_is_caught() {
    let red = json!({"name": "red", "kind": "check", "command": "true", "expect_failure": true});
    let bench = Bench::new(drafted(&[ai("reproduce"), red], [done(), text("STOP")]));
    bench.run(AUTO).exits(1).has("check failed");
    assert!(bench.model.seen()[4].last().contains("had to fail, and did not"));
}

#[test]
fn a_finished_run_is_not_done_once_its_task_is_open_again() {
    let bench = Bench::new([fix(), done()]);
    bench.run(DIRECT).exits(0);
    bench.run(DIRECT).exits(0);
    bench.repo.ok("review comment T-1 --by lead Why?");
    bench.run(DIRECT).exits(1).has("is open again").has("comments");

    // The worker cannot reply, so the run stops at once.
    bench.model.then([done()]);
    bench.run(&format!("{DIRECT} --restart")).exits(1).has("review reply T-1 1");
}

#[test]
fn a_question_leaves_the_inbox_when_the_task_is_finished_by_hand() {
    let bench = Bench::new([text("Up or to even? [question]"), text("ESCALATE")]);
    bench.run(DIRECT).exits(1);
    bench.repo.append("src/Price.php", "// round(\n");
    bench.repo.ok(crate::workflow::FINISH);
    bench.repo.ok("workflow inbox").has("finished T-1").lacks("question");
}
