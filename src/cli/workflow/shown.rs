//! What several workflow commands take and show.

use std::time::Duration;

use crate::base::step::{Next, Role};
use crate::cli::non_blank;
use crate::judge::Judged;
use crate::proof::{self, Setup};
use crate::task::contract::{Allowance, Brief};
use crate::ui::{Page, Render, Tag};
use crate::workflow::{Closing, Planned, Remarks};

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

impl Render for Judged {
    fn render(&self, page: &mut Page) {
        let verdict = &self.verdict;
        page.tagged(verdict.status.into(), format_args!("{}: {}", self.id, verdict.detail));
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
