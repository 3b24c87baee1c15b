//! Checking a whole learning root, or one proposal.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::check::check_proposal;
use super::finding::Findings;
use super::ledger::Ledger;
use super::problems::{Place, Problems};
use super::proposal::{ProposalStatus, Proposals};
use super::record::{self, Stored, View};
use super::{Manifest, Proposal, Root, Rules, applied};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::{json, store};

/// Everything that is wrong with a root. It is valid if there are no faults.
#[derive(Debug, Default)]
pub(crate) struct Validation {
    pub(crate) findings: usize,
    pub(crate) proposals: usize,
    pub(crate) selections: usize,
    pub(crate) guidance_outcomes: usize,
    pub(crate) faults: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Checks the root at `project.layout.learning`. A missing one has no faults.
pub(crate) fn validate(project: &Project) -> Validation {
    let mut problems = Problems::new(project);
    let config = project.layout.learning.join("config.json");
    match problems.take(Place::file(&config), Root::of(project)) {
        Some(root) => validate_root(project, &root),
        None => Validation { faults: problems.faults, ..Validation::default() },
    }
}

pub(crate) fn validate_root(project: &Project, root: &Root) -> Validation {
    let mut problems = Problems::new(project);
    let Ledger { findings, proposals, history } = Ledger::read(&View::of(root), &mut problems);
    let manifests = problems.take(Place::file(&root.active_constraints), Manifest::files(root));
    for path in manifests.into_iter().flatten() {
        let place = Place::file(&path);
        let Some(manifest) = problems.take(place, Manifest::read(&path)) else { continue };
        if manifest.status == "active" {
            let raw = json::read(&path).ok().flatten().unwrap_or_default();
            warn_of_dead_criteria(place, &manifest.scope, &raw, &mut problems);
        } else if manifest.status.trim().eq_ignore_ascii_case("active") {
            problems.warn(place, "is not enforced: its `status` must be exactly `active`");
        }
    }
    for rule in
        proposals.iter().filter(|p| p.is_active() || p.has_status(ProposalStatus::Candidate))
    {
        warn_of_dead_criteria(Place::file(&rule.path), rule.scope(), &rule.raw, &mut problems);
    }
    for proposal in proposals.iter().filter(|p| p.has_status(ProposalStatus::Applied)) {
        // The target is a living file: that it has moved on is worth a look, not a failure.
        let recorded = proposal.raw.get("applied_validation");
        if let Some(drift) = recorded.and_then(|record| applied::drift(root, proposal, record)) {
            problems.warn(Place::file(&proposal.path), drift);
        }
    }
    if problems.faults.is_empty()
        && let Err(error) = Rules::load(root)
    {
        let message = format!("no briefing can be compiled: {}", project.describe(&error));
        problems.warn(Place::file(&root.path), message);
    }
    Validation {
        findings: findings.iter().len(),
        proposals: proposals.iter().len(),
        selections: history.selections.len(),
        guidance_outcomes: history.outcomes.len(),
        faults: problems.faults,
        warnings: problems.warnings,
    }
}

/// Warns of a scope or tags that are valid, but can match no task.
fn warn_of_dead_criteria(place: Place, scope: &[String], raw: &Value, problems: &mut Problems) {
    let is_glob =
        |entry: &&String| entry.contains('*') && entry.trim_matches(['.', '/', ' ']) != "*";
    if let Some(glob) = scope.iter().find(is_glob) {
        problems.warn(place, format!("`scope` takes no globs: name a folder in place of {glob}"));
    }
    if raw.get("tags").is_some_and(|tags| Option::<Vec<String>>::deserialize(tags).is_err()) {
        problems.warn(place, "`tags` is no list of strings, and is ignored");
    }
}

/// Checks all findings, then the proposal that `typed` names. Gives its id.
pub(crate) fn validate_proposal(project: &Project, root: &Root, typed: &str) -> Result<String> {
    let findings = Findings::valid(project, root)?;
    Ok(valid_proposal(project, root, &findings, typed)?.record.id)
}

/// The proposal that `typed` names: any file, or an id in the root.
pub(super) fn valid_proposal(
    project: &Project,
    root: &Root,
    findings: &Findings,
    typed: &str,
) -> Result<Stored<Proposal>> {
    let mut path = project.typed_path(typed);
    if !path.is_file() {
        let others = &mut Problems::new(project);
        path.clone_from(&Proposals::read(&View::of(root), findings, others).find(typed)?.path);
    }
    let raw = record::parse(&store::read_text(&path)?.unwrap_or_default(), &path)?;
    let mut problems = Problems::new(project);
    let place = Place::of(&path, None, &raw);
    let record = problems.check(place, |faults| check_proposal(&raw, findings.if_kept(), faults));
    problems.look_for_secrets(place, &raw);
    problems.require_none("the proposal is not valid")?;
    match record {
        Some(record) => Ok(Stored { path, raw, record }),
        None => refuse!(Damaged, "{path} is no proposal"; "name a proposal's file or id"),
    }
}
