//! A target's source and what surrounds it, less whatever would answer the plan's questions.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::focus;
use crate::base::error::{ErrorKind, refusal};
use crate::base::order;
use crate::base::text;
use crate::map::{self, ContextLimits, Index, Role};
use crate::recall::verification::Quiz;

/// Of each role. A method can have thousands of callers, and a bundle has to stay small.
const MAX_OMISSIONS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EditContext {
    /// The target's id.
    pub(in crate::recall) target: String,
    pub(in crate::recall) file: String,
    /// The folder that all paths start at, from the project's root.
    pub(in crate::recall) root: String,
    pub(in crate::recall) map_digest: String,
    pub(in crate::recall) slices: Vec<SourceSlice>,
    pub(in crate::recall) blind_spots: Vec<BlindSpot>,
    pub(in crate::recall) omitted: Vec<Omission>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::recall) struct SourceSlice {
    pub(in crate::recall) path: String,
    /// `path:start-end`; only the path where that would tell the target's lines.
    pub(in crate::recall) source_ref: String,
    pub(in crate::recall) roles: BTreeSet<Role>,
    pub(in crate::recall) reasons: BTreeSet<String>,
    pub(in crate::recall) evidence_ids: BTreeSet<String>,
    pub(in crate::recall) source_sha256: String,
    pub(in crate::recall) content: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::recall) struct BlindSpot {
    pub(in crate::recall) kind: String,
    pub(in crate::recall) message: String,
    pub(in crate::recall) source_ref: String,
    pub(in crate::recall) evidence_ids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::recall) struct Omission {
    /// The target's own id stands for all that are too many to name.
    pub(in crate::recall) symbol_id: String,
    pub(in crate::recall) role: Role,
    pub(in crate::recall) reason: String,
}

impl EditContext {
    /// For a target that is known to resolve.
    pub(super) fn of(
        index: &Index,
        typed: &str,
        focus: &[String],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut limits = ContextLimits::default();
        if !focus.is_empty() {
            // A focus is the way to edit a method that exceeds any budget.
            let (bytes, files) = (usize::MAX, usize::MAX);
            limits = ContextLimits {
                bytes,
                files,
                callers: 0,
                callees: 0,
                tests: 0,
                type_definitions: 0,
            };
        }
        let mut found = index.context(typed, limits).map_err(|error| {
            refusal(
                ErrorKind::OverLimit,
                format!("{error:#}"),
                "narrow it to the lines that matter with a focus text",
            )
        })?;
        let (target, file) = (found.target.symbol_id, found.target.file);
        let lines = (found.target.line_start, found.target.line_end);
        if !focus.is_empty() {
            let primary = found.slices.iter().filter(|slice| slice.roles.contains(&Role::Primary));
            found.slices =
                primary.flat_map(|s| focus::windows(s, lines, focus, warnings)).collect();
            found.omitted.clear();
        }
        let source_ref = |path: &str, first, last| {
            let holds_target = path == file && first <= lines.0 && lines.1 <= last;
            if holds_target { path.to_owned() } else { format!("{path}:{first}-{last}") }
        };
        let slices = found.slices.into_iter().map(|slice| SourceSlice {
            source_ref: source_ref(&slice.path, slice.line_start, slice.line_end),
            path: slice.path,
            roles: slice.roles,
            reasons: slice.reasons,
            evidence_ids: slice.evidence_ids,
            source_sha256: slice.source_sha256,
            content: text::printable(&slice.content).into(),
        });
        let blind_spots = found.blind_spots.into_iter().map(|spot| BlindSpot {
            kind: spot.kind.into(),
            message: spot.message,
            source_ref: source_ref(&spot.path, spot.line, spot.line),
            evidence_ids: spot.evidence_ids,
        });
        Ok(Self {
            slices: slices.collect(),
            blind_spots: blind_spots.collect(),
            omitted: within_bounds(found.omitted, &target),
            root: ".".into(),
            map_digest: found.map_digest,
            target,
            file,
        })
    }

    /// A slice's reason may name what it calls, which a question may ask for.
    pub(super) fn hide(&mut self, quiz: &Quiz) {
        let answers: Vec<_> = quiz.answers().map(map::label_of).collect();
        for slice in &mut self.slices {
            let mask = |reason: &String| {
                let tells = reason.split([' ', ',']).any(|word| answers.contains(&word));
                if tells { "it calls the target indirectly".into() } else { reason.clone() }
            };
            slice.reasons = slice.reasons.iter().map(mask).collect();
        }
    }

    /// Sorted, and from the project's root.
    pub(super) fn files_to_change(&self) -> Vec<String> {
        let may_change = |role: &Role| !matches!(role, Role::Dependency | Role::TypeDefinition);
        let slices = self.slices.iter().filter(|slice| slice.roles.iter().any(may_change));
        let paths = slices.map(|slice| match self.root.as_str() {
            "." => slice.path.clone(),
            root => format!("{root}/{}", slice.path),
        });
        order::distinct(paths)
    }
}

fn within_bounds(omitted: Vec<map::Omission>, target: &str) -> Vec<Omission> {
    let mut counts = BTreeMap::<_, usize>::new();
    let mut kept = Vec::new();
    for map::Omission { symbol_id, role, reason } in omitted {
        let count = counts.entry(role).or_default();
        *count += 1;
        if *count <= MAX_OMISSIONS {
            kept.push(Omission { symbol_id, role, reason: reason.into() });
        }
    }
    let surplus = counts.into_iter().filter(|(_, count)| *count > MAX_OMISSIONS);
    kept.extend(surplus.map(|(role, count)| Omission {
        symbol_id: target.into(),
        role,
        reason: format!("{} more, too many to name", count - MAX_OMISSIONS),
    }));
    kept
}
