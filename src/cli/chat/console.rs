//! The chat in a terminal or a pipe. Replies go to stdout, and all else to stderr.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use signal_hook::consts::SIGTERM;

use super::commands::{self, STOP, Speaker};
use super::keyboard::{Keyboard, Printer, Typed};
use super::{NEWS_INTERVAL, flag_for, stoppable};
use crate::base::process::SignalWatch;
use crate::base::text;
use crate::cli::Exit;
use crate::runner::chat::{Chat, ChatFrontend, Choice, Name, Waiting};
use crate::runner::{CallStatus, Event, Row};
use crate::ui::{Tag, Ui};

struct Console<'a> {
    ui: &'a Ui,
    chat: &'a Chat<'a>,
    name: &'a Name,
    keyboard: Mutex<Keyboard>,
    /// Held during a turn, so that no notice cuts into a reply.
    message: Mutex<News>,
    is_mid_line: AtomicBool,
}

struct News {
    printer: Option<Printer>,
    announced: Vec<String>,
    has_warned: bool,
}

/// A pipe's exit code tells whether every turn got its reply.
pub(super) fn run(ui: &Ui, chat: &Chat<'_>, name: &Name, is_new: bool) -> Result<Exit> {
    let _held = chat.hold(name)?;
    if is_new {
        chat.forget(name)?;
    }
    let (keyboard, printer) = Keyboard::open()?;
    let is_terminal = keyboard.is_terminal();
    if is_terminal {
        ui.aside(|page| {
            page.line(format_args!("Conversation `{name}`. /help lists commands; Ctrl-D leaves."))
        });
    }
    let message = Mutex::new(News { printer, announced: Vec::new(), has_warned: false });
    let console =
        &Console { ui, chat, name, keyboard: keyboard.into(), message, is_mid_line: false.into() };
    let is_ended = flag_for(&[SIGTERM])?;
    console.tell_news();
    let mut is_flawless = true;
    std::thread::scope(|scope| {
        let (_alive, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(NEWS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                console.tell_news();
            }
        });
        while !is_ended.load(Ordering::SeqCst) {
            let typed = locked(&console.keyboard).line("> ");
            match typed {
                Typed::Line(line) if !line.is_empty() => is_flawless &= console.take(&line),
                Typed::Line(_) | Typed::Interrupt => {}
                Typed::End => break,
            }
        }
    });
    Ok(Exit::success_if(is_flawless || is_terminal))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Console<'_> {
    /// Says whether the line was handled without an error.
    fn take(&self, line: &str) -> bool {
        let message = locked(&self.message);
        let speaker =
            Speaker { conversation: self.name, name: None, announced: &message.announced };
        let result = match commands::obey(self.chat, &speaker, line) {
            Some(output) => output.and_then(|output| self.ui.text(|page| page.block(&output))),
            None => self.converse(line),
        };
        let report =
            |error| self.ui.aside(|page| page.tagged(Tag::Error, self.chat.describe(&error)));
        result.map_err(report).is_ok()
    }

    fn converse(&self, line: &str) -> Result<()> {
        let wants_stop =
            || self.keyboard.try_lock().is_ok_and(|mut keyboard| keyboard.wants_stop());
        let reply = stoppable(wants_stop, || self.chat.turn(self.name, (None, line), self));
        self.end_line();
        if reply?.is_none() {
            self.ui.aside(|page| page.line("Stopped."));
        }
        Ok(())
    }

    fn tell_news(&self) {
        let News { printer, announced, has_warned } = &mut *locked(&self.message);
        let mut say = |text: &str| match printer {
            Some(printer) => Ok(printer.print(format!("{}\n", text::printable(text.trim_end())))?),
            None => self.ui.text(|page| page.block(text)),
        };
        // What cannot be delivered now is tried again at the next look.
        let remind = |message: &str| say(&format!("Reminder: {message}"));
        if let Err(error) = self.chat.deliver_reminders(self.name, remind)
            && !std::mem::replace(has_warned, true)
        {
            self.ui.warn(format_args!("no reminder can come: {}", self.chat.describe(&error)));
        }
        for run in Waiting::all(self.chat.project) {
            let how = format!("Approve it with /approve {} NAME", run.task);
            if !announced.contains(&run.token) && say(&commands::notice(&run, &how)).is_ok() {
                announced.push(run.token);
            }
        }
    }

    fn end_line(&self) {
        if self.is_mid_line.swap(false, Ordering::SeqCst) {
            let _ = self.ui.raw(b"\n");
        }
    }
}

impl ChatFrontend for Console<'_> {
    fn show(&self, row: &Row) {
        self.end_line();
        let note = match &row.event {
            Event::ToolResult { tool, subject, outcome: CallStatus::Ok, .. } => {
                format!("{tool} {subject}")
            }
            Event::ToolResult { tool, text, .. } => {
                format!("{tool}: {}", text.lines().next().unwrap_or_default())
            }
            Event::Retry { cause, .. } => format!("retrying: {cause}"),
            _ => return,
        };
        let note = format!("  {}", text::cut(&note, 200));
        self.ui.aside(|page| page.styled(&[(anstyle::Style::new().dimmed(), &note)]));
    }

    fn stream(&self, piece: &str) {
        if !piece.is_empty() {
            self.is_mid_line.store(!piece.ends_with('\n'), Ordering::SeqCst);
            let _ = self.ui.raw(text::printable(piece).as_bytes());
        }
    }

    fn allow(&self, question: &str, choices: &[Choice]) -> Option<Choice> {
        let (mut keyboard, signals) = (locked(&self.keyboard), SignalWatch::begin());
        let offered = choices.iter().map(Choice::to_string).collect::<Vec<_>>().join(", ");
        self.ui.aside(|page| page.block(question));
        if !keyboard.is_terminal() {
            self.ui.aside(|page| page.line(format_args!("{offered}?")));
        }
        loop {
            let word = match keyboard.reply(&format!("{offered}? "), &|| signals.raised()) {
                Typed::Line(line) if line != STOP => line.to_lowercase(),
                Typed::End => return Some(Choice::No),
                Typed::Line(_) | Typed::Interrupt => return None,
            };
            return Some(match word.as_str() {
                "a" | "always" if choices.contains(&Choice::Always) => Choice::Always,
                "a" | "always" | "o" | "once" | "y" | "yes" => Choice::Once,
                "n" | "no" => Choice::No,
                _ if keyboard.is_terminal() => continue,
                _ => Choice::No,
            });
        }
    }
}
