//! The chat through a Telegram bot: one thread listens, and this one takes a message at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::commands::{self, STOP, Speaker};
use super::{NEWS_INTERVAL, TICK, flag_for, stoppable};
use crate::base::error::{ErrorKind, refusal};
use crate::base::ids::{self, Actor};
use crate::base::process::SignalWatch;
use crate::cli::Exit;
use crate::runner::Row;
use crate::runner::chat::{
    Bot, BotError, Button, Chat, ChatFrontend, Choice, Incoming, Mailbox, Name, Need, Outgoing,
    Press, Waiting,
};
use crate::ui::Ui;

/// After this, a question that nobody has answered counts as refused.
const PATIENCE: Duration = Duration::from_mins(10);
const STALE: &str = "This button is out of date.";

/// What the two threads share.
struct Line {
    bot: Bot,
    mailbox: Mailbox,
    /// The user whose turn is running, or 0. Their `/stop` makes it 0.
    speaking: AtomicI64,
}

enum Heard {
    Press(Press),
    BotError(String),
    End(anyhow::Error),
}

struct Desk<'a> {
    ui: &'a Ui,
    chat: &'a Chat<'a>,
    line: Arc<Line>,
    heard: Receiver<Heard>,
    /// For putting back the listener's last word, if it comes during a turn.
    echo: Sender<Heard>,
}

pub(super) fn run(ui: &Ui, chat: &Chat<'_>, is_new: bool) -> Result<Exit> {
    let bot = Bot::new(chat)?;
    let _held = chat.hold(&"telegram".parse()?)?;
    for user in bot.users.iter().filter(|_| is_new) {
        chat.forget(&conversation(*user)?)?;
    }
    let line = Arc::new(Line { mailbox: Mailbox::open(chat, &bot)?, bot, speaking: 0.into() });
    let (sender, heard) = mpsc::channel();
    let desk = Desk { ui, chat, line: line.clone(), heard, echo: sender.clone() };
    let is_ended = flag_for(&[SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        line.listen(&sender).map_err(|error| sender.send(Heard::End(error)).is_ok())
    });
    ui.aside(|page| page.line("Listening on Telegram; Ctrl-C leaves."));

    let mut looked = None::<Instant>;
    loop {
        if looked.is_none_or(|at| at.elapsed() >= NEWS_INTERVAL) {
            desk.post_news()?;
            looked = Some(Instant::now());
        }
        desk.flush()?;
        if let Some(press) = desk.next_press()? {
            desk.approve(&press)?;
        }
        let Some(incoming) = desk.line.mailbox.look(|mail| mail.inbox.front().cloned()) else {
            continue;
        };
        let reply = desk
            .take(&incoming)
            .unwrap_or_else(|error| format!("Error: {}", chat.describe(&error)));
        if is_ended.load(Ordering::SeqCst) {
            // The incoming stays for the next start.
            return Ok(Exit::SUCCESS);
        }
        desk.line.mailbox.change(|mail| {
            mail.inbox.pop_front();
            mail.outbox.extend(Outgoing::split(incoming.user, &reply, Vec::new()));
        })?;
    }
}

fn conversation(user: i64) -> Result<Name> {
    Ok(format!("telegram-{user}").parse()?)
}

fn actor(user: i64) -> Result<Actor> {
    Ok(format!("Telegram user {user}").parse()?)
}

impl Line {
    fn listen(&self, tell: &Sender<Heard>) -> Result<()> {
        loop {
            let updates = match self.bot.poll(self.mailbox.look(|mail| mail.offset)) {
                Ok(updates) => updates,
                Err(BotError { cause, wait: Some(wait) }) => {
                    let _ = tell.send(Heard::BotError(cause));
                    std::thread::sleep(wait);
                    continue;
                }
                Err(BotError { cause, wait: None }) => {
                    return Err(refusal(
                        ErrorKind::External,
                        cause,
                        "check the token, and that the bot has no webhook or other listener",
                    ));
                }
            };
            if updates.is_empty() {
                // A server that does not hold the poll must not be hammered.
                std::thread::sleep(TICK);
            }
            for update in updates {
                let stops_turn = |(user, text): &(i64, &str)| {
                    let order = Ordering::SeqCst;
                    text.trim() == STOP
                        && self.speaking.compare_exchange(*user, 0, order, order).is_ok()
                };
                let incoming = self.bot.text_of(&update).filter(|incoming| !stops_turn(incoming));
                self.mailbox.receive(
                    &update,
                    incoming.map(|(user, text)| (user, self.bot.mask(text.trim()))),
                )?;
                if let Some(press) = self.bot.press_of(&update) {
                    let _ = tell.send(Heard::Press(press));
                }
            }
        }
    }
}

impl Desk<'_> {
    fn take(&self, incoming: &Incoming) -> Result<String> {
        let (name, speaking) = (conversation(incoming.user)?, &self.line.speaking);
        let announced = self.line.mailbox.look(|mail| mail.announced.clone());
        let speaker = Speaker {
            conversation: &name,
            name: Some(actor(incoming.user)?),
            announced: &announced,
        };
        if let Some(output) = commands::obey(self.chat, &speaker, &incoming.text) {
            return output;
        }
        speaking.store(incoming.user, Ordering::SeqCst);
        let frontend = User { desk: self, id: incoming.user };
        let turn = || self.chat.turn(&name, (Some(incoming.id), &incoming.text), &frontend);
        let reply = stoppable(|| speaking.load(Ordering::SeqCst) == 0, turn);
        speaking.store(0, Ordering::SeqCst);
        Ok(match reply? {
            Some(reply) if reply.trim().is_empty() => "(no reply)".into(),
            Some(reply) => reply,
            None => "Stopped.".into(),
        })
    }

    /// Waits a moment for one.
    fn next_press(&self) -> Result<Option<Press>> {
        match self.heard.recv_timeout(TICK) {
            Ok(Heard::Press(press)) => return Ok(Some(press)),
            Ok(Heard::End(error)) => return Err(error),
            Ok(Heard::BotError(cause)) => self.ui.warn(cause),
            Err(_) => {}
        }
        Ok(None)
    }

    /// A solver's button names that solver and its user, so it needs no memory to stay true.
    fn approve(&self, press: &Press) -> Result<()> {
        let (project, user) = (self.chat.project, press.user);
        let is_meant = |run: &Waiting| press.data == approval_data(run, user);
        let Some(run) = Waiting::all(project).into_iter().find(is_meant) else {
            self.line.bot.confirm(press, STALE);
            return Ok(());
        };
        let outcome = run.approve(project, &actor(user)?, None).map(|()| commands::recorded(&run));
        self.line.bot.confirm(press, "");
        let text = outcome.unwrap_or_else(|error| format!("Error: {}", self.chat.describe(&error)));
        self.post(user, &text, Vec::new())
    }

    fn post_news(&self) -> Result<()> {
        let Line { bot, mailbox, .. } = &*self.line;
        for user in &bot.users {
            let remind =
                |message: &str| self.post(*user, &format!("Reminder: {message}"), Vec::new());
            self.chat.deliver_reminders(&conversation(*user)?, remind)?;
        }
        for run in Waiting::all(self.chat.project) {
            if mailbox.look(|mail| mail.announced.contains(&run.token)) {
                continue;
            }
            let text = commands::notice(&run, "To decline, leave it as it is.");
            let has_button =
                matches!(&run.need, Need::Approval(proposal) if !proposal.needs_signature);
            let messages = bot.users.iter().flat_map(|user| {
                let button =
                    Button { text: "Approve".into(), callback_data: approval_data(&run, *user) };
                Outgoing::split(*user, &text, has_button.then_some(button).into_iter().collect())
            });
            mailbox.change(|mail| {
                mail.outbox.extend(messages);
                mail.announced.push(run.token.clone());
            })?;
        }
        Ok(())
    }

    fn post(&self, user: i64, text: &str, buttons: Vec<Button>) -> Result<()> {
        self.line.mailbox.change(|mail| mail.outbox.extend(Outgoing::split(user, text, buttons)))
    }

    /// Sends in order, and stops after waiting out a failure that may pass.
    fn flush(&self) -> Result<()> {
        let Line { bot, mailbox, .. } = &*self.line;
        while let Some(message) = mailbox.look(|mail| mail.outbox.front().cloned()) {
            if let Err(BotError { cause, wait }) = bot.send(&message) {
                self.ui.warn(cause);
                if let Some(wait) = wait {
                    std::thread::sleep(wait);
                    break;
                }
            }
            mailbox.change(|mail| drop(mail.outbox.pop_front()))?;
        }
        Ok(())
    }
}

fn approval_data(run: &Waiting, user: i64) -> String {
    format!("{} {user}", run.token)
}

struct User<'a> {
    desk: &'a Desk<'a>,
    id: i64,
}

impl User<'_> {
    fn ask(&self, question: &str, choices: &[Choice]) -> Result<Option<Choice>> {
        let (desk, token) = (self.desk, ids::random_hex(16));
        let data = |choice: &Choice| format!("{token} {choice}");
        let button =
            |choice: &Choice| Button { text: choice.to_string(), callback_data: data(choice) };
        desk.post(self.id, question, choices.iter().map(button).collect())?;
        let (asked, signals) = (Instant::now(), SignalWatch::begin());
        while asked.elapsed() < PATIENCE {
            desk.flush()?;
            if signals.raised() {
                return Ok(None);
            }
            let Some(press) = desk.next_press()? else { continue };
            match choices.iter().find(|choice| press.user == self.id && press.data == data(choice))
            {
                Some(choice) => {
                    desk.line.bot.confirm(&press, &choice.to_string());
                    return Ok(Some(*choice));
                }
                None => desk.approve(&press)?,
            }
        }
        Ok(Some(Choice::No))
    }
}

/// Telegram gets the reply whole, and no account of the tools.
impl ChatFrontend for User<'_> {
    fn show(&self, _: &Row) {}

    fn stream(&self, _: &str) {}

    fn allow(&self, question: &str, choices: &[Choice]) -> Option<Choice> {
        self.ask(question, choices).map_err(|error| self.desk.echo.send(Heard::End(error))).ok()?
    }
}
