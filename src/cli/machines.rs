//! `agent-loop hook` and `mcp`

use std::io::Read;

use anyhow::{Context, Result};

use crate::cli::{Exit, Start};
use crate::init::{Event, Host};
use crate::ui::Ui;
use crate::{hook, mcp};

#[derive(Debug, clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// Answer a coding agent's hook, whose payload is on standard input; `init setup` wires this up
    #[command(after_help = r#"Example:
  echo '{"tool_name": "Write", "tool_input": {"file_path": "a.php"}}' |
    agent-loop hook claude pre-tool"#)]
    Hook {
        /// Who calls, and so the form of the answer
        #[arg(ignore_case = true)]
        host: Host,
        /// What is about to happen
        event: Event,
    },
    /// Serve the workflow to a coding agent, by the Model Context Protocol on standard input and output
    #[command(after_help = "Example:\n  agent-loop mcp -C /srv/shop")]
    Mcp,
}

pub(in crate::cli) fn run(ui: &mut Ui, start: &Start, command: &Command) -> Result<Exit> {
    match *command {
        Command::Hook { host, event } => answer_hook(ui, start, host, event).or_else(|error| {
            ui.error(&error);
            // To a host, 2 means "block": right for a call that went unchecked, endless for a stop.
            Ok(if event == Event::PreTool { Exit::USAGE } else { Exit::FAILURE })
        }),
        Command::Mcp => mcp::serve(start.directory.clone()).map(|()| Exit::SUCCESS),
    }
}

fn answer_hook(ui: &Ui, start: &Start, host: Host, event: Event) -> Result<Exit> {
    let mut payload = Vec::new();
    let mut input = std::io::stdin().take(hook::MAX_PAYLOAD_BYTES as u64 + 1);
    input.read_to_end(&mut payload).context("cannot read standard input")?;
    if let Some(answer) = hook::respond(host, event, &payload, start.directory.as_deref())? {
        ui.raw((answer + "\n").as_bytes())?;
    }
    Ok(Exit::SUCCESS)
}
