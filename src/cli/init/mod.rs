//! `agent-loop init`

mod assets;
mod inspect;
mod manual;
mod project;
mod report;
mod scaffold;
mod setup;
mod trust;

use anyhow::Result;

use super::{Exit, Output, Start};
use crate::base::project::Project;
use crate::init::{Kind, Report};
use crate::ui::Ui;

/// Set a project up, and wire it into coding agents
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop init project
  agent-loop init setup --agent claude
  agent-loop init doctor")]
pub(super) struct InitArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Project(project::Args),
    Scaffold(scaffold::Args),
    Setup(setup::Args),
    #[command(flatten)]
    Trust(trust::Command),
    /// Check the project, the machine and the hooks, and say when each hook last ran
    #[command(after_help = "Example:\n  agent-loop init doctor --check 'composer test'")]
    Doctor {
        #[command(flatten)]
        sources: assets::Sources,
        /// Start this command, to see whether it reports its single tests; repeatable
        #[arg(long, value_name = "COMMAND", value_parser = super::non_blank)]
        check: Vec<String>,
    },
    /// Show where this project keeps each kind of state
    #[command(after_help = "Example:\n  agent-loop init paths --format json")]
    Paths,
    Tools(inspect::ToolsArgs),
    InstallPlan(inspect::PlanArgs),
    /// Show the project's own skills, subagents and hooks, and how each agent's copies stand
    #[command(after_help = "Example:\n  agent-loop init status")]
    Status(assets::Sources),
    Validate(assets::ValidateArgs),
    SyncSkills(assets::SkillsArgs),
    SyncSubagents(assets::SubagentsArgs),
    SyncHooks(assets::HooksArgs),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &InitArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    ui.label_errors("[FAIL]");
    let project = |ui: &mut Ui| start.project(ui);
    match &args.command {
        Command::Project(args) => {
            let project = Project::open_to_set_up(start.directory.as_deref())?;
            ui.shorten_paths(&project.root);
            project::run(ui, &project, args)
        }
        Command::Scaffold(args) => project(ui).and_then(|it| scaffold::run(ui, &it, args)),
        Command::Setup(args) => project(ui).and_then(|it| setup::run(ui, &it, args)),
        Command::Trust(command) => project(ui).and_then(|it| trust::run(ui, &it, command)),
        Command::Paths => project(ui).and_then(|it| inspect::paths(ui, &it)),
        Command::Tools(args) => inspect::tools(ui, start, args),
        Command::InstallPlan(args) => inspect::install_plan(ui, start, args),
        Command::Doctor { sources, check } => {
            assets::report(ui, start, sources, |project, settings| {
                let mut report = crate::init::doctor(project, settings);
                crate::init::describe_test_reports(project, check, &mut report);
                report
            })
        }
        Command::Status(sources) => assets::report(ui, start, sources, crate::init::status),
        Command::Validate(args) => assets::validate(ui, start, args),
        Command::SyncSkills(args) => args.sync.run(ui, start, Kind::Skills, args.root.as_deref()),
        Command::SyncSubagents(args) => {
            args.sync.run(ui, start, Kind::Subagents, args.root.as_deref())
        }
        Command::SyncHooks(args) => args.sync.run(ui, start, Kind::Hooks, args.root.as_deref()),
        Command::Completions(args) => manual::completions(ui, args),
        Command::Man(args) => manual::man(ui, args),
    }
}

fn show(ui: &Ui, report: &Report) -> Result<Exit> {
    ui.show(report)?;
    Ok(Exit::success_if(report.is_ok()))
}
