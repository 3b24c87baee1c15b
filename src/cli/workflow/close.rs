//! `agent-loop workflow close`

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::ui::Ui;
use crate::workflow::{self, Risk};

/// Close a task whose gates already pass, or whose risk a person accepts; runs nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop workflow close SHOP-1 --status done
  agent-loop workflow close SHOP-1 --status done --accept-risk 'CI is down' --accept-risk-by lead")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// To give a task up, use `session close --status dropped`
    #[arg(long, value_parser = ["done"])]
    status: String,
    /// Close although gates fail, for this reason
    #[arg(long, requires = "accept_risk_by", value_name = "REASON", value_parser = non_blank, allow_hyphen_values = true)]
    accept_risk: Option<String>,
    /// Who accepts the risk; there is no default
    #[arg(long, requires = "accept_risk", value_name = "NAME")]
    accept_risk_by: Option<Actor>,
    /// Sign the waiver with this SSH key: a private key file, or the public key of one in ssh-agent
    #[arg(long, value_name = "KEY", requires = "accept_risk")]
    sign: Option<Utf8PathBuf>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let risk = args.accept_risk.as_deref().zip(args.accept_risk_by.as_ref());
    let closing = workflow::close(
        project,
        &args.task,
        risk.map(|(reason, by)| Risk { reason, by, key: args.sign.as_deref() }).as_ref(),
    )?;
    ui.show(&closing)?;
    Ok(Exit::success_if(closing.assessment.ok))
}
