//! The evidence and the learning decision that a session holds.

use anyhow::Result;
use camino::Utf8Path;

use super::Session;
use crate::base::error::refuse;
use crate::base::record::{Evidence, LearningDecision};
use crate::base::store::Transaction;
use crate::base::{json, markdown, text};

const EVIDENCE_FILE: &str = "validation-evidence.jsonl";
pub(super) const DECISION_FILE: &str = "learning-decision.json";

impl Session {
    /// Oldest first.
    pub(crate) fn evidence(&self) -> Result<Vec<Evidence>> {
        let path = self.folder.join(EVIDENCE_FILE);
        let records: Vec<Evidence> = json::read_lines(&path, &["1.0", "2.0"])?;
        records.iter().try_for_each(|record| self.ensure_own(&record.task_id, &path))?;
        Ok(records)
    }

    pub(crate) fn add_evidence(&self, tx: &mut Transaction, evidence: &Evidence) -> Result<()> {
        self.ensure_open()?;
        self.evidence()?;
        tx.append_json(&self.folder.join(EVIDENCE_FILE), evidence)?;
        let bullets = [
            ("Command", Some(markdown::code(&evidence.command))),
            ("Status", Some(evidence.status.to_string())),
            ("Exit", Some(evidence.exit_code.to_string())),
            ("Executed", Some(evidence.executed_at.to_string())),
            ("Duration", evidence.duration_ms.map(|duration| format!("{duration}ms"))),
            ("Note", evidence.note.as_deref().map(|note| text::one_line(note).into_owned())),
            ("Source", Some(evidence.source.to_string())),
        ];
        let bullets = bullets.map(|(label, value)| Some(format!("- {label}: {}\n", value?)));
        let heading =
            format!("\n## Validation evidence (work brief revision {})\n\n", evidence.revision);
        let entry: String = std::iter::once(heading).chain(bullets.into_iter().flatten()).collect();
        tx.append_text(&self.folder.join("validation.md"), &entry)
    }

    pub(crate) fn learning_decision(&self) -> Result<Option<LearningDecision>> {
        let path = self.folder.join(DECISION_FILE);
        let decision: Option<LearningDecision> = json::read_versioned(&path, &["1.0"])?;
        decision.iter().try_for_each(|decision| self.ensure_own(&decision.task_id, &path))?;
        Ok(decision)
    }

    /// Replaces any earlier decision.
    pub(crate) fn decide_learning(
        &self,
        tx: &mut Transaction,
        decision: &LearningDecision,
    ) -> Result<()> {
        self.ensure_open()?;
        self.learning_decision()?;
        tx.write_json(&self.folder.join(DECISION_FILE), decision)
    }

    pub(super) fn ensure_own(&self, task: &str, path: &Utf8Path) -> Result<()> {
        if task != self.task_id {
            refuse!(
                Damaged,
                "{path} is about {task}, but its session is about {}", self.task_id;
                "correct that file, or restore it from version control"
            );
        }
        Ok(())
    }
}
