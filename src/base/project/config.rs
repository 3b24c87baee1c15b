//! `.agent-loop/init.json`: where state lives, and how strictly tasks are governed.

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Layout, Project};
use crate::base::diagnostic::Severity;
use crate::base::error::refuse;
use crate::base::git::Git;
use crate::base::ids::TaskId;
use crate::base::json::{self, display_as_json_name};
use crate::base::scope::Scope;
use crate::base::step::Step;
use crate::base::{env, person, store, text};

pub(crate) const CONFIG_FILE: &str = ".agent-loop/init.json";

/// The settings that every command needs. A module reads its own keys with [`json::read`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    version: Option<serde_json::Value>,
    pub(super) paths: Paths,
    pub(crate) policy: Policy,
    pub(crate) recall: RecallSettings,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct RecallSettings {
    /// Relative to the project root.
    pub(crate) document_manifests: Vec<String>,
}

impl Config {
    pub(super) fn load(root: &Utf8Path) -> Result<Self> {
        let text = store::read_text(&root.join(CONFIG_FILE))?;
        if text.is_none() && Git::around(root).is_some_and(|git| git.leaves_out(CONFIG_FILE)) {
            refuse!(
                Settings,
                "this sparse checkout leaves out {CONFIG_FILE}, so the project's policy is unknown";
                "run `git sparse-checkout add .agent-loop`"
            );
        }
        text.map_or_else(|| Ok(Self::default()), |text| Self::parse(&text, CONFIG_FILE))
    }

    pub(crate) fn without_policy(&self) -> Self {
        Self { policy: Policy::default(), ..self.clone() }
    }

    /// `origin` names the text in errors.
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let mut config: Self = json::parse(text, origin)?;
        config.policy.checks = text::tidy_list(&config.policy.checks);
        if let Some(version) = config.version.as_ref().and_then(serde_json::Value::as_u64)
            && version > 1
        {
            refuse!(NewerFormat, "{origin} has version {version}, and this release reads 1"; "upgrade agent-loop");
        }
        Scope::new(&config.policy.exempt).with_context(|| format!("{origin}: policy.exempt"))?;
        for entry in &config.policy.standing {
            Scope::new(&entry.scope).with_context(|| format!("{origin}: policy.standing"))?;
        }
        Ok(config)
    }
}

impl Project {
    /// The same project under other settings, such as those of another branch.
    pub(crate) fn under(&self, config: Config) -> Self {
        Self { layout: Layout::find(&self.root, &config.paths), config, ..self.clone() }
    }
}

/// Each is absolute or relative to the project root.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Paths {
    #[serde(rename = "state_root", deserialize_with = "path_if_text")]
    pub(super) state: Option<String>,
    #[serde(rename = "sessions_root", deserialize_with = "path_if_text")]
    pub(super) sessions: Option<String>,
    #[serde(rename = "learning_root", deserialize_with = "path_if_text")]
    pub(super) learning: Option<String>,
    #[serde(rename = "recall_root", deserialize_with = "path_if_text")]
    pub(super) recall: Option<String>,
}

/// Unknown keys are refused here: a misspelt rule must not pass for an enforced one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    /// Has no effect. The seals of stored contracts cover it, so it is read and written back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) mode: Option<String>,
    pub(crate) approvals: Approvals,
    pub(crate) follow_board: bool,
    /// Globs that need no task.
    pub(crate) exempt: Vec<String>,
    /// Commands that every task must pass beside its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) checks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) standing: Vec<StandingApproval>,
}

/// A kind of small change that needs no task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StandingApproval {
    pub(crate) name: String,
    pub(crate) scope: Vec<String>,
    /// Added and removed lines together.
    pub(crate) max_lines: Option<usize>,
}

impl StandingApproval {
    pub(crate) fn covers<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> bool {
        Scope::new(&self.scope)
            .is_ok_and(|scope| paths.into_iter().all(|path| scope.contains(path)))
    }
}

impl Policy {
    /// The stricter of the two, rule by rule. `follow_board` is no rule, and stays `self`'s.
    pub(crate) fn stricter(&self, other: &Self) -> Self {
        Self {
            mode: None,
            checks: text::tidy_list(self.checks.iter().chain(&other.checks)),
            approvals: self.approvals.max(other.approvals),
            follow_board: self.follow_board,
            standing: self
                .standing
                .iter()
                .filter(|entry| other.standing.contains(entry))
                .cloned()
                .collect(),
            exempt: self
                .exempt
                .iter()
                .filter(|glob| other.exempt.contains(glob))
                .cloned()
                .collect(),
        }
    }
}

/// Who may approve and waive. Ordered by strictness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approvals {
    Named,
    #[default]
    Human,
    Signed,
}
display_as_json_name!(Approvals);

impl Approvals {
    /// Refuses `act` ("approve a brief") where an agent may not do it.
    /// Otherwise gives the agent markers that are present, for the record.
    ///
    /// An act that can be signed goes through `signature::Approver` instead.
    pub(crate) fn admit(self, act: &str) -> Result<Vec<String>> {
        let markers = env::agent_markers();
        if self >= Self::Human && !markers.is_empty() {
            if person::confirms(act, &markers) {
                return Ok(Vec::new());
            }
            refuse!(
                Forbidden,
                "only a person may {act} here, and this is an agent's shell ({} set)", markers.join(", ");
                "ask the person in charge to run this command in their own terminal"
            );
        }
        Ok(markers)
    }

    /// How bad it is that an approval was given in an agent's shell.
    pub(crate) fn of_an_agent(self) -> Severity {
        if self == Self::Human { Severity::Fail } else { Severity::Warn }
    }

    /// How a person approves the task under this policy.
    pub(crate) fn approval_of(self, task: &TaskId) -> Step {
        Step::Approve { task: task.clone(), signed: self == Self::Signed }
    }
}

/// The PHP tool ignores a path that is blank or no string, and reads `\` as `/`.
fn path_if_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    let text = value.as_str().map(str::trim).filter(|text| !text.is_empty());
    Ok(text.map(|text| text.replace('\\', "/")))
}
