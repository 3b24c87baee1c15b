//! `context`: the source that someone needs in order to edit one method.

mod candidates;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::candidates::Candidate;
use super::listing::ReturnTypes;
use super::relation::{Relation, Resolution};
use super::target::Target;
use crate::base::error::refuse;
use crate::base::json::display_as_json_name;
use crate::base::order::{self, Order};
use crate::base::{digest, php};
use crate::map::Index;
use crate::map::problems::{self, SYMBOL_CONFLICT};

/// How far a slice grows upward over its docblock.
const MAX_LEAD: usize = 30;
const MAX_POSSIBLE_CALLERS: usize = 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ContextLimits {
    pub(crate) bytes: usize,
    pub(crate) files: usize,
    pub(crate) callers: usize,
    pub(crate) callees: usize,
    pub(crate) tests: usize,
    pub(crate) type_definitions: usize,
}

impl Default for ContextLimits {
    fn default() -> Self {
        Self { bytes: 60_000, files: 20, callers: 10, callees: 10, tests: 10, type_definitions: 10 }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Context {
    pub(crate) target: ContextTarget,
    pub(crate) map_digest: String,
    pub(crate) source_bytes: usize,
    /// By path and line.
    pub(crate) slices: Vec<Slice>,
    pub(crate) blind_spots: Vec<BlindSpot>,
    pub(crate) omitted: Vec<Omission>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ContextTarget {
    pub(crate) requested: String,
    pub(crate) resolved: String,
    pub(crate) symbol_id: String,
    pub(crate) file: String,
    pub(crate) line_start: usize,
    pub(crate) line_end: usize,
    #[serde(flatten)]
    returns: ReturnTypes,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Slice {
    pub(crate) path: String,
    pub(crate) line_start: usize,
    pub(crate) line_end: usize,
    pub(crate) roles: BTreeSet<Role>,
    pub(crate) reasons: BTreeSet<String>,
    pub(crate) evidence_ids: BTreeSet<String>,
    /// The hash of the whole file.
    pub(crate) source_sha256: String,
    pub(crate) content: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Primary,
    Contract,
    ChangeCandidate,
    Verification,
    Dependency,
    TypeDefinition,
}
display_as_json_name!(Role);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct BlindSpot {
    pub(crate) kind: &'static str,
    pub(crate) message: String,
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) evidence_ids: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Omission {
    pub(crate) symbol_id: String,
    pub(crate) role: Role,
    pub(crate) reason: &'static str,
}

impl Index {
    /// Fails if the target and the methods that it overrides do not fit the limits.
    pub(crate) fn context(&self, requested: &str, limits: ContextLimits) -> Result<Context> {
        let target = self.target(requested)?;
        let outgoing = self.relations_from(&target)?;
        let mut packer = Packer {
            index: self,
            limits,
            sources: HashMap::new(),
            slices: Vec::new(),
            taken: Vec::new(),
        };
        let mut omitted = Vec::new();
        for candidate in self.context_candidates(&target, &outgoing)? {
            if let Some(reason) = packer.offer(&candidate)? {
                if candidate.is_mandatory {
                    refuse!(
                        OverLimit,
                        "{} does not fit: {reason}", crate::map::label_of(&candidate.symbol_id);
                        "raise --context-budget or --max-files; the target and its contract are never left out"
                    );
                }
                omitted.push(Omission {
                    symbol_id: candidate.symbol_id,
                    role: candidate.role,
                    reason,
                });
            }
        }
        let mut slices = packer.slices;
        slices.order_by(|a, b| (&a.path, a.line_start).cmp(&(&b.path, b.line_start)));
        Ok(Context {
            target: ContextTarget {
                requested: requested.into(),
                resolved: target.label(),
                symbol_id: target.id(),
                file: target.path().into(),
                line_start: target.lines().0,
                line_end: target.lines().1,
                returns: ReturnTypes::of(target.signature()),
            },
            map_digest: self.totals()?.map_digest,
            source_bytes: slices.iter().map(|slice| slice.content.len()).sum(),
            slices,
            blind_spots: self.blind_spots(&target, &outgoing)?,
            omitted,
        })
    }

    /// One for each kind and line.
    fn blind_spots(&self, target: &Target, outgoing: &[Relation]) -> Result<Vec<BlindSpot>> {
        let mut spots = HashMap::new();
        let mut add = |kind, line, message, evidence| {
            let new = || BlindSpot {
                kind,
                message,
                path: target.path().into(),
                line,
                evidence_ids: Vec::new(),
            };
            spots.entry((line, kind)).or_insert_with(new).evidence_ids.push(evidence);
        };
        for relation in outgoing {
            let call = relation
                .name
                .as_ref()
                .map_or_else(|| "a call".into(), |name| format!("the call of {name}()"));
            let (kind, message) = match relation.resolution {
                Resolution::Dynamic => {
                    ("dynamic_call", format!("the map cannot tell where {call} leads"))
                }
                Resolution::MultipleTargets => {
                    ("multiple_call_targets", format!("{call} has several targets"))
                }
                _ => continue,
            };
            add(kind, relation.line_start, message, relation.id.clone());
        }
        for diagnostic in self.links(target.file)?.diagnostics {
            if diagnostic.rule != SYMBOL_CONFLICT || diagnostic.subject == Some(target.symbol.id())
            {
                add(
                    "map_conflict",
                    diagnostic.line.unwrap_or(1),
                    diagnostic.message.clone(),
                    problems::id_of(&diagnostic),
                );
            }
        }
        // A template that uses the name breaks unseen if the target is renamed.
        let possible = self.callers(target, MAX_POSSIBLE_CALLERS)?.possible.into_iter();
        let possible = possible.filter(|call| {
            call.reason.is_some() || !crate::map::frameworks::is_plain_php(&call.file)
        });
        let possible = possible.map(|call| BlindSpot {
            kind: "possible_caller",
            message: "the target's name is used here, in a way that the map cannot resolve".into(),
            path: call.file,
            line: call.line_start,
            evidence_ids: vec![call.id],
        });
        Ok(order::values(spots).into_iter().chain(possible).collect())
    }
}

/// Takes candidates for as long as they fit.
struct Packer<'a> {
    index: &'a Index,
    limits: ContextLimits,
    /// Each file that was looked at.
    sources: HashMap<String, Source>,
    slices: Vec<Slice>,
    taken: Vec<Role>,
}

struct Source {
    lines: Vec<String>,
    sha256: String,
}

impl Source {
    fn new(bytes: &[u8]) -> Self {
        Self {
            lines: php::decode(bytes).split_inclusive('\n').map(String::from).collect(),
            sha256: digest::tagged(&digest::sha256(bytes)),
        }
    }
}

impl Packer<'_> {
    /// The reason, if the candidate is left out.
    fn offer(&mut self, candidate: &Candidate) -> Result<Option<&'static str>> {
        let (cap, over_cap) = match candidate.role {
            Role::Primary | Role::Contract => (usize::MAX, ""),
            Role::ChangeCandidate => (self.limits.callers, "over the limit for callers"),
            Role::Verification => (self.limits.tests, "over the limit for tests"),
            Role::Dependency => (self.limits.callees, "over the limit for callees"),
            Role::TypeDefinition => {
                (self.limits.type_definitions, "over the limit for type definitions")
            }
        };
        if self.taken.iter().filter(|&&role| role == candidate.role).count() >= cap {
            return Ok(Some(over_cap));
        }
        let paths: HashSet<_> =
            self.slices.iter().map(|slice| &slice.path).chain([&candidate.path]).collect();
        if paths.len() > self.limits.files {
            return Ok(Some("over the limit for files"));
        }
        let Source { lines, sha256 } = match self.sources.entry(candidate.path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Source::new(&self.index.source(&candidate.path)?)),
        };
        let mut slice = Slice {
            path: candidate.path.clone(),
            line_start: with_lead(lines, candidate.lines.0),
            line_end: candidate.lines.1,
            roles: [candidate.role].into(),
            reasons: candidate.reasons.clone(),
            evidence_ids: candidate.evidence_ids.clone(),
            source_sha256: sha256.clone(),
            content: String::new(),
        };
        let (first, last) = (slice.line_start, slice.line_end);
        let overlaps = |other: &Slice| {
            other.path == candidate.path && other.line_start <= last && first <= other.line_end
        };
        self.slices.iter().filter(|other| overlaps(other)).for_each(|other| slice.absorb(other));
        slice.content = lines
            .iter()
            .take(slice.line_end)
            .skip(slice.line_start.saturating_sub(1))
            .map(String::as_str)
            .collect();
        let others: usize = self
            .slices
            .iter()
            .filter(|other| !overlaps(other))
            .map(|other| other.content.len())
            .sum();
        if others + slice.content.len() > self.limits.bytes {
            return Ok(Some("over the budget of bytes"));
        }
        self.slices.retain(|other| !overlaps(other));
        self.slices.push(slice);
        self.taken.push(candidate.role);
        Ok(None)
    }
}

impl Slice {
    fn absorb(&mut self, other: &Self) {
        self.line_start = self.line_start.min(other.line_start);
        self.line_end = self.line_end.max(other.line_end);
        self.roles.extend(&other.roles);
        self.reasons.extend(other.reasons.iter().cloned());
        self.evidence_ids.extend(other.evidence_ids.iter().cloned());
    }
}

/// The line where a slice starts once it has grown over the docblocks, attributes, comments and
/// blank lines above line `first`.
pub(crate) fn with_lead(lines: &[impl AsRef<str>], first: usize) -> usize {
    let leads = |line: &&str| {
        let line = line.trim();
        line.is_empty() || ["/*", "*", "#[", "//"].iter().any(|start| line.starts_with(start))
    };
    let above = lines.get(..first.saturating_sub(1)).unwrap_or_default();
    first - above.iter().rev().take(MAX_LEAD).map(AsRef::as_ref).take_while(leads).count()
}
