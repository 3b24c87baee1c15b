//! `agent-loop workflow close`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::shown::{Timeout, decision_place};
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::relay::Relay;
use crate::cli::{Exit, non_blank};
use crate::task::places;
use crate::ui::Ui;
use crate::workflow::{self, Close, Risk};

/// Close a task whose records are complete, or whose risk a person accepts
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
    #[command(flatten)]
    timeout: Timeout,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let risk = args.accept_risk.as_deref().zip(args.accept_risk_by.as_ref());
    let key = args.sign.as_ref().map(|key| project.typed_path(key));
    let risk = risk.map(|(reason, by)| Risk { reason, by, key: key.as_deref() });
    let project = &if risk.is_some() {
        decision_place(ui, project, &args.task)?
    } else {
        places::ensure_here(project, &args.task)?;
        project.clone()
    };
    let request = Close { risk, reason: None, setup: args.timeout.setup() };
    let mut relay = Relay::for_task(ui);
    let closing = workflow::close(project, &args.task, &request, &mut relay)?;
    let exit = Exit::success_if(closing.assessment.ok);
    relay.show_closing(closing)?;
    Ok(exit)
}
