//! `agent-loop board`

mod card;
mod columns;
mod external_sync;
mod list;
mod mutation;
mod report;
mod summary;
mod verify;

use anyhow::{Context, Result};

use self::report::Reporter;
pub(super) use self::report::report_usage_error;
use super::{Exit, Output, Start, non_blank};
use crate::base::error::Hint;
use crate::base::project::Project;
use crate::board::{Board, Fault};
use crate::ui::Ui;

/// Keep work on a board of Markdown cards
#[derive(Debug, clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "Example:
  agent-loop board card create --title 'Round totals' --brief 'Round once.' --priority 1
  agent-loop board card move SHOP-1 --to READY
  agent-loop board next-pull --claim --by ann --move-to-doing
  agent-loop board render

Exit codes: 1 bad input, 2 no such card, 3 conflict, 4 verify failed, 5 configuration, 6 provider"
)]
pub(super) struct BoardArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Summary(summary::SummaryArgs),
    Render(list::RenderArgs),
    Lane(list::LaneArgs),
    NextPull(list::NextPullArgs),
    Card(Box<card::CardArgs>),
    Verify(verify::VerifyArgs),
    ExternalSync(external_sync::ExternalSyncArgs),
}

/// The same as `board verify`
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board:verify --format json")]
pub(super) struct VerifyAliasArgs {
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, clap::Args)]
struct Common {
    /// The folder that holds todo/ [default: the project's root]
    #[arg(long, global = true, value_name = "DIR", display_order = 898, value_parser = non_blank)]
    root: Option<String>,
    /// Take the rules from FILE instead of todo/kanban.config.json
    #[arg(long, global = true, value_name = "FILE", display_order = 899, value_parser = non_blank)]
    config: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &BoardArgs) -> Result<Exit> {
    on_board(ui, start, &args.common, |out, board| match &args.command {
        Command::Summary(_) => summary::run(out, board),
        Command::Render(args) => list::render(out, board, args),
        Command::Lane(args) => list::lane(out, board, args),
        Command::NextPull(args) => list::next_pull(out, board, args),
        Command::ExternalSync(args) => external_sync::run(out, board, args),
        Command::Card(args) => card::run(out, board, args),
        Command::Verify(_) => verify::run(out, board),
    })
}

pub(super) fn run_verify_alias(ui: &mut Ui, start: &Start, args: &VerifyAliasArgs) -> Result<Exit> {
    on_board(ui, start, &args.common, verify::run)
}

/// Opens the board for `command`, and reports a failure with the board's own exit codes.
fn on_board(
    ui: &mut Ui,
    start: &Start,
    common: &Common,
    command: impl FnOnce(&Reporter, &Board) -> Result<Exit>,
) -> Result<Exit> {
    ui.use_format(common.output.format);
    ui.label_errors("ERROR:");
    let project = match common.project(ui, start) {
        Ok(project) => project,
        Err(error) => return Reporter::without_project(ui).failure(&error),
    };
    let out = Reporter { ui, now: project.now() };
    let config = common.config.as_ref().map(|file| project.typed_path(file));
    let outcome = Board::open(&project, config.as_deref()).and_then(|board| command(&out, &board));
    outcome.or_else(|error| out.failure(&error))
}

impl Common {
    fn project(&self, ui: &mut Ui, start: &Start) -> Result<Project> {
        let Some(root) = &self.root else { return start.project(ui) };
        let cwd = start.directory.as_deref().unwrap_or(".".into()).canonicalize_utf8();
        let cwd = cwd.context("cannot find the working folder").hint("check the path in -C")?;
        let root =
            cwd.join(root).canonicalize_utf8().ok().filter(|it| it.is_dir()).ok_or_else(|| {
                Fault::Configuration
                    .because(format!("{root} is not a folder"), "check the path in --root")
            })?;
        // The later layout keeps the board inside the project's own folder, and under its lock.
        let Some(above) = root.parent().filter(|_| root.ends_with(".agent-loop")) else {
            ui.shorten_paths(&root);
            return Project::at(root, cwd);
        };
        ui.shorten_paths(above);
        let mut project = Project::at(above.to_owned(), cwd)?;
        project.layout.board = root;
        Ok(project)
    }
}
