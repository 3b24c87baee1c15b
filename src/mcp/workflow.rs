//! The tools that take a task from plan to finish.

use anyhow::{Context as _, Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tails;
use super::tool::{Reply, Tool, actor, given};
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::hook;
use crate::proof::Setup;
use crate::recall::RuleOutcome;
use crate::session::{self, NoteKind};
use crate::task::contract::{self, Allowance, Brief};
use crate::ui::{Render, Tag};
use crate::workflow::{self, Amendment, Budget, Validation};

/// A task's failing gates and next step, or all open tasks
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Status {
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

/// Read first: a task's goal, scope, rules and review comments
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Context {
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

/// Propose a task for a person to approve. A fix or feature needs a test that fails without it
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Plan {
    #[serde(default)]
    task: String,
    #[serde(default)]
    goal: String,
    /// Paths, with the tests
    scope: Vec<String>,
    /// Commands that must pass
    #[serde(default)]
    validation: Vec<String>,
    #[serde(default)]
    non_goals: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    /// fix, feature, refactor or chore
    #[serde(default)]
    kind: String,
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

/// Ask a person to approve a change to the plan
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Amend {
    #[schemars(with = "String")]
    task: TaskId,
    #[serde(default)]
    goal: String,
    #[serde(default)]
    add_scope: Vec<String>,
    #[serde(default)]
    remove_scope: Vec<String>,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    add_validation: Vec<String>,
    #[serde(default)]
    non_goals: Vec<String>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    allow: Vec<Allowance>,
    #[serde(default)]
    kind: String,
    /// Class::method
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

/// Keep a note for whoever goes on
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Note {
    task: String,
    kind: Kind,
    title: String,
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

/// Run the approved checks
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Validate {
    #[schemars(with = "String")]
    task: TaskId,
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
        Ok(Reply::page(validated.ok, |page| tails.validated(page, validated)))
    }
}

/// Run the checks and close the task. Only this makes it done
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Finish {
    #[schemars(with = "String")]
    task: TaskId,
    #[serde(default)]
    #[schemars(extend("enum" = ["none", "findings_recorded", "follow_up_required"]))]
    #[schemars(skip_serializing_if = "String::is_empty")]
    learning: String,
    #[serde(default)]
    reason: String,
    /// RULE_ID=helpful, irrelevant or harmful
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
        Ok(Reply::page(closing.assessment.ok, |page| tails.closing(page, closing)))
    }
}

/// Answer a review comment, once you have acted on it
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    #[schemars(with = "String")]
    task: TaskId,
    number: usize,
    text: String,
}

impl Tool for Answer {
    const NAME: &str = "reply";

    fn call(self, project: &Project) -> Result<Reply> {
        let noted =
            workflow::reply(project, &self.task, &actor(project)?, self.number, &self.text)?;
        Ok(Reply::page(true, |page| {
            page.tagged(Tag::Ok, format_args!("comment {} is answered", self.number));
            noted.next.iter().for_each(|next| next.render(page));
        }))
    }
}

/// Say why the task cannot be done as approved, then stop
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Block {
    #[schemars(with = "String")]
    task: TaskId,
    reason: String,
}

impl Tool for Block {
    const NAME: &str = "block";

    fn call(self, project: &Project) -> Result<Reply> {
        workflow::block(project, &self.task, &actor(project)?, &self.reason)?;
        Ok(Reply::page(true, |page| page.tagged(Tag::Ok, "it is in a person's inbox; stop now")))
    }
}
