//! `agent-loop review serve`

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::page::Server;
use crate::ui::{Tag, Ui};

/// Serve the inbox, plans, finished work and the board as a page on this machine, and print its address
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop review serve
  agent-loop review serve --by lead --sign ~/.ssh/id_ed25519")]
pub(super) struct Args {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The name that the page starts with [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// Sign approvals with this SSH key: a private key file, or the public key of one in ssh-agent
    #[arg(long, value_name = "KEY")]
    sign: Option<Utf8PathBuf>,
}

pub(super) fn run(ui: &Ui, project: Project, args: &Args) -> Result<Exit> {
    #[derive(Serialize)]
    struct Started {
        url: String,
        read_only: bool,
    }
    let name = project.actor_if_known(args.by.as_ref());
    let key = args.sign.as_ref().map(|key| project.typed_path(key));
    let server = Server::bind(project, args.port.unwrap_or(0), name, key)?;
    let started = Started { url: server.url(), read_only: server.is_read_only() };
    ui.show_as(&started, |page| page.line(&started.url))?;
    ui.aside(|page| {
        if started.read_only {
            page.tagged(Tag::Warn, "this is an agent's shell, so the page is read-only");
        }
        page.line(
            "Open that address in a browser, and keep it to yourself. Ctrl-C stops the page.",
        );
    });
    server.run()?;
    Ok(Exit::SUCCESS)
}
