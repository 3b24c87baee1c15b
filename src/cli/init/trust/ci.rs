//! `agent-loop init ci`

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::non_blank;
use crate::init::Action;
use crate::init::trust::{self, Ci, CiHost, CiWritten};
use crate::ui::{Page, Render, Tag, Ui};

/// Write a CI job that runs the pull-request check; overwrites nothing
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("host").required(true))]
#[command(after_help = "Example:
  agent-loop init ci --github
  agent-loop init ci --gitlab --install-command 'install /opt/tools/agent-loop /usr/local/bin'")]
pub(in crate::cli) struct Args {
    /// For GitHub Actions
    #[arg(long, group = "host")]
    github: bool,
    /// For GitLab CI
    #[arg(long, group = "host")]
    gitlab: bool,
    /// A shell command that puts agent-loop on the PATH or in ~/.local/bin [default: none if
    /// Composer installs it, else download what the CI variable AGENT_LOOP_URL names]
    #[arg(long, value_name = "COMMAND", value_parser = non_blank)]
    install_command: Option<String>,
    /// Only show the job
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<()> {
    let request = Ci {
        host: if args.github { CiHost::Github } else { CiHost::Gitlab },
        install_command: args.install_command.as_deref(),
        dry_run: args.dry_run,
    };
    ui.show(&trust::ci(project, &request)?)
}

impl Render for CiWritten {
    fn render(&self, page: &mut Page) {
        let path = &self.path;
        if self.dry_run {
            page.tagged(Tag::DryRun, path);
            page.block(&self.job);
        } else if self.action == Action::Skip {
            page.tagged(
                Tag::Skip,
                format_args!("{path} exists; --dry-run shows the job to compare"),
            );
        } else {
            page.tagged(Tag::Create, path);
            page.heading("Next:");
            self.steps.iter().for_each(|step| page.line(format_args!("  - {step}")));
        }
    }
}
