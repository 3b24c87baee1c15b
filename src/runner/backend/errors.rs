//! Sorting a server's errors by what can be done about them.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::Fault;
use crate::base::clock::Time;
use crate::base::text;

/// Few servers have a code for a full context, so their words have to do.
const OVERFLOW_MARKS: [&str; 15] = [
    "context_length_exceeded",
    "exceed_context_size",
    "request_too_large",
    "context length",
    "context limit",
    "context size",
    "context window",
    "exceeds the maximum number of tokens allowed",
    "exceeded model token limit",
    "input is too long",
    "max input length",
    "maximum input length",
    "maximum prompt length",
    "prompt is too long",
    "reduce the length of the messages",
];

/// An answer with a status other than 2xx.
pub(super) fn of_status(status: u16, headers: &HeaderMap, body: &str) -> Fault {
    let cause = format!("HTTP {status}: {}", message_in(body));
    let is_transient = match header(headers, "x-should-retry") {
        Some(advice) => advice == "true",
        None => matches!(status, 408 | 409 | 429 | 500..) && !body.contains("insufficient_quota"),
    };
    if status == 413 || (status != 429 && is_overflow(body)) {
        return Fault::Overflow;
    }
    if is_transient {
        return Fault::Transient { cause, wait: wait_asked_for(headers) };
    }
    let hint = match status {
        401 | 403 => "check AGENT_LOOP_API_KEY",
        402 | 429 => "check the account's balance and limits",
        300..=399 => "redirects are not followed: set AGENT_LOOP_BASE_URL to the final address",
        _ => "check AGENT_LOOP_BACKEND, AGENT_LOOP_BASE_URL and AGENT_LOOP_MODEL",
    };
    Fault::Final { cause, hint }
}

/// An error that follows HTTP 200.
pub(super) fn of_event(data: &str) -> Fault {
    let cause = message_in(data);
    if is_overflow(&cause) || data.contains("context_length_exceeded") {
        Fault::Overflow
    } else if ["invalid_request_error", "insufficient_quota"].iter().any(|m| data.contains(m)) {
        Fault::Final { cause, hint: "check the model's name and the account's limits" }
    } else {
        Fault::transient(cause)
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn is_overflow(body: &str) -> bool {
    let body = body.to_lowercase();
    OVERFLOW_MARKS.iter().any(|mark| body.contains(mark))
}

fn message_in(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [
        "/error/message",
        "/0/error/message",
        "/choices/0/error/message",
        "/response/error/message",
        "/message",
        "/error",
    ];
    let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    text::one_line(text::cut(message.trim(), 500)).into_owned()
}

fn wait_asked_for(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header(headers, "retry-after")?).ok()?;
        Some(date.timestamp().duration_since(Time::now().instant()?).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after"));
    Duration::try_from_secs_f64(seconds.or_else(until_date)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_maker_has_its_words_for_a_full_context() {
        let is_full =
            |status, body| matches!(of_status(status, &HeaderMap::new(), body), Fault::Overflow);
        for message in [
            "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            "input length and `max_tokens` exceed context limit: 7 + 2 > 8",
            "Input is too long for requested model.",
            "This model's maximum prompt length is 8 but the request contains 9 tokens.",
            "The input (9 tokens) is longer than the model's context length (8 tokens).",
        ] {
            assert!(is_full(400, message) && !is_full(429, message), "{message}");
            assert!(matches!(of_event(message), Fault::Overflow), "{message}");
        }
        assert!(!is_full(400, "max_tokens is too large"));
    }
}
