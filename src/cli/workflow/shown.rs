//! What several workflow commands take and show.

use std::time::Duration;

use anyhow::Result;

use crate::base::diff;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::step::{Next, Role};
use crate::cli::{Exit, non_blank};
use crate::judge::Judged;
use crate::proof::{self, NamedTest, Setup};
use crate::task::contract::{Allowance, Brief, Kind};
use crate::task::{Task, places};
use crate::ui::Ui;
use crate::ui::{Page, Render, Tag};
use crate::workflow::Noted;
use crate::workflow::{Closing, Planned, Remarks, Validated};

/// How many of a gate's tests or lines are shown in full.
const FINDINGS_SHOWN: usize = 5;

/// The parts of a brief that `workflow plan` and `session brief` spell alike.
#[derive(Debug, clap::Args)]
pub(in crate::cli) struct BriefArgs {
    /// A shell command that must pass, run in the project root; repeatable [default: policy.checks]
    #[arg(long, value_name = "COMMAND", value_parser = non_blank)]
    validation: Vec<String>,
    /// Something the task must not do; repeatable
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    non_goal: Vec<String>,
    /// A label that selects guidance; repeatable
    #[arg(long, value_name = "LABEL", value_parser = non_blank)]
    tag: Vec<String>,
    /// A place where the behaviour shows, such as a route; repeatable
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    behavior_anchor: Vec<String>,
    /// Ask to lift a gate; repeatable
    #[arg(long, value_name = "WHAT")]
    allow: Vec<Allowance>,
    #[command(flatten)]
    tests: TestArgs,
}

/// What a brief says of the tests. `plan` and `amend` spell it alike.
#[derive(Debug, clap::Args)]
pub(super) struct TestArgs {
    /// What the task is [default: it needs a witness if it changes code and adds a test]
    #[arg(long)]
    pub(super) kind: Option<Kind>,
    /// An existing test that may change or go: Class::method, a class, or a Pest description; repeatable
    #[arg(long, value_name = "NAME", value_parser = non_blank, allow_hyphen_values = true)]
    pub(super) changes_test: Vec<String>,
}

impl BriefArgs {
    pub(in crate::cli) fn brief(&self, goal: &str, scope: Vec<String>) -> Brief {
        Brief {
            goal: goal.into(),
            scope,
            non_goals: self.non_goal.clone(),
            validation: self.validation.clone(),
            tags: self.tag.clone(),
            behavior_anchors: self.behavior_anchor.clone(),
            acceptance_criteria: Vec::new(),
            allow: self.allow.clone(),
            kind: self.tests.kind,
            changes_tests: self.tests.changes_test.clone(),
        }
    }
}

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Timeout {
    /// Stop a check after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = proof::DEFAULT_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl Timeout {
    pub(in crate::cli) fn setup(&self) -> Setup<'static> {
        Setup::with_timeout(Duration::from_secs(self.timeout))
    }
}

impl Render for NamedTest {
    fn render(&self, page: &mut Page) {
        const LINES_SHOWN: usize = 40;
        let state = match &self.new {
            None => "is gone",
            Some(new) if *new == self.old => "is unchanged so far",
            Some(_) => "has changed",
        };
        page.heading(format_args!("{} ({}) {state}:", self.name, self.path));
        let ended = |text: &str| format!("{}\n", text.trim_end());
        let (old, new) = (ended(&self.old), self.new.as_deref().map(ended).unwrap_or_default());
        let lines = diff::lines(&old, &new);
        let hunks = diff::hunks(&lines, diff::CONTEXT, diff::Line::is_changed).concat();
        for line in if hunks.is_empty() { &lines } else { &hunks }.iter().take(LINES_SHOWN) {
            page.line(format_args!("  {} {}", line.sign(), line.text.trim_end()));
        }
    }
}

/// The worktree in which the task is furthest along, for a person's decision on it.
pub(in crate::cli) fn decision_place(ui: &Ui, here: &Project, task: &TaskId) -> Result<Project> {
    let project = places::worktree_of(here, task)?;
    if project.root != here.root {
        ui.aside(|page| {
            page.tagged(Tag::Info, format_args!("{task} is in the worktree {}", project.root))
        });
    }
    Ok(project)
}

/// For an agent's command: this checkout if it works on the task, else the worktree that does.
pub(in crate::cli) fn work_place(ui: &Ui, here: &Project, task: &TaskId) -> Result<Project> {
    let own = Task::load(here, task)?;
    if own.contract.is_some() && own.is_own(here) {
        Ok(here.clone())
    } else {
        decision_place(ui, here, task)
    }
}

pub(in crate::cli) fn show_noted(ui: &Ui, noted: &Noted, what: &str) -> Result<Exit> {
    ui.show_as(noted, |page| {
        page.tagged(Tag::Ok, format_args!("{}: {what}", noted.task_id));
        noted.next.iter().for_each(|next| next.render(page));
    })?;
    Ok(Exit::SUCCESS)
}

impl Render for Judged {
    fn render(&self, page: &mut Page) {
        let verdict = &self.verdict;
        page.tagged(verdict.status.into(), format_args!("{}: {}", self.id, verdict.detail));
        for finding in verdict
            .findings
            .iter()
            .filter(|finding| !finding.details.is_empty())
            .take(FINDINGS_SHOWN)
        {
            if finding.to_string() != verdict.detail {
                page.line(format_args!("  {finding}"));
            }
            finding.details.iter().for_each(|detail| page.line(format_args!("    {detail}")));
        }
        if let Some(remedy) = &verdict.remedy {
            page.line(format_args!("  hint: {remedy}"));
        }
    }
}

impl Render for Next {
    fn render(&self, page: &mut Page) {
        page.heading("Next:");
        if self.actor == Role::Human {
            page.line("  # for a person to run");
        }
        if let Some(work) = &self.first {
            page.line(format_args!("  # first {work}"));
        }
        page.line(format_args!("  {}", self.command));
    }
}

impl Render for Remarks {
    fn render(&self, page: &mut Page) {
        for note in &self.notes {
            page.tagged(Tag::Info, note);
        }
        for warning in &self.warnings {
            page.tagged(Tag::Warn, warning);
        }
    }
}

impl Render for Planned {
    fn render(&self, page: &mut Page) {
        let (task, revision) = (&self.task_id, self.revision);
        if !self.revised {
            return page
                .tagged(Tag::Ok, format_args!("{task}: revision {revision} already says that"));
        }
        page.tagged(
            Tag::Ok,
            format_args!("{task}: revision {revision} is a candidate, in {}", self.contract_path),
        );
        for (label, text) in self.brief.statements() {
            page.line(format_args!("  {label:<9} {text}"));
        }
        self.tests.iter().for_each(|test| test.render(page));
        self.remarks.render(page);
        if let Some(next) = &self.next {
            next.render(page);
        }
    }
}

impl Render for Closing {
    fn render(&self, page: &mut Page) {
        let task = &self.assessment.task_id;
        for gate in &self.assessment.gates {
            gate.render(page);
        }
        self.remarks.render(page);
        if let Some(waiver) = &self.waiver {
            page.tagged(
                Tag::Warn,
                format_args!("{} accepted the risk: {}", waiver.accepted_by, waiver.reason),
            );
        }
        self.proof.iter().for_each(|proof| page.tagged(Tag::Info, proof.in_words()));
        match (self.assessment.ok, &self.receipt) {
            (true, Some(receipt)) => {
                page.tagged(Tag::Ok, format_args!("{task} is done; its receipt is {receipt}"))
            }
            (true, None) => page.tagged(Tag::Ok, format_args!("{task} is done")),
            (false, _) => page.tagged(Tag::Fail, format_args!("{task} was not closed")),
        }
        if let Some(next) = &self.assessment.next {
            next.render(page);
        }
    }
}

impl Render for Validated {
    fn render(&self, page: &mut Page) {
        for command in &self.commands {
            let earlier =
                if command.passed && !command.ran { " earlier, on this same code" } else { "" };
            let tag = if command.passed { Tag::Ok } else { Tag::Fail };
            page.tagged(tag, format_args!("{}{earlier}", command.detail));
        }
        self.failing_tests.iter().take(FINDINGS_SHOWN).for_each(|test| test.render(page));
        if let Some(remedy) = &self.remedy {
            page.line(format_args!("  hint: {remedy}"));
        }
        for gate in &self.gates {
            gate.render(page);
        }
    }
}
