//! `agent-loop workflow run`

use std::cell::{Cell, RefCell};
use std::io::{IsTerminal, stderr, stdin};

use anyhow::Result;
use camino::Utf8PathBuf;

use super::tree::Tree;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::cli::Exit;
use crate::runner::{
    self, Frontend, Isolation, Limits, Options, Proposal, Question, Row, SolverName, Status,
};
use crate::ui::{Render, Ui};

/// Have a model work on an approved task, under supervision; run it again to resume
#[derive(Debug, clap::Args)]
#[command(after_help = "Settings, from the environment or --env-file:
  AGENT_LOOP_BACKEND   anthropic, openai-compatible, openai-responses or command
  AGENT_LOOP_MODEL     the model's name
  AGENT_LOOP_API_KEY   or ANTHROPIC_API_KEY, OPENAI_API_KEY, DEEPSEEK_API_KEY
  AGENT_LOOP_BASE_URL  the server's address; openai-compatible needs it
  AGENT_LOOP_COMMAND   for `command`: an agent that reads a prompt from standard input
  AGENT_LOOP_PASS_ENV, AGENT_LOOP_PASS_FILES
                       variables and hidden files that checks need, separated by commas

Example:
  agent-loop workflow run SHOP-1
  agent-loop workflow run SHOP-1 --solver direct --env-file ~/.config/agent-loop.env")]
pub(in crate::cli) struct Args {
    /// The task's id
    task: TaskId,
    /// Use `direct` or a solver of the project, instead of having one drafted
    #[arg(long, value_name = "NAME")]
    solver: Option<SolverName>,
    /// Start a new run instead of resuming; an approved solver is reused, and no file is reset
    #[arg(long)]
    restart: bool,
    /// Start a new run with a newly drafted solver
    #[arg(long, conflicts_with = "solver")]
    redraft: bool,
    /// Run a solver that nobody has read, and record that
    #[arg(long)]
    auto_approve: bool,
    /// Whether the task taught anything worth keeping [default: none]
    #[arg(long, value_name = "DECISION", hide_possible_values = true)]
    learning: Option<Learning>,
    /// Who starts the run [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// Pause once the run has used this many tokens in all [default: 2000000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Pause once the run has had this many replies in all [default: 200]
    #[arg(long, value_name = "N")]
    max_turns: Option<u64>,
    /// Pause once the run has worked this long in all [default: 3600]
    #[arg(long, value_name = "N")]
    max_seconds: Option<u64>,
    #[command(flatten)]
    setup: Setup,
    /// Also show prompts, replies and tool output
    #[arg(short, long)]
    verbose: bool,
}

/// What each command that calls a model takes.
#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Setup {
    /// Read the settings from this file of NAME=VALUE lines; the environment wins
    #[arg(long, value_name = "FILE")]
    pub(in crate::cli) env_file: Option<Utf8PathBuf>,
    /// Run the model's commands outside the sandbox, asking before each
    #[arg(long, conflicts_with = "no_sandbox")]
    confirm_commands: bool,
    /// Run the model's commands and the checks outside the sandbox
    #[arg(long)]
    no_sandbox: bool,
}

impl Setup {
    pub(in crate::cli) fn isolation(&self) -> Isolation {
        match (self.no_sandbox, self.confirm_commands) {
            (true, _) => Isolation::Nothing,
            (_, true) => Isolation::Consent,
            _ => Isolation::Sandbox,
        }
    }
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let options = Options {
        solver: args.solver.as_ref(),
        restart: args.restart,
        redraft: args.redraft,
        auto_approve: args.auto_approve,
        learning: args.learning,
        by: args.by.as_ref(),
        isolation: args.setup.isolation(),
        limits: Limits {
            tokens: args.max_tokens,
            seconds: args.max_seconds,
            turns: args.max_turns,
        },
        env_file: args.setup.env_file.as_deref(),
    };
    let has_person = stdin().is_terminal() && stderr().is_terminal();
    let terminal = Terminal {
        ui,
        tree: Tree::live(args.verbose).into(),
        has_person,
        showed_solver: false.into(),
    };
    let report = runner::run(project, &args.task, &options, &terminal)?;
    if report.state.status == Status::WaitingForApproval
        && !terminal.showed_solver.get()
        && !ui.is_json()
    {
        ui.show(&runner::proposal(project, &args.task)?)?;
    }
    ui.show(&report)?;
    Ok(Exit::success_if(report.ok))
}

struct Terminal<'a> {
    ui: &'a Ui,
    tree: RefCell<Tree>,
    has_person: bool,
    showed_solver: Cell<bool>,
}

impl Terminal<'_> {
    /// `None` for an empty line, Ctrl-C or Ctrl-D.
    fn read_line(prompt: &str) -> Option<String> {
        let config = rustyline::Config::builder().behavior(rustyline::Behavior::PreferTerm).build();
        let line = rustyline::DefaultEditor::with_config(config).ok()?.readline(prompt).ok()?;
        Some(line.trim().to_owned()).filter(|line| !line.is_empty())
    }
}

impl Frontend for Terminal<'_> {
    fn show(&self, row: &Row) {
        self.ui.aside(|page| self.tree.borrow_mut().add(page, row));
    }

    fn answer(&self, question: &Question) -> Option<String> {
        self.has_person.then_some(())?;
        self.ui.aside(|page| question.render(page));
        Self::read_line(if question.tool.is_some() {
            "yes or no> "
        } else {
            "answer (empty: later)> "
        })
    }

    fn approve(&self, proposal: &Proposal) -> Option<Actor> {
        self.has_person.then_some(())?;
        self.ui.aside(|page| proposal.render(page));
        self.showed_solver.set(true);
        let answer = Self::read_line("Run this solver? [y/N] ")?.to_lowercase();
        ["y", "yes"]
            .contains(&answer.as_str())
            .then(|| Self::read_line("Your name: ")?.parse().ok())?
    }
}
