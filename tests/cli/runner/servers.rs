//! What makers add to the chat completions format, replies that are none, and limits on a reply.

use super::mock::{stream, together};
use super::*;

#[expect(clippy::needless_pass_by_value, reason = "scripts read better without `&`")]
fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"delta": delta, "finish_reason": finish_reason}]})
}

fn raw(status: u16, kind: &str, body: String) -> Say {
    Say::Raw { status, headers: vec![("content-type", kind.into())], body }
}

#[test]
fn signatures_go_back_also_after_a_resume() {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let call = json!({"index": 0, "id": "a", "function": {"name": "list_files", "arguments": {}}});
    let detail = |more| json!({"reasoning_details": [with(json!({"type": "reasoning.text", "index": 0}), more)]});
    let bench = Bench::new([stream(&[
        chunk(detail(json!({"text": "Look "})), None),
        chunk(detail(json!({"text": "first.", "signature": "signed"})), None),
        chunk(json!({"tool_calls": [call]}), None),
        chunk(json!({"tool_calls": [{"index": 0, "extra_content": signature}]}), Some("stop")),
    ])]);
    bench.run(DIRECT).exits(1).has("the script is over");
    bench.model.then([fix(), done()]);
    bench.run(DIRECT).exits(0);
    let request = &bench.model.seen()[2];
    let said = &request.messages()[2];
    assert_eq!(said["tool_calls"][0]["extra_content"], signature);
    assert_eq!(
        said["reasoning_details"],
        json!([{"type": "reasoning.text", "index": 0, "text": "Look first.", "signature": "signed"}])
    );
    assert!(request.last().contains("src/"));
}

#[test]
fn content_may_be_a_list_of_parts() {
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]});
    let parts = json!({"content": [thinking, {"type": "text", "text": "All "}]});
    let reply = stream(&[chunk(parts, None), chunk(json!({"content": "fine."}), Some("stop"))]);
    Bench::new([fix(), reply]).run(DIRECT).exits(0).has("reply All fine.");
}

#[test]
fn an_error_in_the_stream_is_no_reply() {
    let half = || json!({"content": "Half a sen"});
    let bench = Bench::new([
        stream(&[chunk(half(), Some("error"))]),
        fix(),
        stream(&[
            json!({"choices": [{"delta": half(), "finish_reason": "stop", "error": {"message": "Gone"}}]}),
        ]),
        read("src/Price.php"),
        stream(&[chunk(half(), Some("function_call_filter: MALFORMED_FUNCTION_CALL"))]),
        done(),
    ]);
    bench.run(DIRECT).exits(0).has("retry Gone").has("3 turns").lacks("reply Half");
}

#[test]
fn a_refusal_is_no_reply() {
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    let bench = Bench::new([]);
    for (backend, event) in [
        ("openai-compatible", chunk(json!({"refusal": "No."}), Some("stop"))),
        ("openai-compatible", chunk(json!({}), Some("content_filter: PROHIBITED_CONTENT"))),
        (
            "openai-responses",
            json!({"type": "response.completed", "response": {"output": [refusal]}}),
        ),
        ("anthropic", json!({"type": "message_delta", "delta": {"stop_reason": "refusal"}})),
    ] {
        bench.model.then([stream(&[event])]);
        bench.run_with(DIRECT, &[("AGENT_LOOP_BACKEND", backend)]).exits(1).has("declined");
    }
    assert_eq!(bench.model.requests(), 4);
}

#[test]
fn a_reply_past_a_limit_is_refused_once() {
    let (large, calls) = ("x".repeat(9 << 20), vec![bash("touch src/ran"); 129]);
    let bench = Bench::new([]);
    for (backend, say, message) in [
        ("anthropic", raw(200, "application/json", large.clone()), "larger than 8 MB"),
        ("anthropic", raw(200, "text/event-stream", large.repeat(8)), "larger than 64 MB"),
        ("anthropic", raw(400, "text/plain", large), "HTTP 400: xxx"),
        ("anthropic", together(&calls), "more than 128 tool calls"),
        ("openai-compatible", together(&calls), "more than 128 tool calls"),
    ] {
        let before = bench.model.requests();
        bench.model.then([say]);
        bench.run_with(DIRECT, &[("AGENT_LOOP_BACKEND", backend)]).exits(1).has(message);
        assert_eq!(bench.model.requests(), before + 1, "{message}");
    }
    assert!(!bench.repo.exists("src/ran"));
}

#[test]
fn a_stream_that_breaks_off_is_paid_for() {
    let reported = json!({"choices": [], "usage": {"prompt_tokens": 5000, "completion_tokens": 9}});
    for (event, least) in [(reported, 5009), (chunk(json!({"content": "Half"}), None), 500)] {
        let bench = Bench::new([stream(&[event])]);
        bench.run(&format!("{DIRECT} --max-tokens 100")).exits(1).has("100 tokens is spent");
        assert_eq!(bench.model.requests(), 1);
        assert!(bench.log()["spent"]["tokens"].as_u64().unwrap() >= least);
    }
}

#[test]
fn the_time_budget_ends_a_command_and_starts_no_other() {
    let bench = Bench::new([together(&[bash("sleep 100"), bash("touch src/late")])]);
    bench.run(&format!("{DIRECT} --max-seconds 2")).exits(1).has("2 seconds is spent");
    assert!(!bench.repo.exists("src/late"));
}

#[test]
fn a_kill_refunds_neither_tokens_nor_time() {
    let bench = Bench::new([Say::Nothing]);
    let mut child = bench.spawn(DIRECT);
    wait_until(|| bench.model.requests() == 1);
    let noted = bench.run_file("spent.json");
    let is_late = |spent: Value| spent["ms"].as_u64() > Some(1000);
    wait_until(|| serde_json::from_str(&bench.repo.read(&noted)).is_ok_and(is_late));
    child.kill().unwrap();
    child.wait().unwrap();
    bench.run(&format!("{DIRECT} --max-tokens 100")).exits(1).has("100 tokens is spent");
    bench.run(&format!("{DIRECT} --max-seconds 1")).exits(1).has("1 seconds is spent");
    assert_eq!(bench.model.requests(), 1);
}
