//! `T.blindspots.json` and its readable copy.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Deserializer, Serialize};

use super::Subject;
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::json::{self, display_as_json_name};
use crate::base::text::one_line;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    #[serde(default)]
    version: u32,
    pub(crate) task_id: Option<String>,
    #[serde(deserialize_with = "in_any_case")]
    pub(crate) status: Status,
    #[serde(default)]
    pub(crate) findings: Vec<Finding>,
    /// The revision that was reviewed: 0 before there was a brief. The PHP tool recorded none.
    #[serde(rename = "work_brief_revision")]
    pub(crate) revision: Option<u32>,
    snapshot: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok,
    Warn,
    Fail,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Finding {
    pub(crate) id: String,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) evidence: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Severity {
    #[default]
    Info,
    Warn,
    Fail,
}
display_as_json_name!(Status, Severity);

impl Report {
    pub(super) fn new(subject: &Subject<'_>, findings: Vec<Finding>) -> Self {
        let status = match findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Fail) => Status::Fail,
            Some(Severity::Warn) => Status::Warn,
            Some(Severity::Info) | None => Status::Ok,
        };
        Self {
            version: 1,
            task_id: Some(subject.task.id.to_string()),
            status,
            findings,
            revision: Some(subject.task.revision()),
            snapshot: subject.work.map(|work| work.snapshot.clone()),
        }
    }

    /// Where the report lies, given the briefing's folder.
    pub(crate) fn path(folder: &Utf8Path, task: &TaskId) -> Utf8PathBuf {
        folder.join(format!("reviews/{task}.blindspots.json"))
    }

    pub(crate) fn read(folder: &Utf8Path, task: &TaskId) -> Result<Option<Self>> {
        let path = Self::path(folder, task);
        let report: Option<Self> = json::read(&path)?;
        if let Some(other) =
            report.as_ref().and_then(|r| r.task_id.as_ref()).filter(|id| *id != task.as_str())
        {
            refuse!(Damaged, "{path} is a review of {other}"; "review the task again");
        }
        Ok(report)
    }

    /// The ids of the findings that deserve a look.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.findings
            .iter()
            .filter(|finding| finding.severity == Severity::Warn)
            .map(|f| f.id.clone())
            .collect()
    }

    pub(super) fn markdown(&self) -> String {
        let task = self.task_id.as_deref().unwrap_or_default();
        format!("# Blind spots of {task}\n\nStatus: {}\n\n{}", self.status, self.finding_list())
    }

    pub(super) fn finding_list(&self) -> String {
        if self.findings.is_empty() {
            return "- [OK] no_findings\n".into();
        }
        let mut list = String::new();
        for Finding { id, severity, message, evidence } in &self.findings {
            list.extend([format!("- [{severity}] {id}: {}\n", one_line(message))]);
            list.extend(evidence.iter().map(|item| format!("  - {}\n", one_line(item))));
        }
        list
    }
}

fn in_any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    let status = String::deserialize(deserializer)?.to_lowercase();
    Status::deserialize(serde::de::value::StrDeserializer::new(&status))
}
