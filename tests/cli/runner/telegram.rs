//! `session chat --telegram`, against a mock of the Bot API on loopback.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tiny_http::{Response, Server};

use super::*;

const TOKEN: &str = "123456:dummy-bot-token";
const ANN: i64 = 11;
const BOB: i64 = 22;
const STRANGER: i64 = 99;

#[derive(Default)]
struct Service {
    updates: Vec<Value>,
    sent: Vec<Value>,
    confirmed: Vec<Value>,
    /// Each answers the next call of its method.
    failures: VecDeque<(&'static str, u16, Value)>,
}

struct Telegram {
    server: Arc<Server>,
    service: Arc<Mutex<Service>>,
}

/// Ends the bot, even if a test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Telegram {
    /// It never forgets an update, so only the bot's own offset keeps it from seeing one twice.
    fn new() -> Self {
        let telegram =
            Self { server: Server::http("127.0.0.1:0").unwrap().into(), service: Arc::default() };
        let (server, service) = (telegram.server.clone(), telegram.service.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let Ok(body) = serde_json::from_reader::<_, Value>(request.as_reader()) else {
                    continue;
                };
                let method = request.url().strip_prefix(&format!("/bot{TOKEN}/")).unwrap();
                let mut service = service.lock().unwrap();
                let (status, reply) = match service.failures.pop_front_if(|next| next.0 == method) {
                    Some((_, status, reply)) => (status, reply),
                    None => (200, json!({"ok": true, "result": service.answer(method, body)})),
                };
                let _ = request
                    .respond(Response::from_string(reply.to_string()).with_status_code(status));
            }
        });
        telegram
    }

    fn command(&self, bench: &Bench) -> Command {
        let mut command = bench.command("session chat --telegram --task T-1");
        command.env("AGENT_LOOP_TELEGRAM_URL", format!("http://{}", self.server.server_addr()));
        command
            .envs([("AGENT_LOOP_TELEGRAM_TOKEN", TOKEN), ("AGENT_LOOP_TELEGRAM_USERS", "11, 22")]);
        command
    }

    fn start(&self, bench: &Bench) -> Running {
        Running(self.command(bench).stderr(Stdio::null()).spawn().unwrap())
    }

    fn update(&self, kind: &str, content: Value) {
        let updates = &mut self.service.lock().unwrap().updates;
        let mut update = json!({"update_id": updates.len() + 500});
        update[kind] = content;
        updates.push(update);
    }

    fn say(&self, user: i64, text: &str) {
        self.update(
            "message",
            json!({"from": {"id": user}, "chat": {"id": user, "type": "private"}, "text": text}),
        );
    }

    fn press(&self, user: i64, message: &Value, button: usize) {
        let data = &message["reply_markup"]["inline_keyboard"][0][button]["callback_data"];
        assert!(data.as_str().unwrap().len() <= 64);
        let message = json!({"chat": {"id": user, "type": "private"}});
        self.update(
            "callback_query",
            json!({"id": "q", "from": {"id": user}, "message": message, "data": data}),
        );
    }

    /// All messages, once there are `count`.
    #[track_caller]
    fn sent(&self, count: usize) -> Vec<Value> {
        wait_until(|| self.service.lock().unwrap().sent.len() >= count);
        self.service.lock().unwrap().sent.clone()
    }

    #[track_caller]
    fn confirmation(&self, number: usize) -> Value {
        wait_until(|| self.service.lock().unwrap().confirmed.len() >= number);
        self.service.lock().unwrap().confirmed[number - 1]["text"].clone()
    }
}

impl Service {
    fn answer(&mut self, method: &str, body: Value) -> Value {
        match method {
            "getUpdates" => {
                let is_new =
                    |update: &&Value| update["update_id"].as_i64() >= body["offset"].as_i64();
                return self.updates.iter().filter(is_new).cloned().collect();
            }
            "sendMessage" => self.sent.push(body),
            _ => self.confirmed.push(body),
        }
        true.into()
    }
}

impl Drop for Telegram {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn texts(sent: &[Value]) -> Vec<(i64, &str)> {
    sent.iter()
        .map(|message| (message["chat_id"].as_i64().unwrap(), message["text"].as_str().unwrap()))
        .collect()
}

#[test]
fn each_allowed_user_has_a_conversation_and_nobody_else_gets_a_reply() {
    let (bench, telegram) = (Bench::new([text("To Ann."), text("To Bob.")]), Telegram::new());
    telegram.say(STRANGER, "Hello?");
    telegram.update(
        "message",
        json!({"from": {"id": ANN}, "chat": {"id": -5, "type": "group"}, "text": "All?"}),
    );
    telegram.update("edited_message", json!({}));
    telegram.say(ANN, "I am Ann.");
    telegram.say(BOB, "I am Bob.");
    let _bot = telegram.start(&bench);
    assert_eq!(texts(&telegram.sent(2)), [(ANN, "To Ann."), (BOB, "To Bob.")]);
    assert!(!bench.model.seen()[1].mentions("I am Ann."));
}

#[test]
fn a_restart_neither_loses_nor_repeats_a_message() {
    let (bench, telegram) =
        (Bench::new([text("One."), Say::Nothing, text("Two."), text("Three.")]), Telegram::new());
    telegram.say(ANN, "one");
    telegram.say(ANN, "two");
    let bot = telegram.start(&bench);
    wait_until(|| bench.model.requests() == 2);
    drop(bot);
    telegram.say(ANN, "three");
    let _bot = telegram.start(&bench);
    assert_eq!(texts(&telegram.sent(3)), [(ANN, "One."), (ANN, "Two."), (ANN, "Three.")]);
    assert_eq!(bench.model.seen()[3].messages().len(), 6);
}

#[test]
fn a_long_reply_is_split_and_a_rate_limit_is_waited_out() {
    let long = format!("Start\n{}", "😀".repeat(3000));
    let (bench, telegram) = (Bench::new([text(&long)]), Telegram::new());
    let limit = json!({"ok": false, "error_code": 429, "parameters": {"retry_after": 1}});
    telegram.service.lock().unwrap().failures.push_back(("sendMessage", 429, limit));
    telegram.say(ANN, "Go.");
    let _bot = telegram.start(&bench);
    let sent = telegram.sent(3);
    let parts: Vec<_> = texts(&sent).into_iter().map(|(_, text)| text).collect();
    assert!(parts.iter().all(|part| part.encode_utf16().count() <= 4096));
    assert_eq!(parts.concat(), long);
}

#[test]
fn a_button_counts_only_for_its_question_and_its_user() {
    let script = [write("src/first", "x"), write("src/second", "x"), text("Done.")];
    let (bench, telegram) = (Bench::new(script), Telegram::new());
    telegram.say(ANN, "Write.");
    let _bot = telegram.start(&bench);
    let first = telegram.sent(1).remove(0);
    telegram.press(ANN, &first, 1);
    let second = telegram.sent(2).remove(1);
    telegram.press(STRANGER, &second, 1);
    telegram.press(BOB, &second, 1);
    telegram.press(ANN, &first, 1);
    assert_eq!(
        [telegram.confirmation(2), telegram.confirmation(3)],
        ["This button is out of date."; 2]
    );
    telegram.press(ANN, &second, 0);
    assert_eq!(telegram.sent(3)[2]["text"], "Done.");
    assert!(bench.repo.exists("src/first") && !bench.repo.exists("src/second"));
}

#[test]
fn stop_cancels_the_turn() {
    let (bench, telegram) = (Bench::new([Say::Nothing]), Telegram::new());
    telegram.say(ANN, "Think.");
    let _bot = telegram.start(&bench);
    wait_until(|| bench.model.requests() == 1);
    telegram.say(ANN, "/stop");
    assert_eq!(texts(&telegram.sent(1)), [(ANN, "Stopped.")]);
}

#[test]
fn a_parked_run_reaches_the_users_and_a_stale_button_approves_nothing() {
    let ask = json!({"name": "choose", "kind": "ask", "prompt": "Half up?"});
    let (bench, telegram) =
        (Bench::new(drafted(&[ask, ai("fix")], [fix(), done()])), Telegram::new());
    let _bot = telegram.start(&bench);
    bench.run(RUN).exits(1);
    let stale = telegram.sent(2).remove(0);
    bench.repo.replace(&bench.run_file("solver.json"), "Do the fix part.", "Do more.");
    let fresh = telegram.sent(4).remove(2);
    assert!(fresh["text"].as_str().unwrap().contains("Do more."));
    telegram.press(ANN, &stale, 0);
    telegram.press(BOB, &fresh, 0);
    telegram.confirmation(2);
    bench.repo.ok("workflow solver show T-1").has("it is not approved");

    telegram.press(ANN, &fresh, 0);
    telegram.sent(5);
    bench.repo.ok("workflow solver show T-1").has("approved by Telegram user 11");
    bench.run(RUN).exits(1);
    assert!(telegram.sent(7)[6]["text"].as_str().unwrap().contains("Half up?"));
    telegram.say(BOB, "/answer T-1 Yes.");
    telegram.sent(8);
    bench.run(RUN).exits(0);
    bench.repo.ok("workflow log").has("answer Telegram user 22: Yes.");
}

#[test]
fn the_allow_list_is_mandatory_and_the_token_is_never_shown() {
    let (bench, telegram) = (Bench::new([]), Telegram::new());
    let run = |users: &str| {
        Run::from(
            telegram.command(&bench).env("AGENT_LOOP_TELEGRAM_USERS", users).output().unwrap(),
        )
    };
    for users in ["", "@ann"] {
        run(users).exits(1).has("AGENT_LOOP_TELEGRAM_USERS");
    }
    let echo = |status| json!({"ok": false, "error_code": status, "description": format!("at /bot{TOKEN}/"), "parameters": {"retry_after": 0}});
    telegram
        .service
        .lock()
        .unwrap()
        .failures
        .extend([502, 401].map(|status| ("getUpdates", status, echo(status))));
    run("11").exits(1).has("HTTP 502").has("HTTP 401").lacks("dummy-bot-token");
}
