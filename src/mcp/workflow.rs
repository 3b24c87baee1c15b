//! The tools that take a task from plan to finish.

use anyhow::{Context as _, Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Reply, Tool, actor, given};
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::base::text;
use crate::hook;
use crate::judge::gates;
use crate::proof::{Progress, Setup};
use crate::recall::RuleOutcome;
use crate::session::{self, NoteKind};
use crate::task::contract::{self, Allowance, Brief};
use crate::ui::{Page, Render, Tag};
use crate::workflow::{self, Amendment, Budget, Validation};

/// Show a task's open gates and the one step that moves it forward. Without a task, list all open
/// tasks. Runs no test.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Status {
    /// The task's id, such as SHOP-1
    #[serde(default)]
    task: String,
}

impl Tool for Status {
    const NAME: &str = "status";
    const READS_ONLY: bool = true;

    fn call(self, project: &Project) -> Result<Reply> {
        Ok(match given(&self.task) {
            Some(task) => Reply::of(&workflow::status(project, &task.parse()?)?),
            None => Reply::of(&workflow::overview(project)?.only_own()),
        })
    }
}

/// Read a task's goal, approved scope, required checks, guidance and notes. Call it before you
/// change anything, and after your context was compacted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Context {
    /// The task's id; leave it out for the active tasks
    #[serde(default)]
    task: String,
}

impl Tool for Context {
    const NAME: &str = "context";
    const READS_ONLY: bool = true;

    fn call(self, project: &Project) -> Result<Reply> {
        let text = match given(&self.task) {
            Some(task) => {
                workflow::context(project, &task.parse()?, Budget::DEFAULT)?.lines.join("\n")
            }
            None => hook::briefing(project)?,
        };
        Ok(Reply::page(true, |page| page.block(&text)))
    }
}

/// Propose a task: its goal, the files that it may change, and the commands that prove it. Then stop
/// and ask a person to approve it. To change a planned task, use `amend`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Plan {
    /// The id of its card, such as SHOP-1. Default: a new one
    #[serde(default)]
    task: String,
    /// What the task is for. Where the project follows its board, the card's goal is the default
    #[serde(default)]
    goal: String,
    /// Files, folders or globs, from the project's root. Include the tests
    scope: Vec<String>,
    /// Shell commands that must pass, such as vendor/bin/phpunit. Default: the project's own
    #[serde(default)]
    validation: Vec<String>,
    /// What the task must not do
    #[serde(default)]
    non_goals: Vec<String>,
    /// Labels that select guidance
    #[serde(default)]
    tags: Vec<String>,
    /// fix or feature (needs a test that fails before the change), refactor or chore
    #[serde(default)]
    kind: String,
    /// Existing tests that must change or go, as Class::method
    #[serde(default)]
    changes_tests: Vec<String>,
}

fn task_kind(name: &str) -> Result<Option<contract::Kind>> {
    let kind = given(name).map(|name| clap::ValueEnum::from_str(name, true));
    kind.transpose().map_err(|_| anyhow!("`kind` is fix, feature, refactor or chore"))
}

impl Tool for Plan {
    const NAME: &str = "plan";

    fn call(self, project: &Project) -> Result<Reply> {
        let Self { task, goal, scope, validation, non_goals, tags, kind, changes_tests } = self;
        let kind = task_kind(&kind)?;
        let (goal, scope) = (goal.trim().to_owned(), project.typed_scope(&scope)?);
        let plan = workflow::Plan {
            brief: Brief {
                goal,
                scope,
                non_goals,
                validation,
                tags,
                kind,
                changes_tests,
                ..Brief::default()
            },
            by: actor(project)?,
            base_commit: None,
            base_branch: None,
            ephemeral: false,
        };
        let task: Option<TaskId> = given(&task).map(str::parse).transpose()?;
        Ok(Reply::of(&workflow::plan(project, task.as_ref(), &plan)?))
    }
}

/// Propose the next revision of a task, keeping all that you do not name. Use it when the work needs
/// a file outside the scope. It withdraws the approval: stop and ask a person to approve again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Amend {
    /// The task's id
    #[schemars(with = "String")]
    task: TaskId,
    /// A goal to replace the old one
    #[serde(default)]
    goal: String,
    /// More files, folders or globs, from the project's root
    #[serde(default)]
    add_scope: Vec<String>,
    #[serde(default)]
    remove_scope: Vec<String>,
    /// Why, for the approver
    #[serde(default)]
    reason: String,
    /// More commands that must pass
    #[serde(default)]
    add_validation: Vec<String>,
    /// More that the task must not do
    #[serde(default)]
    non_goals: Vec<String>,
    /// Gates to ask the approver to lift: no-change, fewer-tests, known-failures, environment
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    allow: Vec<Allowance>,
    /// As in `plan`
    #[serde(default)]
    kind: String,
    /// As in `plan`
    #[serde(default)]
    changes_tests: Vec<String>,
}

impl Tool for Amend {
    const NAME: &str = "amend";

    fn call(self, project: &Project) -> Result<Reply> {
        let amendment = Amendment {
            goal: given(&self.goal),
            scope: project.typed_scope(&self.add_scope)?,
            less_scope: project.typed_scope(&self.remove_scope)?,
            reason: given(&self.reason),
            validation: &self.add_validation,
            non_goals: &self.non_goals,
            allow: &self.allow,
            kind: task_kind(&self.kind)?,
            changes_tests: &self.changes_tests,
            rebase: false,
            by: Some(&actor(project)?),
        };
        Ok(Reply::of(&workflow::amend(project, &self.task, amendment)?))
    }
}

/// Keep a note in the task's session for whoever goes on with it: a decision, an assumption, or a
/// checkpoint that says where the work stands.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Note {
    /// The task's id
    task: String,
    kind: Kind,
    /// One line, which `context` shows
    title: String,
    /// The details, in Markdown
    #[serde(default)]
    body: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Decision,
    Assumption,
    Checkpoint,
}

impl Tool for Note {
    const NAME: &str = "note";

    fn call(self, project: &Project) -> Result<Reply> {
        let title = given(&self.title).context("`title` is blank")?;
        let (task, note) = (&self.task, session::Note { title, body: given(&self.body) });
        let noted = match self.kind {
            Kind::Decision => session::record(project, task, NoteKind::Decision, note),
            Kind::Assumption => session::record(project, task, NoteKind::Assumption, note),
            Kind::Checkpoint => session::checkpoint(project, task, note),
        }?;
        Ok(Reply::page(true, |page| page.tagged(Tag::Ok, format_args!("noted in {}", noted.path))))
    }
}

/// Run the task's approved checks and record the result. Shows the end of their output if one fails.
/// A check that has passed on this same code is not run again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Validate {
    /// The task's id
    #[schemars(with = "String")]
    task: TaskId,
    /// Also run the checks that have passed
    #[serde(default)]
    force: bool,
}

impl Tool for Validate {
    const NAME: &str = "validate";

    fn call(self, project: &Project) -> Result<Reply> {
        let options =
            Validation { force: self.force, setup: Setup::default(), by: Some(&actor(project)?) };
        let mut tails = Tails::default();
        let validated = workflow::validate(project, &self.task, &options, &mut tails)?;
        Ok(Reply::page(validated.ok, |page| {
            validated.render(page);
            if !validated.ok && validated.failing_tests.is_empty() {
                tails.render(page);
            }
        }))
    }
}

/// Close the task when the work is complete. It runs the checks, compares the real diff with the
/// scope, and closes only if every gate passes; otherwise it says what is open. Only this makes a
/// task done.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Finish {
    /// The task's id
    #[schemars(with = "String")]
    task: TaskId,
    /// Whether the task taught anything worth keeping. For findings_recorded, call `record_finding` first
    #[serde(default)]
    #[schemars(extend("enum" = ["none", "findings_recorded", "follow_up_required"]))]
    #[schemars(skip_serializing_if = "String::is_empty")]
    learning: String,
    /// The reason for that decision
    #[serde(default)]
    reason: String,
    /// For each rule in the task's guidance, ID=helpful, irrelevant, harmful, not_used or unknown
    #[serde(default)]
    outcomes: Vec<String>,
}

impl Tool for Finish {
    const NAME: &str = "finish";

    fn call(self, project: &Project) -> Result<Reply> {
        let learning =
            given(&self.learning).map(|name| <Learning as clap::ValueEnum>::from_str(name, false));
        let learning = learning
            .transpose()
            .map_err(|_| anyhow!("`learning` is none, findings_recorded or follow_up_required"))?;
        let outcomes = self.outcomes.iter().map(|outcome| outcome.parse::<RuleOutcome>());
        let outcomes =
            outcomes.collect::<Result<Vec<_>, _>>().map_err(|why| anyhow!("`outcomes`: {why}"))?;
        let request = workflow::Finish {
            checks: Validation {
                force: false,
                setup: Setup::default(),
                by: Some(&actor(project)?),
            },
            learning,
            reason: given(&self.reason),
            outcomes: &outcomes,
            run: None,
        };
        let mut tails = Tails::default();
        let closing = workflow::finish(project, &self.task, &request, &mut tails)?;
        Ok(Reply::page(closing.assessment.ok, |page| {
            closing.render(page);
            // Where the failing tests are known, they say more than the output does.
            if closing
                .assessment
                .failed()
                .any(|gate| gate.id == gates::VALIDATION && gate.verdict.findings.is_empty())
            {
                tails.render(page);
            }
        }))
    }
}

/// The end of each check's output, where a test runner says what failed.
#[derive(Default)]
struct Tails(Vec<(String, Vec<u8>)>);

impl Tails {
    const BYTES: usize = 8000;
}

impl Progress for Tails {
    fn starting(&mut self, command: &str) {
        self.0.push((command.to_owned(), Vec::new()));
    }

    fn output(&mut self, bytes: &[u8]) {
        if let Some((_, tail)) = self.0.last_mut() {
            tail.extend(bytes);
            tail.drain(..tail.len().saturating_sub(Self::BYTES));
        }
    }
}

impl Render for Tails {
    fn render(&self, page: &mut Page) {
        for (command, tail) in self.0.iter().filter(|(_, tail)| !tail.is_empty()) {
            let shown = &tail[tail.len().saturating_sub(Self::BYTES / self.0.len())..];
            let plain = anstream::adapter::strip_bytes(shown).into_vec();
            page.line(format_args!("The output of `{command}` ended with:"));
            page.block(&text::with_lf(&String::from_utf8_lossy(&plain)));
        }
    }
}
