//! Marking a proposal as applied, and checking that its target says so.

use anyhow::Result;
use camino::Utf8Path;
use serde_json::{Value, json};

use super::editor::Editor;
use super::history::Log;
use super::life_cycle::{admit, approval_line};
use super::proposal::ProposalStatus as Status;
use super::record::{self, Stored, wording};
use super::{Action, Proposal, Root, Tier};
use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::{digest, scope, store, text};

#[derive(Debug)]
pub(crate) struct Application<'a> {
    pub(crate) commit: &'a str,
    pub(crate) evidence: ApplicationEvidence<'a>,
}

/// What shows that a proposal was applied.
#[derive(Debug)]
pub(crate) enum ApplicationEvidence<'a> {
    /// A JSON file with the evidence.
    Report(&'a Utf8Path),
    /// The file that now holds the rule.
    Target(&'a Utf8Path),
    /// The commit alone: the rule lives in briefings, and in no file of its own.
    Commit,
}

pub(super) fn mark(
    editor: &mut Editor,
    proposal: &Stored<Proposal>,
    Application { commit, evidence }: &Application,
    by: &Actor,
) -> Result<Stored<Proposal>> {
    admit(editor.project, proposal, Status::Applied)?;
    let (id, root) = (&proposal.id, editor.root);
    let evidence = match evidence {
        ApplicationEvidence::Report(path) => match store::read_text(path)? {
            Some(text) => record::parse(&text, path)?,
            None => {
                refuse!(NotFound, "{path} does not exist"; "pass the JSON file that shows how {id} was checked")
            }
        },
        ApplicationEvidence::Target(path) => {
            let inside = path
                .strip_prefix(&root.project_root)
                .ok()
                .and_then(|p| scope::normalize(p.as_str()));
            let Some((name, bytes)) = inside.zip(store::read_bytes(path)?) else {
                refuse!(NotFound, "{path} is no file in the project"; "name the file that now holds the rule");
            };
            json!({"commit": commit, "target_source_ref": name, "target_content_hash": text_hash(&bytes)})
        }
        ApplicationEvidence::Commit => json!({"commit": commit}),
    };
    if proposal.constraint.is_some() {
        require_constraint_evidence(id, &evidence)?;
    }
    if let Some(drift) = drift(root, proposal, &evidence) {
        refuse!(Conflict, "{id} is not applied: {drift}"; "edit that file first, then name it with --target-file");
    }

    let mut changes = json!({"applied_by": by, "applied_at": editor.now, "commit": commit, "applied_validation": evidence});
    let mut line = json!({
        "proposal_id": id,
        "status": Status::Applied,
        "approved_by": proposal.approved_by,
        "approved_at": proposal.approved_at,
        "applied_by": by,
        "applied_at": editor.now,
        "commit": commit,
        "validation": evidence,
    });
    if let Some(hash) = hash_of_target(root, proposal) {
        for fields in [&mut changes, &mut line].into_iter().filter_map(Value::as_object_mut) {
            fields.insert("target_content_hash".into(), hash.clone().into());
        }
    }
    // Where `history/` is git-ignored, a clone has the approval only in the record.
    if !approval_is_logged(editor, id)? {
        editor.log(Log::Decisions, approval_line(proposal))?;
    }
    editor.log(Log::Decisions, line)?;
    editor.relocate(proposal, "proposal", Status::Applied, changes)
}

/// How the target file that `evidence` names, if it names one, fails to show the proposal.
pub(super) fn drift(root: &Root, proposal: &Proposal, evidence: &Value) -> Option<String> {
    if proposal.tier() == Some(Tier::Constraint) || proposal.target_type.as_deref() == Some("file")
    {
        return None;
    }
    let name = evidence.get("target_source_ref")?.as_str()?;
    let Some(bytes) = root.project_file(name).and_then(|file| store::read_bytes(&file).ok()?)
    else {
        return Some(format!("its target {name} is no file in the project"));
    };
    let content = wording(&text::decode(&bytes));
    let [new, old] = [proposal.new_text(), proposal.old_text()].map(|text| text.map(wording));
    // Old wording that is part of the new one has a right to be there.
    let rest = new.as_ref().map_or_else(|| content.clone(), |new| content.replace(new, ""));
    let removes = matches!(proposal.action, Some(Action::Replace | Action::Delete));
    let hash = evidence.get("target_content_hash").and_then(Value::as_str).unwrap_or_default();
    let fault = if new.is_some_and(|new| !content.contains(&new)) {
        "lacks the proposal's wording"
    } else if removes && old.is_some_and(|old| rest.contains(&old)) {
        "still has the old wording"
    } else if !digest::matches_text(&hash.to_lowercase(), &bytes) {
        "does not have the recorded `target_content_hash`"
    } else {
        return None;
    };
    Some(format!("its target {name} {fault}"))
}

fn require_constraint_evidence(id: &str, evidence: &Value) -> Result<()> {
    let is_filled = |key: &&str| match evidence.get(key) {
        Some(Value::Array(items)) => !items.is_empty(),
        Some(Value::Object(items)) => !items.is_empty(),
        _ => false,
    };
    let is_text = |key: &&str| {
        evidence.get(key).and_then(Value::as_str).is_some_and(|t| !t.trim().is_empty())
    };
    let lists = ["generated_files", "tests", "content_hashes", "validation_result"];
    let lists = lists.into_iter().filter(|key| !is_filled(key));
    let texts = ["registration_file", "commit"].into_iter().filter(|key| !is_text(key));
    let missing: Vec<_> = lists.chain(texts).collect();
    if !missing.is_empty() {
        refuse!(
            Invalid,
            "{id} is a constraint, and its evidence lacks {}", missing.join(", ");
            "pass a JSON file that has them with --validation"
        );
    }
    Ok(())
}

/// The hash of the file that the `target` label happens to name, in the root or beside it.
fn hash_of_target(root: &Root, proposal: &Proposal) -> Option<String> {
    let target = scope::normalize(proposal.target()?)?;
    let mut files = root.path.ancestors().take(2).map(|folder| folder.join(&target));
    files.find_map(|file| store::read_bytes(&file).ok()?).map(|bytes| text_hash(&bytes))
}

/// A hash that stays the same in a clone with CRLF line ends.
fn text_hash(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => digest::sha256(text.replace("\r\n", "\n")),
        Err(_) => digest::sha256(bytes),
    }
}

fn approval_is_logged(editor: &Editor, id: &str) -> Result<bool> {
    let mut logged = false;
    Log::Decisions.each_line(editor.root, Some(&editor.transaction), |line, _| {
        let line: Value = serde_json::from_str(line).unwrap_or_default();
        let says = |key: &str, value: &str| line.get(key).is_some_and(|own| own == value);
        logged |= says("proposal_id", id) && says("status", "approved");
        Ok(())
    })?;
    Ok(logged)
}
