//! A solver is a program as data: a person can read it, and it can be shown to end.
//!
//! The doc comments on its parts are the schema's descriptions, which the drafting model reads.

mod approval;
mod check;
mod library;
mod outline;

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use self::approval::{Consent, grant};
pub(crate) use self::approval::{Proposal, approve, proposal};
pub(super) use self::library::{DIRECT, find};
pub(crate) use self::library::{Listed, list};
use super::tools::Tool;
use crate::base::digest;
use crate::base::ids::{InvalidName, checked_name};
use crate::base::json::display_as_json_name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Solver {
    /// Lower-case letters, digits, `-` and `_`, as are the names of steps.
    pub(crate) name: SolverName,
    /// One sentence on how it goes about the task.
    #[serde(default)]
    pub(crate) summary: String,
    /// They run in this order. The task's gates are checked after the last.
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Step {
    pub(super) name: SolverName,
    pub(super) kind: Kind,
    /// ai: what the model is to do. ask: the question.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) prompt: String,
    /// ai: chooses the model. worker (the default), reviewer or planner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) role: Option<String>,
    /// ai: the names of its tools. All, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<String>>")]
    pub(super) tools: Option<Vec<Tool>>,
    /// ai: the part of the scope that it may write to. All of it, if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) writes: Option<Vec<String>>,
    /// ai: the values that it must deliver, by name. A check delivers `passed`, an ask `answer`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) outputs: BTreeMap<String, OutputType>,
    /// ai: rules by which a critic judges the step's work. Without them there is no critic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rubric: Option<String>,
    /// ai: attempts before the supervisor is asked, 1 to 5. The default is 2. Needs a rubric.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) max_rounds: Option<u8>,
    /// check: a shell command that the engine runs.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) command: String,
    /// check: the command has to fail, as a test does that reproduces a bug.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) expect_failure: bool,
    /// The step is skipped unless this holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) when: Option<Condition>,
    /// A jump after the step, to an earlier one or, as a loop, to itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) back: Option<Back>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Ai,
    Check,
    Ask,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Condition {
    /// As `step.name`.
    pub(super) output: String,
    pub(super) is: Output,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Back {
    pub(super) to: SolverName,
    /// At most this often in the whole run, 1 to 10.
    pub(super) times: u8,
    /// A check may leave it out, and then jumps when it does not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) when: Option<Condition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum OutputType {
    String,
    Boolean,
    Integer,
}
display_as_json_name!(Kind, OutputType);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a string, a boolean or an integer")]
pub(super) enum Output {
    String(String),
    Boolean(bool),
    Integer(i64),
}

impl Solver {
    /// What an approval binds to.
    pub(super) fn digest(&self) -> Result<String> {
        Ok(digest::tagged(&digest::of_json(self)?))
    }

    pub(super) fn position(&self, step: &SolverName) -> Option<usize> {
        self.steps.iter().position(|found| found.name == *step)
    }
}

impl Step {
    pub(super) const PASSED: &str = "passed";
    pub(super) const ANSWER: &str = "answer";

    pub(super) fn role(&self) -> &str {
        self.role.as_deref().unwrap_or("worker")
    }

    pub(super) fn rounds(&self) -> u8 {
        self.max_rounds.unwrap_or(2)
    }

    /// Without `done`, which each step has.
    pub(super) fn tools(&self) -> Vec<Tool> {
        let mut tools = Tool::for_steps();
        tools.retain(|tool| self.tools.as_ref().is_none_or(|listed| listed.contains(tool)));
        tools
    }

    pub(super) fn can_write(&self) -> bool {
        self.kind == Kind::Ai && self.tools().iter().any(|tool| Tool::CHANGING.contains(tool))
    }

    pub(super) fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.when.iter().chain(self.back.iter().flat_map(|back| &back.when))
    }
}

impl Output {
    pub(super) fn kind(&self) -> OutputType {
        match self {
            Self::String(_) => OutputType::String,
            Self::Boolean(_) => OutputType::Boolean,
            Self::Integer(_) => OutputType::Integer,
        }
    }

    /// Text is compared as people type it: case and outer blanks do not count.
    pub(super) fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::String(a), Self::String(b)) => {
                a.trim().to_lowercase() == b.trim().to_lowercase()
            }
            _ => self == other,
        }
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::to_string(self).unwrap_or_default())
    }
}

/// The name of a solver or a step. It is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct SolverName(String);
checked_name!(SolverName);

impl TryFrom<String> for SolverName {
    type Error = InvalidName;

    fn try_from(name: String) -> Result<Self, InvalidName> {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if (1..=60).contains(&name.len()) && name.chars().all(is_allowed) && !name.starts_with('-')
        {
            return Ok(Self(name));
        }
        Err(InvalidName(format!(
            "{name:?} is not a name: use up to 60 lower-case letters, digits, `-` and `_`"
        )))
    }
}
