//! `agent-loop init project`

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use crate::base::env;
use crate::base::project::Project;
use crate::board::Prefix;
use crate::cli::{Exit, non_blank};
use crate::init::trust::CiHost;
use crate::init::{self, Host, Report, Survey};
use crate::ui::{self, Page, Render, Ui};

/// Set up state, checks, coding agents and a CI job for the project that is here
///
/// What no option says is read from the project. On a terminal it asks for the rest; a script is
/// never asked. It overwrites nothing, and a second run adds only what is missing.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop init project
  agent-loop init project --prefix SHOP --check 'composer test' --agent claude --ci github")]
pub(super) struct Args {
    /// Start task ids with PREFIX [default: made from the project's name]
    #[arg(long)]
    prefix: Option<Prefix>,
    /// A command that every task must pass; repeatable [default: the project's tests]
    #[arg(long, value_name = "COMMAND", value_parser = non_blank)]
    check: Vec<String>,
    /// claude, codex, gemini, copilot, opencode, cursor or none; repeatable [default: those that
    /// have files in the project, else those on the PATH]
    #[arg(long, value_name = "NAMES", value_parser = names::<Host>)]
    agent: Vec<Names<Host>>,
    /// github, gitlab or none [default: by the pipeline files, else by the address of origin]
    #[arg(long, value_name = "NAME", value_parser = names::<CiHost>)]
    ci: Option<Names<CiHost>>,
    /// Ask nothing, even on a terminal
    #[arg(long, short)]
    no_interaction: bool,
    /// Only show what would be written
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Debug)]
struct Names<T>(Vec<T>);

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let seen = Survey::of(project)?;
    let may_ask =
        !args.no_interaction && env::var("CI").is_none() && env::agent_markers().is_empty();
    let ask = |question: &str| may_ask.then(|| ui::ask(question)).flatten();
    let ask_check = || {
        let answer = ask("Which command runs the tests? (Enter for none)")?;
        Some(Vec::from_iter(non_blank(&answer).ok()))
    };
    let hosts = args.agent.iter().flat_map(|names| names.0.clone());
    let survey = Survey {
        prefix: args.prefix.clone().unwrap_or(seen.prefix),
        checks: Some(args.check.clone())
            .filter(|checks| !checks.is_empty())
            .or(seen.checks)
            .or_else(ask_check),
        hosts: (!args.agent.is_empty())
            .then(|| hosts.collect())
            .or(seen.hosts)
            .or_else(|| choose(&ask, "Which coding agents work here?")),
        ci: (args.ci.clone().map(|names| names.0))
            .or(seen.ci)
            .or_else(|| choose(&ask, "Where does CI run?")),
    };
    let report = init::set_up_project(project, &survey, args.dry_run)?;
    let has_check = survey.checks.iter().flatten().chain(&project.config.policy.checks).count() > 0;
    ui.show(&SetUp { report, has_check })?;
    Ok(Exit::SUCCESS)
}

/// Asks until the answer is a list of names.
fn choose<T: ValueEnum>(ask: &dyn Fn(&str) -> Option<String>, question: &str) -> Option<Vec<T>> {
    let mut answer = ask(&format!("{question} ({}; Enter for none)", choices::<T>()))?;
    loop {
        match names(&answer) {
            Ok(names) => return Some(names.0),
            Err(fault) => answer = ask(&format!("{fault}:"))?,
        }
    }
}

fn names<T: ValueEnum>(text: &str) -> Result<Names<T>, String> {
    let words = text.split([',', ' ']).filter(|w| !w.is_empty() && !w.eq_ignore_ascii_case("none"));
    let parse = |word| {
        T::from_str(word, true)
            .map_err(|_| format!("`{word}` is none of {} or none", choices::<T>()))
    };
    words.map(parse).collect::<Result<_, _>>().map(Names)
}

fn choices<T: ValueEnum>() -> String {
    let values = T::value_variants().iter().filter_map(T::to_possible_value);
    values.map(|value| value.get_name().to_owned()).collect::<Vec<_>>().join(", ")
}

#[derive(Serialize)]
struct SetUp {
    #[serde(flatten)]
    report: Report,
    #[serde(skip)]
    has_check: bool,
}

impl Render for SetUp {
    fn render(&self, page: &mut Page) {
        self.report.render(page);
        if self.report.is_dry_run {
            return;
        }
        let check = if self.has_check { "" } else { " --validation COMMAND" };
        page.heading("Next:");
        page.line("  # commit these files on your main branch, then plan a first task");
        page.line(format_args!("  {} workflow plan --goal GOAL --file PATH{check}", ui::program()));
    }
}
