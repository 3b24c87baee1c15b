//! `T.blindspots.json` and its readable copy.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Subject;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::json;
use crate::base::text::one_line;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    #[serde(default)]
    version: u32,
    pub(crate) task_id: Option<String>,
    #[serde(deserialize_with = "in_any_case")]
    pub(crate) status: Severity,
    #[serde(default, serialize_with = "write_findings", deserialize_with = "read_findings")]
    pub(crate) findings: Vec<Diagnostic>,
    /// The revision that was reviewed: 0 before there was a brief. The PHP tool recorded none.
    #[serde(rename = "work_brief_revision")]
    pub(crate) revision: Option<u32>,
    pub(super) snapshot: Option<String>,
}

/// A finding as the file spells it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredFinding {
    id: String,
    severity: String,
    message: String,
    evidence: Vec<String>,
}

impl Report {
    pub(super) fn new(subject: &Subject<'_>, findings: Vec<Diagnostic>) -> Self {
        let worst = findings.iter().map(|finding| finding.severity).max();
        let status = worst.filter(|worst| *worst >= Severity::Warn).unwrap_or(Severity::Ok);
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
            .map(|f| f.rule.clone())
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
        for StoredFinding { id, severity, message, evidence } in self.findings.iter().map(stored) {
            list.extend([format!("- [{severity}] {id}: {}\n", one_line(&message))]);
            list.extend(evidence.iter().map(|item| format!("  - {}\n", one_line(item))));
        }
        list
    }
}

fn stored(finding: &Diagnostic) -> StoredFinding {
    let Diagnostic { rule, severity, message, details, .. } = finding.clone();
    StoredFinding {
        id: rule,
        severity: severity.to_string().to_uppercase(),
        message,
        evidence: details,
    }
}

fn write_findings<S: Serializer>(
    findings: &[Diagnostic],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(stored))
}

fn read_findings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Diagnostic>, D::Error> {
    let read = |StoredFinding { id, severity, message, evidence }| {
        let severity = severity_named::<D::Error>(&severity).unwrap_or(Severity::Info);
        Diagnostic::new(severity, id, message).with_details(evidence)
    };
    Ok(Vec::deserialize(deserializer)?.into_iter().map(read).collect())
}

fn in_any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Severity, D::Error> {
    severity_named(&String::deserialize(deserializer)?)
}

fn severity_named<E: serde::de::Error>(name: &str) -> Result<Severity, E> {
    Severity::deserialize(serde::de::value::StrDeserializer::new(&name.to_lowercase()))
}
