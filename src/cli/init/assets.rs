//! `agent-loop init validate` and `sync-*`, and the flags that `doctor` and `status` share with them

use anyhow::Result;
use camino::Utf8PathBuf;

use super::show;
use crate::base::diagnostic::Severity;
use crate::base::project::Project;
use crate::cli::{Exit, Start, non_blank};
use crate::init::{self, Choices, Conflicts, Kind, Report, Settings, Sync};
use crate::ui::Ui;

#[derive(Debug, clap::Args)]
pub(super) struct Sources {
    #[command(flatten)]
    config: ConfigFile,
    /// Where the skills are [default: docs/agents/skills]
    #[arg(long, value_name = "DIR", value_parser = non_blank)]
    skills_root: Option<String>,
    /// Where the subagents are [default: docs/agents/subagents]
    #[arg(long, value_name = "DIR", value_parser = non_blank)]
    subagents_root: Option<String>,
    /// Where the Codex hooks are [default: docs/agents/codex-hooks]
    #[arg(long, value_name = "DIR", value_parser = non_blank)]
    hooks_root: Option<String>,
    /// Where the tools are [default: docs/agents/tools]
    #[arg(long, value_name = "DIR", value_parser = non_blank)]
    tools_root: Option<String>,
}

#[derive(Debug, clap::Args)]
struct ConfigFile {
    /// Read folders and aliases from FILE [default: .agent-loop/init.json]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
}

impl Sources {
    fn choices(&self) -> Choices<'_> {
        Choices {
            config: self.config.config.as_deref(),
            skills_root: self.skills_root.as_deref(),
            subagents_root: self.subagents_root.as_deref(),
            hooks_root: self.hooks_root.as_deref(),
            tools_root: self.tools_root.as_deref(),
        }
    }
}

/// These commands judge no task, so they go on where the settings cannot be read.
pub(super) fn open(
    ui: &mut Ui,
    start: &Start,
    choices: &Choices<'_>,
) -> Result<(Project, Settings)> {
    let (project, fault) = Project::open_leniently(start.directory.as_deref())?;
    ui.shorten_paths(&project.root);
    let mut settings = Settings::read(&project, choices)?;
    if let Some(fault) = fault.filter(|_| settings.remarks.lines.is_empty()) {
        settings.remarks.add(Severity::Warn, "settings", project.describe(&fault));
    }
    Ok((project, settings))
}

pub(super) fn report(
    ui: &mut Ui,
    start: &Start,
    sources: &Sources,
    inspect: impl FnOnce(&Project, &Settings) -> Report,
) -> Result<Exit> {
    let (project, settings) = open(ui, start, &sources.choices())?;
    show(ui, &inspect(&project, &settings))
}

/// Check the project's own skills, subagents and Codex hooks
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init validate --kind all")]
pub(super) struct ValidateArgs {
    /// What to check
    #[arg(long, value_parser = ["skills", "subagents", "hooks", "all"])]
    kind: String,
    /// Also check that this agent takes them
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

pub(super) fn validate(ui: &mut Ui, start: &Start, args: &ValidateArgs) -> Result<Exit> {
    let (project, settings) = open(ui, start, &args.sources.choices())?;
    let mut kinds = Kind::ALL.to_vec();
    kinds.retain(|kind| args.kind == "all" || args.kind == kind.to_string());
    show(ui, &init::validate(&project, &settings, &kinds, args.agent.as_deref())?)
}

/// Copy the project's skills to codex, claude, copilot, antigravity, gemini or all
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init sync-skills --agent all --dry-run")]
pub(super) struct SkillsArgs {
    #[command(flatten)]
    pub(super) sync: SyncArgs,
    /// Where the skills are [default: docs/agents/skills]
    #[arg(long = "skills-root", value_name = "DIR", value_parser = non_blank)]
    pub(super) root: Option<String>,
}

/// Copy the project's subagents to copilot, antigravity, gemini or all
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init sync-subagents --agent copilot")]
pub(super) struct SubagentsArgs {
    #[command(flatten)]
    pub(super) sync: SyncArgs,
    /// Where the subagents are [default: docs/agents/subagents]
    #[arg(long = "subagents-root", value_name = "DIR", value_parser = non_blank)]
    pub(super) root: Option<String>,
}

/// Copy the project's own hooks to codex; for agent-loop's hooks, see `setup`
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init sync-hooks --agent codex")]
pub(super) struct HooksArgs {
    #[command(flatten)]
    pub(super) sync: SyncArgs,
    /// Where the hooks are [default: docs/agents/codex-hooks]
    #[arg(long = "hooks-root", value_name = "DIR", value_parser = non_blank)]
    pub(super) root: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct SyncArgs {
    /// Who gets the copies
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Replace what you wrote or edited there; it is kept in .agent-loop/cache/replaced/
    #[arg(long)]
    force: bool,
    /// Keep what you wrote or edited there, and list it in the manifest
    #[arg(long)]
    adopt_existing: bool,
    #[command(flatten)]
    config: ConfigFile,
}

impl SyncArgs {
    pub(super) fn run(
        &self,
        ui: &mut Ui,
        start: &Start,
        kind: Kind,
        root: Option<&str>,
    ) -> Result<Exit> {
        let root_of = |wanted| root.filter(|_| kind == wanted);
        let choices = Choices {
            config: self.config.config.as_deref(),
            skills_root: root_of(Kind::Skills),
            subagents_root: root_of(Kind::Subagents),
            hooks_root: root_of(Kind::Hooks),
            tools_root: None,
        };
        let conflicts = match (self.force, self.adopt_existing) {
            (true, _) => Conflicts::Overwrite,
            (_, true) => Conflicts::Adopt,
            _ => Conflicts::Refuse,
        };
        let (project, settings) = open(ui, start, &choices)?;
        let request = Sync { kind, agent: &self.agent, conflicts, dry_run: self.dry_run };
        show(ui, &init::sync(&project, &settings, &request)?)
    }
}
