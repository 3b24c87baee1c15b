//! `agent-loop init paths`, `tools` and `install-plan`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::assets::open;
use crate::base::project::Project;
use crate::cli::{Exit, Start};
use crate::init::{self, Choices, Probe, Profile};
use crate::ui::{Render, Tag, Ui};

pub(super) fn paths(ui: &Ui, project: &Project) -> Result<Exit> {
    let paths = init::paths(project);
    ui.show_as(&paths, |page| {
        paths.iter().for_each(|(name, path)| page.line(format_args!("{name:<15} {path}")));
    })?;
    Ok(Exit::SUCCESS)
}

/// List which of rg, rtk, git, php, composer and docker are on PATH; runs none
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init tools --refresh")]
pub(super) struct ToolsArgs {
    /// Look again, however young the cache is
    #[arg(long)]
    refresh: bool,
    /// Look again once the cache is this old
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    max_age: u32,
    /// The cache [default: .agent-loop/tool-inventory.json]
    #[arg(long, value_name = "FILE")]
    cache: Option<Utf8PathBuf>,
}

pub(super) fn tools(ui: &mut Ui, start: &Start, args: &ToolsArgs) -> Result<Exit> {
    let (project, settings) = open(ui, start, &Choices::default())?;
    let probe = Probe {
        cache: args.cache.as_deref(),
        max_age_seconds: args.max_age,
        refresh: args.refresh,
    };
    let probed = init::tools(&project, &probe)?;
    let inventory = &probed.inventory;
    ui.show_as(&probed, |page| {
        settings.remarks.render(page);
        for (name, tool) in &inventory.tools {
            match &tool.path {
                Some(path) => page.tagged(Tag::Ok, format_args!("{name}: {path}")),
                None => page.tagged(Tag::Info, format_args!("{name}: not on PATH")),
            }
        }
        let index = &inventory.agent_map_index;
        let (tag, state) =
            if index.present { (Tag::Ok, "exists") } else { (Tag::Info, "is not built yet") };
        page.tagged(tag, format_args!("map: {} {state}", index.path));
        let how = if probed.from_cache { "read from" } else { "written to" };
        page.tagged(
            Tag::Info,
            format_args!("cache: as of {}, {how} {}", inventory.generated_at, probed.cache),
        );
    })?;
    Ok(Exit::SUCCESS)
}

/// Print steps that install an agent's helper programs, for you to review and run
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init install-plan --profile linux --agent claude")]
pub(super) struct PlanArgs {
    /// The system that the agent runs on; powershell means windows
    #[arg(long, ignore_case = true)]
    profile: Profile,
    /// codex, claude, gemini or antigravity
    #[arg(long, value_name = "NAME")]
    agent: String,
}

pub(super) fn install_plan(ui: &mut Ui, start: &Start, args: &PlanArgs) -> Result<Exit> {
    let (_, settings) = open(ui, start, &Choices::default())?;
    let plan = init::install_plan(&settings, args.profile, &args.agent)?;
    ui.show_as(&plan, |page| {
        plan.remarks.render(page);
        page.heading(format_args!(
            "For {} on {}. Nothing was installed.",
            plan.agent, plan.profile
        ));
        for (step, number) in plan.steps.iter().zip(1..) {
            page.line(format_args!("{number}. {}", step.purpose));
            step.command.iter().for_each(|command| page.line(format_args!("     {command}")));
        }
    })?;
    Ok(Exit::SUCCESS)
}
