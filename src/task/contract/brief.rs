//! What a task is to do, where, and how it is checked.

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::error::refuse;
use crate::base::json::display_as_json_name;
use crate::base::order::Order;
use crate::base::project::Policy;
use crate::base::scope::Scope;
use crate::base::{secrets, text};

const MAX_STATEMENT_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Brief {
    pub(crate) goal: String,
    /// Files, folders and globs, from the project root.
    #[serde(deserialize_with = "filled_list")]
    pub(crate) scope: Vec<String>,
    #[serde(default)]
    pub(crate) non_goals: Vec<String>,
    /// Shell commands that must pass.
    #[serde(deserialize_with = "filled_list")]
    pub(crate) validation: Vec<String>,
    #[serde(default)]
    pub(crate) tags: Vec<String>,
    #[serde(default)]
    pub(crate) behavior_anchors: Vec<String>,
    #[serde(default)]
    pub(crate) acceptance_criteria: Vec<String>,
    #[serde(default)]
    pub(crate) allow: Vec<Allowance>,
    /// The contract's own `kind` is the PHP tool's name for the file's type.
    #[serde(rename = "task_kind", default, skip_serializing_if = "Option::is_none")]
    pub(crate) kind: Option<Kind>,
    /// The base's tests that may change or go: methods, classes or descriptions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes_tests: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Needs a test that fails before the change and passes after it
    Fix,
    /// Needs such a test too
    Feature,
    /// Changes no behaviour, so it needs none
    Refactor,
    /// Needs none either
    Chore,
}

impl Kind {
    pub(crate) fn needs_witness(self) -> bool {
        matches!(self, Self::Fix | Self::Feature)
    }
}

/// A gate that the approver agrees to lift.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Allowance {
    /// The task may finish without changing a file
    NoChange,
    /// The task may delete, empty or skip tests
    FewerTests,
    /// Tests that fail on the base too may go on failing
    KnownFailures,
    /// The tests may depend on edited packages or local settings, and code may ask if it is under test
    Environment,
}
display_as_json_name!(Allowance, Kind);

impl Brief {
    /// A brief with no check of its own takes the policy's.
    pub(crate) fn or_checks_of(mut self, policy: &Policy) -> Self {
        if self.validation.is_empty() {
            self.validation.clone_from(&policy.checks);
        }
        self
    }

    /// The brief with blanks and repeats dropped; refused if it lacks a goal, a scope or a check.
    pub(crate) fn checked(mut self) -> Result<Self> {
        self.goal = self.goal.trim().to_owned();
        for list in [
            &mut self.scope,
            &mut self.non_goals,
            &mut self.validation,
            &mut self.tags,
            &mut self.behavior_anchors,
            &mut self.acceptance_criteria,
            &mut self.changes_tests,
        ] {
            *list = text::tidy_list(list.iter());
        }
        self.allow.order();
        self.allow.dedup();
        if self.goal.is_empty() {
            refuse!(Invalid, "the brief has no goal"; "say what the task is for with --goal TEXT");
        }
        if self.scope.is_empty() || self.validation.is_empty() {
            refuse!(Invalid, "the brief needs a scope and a check"; "pass --scope PATH and --validation COMMAND, or set policy.checks");
        }
        Scope::new(&self.scope)?;
        for (label, text) in self.statements() {
            if text.len() > MAX_STATEMENT_BYTES {
                refuse!(
                    OverLimit,
                    "the brief's {label} is longer than {} KB, the limit", MAX_STATEMENT_BYTES >> 10;
                    "shorten it, and keep the details in the task's file or card"
                );
            }
            secrets::refuse_in(&format!("the brief's {label}"), &text)?;
        }
        Ok(self)
    }

    /// Every statement of the brief as a label and a text, in the order for a reader.
    pub(crate) fn statements(&self) -> Vec<(&'static str, String)> {
        let lists = [
            ("scope", &self.scope),
            ("check", &self.validation),
            ("non-goal", &self.non_goals),
            ("criterion", &self.acceptance_criteria),
            ("anchor", &self.behavior_anchors),
            ("tag", &self.tags),
            ("changes", &self.changes_tests),
        ];
        let listed = lists
            .into_iter()
            .flat_map(|(label, list)| list.iter().map(move |item| (label, item.clone())));
        let allowed = self.allow.iter().map(|allowance| ("allow", allowance.to_string()));
        let kind = self.kind.map(|kind| ("kind", kind.to_string()));
        std::iter::once(("goal", self.goal.clone()))
            .chain(kind)
            .chain(listed)
            .chain(allowed)
            .collect()
    }
}

/// With no command, "every command passed" would be true of any code.
fn filled_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let list = text::tidy_list(Vec::<String>::deserialize(deserializer)?);
    if list.is_empty() {
        return Err(serde::de::Error::custom(
            "`scope` and `validation` need at least one entry each",
        ));
    }
    Ok(list)
}
