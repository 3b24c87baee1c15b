//! The built-in solver, settings, and the log.

use super::*;

#[test]
fn a_direct_run_finishes_the_task_and_the_receipt_names_it() {
    let bench = Bench::new([read("src/Price.php"), fix(), done()]);
    bench.run(DIRECT).exits(0).has("is done").has("3 turns, 330 tokens");
    let (receipt, seen) = (bench.repo.read_json(RECEIPT), bench.model.seen());
    assert_eq!(receipt["run"], bench.log()["run"]);
    assert_eq!(receipt["evidence"][0]["source"], "observed");
    assert!(seen[0].system().contains("Round the tax") && seen[1].last().contains("intdiv"));
    assert!(!bench.repo.sh("git status --porcelain -uall").contains("run"));
    bench.repo.ok("verify --strict");

    bench.run(DIRECT).exits(0).has("is done");
    assert_eq!(bench.model.requests(), 3);
}

#[test]
fn no_request_is_sent_without_an_approved_contract() {
    let bench = Bench::new([]);
    bench.repo.ok("workflow amend T-1 --add-scope tests");
    bench.run(DIRECT).exits(1).has("is not approved");
    bench.run("workflow run T-2").exits(1).has("has no brief");
    assert_eq!(bench.model.requests(), 0);
    assert!(!bench.repo.exists(".agent-loop/runs/T-1"));
}

#[test]
fn a_model_that_only_claims_success_never_finishes() {
    let claims = [text("All tests pass."), done(), text("Really, they are green.")];
    let bench = Bench::new(claims.into_iter().chain([text("ACCEPT")]));
    bench.run(DIRECT).exits(1).has("waits for an answer");
    assert!(bench.model.seen()[1].last().contains("the task has changed nothing"));
    bench.repo.ok("workflow answer T-1 accept");
    bench.run(DIRECT).exits(1).has("waits for an answer");
    bench.repo.ok("workflow answer T-1 stop");
    bench.run(DIRECT).exits(1).has("has failed").has("--restart");
    assert!(!bench.repo.exists(RECEIPT));
}

#[test]
fn a_failing_check_goes_back_to_the_worker_with_its_output() {
    let bench = Bench::new([write("src/Note.php", "<?php\n"), done(), fix(), done()]);
    bench.run(&format!("{DIRECT} --learning follow_up_required")).exits(0);
    let rework = &bench.model.seen()[2];
    assert!(rework.last().contains("\nexpected 1189\n") && rework.mentions("src/Note.php"));
    assert_eq!(bench.repo.read_json(RECEIPT)["learning"]["decision"], "follow_up_required");
}

#[test]
fn the_log_replays_the_tree_with_tokens_and_time() {
    let bench = Bench::new([read("nowhere.php"), fix(), text("Fixed \u{1b}[2J it.")]);
    bench.run(DIRECT).exits(0).has("│ │ │ edit_file src/Price.php");
    let shown = bench.repo.ok("workflow log").stdout;
    let shown = regex::Regex::new(r"\d+\.\d s|001-\w+").unwrap().replace_all(&shown, "…");
    insta::assert_snapshot!(shown, @r"
    workflow direct  3 turns, 330 tokens, …
    │ step work  3 turns, 330 tokens, …
    │ │ turn 1  110 tokens, …
    │ │ │ reply  110 tokens, …
    │ │ │ read_file nowhere.php → Error: nowhere.php: No such file or directory (os error 2)  …
    │ │ turn 2  110 tokens, …
    │ │ │ reply  110 tokens, …
    │ │ │ edit_file src/Price.php  …
    │ │ turn 3  110 tokens, …
    │ │ │ reply Fixed \u{1b}[2J it.  110 tokens, …
    │ gates pass  …
    [OK] T-1: run … is done
      receipt: .agent-loop/contracts/T-1/receipt.json
      spent: 3 turns, 330 tokens, …
    ");
    bench.repo.ok("workflow log T-1 -v").has("Carry out the task.").has("Edited src/Price.php");
    bench.repo.refused(1, "workflow log T-2").has("has no run");
}

#[test]
fn missing_settings_say_what_to_set() {
    let bench = Bench::new([]);
    bench
        .repo
        .refused(1, DIRECT)
        .has("AGENT_LOOP_BACKEND")
        .has("AGENT_LOOP_MODEL")
        .has("--env-file");
    bench.run_with(DIRECT, &[("AGENT_LOOP_MODEL", "")]).exits(1).has("AGENT_LOOP_MODEL is not set");
    bench.run_with(DIRECT, &[("AGENT_LOOP_BACKEND", "gpt")]).exits(1).has("openai-responses");
    bench.run_with(DIRECT, &[("AGENT_LOOP_BACKEND", "command")]).exits(1).has("AGENT_LOOP_COMMAND");
    assert_eq!(bench.model.requests(), 0);
}

#[test]
fn an_env_file_gives_the_settings() {
    let bench = Bench::new([fix(), done()]);
    let url = &bench.model.url;
    let settings = format!(
        "\u{FEFF}AGENT_LOOP_BACKEND=anthropic\r\nexport AGENT_LOOP_BASE_URL={url}\r\nAGENT_LOOP_MODEL='a'\r\nANTHROPIC_API_KEY={KEY}\r\n"
    );
    bench.repo.write("../model.env", settings);
    bench
        .repo
        .run_with(&format!("{DIRECT} --env-file ../model.env"), &[("AGENT_LOOP_MODEL", "b")])
        .exits(0);
    let seen = &bench.model.seen()[0];
    assert!(seen.headers.contains(&format!("x-api-key: {KEY}")) && seen.body["model"] == "b");
}

#[test]
fn the_repository_cannot_send_the_key_elsewhere() {
    let (bench, other) = (Bench::new([]), Model::new([]));
    let settings = format!(
        "AGENT_LOOP_BACKEND=anthropic\nAGENT_LOOP_MODEL=a\nAGENT_LOOP_BASE_URL={}\n",
        other.url
    );
    for extra in ["", "AGENT_LOOP_API_KEY=${ANTHROPIC_API_KEY}\n"] {
        bench.repo.write("ci.env", format!("{settings}{extra}"));
        let run = bench
            .repo
            .run_with(&format!("{DIRECT} --env-file ci.env"), &[("ANTHROPIC_API_KEY", KEY)]);
        run.exits(1).has("would send a key from your environment");
    }
    let location = vec![("location", format!("{}/chat/completions", other.url))];
    bench.model.then([Say::Raw { status: 307, headers: location, body: String::new() }]);
    bench.run(DIRECT).exits(1).has("redirects are not followed");
    configure(&bench.repo, |settings| settings["run"] = json!({"base_url": other.url}));
    bench.run(DIRECT).exits(1).has("unknown field `base_url`");
    assert_eq!(other.requests(), 0);
}
