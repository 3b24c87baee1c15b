//! `agent-loop init setup`

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::base::project::Project;
use crate::cli::Exit;
use crate::init::{self, Host, Setup};
use crate::ui::Ui;

/// Wire a coding agent to the contract: hooks, the MCP server, instructions and a skill
///
/// Your own entries, their order and your comments stay. A second run changes nothing.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop init setup --agent claude
  agent-loop init setup --agent all --remove --dry-run")]
pub(super) struct Args {
    /// The agent; repeatable
    #[arg(long, required = true, value_name = "NAME", value_delimiter = ',')]
    #[arg(ignore_case = true, value_parser = host_or_all())]
    agent: Vec<Option<Host>>,
    /// Take out what `setup` put in
    #[arg(long)]
    remove: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
}

fn host_or_all() -> impl TypedValueParser<Value = Option<Host>> {
    let names = Host::ALL.iter().filter_map(ValueEnum::to_possible_value);
    let all = PossibleValue::new("all").help("Each of these");
    PossibleValuesParser::new(names.chain([all])).map(|name| Host::from_str(&name, true).ok())
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let mut hosts = Host::ALL.to_vec();
    hosts.retain(|host| args.agent.contains(&None) || args.agent.contains(&Some(*host)));
    let request = Setup { hosts: &hosts, remove: args.remove, dry_run: args.dry_run };
    super::show(ui, &init::setup(project, &request)?)
}
