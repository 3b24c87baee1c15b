//! The console's lines: edited at a terminal, or read from a pipe.

use std::collections::VecDeque;
use std::io::{BufRead, IsTerminal, stdin};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::{DefaultEditor, ExternalPrinter};

use super::TICK;
use super::commands::STOP;
use crate::base::text;

/// Prints above the line that is being edited.
pub(super) type Printer = Box<dyn ExternalPrinter + Send>;

pub(super) struct Keyboard {
    source: Source,
    /// Typed during a turn.
    queued: VecDeque<String>,
}

enum Source {
    Terminal(Box<DefaultEditor>),
    Pipe(Receiver<String>),
}

pub(super) enum Typed {
    Line(String),
    Interrupt,
    End,
}

impl Keyboard {
    pub(super) fn open() -> Result<(Self, Option<Printer>)> {
        let with = |source| Self { source, queued: VecDeque::new() };
        if stdin().is_terminal() {
            let mut editor = DefaultEditor::new()?;
            let printer = editor.create_external_printer().ok().map(|p| Box::new(p) as Printer);
            return Ok((with(Source::Terminal(editor.into())), printer));
        }
        let (sender, lines) = mpsc::sync_channel(0);
        std::thread::spawn(move || {
            let mut lines = stdin().lock().split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(text::decode(&line).trim().to_owned()))
        });
        Ok((with(Source::Pipe(lines)), None))
    }

    pub(super) fn is_terminal(&self) -> bool {
        matches!(self.source, Source::Terminal(_))
    }

    /// The next line, a queued one first. Unlike a reply, the up arrow brings it back.
    pub(super) fn line(&mut self, prompt: &str) -> Typed {
        let typed =
            self.queued.pop_front().map_or_else(|| self.read(prompt, &|| false), Typed::Line);
        if let (Source::Terminal(editor), Typed::Line(line)) = (&mut self.source, &typed) {
            let _ = editor.add_history_entry(line);
        }
        typed
    }

    /// What a person typed before they saw the question is no answer to it. A script's next line is.
    pub(super) fn reply(&mut self, prompt: &str, gives_up: &dyn Fn() -> bool) -> Typed {
        if self.is_terminal() {
            self.queue_typed();
        } else if let Some(line) = self.queued.pop_front() {
            return Typed::Line(line);
        }
        self.read(prompt, gives_up)
    }

    /// Takes a `/stop` that came during a turn. In a pipe it must be the very next line.
    pub(super) fn wants_stop(&mut self) -> bool {
        match &self.source {
            Source::Terminal(_) => self.queue_typed(),
            Source::Pipe(lines) if self.queued.is_empty() => self.queued.extend(lines.try_recv()),
            Source::Pipe(_) => {}
        }
        let found = self.queued.iter().position(|line| line == STOP);
        found.and_then(|at| self.queued.remove(at)).is_some()
    }

    fn read(&mut self, prompt: &str, gives_up: &dyn Fn() -> bool) -> Typed {
        match &mut self.source {
            Source::Terminal(editor) => match editor.readline(prompt) {
                Ok(line) => Typed::Line(line.trim().into()),
                Err(ReadlineError::Interrupted) => Typed::Interrupt,
                Err(_) => Typed::End,
            },
            Source::Pipe(lines) => loop {
                match lines.recv_timeout(TICK) {
                    Ok(line) => return Typed::Line(line),
                    Err(RecvTimeoutError::Disconnected) => return Typed::End,
                    Err(_) if gives_up() => return Typed::Interrupt,
                    Err(_) => {}
                }
            },
        }
    }

    /// Outside the editor a terminal only offers whole lines, so this never waits.
    fn queue_typed(&mut self) {
        #[cfg(unix)]
        while rustix::io::ioctl_fionread(stdin()).is_ok_and(|bytes| bytes > 0) {
            let mut buffer = [0; 4096];
            let Ok(length @ 1..) = rustix::io::read(stdin(), &mut buffer) else { break };
            let typed = text::decode(&buffer[..length]);
            self.queued.extend(typed.lines().map(|line| line.trim().to_owned()));
        }
    }
}
