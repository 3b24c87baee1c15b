//! Whether a task taught something that is worth keeping.

use serde::{Deserialize, Serialize};

use crate::base::clock::Time;
use crate::base::json::display_as_json_name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LearningDecision {
    pub(crate) schema_version: String,
    pub(crate) task_id: String,
    pub(crate) decision: Learning,
    pub(crate) decided_by: String,
    pub(crate) reason: Option<String>,
    pub(crate) decided_at: Time,
    /// The revision that it was made for: 0 before there was a brief. The PHP tool recorded none.
    #[serde(rename = "work_brief_revision")]
    pub(crate) revision: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum Learning {
    /// Nothing worth keeping; `none` for short
    #[serde(rename = "no_durable_learning")]
    #[value(name = "no_durable_learning", alias = "none")]
    Nothing,
    /// The lessons are in the learning root as findings
    FindingsRecorded,
    /// Someone has to look into it later
    FollowUpRequired,
}
display_as_json_name!(Learning);
