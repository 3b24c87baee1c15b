//! `agent-loop board external-sync`

use std::time::Duration;

use anyhow::Result;

use super::Reporter;
use crate::base::text;
use crate::board::{Board, Drift, Fault, Provider};
use crate::cli::{Exit, non_blank};
use crate::ui::Page;

const PROVIDER_HINT: &str = "pass --provider-command EXE, a program that takes the query as its \
    argument and prints the issues as JSON; `agent-loop board external-sync --help` shows the form";

/// Compare the cards with the open issues of a tracker; nothing is written
#[derive(Debug, clap::Args)]
#[command(after_help = r#"The provider takes the query as its one argument, and prints:
  {"system": "jira", "issues": [{"key": "SHOP-1", "summary": "Round totals", "status": "Open"}]}

Example:
  agent-loop board external-sync --provider-command tools/github-issues --query 'label:bug'"#)]
pub(super) struct ExternalSyncArgs {
    /// The program that lists the issues: a path, or a name on PATH
    #[arg(long, value_name = "EXE", value_parser = non_blank)]
    provider_command: Option<String>,
    /// What the provider is to look for, in its tracker's own terms
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    /// How long the provider may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
    #[arg(long, hide = true)]
    provider_class: Option<String>,
}

pub(super) fn run(out: &Reporter, board: &Board, args: &ExternalSyncArgs) -> Result<Exit> {
    let command = match (&args.provider_command, &args.provider_class) {
        (Some(command), None) => command,
        (None, None) => {
            return Err(Fault::Configuration.because("no provider is given", PROVIDER_HINT));
        }
        (_, Some(class)) => {
            let reason = format!(
                "--provider-class is gone: this program cannot load the PHP class {class}, but can run a script that calls it"
            );
            return Err(Fault::Configuration.because(reason, PROVIDER_HINT));
        }
    };
    let query = args.query.as_deref().unwrap_or_default();
    let timeout = Duration::from_secs(args.timeout);
    let drift = board.compare_with(&Provider { command, query, timeout })?;
    out.show("external-issue-drift", &drift, |page| render(page, &drift))?;
    Ok(out.name_unreadable(&drift.unreadable))
}

fn render(page: &mut Page, drift: &Drift) {
    page.line(format_args!("{} from {}.", text::count(drift.count, "difference"), drift.system));
    for entry in &drift.entries {
        let card = entry.card_id.as_ref().map_or("-", |id| id.as_str());
        let [local, remote] = [&entry.local_value, &entry.remote_value]
            .map(|value| value.as_deref().filter(|it| !it.is_empty()).unwrap_or("-"));
        page.line(format_args!(
            "[{}] {} ({card}): {local} -> {remote}",
            entry.kind, entry.external_key
        ));
    }
}
