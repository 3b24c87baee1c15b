//! `agent-loop init signer`

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::ids::Actor;
use crate::base::project::{Approvals, CONFIG_FILE, Project};
use crate::base::text::count;
use crate::init::trust::{self, SignerAdded, SignerRemoved};
use crate::ui::{Page, Render, Tag, Ui};

const EXAMPLE: &str = "Example:\n  agent-loop init signer add lead ~/.ssh/id_ed25519.pub";

/// Say whose SSH keys may sign approvals and waivers
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub(in crate::cli) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List a public key in .agent-loop/allowed_signers
    #[command(after_help = EXAMPLE)]
    Add {
        /// The name that the person passes to --by
        name: Actor,
        /// Their public key
        #[arg(value_name = "KEYFILE")]
        key_file: Utf8PathBuf,
    },
    /// Take a person's keys out of .agent-loop/allowed_signers
    #[command(after_help = "Example:\n  agent-loop init signer remove lead")]
    Remove {
        /// The name that the person passes to --by
        name: Actor,
        /// Only this public key [default: all of theirs]
        #[arg(value_name = "KEYFILE")]
        key_file: Option<Utf8PathBuf>,
    },
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<()> {
    match &args.command {
        Command::Add { name, key_file } => ui.show(&trust::add_signer(project, name, key_file)?),
        Command::Remove { name, key_file } => {
            ui.show(&trust::remove_signer(project, name, key_file.as_deref())?)
        }
    }
}

impl Render for SignerRemoved {
    fn render(&self, page: &mut Page) {
        let (name, path, keys) = (&self.name, self.path, count(self.keys.len(), "key"));
        page.tagged(Tag::Ok, format_args!("{path} no longer lists {keys} for {name}"));
        page.tagged(
            Tag::Note,
            "once this is on the base branch, unmerged tasks that they approved need a new approval",
        );
    }
}

impl Render for SignerAdded {
    fn render(&self, page: &mut Page) {
        let (name, path) = (&self.name, self.path);
        if self.already_listed {
            page.tagged(Tag::Skip, format_args!("{path} already lists that key for {name}"));
        } else {
            page.tagged(Tag::Ok, format_args!("{path} lists the key for {name}"));
            page.tagged(
                Tag::Note,
                "the pull-request check accepts it once it is on the base branch",
            );
        }
        if self.approvals != Approvals::Signed {
            page.tagged(
                Tag::Note,
                format_args!(
                    "to require signatures, set policy.approvals to \"signed\" in {CONFIG_FILE}"
                ),
            );
        }
    }
}
