//! What the agent has to show evidence for.

use std::collections::BTreeSet;

use serde::Serialize;

use super::short_hash;
use crate::base::markdown::code;
use crate::base::order::Order;
use crate::learn::{Engine, Manifest};
use crate::map::{Role, label_of};
use crate::recall::map_facts::{EditContext, SourceSlice};

#[derive(Serialize)]
pub(super) struct Item<'a> {
    pub(super) id: String,
    pub(super) statement: String,
    pub(super) verifier: &'static str,
    evidence_ids: Vec<&'a String>,
    required: bool,
    provenance: Provenance<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Provenance<'a> {
    Target {
        target: &'a str,
        map_digest: &'a str,
        #[serde(flatten)]
        slice: Option<Source<'a>>,
    },
    Slice(Source<'a>),
    BlindSpot {
        kind: &'a str,
        message: &'a str,
        source_ref: &'a str,
    },
    Omission {
        symbol_id: &'a str,
        role: Role,
        reason: &'a str,
    },
    Constraint {
        engine: Engine,
        rule_identifier: &'a str,
        source_proposal: &'a str,
        validation_commands: &'a [String],
    },
}

#[derive(Serialize)]
struct Source<'a> {
    source_ref: &'a str,
    source_sha256: &'a str,
    roles: &'a BTreeSet<Role>,
    reasons: &'a BTreeSet<String>,
}

/// Sorted by id.
pub(super) fn items<'a>(context: &'a EditContext, constraints: &[&'a Manifest]) -> Vec<Item<'a>> {
    let EditContext { target, map_digest, slices, .. } = context;
    let primary = slices.iter().find(|slice| slice.roles.contains(&Role::Primary));
    let mut items = vec![Item {
        id: "check:target-resolvable".into(),
        statement: format!("{} still exists after the edit.", code(label_of(target))),
        verifier: "agent_map",
        evidence_ids: vec![target],
        required: true,
        provenance: Provenance::Target { target, map_digest, slice: primary.map(Source::of) },
    }];
    for slice in slices {
        items.extend(slice.roles.iter().filter_map(|role| of_slice(slice, *role)));
    }
    items.extend(context.blind_spots.iter().map(|spot| {
        let (kind, message, source_ref) = (&spot.kind, &spot.message, &spot.source_ref);
        Item {
            id: format!("check:blind-spot:{}", short_hash(&format!("{kind}\0{source_ref}"))),
            statement: format!("You have read {} yourself: {message}.", code(source_ref)),
            verifier: "human_review",
            evidence_ids: spot.evidence_ids.iter().collect(),
            required: true,
            provenance: Provenance::BlindSpot { kind, message, source_ref },
        }
    }));
    items.extend(context.omitted.iter().map(|left| {
        let (symbol_id, role, reason) = (&left.symbol_id, left.role, &left.reason);
        let what = if symbol_id == target { "the rest".into() } else { code(label_of(symbol_id)) };
        Item {
            id: format!("check:omitted-context:{}", short_hash(&format!("{role}\0{symbol_id}"))),
            statement: format!("You have considered {what}, left out ({role}: {reason})."),
            verifier: "human_review",
            evidence_ids: vec![symbol_id],
            required: true,
            provenance: Provenance::Omission { symbol_id, role, reason },
        }
    }));
    items.extend(constraints.iter().map(|manifest| Item {
        id: format!("check:constraint:{}", short_hash(&manifest.id)),
        statement: format!("The edit keeps to the rule {}.", code(&manifest.rule_identifier)),
        verifier: "command_result",
        evidence_ids: vec![&manifest.id],
        required: true,
        provenance: Provenance::Constraint {
            engine: manifest.engine,
            rule_identifier: &manifest.rule_identifier,
            source_proposal: &manifest.source_proposal,
            validation_commands: &manifest.validation_commands,
        },
    }));
    items.order_by(|a, b| a.id.cmp(&b.id));
    items.dedup_by(|a, b| a.id == b.id);
    items
}

fn of_slice(slice: &SourceSlice, role: Role) -> Option<Item<'_>> {
    let (name, verifier, noun, claim) = match role {
        Role::Contract => ("contract", "evidence_trace", "contract", "still holds"),
        Role::ChangeCandidate => {
            ("caller", "patch_evidence", "caller", "still fits, or is adapted")
        }
        Role::Verification => ("verification", "command_result", "test", "passes"),
        Role::Primary | Role::Dependency | Role::TypeDefinition => return None,
    };
    let evidence_ids = match slice.evidence_ids.len() {
        0 => vec![&slice.source_sha256],
        _ => slice.evidence_ids.iter().collect(),
    };
    Some(Item {
        id: format!("check:{name}:{}", short_hash(&slice.source_ref)),
        statement: format!("The {noun} at {} {claim}.", code(&slice.source_ref)),
        verifier,
        evidence_ids,
        required: true,
        provenance: Provenance::Slice(Source::of(slice)),
    })
}

impl<'a> Source<'a> {
    fn of(slice: &'a SourceSlice) -> Self {
        let SourceSlice { source_ref, source_sha256, roles, reasons, .. } = slice;
        Self { source_ref, source_sha256, roles, reasons }
    }
}
