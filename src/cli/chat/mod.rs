//! `agent-loop session chat`

mod commands;
mod console;
mod keyboard;
mod telegram;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::runner::Setup;
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::process::SignalWatch;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::runner::chat::{Chat, Name};
use crate::ui::Ui;

const TICK: Duration = Duration::from_millis(30);
/// How often reminders and waiting runs are looked for.
const NEWS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(in crate::cli) enum Command {
    Chat(Args),
}

/// Talk to a model about the project, and answer runs that wait
#[derive(Debug, clap::Args)]
#[command(
    after_help = "The model is set up as for `workflow run`. Type /help in the chat for its commands.
--telegram also needs AGENT_LOOP_TELEGRAM_TOKEN and AGENT_LOOP_TELEGRAM_USERS (numeric ids).

Example:
  agent-loop session chat --task SHOP-1
  echo 'Who calls Cart::add?' | agent-loop session chat"
)]
pub(in crate::cli) struct Args {
    /// The task to talk about. If it is approved, the model may change its scope
    #[arg(long, value_name = "TASK")]
    task: Option<TaskId>,
    /// The conversation to continue
    #[arg(long, default_value = "default", conflicts_with = "telegram")]
    name: Name,
    /// Forget the conversation's history first
    #[arg(long)]
    new: bool,
    /// Talk through a Telegram bot, until Ctrl-C
    #[arg(long)]
    telegram: bool,
    #[command(flatten)]
    setup: Setup,
}

pub(in crate::cli) fn run(
    ui: &Ui,
    project: &Project,
    Command::Chat(args): &Command,
) -> Result<Exit> {
    if ui.is_json() {
        refuse!(Invalid, "a chat has no JSON form"; "leave --format out");
    }
    let (env_file, isolation) = (args.setup.env_file.as_deref(), args.setup.isolation());
    let chat = Chat::new(project, args.task.as_ref(), env_file, isolation)?;
    if args.telegram {
        telegram::run(ui, &chat, args.new)
    } else {
        console::run(ui, &chat, &args.name, args.new)
    }
}

/// Runs `turn`, and cancels it once `wants_stop` says so.
fn stoppable<T>(mut wants_stop: impl FnMut() -> bool + Send, turn: impl FnOnce() -> T) -> T {
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut is_stopped = false;
            while !is_over.load(Ordering::SeqCst) {
                is_stopped = is_stopped || wants_stop();
                // Again and again, as the turn may not have begun to listen.
                is_stopped.then(SignalWatch::raise);
                std::thread::sleep(TICK);
            }
        });
        let result = turn();
        is_over.store(true, Ordering::SeqCst);
        result
    })
}

/// A flag for signals that end the chat, where a turn would only take them as a cancellation.
fn flag_for(signals: &[std::ffi::c_int]) -> Result<Arc<AtomicBool>> {
    let flag = Arc::<AtomicBool>::default();
    // Outside a turn they keep ending the process, which the first watch sets up.
    drop(SignalWatch::begin());
    for signal in signals {
        signal_hook::flag::register(*signal, flag.clone())?;
    }
    Ok(flag)
}
