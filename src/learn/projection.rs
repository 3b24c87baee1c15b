//! Short summaries of the whole root, for readers that cannot take every record.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::finding::FindingStatus;
use super::history::Log;
use super::ledger::Ledger;
use super::proposal::ProposalStatus;
use super::record::files_under;
use super::{Root, VERSION};
use crate::base::project::Project;
use crate::base::{digest, json, store, text};

const MANIFEST: &str = "history/projection-manifest.json";
const SNAPSHOT: &str = "history/active-guidance.snapshot.json";
const CHRONICLE: &str = "history/chronicle.jsonl";

pub(super) struct Projection {
    /// By path in the root.
    files: [(&'static str, String); 3],
    pub(super) figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Figures {
    schema_version: &'static str,
    source_digest: String,
    pub(crate) active_guidance_record_count: usize,
    pub(crate) archived_record_count: usize,
    pub(crate) files_read: usize,
    bytes_read: usize,
    projection_bytes: usize,
    compression_ratio: f64,
    pub(super) rebuild_runtime_milliseconds: Option<u128>,
}

#[derive(Serialize)]
struct Source {
    path: String,
    bytes: usize,
    sha256: String,
}

pub(crate) fn rebuild_projections(
    project: &Project,
    root: &Root,
    dry_run: bool,
) -> Result<Figures> {
    let mut transaction = project.transaction()?;
    let Projection { files, figures } = Projection::of(root, &Ledger::valid(project, root)?)?;
    if !dry_run {
        for (name, content) in files {
            transaction.write_text(&root.path.join(name), &content)?;
        }
        transaction.commit()?;
    }
    Ok(figures)
}

/// The files that are missing, or differ from a fresh build.
pub(crate) fn stale_projections(project: &Project, root: &Root) -> Result<Vec<String>> {
    let mut stale = Vec::new();
    for (name, content) in Projection::of(root, &Ledger::valid(project, root)?)?.files {
        let path = root.path.join(name);
        if store::read_text(&path)? != Some(content) {
            stale.push(project.relative(&path));
        }
    }
    Ok(stale)
}

impl Projection {
    pub(super) fn of(root: &Root, ledger: &Ledger) -> Result<Self> {
        let sources = sources(root)?;
        let source_digest = digest::sha256(json::pretty(&sources)? + "\n");
        let mut active = Vec::new();
        for proposal in ledger.proposals.iter().filter(|proposal| proposal.is_active()) {
            active.push(json!({
                "guidance_id": proposal.id,
                "guidance_type": proposal.tier(),
                "status": proposal.status,
                "scope": proposal.scope(),
                "source_finding_ids": proposal.source_findings,
                "content_digest": digest::of_json(&proposal.raw)?,
            }));
        }
        let snapshot = json::pretty(&json!({
            "schema_version": VERSION,
            "projection_type": "active-guidance-snapshot",
            "source_digest": source_digest,
            "active_guidance": active,
        }))? + "\n";
        let lines = chronicle(ledger)?;
        let chronicle = lines.concat();
        let manifest = json::pretty(&json!({
            "schema_version": VERSION,
            "projection_type": "agent-learning-history-manifest",
            "source_digest": source_digest,
            "source_files": sources,
            "active_guidance_snapshot": {"path": SNAPSHOT, "sha256": digest::sha256(&snapshot)},
            "chronicle": {"path": CHRONICLE, "sha256": digest::sha256(&chronicle)},
        }))? + "\n";

        let bytes_read = sources.iter().map(|source| source.bytes).sum();
        let projection_bytes = snapshot.len() + chronicle.len() + manifest.len();
        let figures = Figures {
            schema_version: VERSION,
            source_digest,
            active_guidance_record_count: active.len(),
            archived_record_count: lines.len(),
            files_read: sources.len(),
            bytes_read,
            projection_bytes,
            compression_ratio: ratio(bytes_read, projection_bytes).unwrap_or_default(),
            rebuild_runtime_milliseconds: None,
        };
        Ok(Self {
            files: [(SNAPSHOT, snapshot), (CHRONICLE, chronicle), (MANIFEST, manifest)],
            figures,
        })
    }
}

/// To four decimals; `None` if `whole` is zero.
#[expect(clippy::cast_precision_loss, reason = "counts are far below 2^52")]
pub(super) fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64 * 1e4).round() / 1e4)
}

/// The files that the summaries are built from, measured as text with LF line ends so that every
/// clone gets the same digest.
fn sources(root: &Root) -> Result<Vec<Source>> {
    let mut files = files_under(&root.path.join("findings"))?;
    for log in [Log::Outcomes, Log::Selections] {
        files.extend(log.files(root, None)?);
    }
    files.extend(files_under(&root.path.join("proposals"))?);
    let mut sources = Vec::new();
    for file in files {
        if let (Some(text), Ok(inside)) = (store::read_text(&file)?, file.strip_prefix(&root.path))
        {
            let path = inside.iter().collect::<Vec<_>>().join("/");
            sources.push(Source { path, bytes: text.len(), sha256: digest::sha256(text) });
        }
    }
    Ok(sources)
}

/// A line for each record that is no longer open or in force.
fn chronicle(ledger: &Ledger) -> Result<Vec<String>> {
    let mut entries = Vec::new();
    let is_open = |status| matches!(status, FindingStatus::Candidate | FindingStatus::Validated);
    for finding in ledger.findings.iter().filter(|finding| !is_open(finding.status)) {
        entries.push(json!({
            "schema_version": VERSION,
            "record_type": "finding-history",
            "source_id": finding.id,
            "task_id": finding.task_id,
            "lifecycle_status": finding.status,
            "source_ids": [finding.id],
            "content_digest": digest::of_json(&finding.raw)?,
            "summary": text::one_line(finding.conclusion().unwrap_or(&finding.observation)),
        }));
    }
    let closed = ledger
        .proposals
        .iter()
        .filter(|p| !p.is_active() && !p.has_status(ProposalStatus::Candidate));
    for proposal in closed {
        entries.push(json!({
            "schema_version": VERSION,
            "record_type": "guidance-history",
            "source_id": proposal.id,
            "lifecycle_status": proposal.status,
            "source_ids": proposal.source_findings,
            "content_digest": digest::of_json(&proposal.raw)?,
            "summary": text::one_line(proposal.gist()),
        }));
    }
    entries.iter().map(|entry| Ok(json::compact(entry)? + "\n")).collect()
}
