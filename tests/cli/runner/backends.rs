//! Each maker's format, and what is done about each kind of failure.

use super::mock::{failure, stream, together};
use super::*;

const HTTP: [&str; 3] = ["anthropic", "openai-compatible", "openai-responses"];

fn run_on(bench: &Bench, backend: &str) -> Run {
    bench.run_with(DIRECT, &[("AGENT_LOOP_BACKEND", backend)])
}

fn keys(body: &Value) -> String {
    body.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn anthropic_gets_its_format_and_its_thinking_back() {
    let start = |index: usize, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |delta: Value| json!({"type": "content_block_delta", "index": 0, "delta": delta});
    let thinking = stream(&[
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 100, "output_tokens": 1}}}),
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(json!({"type": "thinking_delta", "thinking": "Größe?"})),
        delta(json!({"type": "signature_delta", "signature": "signed"})),
        start(1, json!({"type": "redacted_thinking", "data": "opaque"})),
        start(2, json!({"type": "tool_use", "id": "toolu_1", "name": "done", "input": {}})),
        json!({"type": "a_later_invention"}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ]);
    let bench = Bench::new([thinking, fix(), text("Done.")]);
    run_on(&bench, "anthropic").exits(0).has("330 tokens");
    let seen = bench.model.seen();
    let (request, messages) = (&seen[2], seen[2].messages());
    assert_eq!(request.path, "/v1/messages");
    assert!(request.headers.contains(&"anthropic-version: 2023-06-01".into()));
    assert_eq!(keys(&request.body), "model max_tokens stream cache_control system messages tools");
    assert_eq!(keys(&request.body["tools"][0]), "name description input_schema");
    assert_eq!(
        messages[1]["content"],
        json!([
            {"type": "thinking", "thinking": "Größe?", "signature": "signed"},
            {"type": "redacted_thinking", "data": "opaque"},
            {"type": "tool_use", "id": "toolu_1", "name": "done", "input": {}},
        ])
    );
    let after = &messages[2]["content"];
    assert_eq!([&after[0]["type"], &after[1]["type"]], ["tool_result", "text"]);
    assert_eq!(
        messages[3]["content"].as_array().unwrap().len(),
        1,
        "an empty text block went back"
    );
    assert!(messages.starts_with(seen[1].messages()));
    assert_eq!(
        [&seen[0].body["system"], &seen[0].body["tools"]],
        [&request.body["system"], &request.body["tools"]]
    );
}

#[test]
fn chat_completions_get_their_format_and_their_reasoning_back() {
    let whole_call = json!({"function": {"name": "list_files", "arguments": "{}"}});
    let delta = json!({"reasoning_content": "Look first.", "tool_calls": [whole_call]});
    let without_id_or_usage =
        stream(&[json!({"choices": [{"delta": delta, "finish_reason": "stop"}]})]);
    let bench = Bench::new([without_id_or_usage, fix(), done()]);
    bench.run_with(DIRECT, &[("AGENT_LOOP_LIMIT_FIELD", "max_completion_tokens")]).exits(0);
    let request = &bench.model.seen()[1];
    assert_eq!(request.path, "/v1/chat/completions");
    assert!(request.headers.contains(&format!("authorization: bearer {KEY}")));
    assert_eq!(
        keys(&request.body),
        "model max_completion_tokens stream stream_options messages tools"
    );
    assert_eq!(keys(&request.body["tools"][0]["function"]), "name description parameters");
    assert_eq!(request.messages()[2]["reasoning_content"], "Look first.");
    assert!(request.last().contains("src/"));
    assert!(bench.log()["spent"]["tokens"].as_u64().unwrap() > 500);
}

#[test]
fn calls_that_share_an_index_are_told_apart_by_their_ids() {
    let chunk = |id: &str, path: &str| {
        let function =
            json!({"name": "list_files", "arguments": json!({"path": path}).to_string()});
        let delta = json!({"tool_calls": [{"index": 0, "id": id, "function": function}]});
        json!({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]})
    };
    let bench = Bench::new([stream(&[chunk("a", "src"), chunk("b", "tests")]), fix(), done()]);
    bench.run(DIRECT).exits(0);
    let seen = bench.model.seen();
    assert!(
        matches!(seen[1].results()[..], [a, b] if a.starts_with("Price.") && b.starts_with("PriceTest."))
    );
}

#[test]
fn responses_get_their_format_and_their_items_back() {
    let bench = Bench::new([fix(), text("Done.")]);
    run_on(&bench, "openai-responses").exits(0).has("220 tokens").has("reply Done.");
    let request = &bench.model.seen()[1];
    assert_eq!(request.path, "/v1/responses");
    assert_eq!(
        keys(&request.body),
        "model max_output_tokens stream store include instructions input tools"
    );
    assert_eq!(keys(&request.body["tools"][0]), "type name description parameters strict");
    let input = &request.body["input"];
    assert_eq!(input[1]["encrypted_content"], "sealed");
    assert_eq!(
        input[3],
        json!({"type": "function_call_output", "call_id": "call_1_0", "output": "Edited src/Price.php."})
    );
}

#[test]
fn rate_limits_server_errors_and_broken_streams_are_retried() {
    let error =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    for backend in HTTP {
        let cut_off =
            stream(&[json!({"type": "ping", "choices": [{"delta": {"content": "Half"}}]})]);
        let first = [failure(429, &error), failure(529, &error), cut_off, fix()];
        let bench =
            Bench::new(first.into_iter().chain([stream(std::slice::from_ref(&error)), done()]));
        run_on(&bench, backend)
            .exits(0)
            .has("retry HTTP 429: Overloaded")
            .has("the stream broke off");
        assert_eq!(bench.model.requests(), 6, "{backend}");
    }
}

#[test]
fn what_a_retry_cannot_mend_pauses_the_run() {
    let bench = Bench::new([]);
    let error = |message: &str| json!({"error": {"message": message}});
    let long_wait = Say::Raw {
        status: 429,
        headers: vec![("retry-after", "3600".into())],
        body: String::new(),
    };
    for (script, message) in [
        (vec![failure(401, &error(&format!("{KEY} is wrong")))], "check AGENT_LOOP_API_KEY"),
        (vec![failure(429, &error("insufficient_quota"))], "balance"),
        (vec![long_wait], "a pause of 3600 s"),
        (vec![failure(500, &error("Oops")); 4], "HTTP 500: Oops (4 attempts)"),
        (vec![failure(400, &error("prompt is too long"))], "does not fit the model's context"),
    ] {
        let expected = bench.model.requests() + script.len();
        bench.model.then(script);
        bench.run(DIRECT).exits(1).has("is paused").has(message).lacks(KEY);
        assert_eq!(bench.model.requests(), expected, "{message}");
    }
    bench.model.then([fix(), done()]);
    bench.run(DIRECT).exits(0);
}

#[test]
fn bad_arguments_go_back_to_the_model_and_leave_a_sound_history() {
    for backend in HTTP {
        let broken = Say::Calls(vec![("write_file".into(), "{\"path\": \"src/unclosed".into())]);
        let bench =
            Bench::new([together(&[broken, call("read_file", json!({"file": 1}))]), fix(), done()]);
        run_on(&bench, backend).exits(0);
        let request = &bench.model.seen()[1];
        assert!(request.mentions("EOF while parsing") && request.mentions("missing field `path`"));
        assert!(!request.mentions("src/unclosed"), "{backend}");
    }
}

#[test]
fn a_full_context_is_shortened_and_stays_so_after_a_resume() {
    let overflow =
        json!({"error": {"code": 400, "type": "exceed_context_size_error", "message": "too big"}});
    let script = [read("big.txt"), failure(400, &overflow), fix()];
    let bench = Bench::with(script, CHECK, |repo| repo.write("big.txt", "ä".repeat(80_000)));
    bench.run(DIRECT).exits(1).has("the history is shortened");
    bench.model.then([done()]);
    bench.run(DIRECT).exits(0);
    let seen = bench.model.seen();
    assert!(seen[1].last().len() > 99_000 && seen[1].last().ends_with("go on with first_line 1]"));
    assert!(seen[2].last().len() < 3000 && seen[2].mentions("Carry out the task."));
    assert!(seen[4].messages().starts_with(seen[2].messages()));
}

#[test]
fn a_call_in_a_reply_that_was_cut_does_not_run() {
    let function = json!({"name": "write_file", "arguments": "{\"path\": \"src/Half.php\", \"content\": \"\"}"});
    let delta = json!({"tool_calls": [{"index": 0, "id": "a", "function": function}]});
    let cut = stream(&[json!({"choices": [{"delta": delta, "finish_reason": "length"}]})]);
    let bench = Bench::new([cut, fix(), done()]);
    bench.run(DIRECT).exits(0);
    assert!(
        !bench.repo.exists("src/Half.php") && bench.model.seen()[1].last().contains("output limit")
    );
}

#[test]
fn an_installed_agent_drafts_reviews_and_works_without_a_key() {
    let bench = Bench::new([]);
    let define = json!({"tool": "define_workflow", "arguments": solver(&[ai("fix")])});
    let agent = format!(
        r#"prompt=$(cat); env >> ../seen; echo "$prompt" >> ../seen
        case "$AGENT_LOOP_ROLE $prompt" in
        reviewer*) echo 'Fine. {{"tool": "verdict", "arguments": {{"verdict": "accept"}}}}' ;;
        planner*define_workflow*) echo '{define}' ;;
        planner*) echo 'size: simple' ;;
        *"gates fail"*) rm stray; echo Removed. ;;
        *) echo '// round(' >> src/Price.php; touch stray; echo Fixed. ;;
        esac"#
    );
    bench.repo.write("../agent", agent);
    let env = [("AGENT_LOOP_BACKEND", "command"), ("AGENT_LOOP_COMMAND", "sh ../agent")];
    bench.run_with(AUTO, &env).exits(0).has("outside the scope: stray");
    let seen = bench.repo.read("../seen");
    assert!(seen.contains("Do the fix part.") && !seen.contains(KEY));
    assert_eq!(bench.model.requests(), 0);
}
