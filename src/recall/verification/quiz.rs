//! The questions that only someone who has read the code can answer.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use serde::Serialize;

use crate::base::json::display_as_json_name;
use crate::base::markdown::code;
use crate::base::order;
use crate::base::php;
use crate::map::{Index, Relation, Resolution, Target};
use crate::recall::map_facts::EditContext;

const ASKED: usize = 5;
const MAX_LISTED: usize = 100;

#[derive(Clone, Debug, Default)]
pub(in crate::recall) struct Quiz {
    pub(super) probes: Vec<Probe>,
    pub(super) solutions: BTreeMap<String, Solution>,
    pub(super) unasked: Vec<Unasked>,
    pub(super) unlisted: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Probe {
    pub(super) id: String,
    kind: Kind,
    target: String,
    pub(super) question: String,
    pub(super) answer_format: &'static str,
    pub(super) evidence_ids: Vec<String>,
    required: bool,
    required_evidence_types: [&'static str; 1],
    provenance: BTreeMap<&'static str, String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Solution {
    accepted_answers: Vec<String>,
    evidence_ids: Vec<String>,
    source_hashes: BTreeSet<String>,
    /// Always empty; the PHP tool had it.
    reconciliation_states: [(); 0],
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Unasked {
    kind: Kind,
    evidence_ids: Vec<String>,
    source_ref: String,
    reason: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    ImplementedContract,
    Override,
    IncomingCall,
    SourceLocation,
    OutgoingCall,
}
display_as_json_name!(Kind);

/// One question. Relations that no question could tell apart share it, and its answers.
#[derive(Default)]
struct Candidate {
    answers: BTreeSet<String>,
    relations: Vec<Relation>,
}

/// By priority, kind and place.
type Candidates = HashMap<(u8, Kind, String), Candidate>;

impl Quiz {
    pub(in crate::recall) fn on(
        index: &Index,
        target: &Target,
        context: &EditContext,
    ) -> Result<Self> {
        let (id, location) = (target.id(), place(target.path(), target.lines()));
        let is_told = |answer: &String| {
            *answer == id || context.omitted.iter().any(|left| left.symbol_id == *answer)
        };
        let mut quiz = Self::default();
        for ((_, kind, source_ref), candidate) in order::by_key(candidates(index, target)?) {
            let source_ref = if source_ref == location { target.path().into() } else { source_ref };
            let mut evidence_ids: Vec<_> =
                candidate.relations.iter().map(|r| r.id.clone()).collect();
            evidence_ids.extend(evidence_ids.is_empty().then(|| id.clone()));
            let reason = if quiz.probes.len() == ASKED {
                "enough questions come before it"
            } else if candidate.answers.iter().any(is_told) {
                "the plan itself names its answer"
            } else {
                quiz.ask(index, target, (kind, source_ref), &candidate, evidence_ids)?;
                continue;
            };
            if quiz.unasked.len() < MAX_LISTED {
                quiz.unasked.push(Unasked { kind, evidence_ids, source_ref, reason });
            } else {
                quiz.unlisted += 1;
            }
        }
        Ok(quiz)
    }

    pub(in crate::recall) fn answers(&self) -> impl Iterator<Item = &str> {
        self.solutions.values().flat_map(|solution| &solution.accepted_answers).map(String::as_str)
    }

    fn ask(
        &mut self,
        index: &Index,
        target: &Target,
        (kind, source_ref): (Kind, String),
        Candidate { answers, relations }: &Candidate,
        evidence_ids: Vec<String>,
    ) -> Result<()> {
        let number = 1 + self.probes.iter().filter(|probe| probe.kind == kind).count();
        let id = format!("probe:{}:{number:03}", kind.to_string().replace('_', "-"));
        let mut source_hashes = BTreeSet::from([index.source_digest(target)?]);
        for answer in answers.iter().filter(|_| kind != Kind::SourceLocation) {
            for declared in index.declared_as(answer)? {
                source_hashes.insert(index.source_digest(&declared)?);
            }
        }
        let mut accepted_answers: Vec<_> = answers.iter().cloned().collect();
        accepted_answers.extend((answers.len() > 1).then(|| accepted_answers.join(", ")));
        let solution = Solution {
            accepted_answers,
            evidence_ids: evidence_ids.clone(),
            source_hashes,
            reconciliation_states: [],
        };
        self.solutions.insert(id.clone(), solution);

        let question = question(kind, target, &source_ref, relations.first());
        let mut provenance = BTreeMap::from([("source_ref", source_ref)]);
        match relations.first() {
            Some(relation) => provenance.extend([
                ("relation_kind", relation.kind.into()),
                ("resolution", relation.resolution.to_string()),
            ]),
            None => provenance.extend([("relation", "declaration".into())]),
        }
        let is_place = kind == Kind::SourceLocation;
        self.probes.push(Probe {
            id,
            kind,
            target: target.id(),
            question,
            answer_format: if is_place { "source_location" } else { "canonical_symbol_ids" },
            evidence_ids,
            required: true,
            required_evidence_types: ["agent_map"],
            provenance,
        });
        Ok(())
    }
}

fn candidates(index: &Index, target: &Target) -> Result<Candidates> {
    let (id, location) = (target.id(), place(target.path(), target.lines()));
    let mut all = Candidates::new();
    all.entry((50, Kind::SourceLocation, location.clone())).or_default().answers.insert(location);
    let mut add = |priority, kind, answer: String, relation: Relation| {
        let place = place(&relation.file, (relation.line_start, relation.line_end));
        let candidate = all.entry((priority, kind, place)).or_default();
        candidate.answers.insert(answer);
        candidate.relations.push(relation);
    };
    let method = |id: &str| -> Result<Option<Target>> {
        let mut declared = if is_named_method(id) { index.declared_as(id)? } else { Vec::new() };
        Ok(declared.pop().filter(|_| declared.is_empty()))
    };

    let family = index.family(target)?;
    for (parent, relation) in family.overridden.into_iter().filter(|(_, r)| r.source_id == id) {
        match method(&parent)? {
            Some(found) if found.is_in_interface() => {
                add(10, Kind::ImplementedContract, parent, relation);
            }
            Some(_) => add(20, Kind::Override, parent, relation),
            None => {}
        }
    }
    for (child, relation) in family.overriding {
        if relation.target_ids.contains(&id) && is_named_method(&child) {
            add(20, Kind::Override, child, relation);
        }
    }
    for call in index.callers(target, usize::MAX)?.relations {
        if sole_target(&call) == Some(&id) && is_named_method(&call.source_id) {
            let is_spec = call.file.rsplit('/').skip(1).any(|f| matches!(f, "spec" | "specs"));
            let priority = if is_spec || php::is_test_path(&call.file) { 30 } else { 40 };
            add(priority, Kind::IncomingCall, call.source_id.clone(), call);
        }
    }
    for call in index.callees(target, usize::MAX)?.relations {
        if let Some(callee) = sole_target(&call).map(|id| method(id)).transpose()?.flatten() {
            add(60, Kind::OutgoingCall, callee.id(), call);
        }
    }
    Ok(all)
}

fn question(kind: Kind, target: &Target, source_ref: &str, relation: Option<&Relation>) -> String {
    let (name, place) = (code(&target.label()), code(source_ref));
    let is_overridden = relation.is_some_and(|relation| relation.source_id != target.id());
    match kind {
        Kind::ImplementedContract => format!("Which interface method does {name} implement?"),
        Kind::Override if is_overridden => format!("Which method, at {place}, overrides {name}?"),
        Kind::Override => format!("Which method does {name} override?"),
        Kind::IncomingCall => format!("Which method calls {name} at {place}?"),
        Kind::SourceLocation => format!(
            "In which file and lines is {name} declared, with its attributes but not its docblock?"
        ),
        Kind::OutgoingCall => {
            format!("Which method does {name} call at {place}? Name the class that declares it.")
        }
    }
}

fn place(path: &str, (first, last): (usize, usize)) -> String {
    format!("{path}:{first}-{last}")
}

fn sole_target(call: &Relation) -> Option<&String> {
    call.target_ids.first().filter(|_| call.resolution == Resolution::Resolved)
}

/// Nobody could spell the name that the map gives an anonymous class.
fn is_named_method(id: &str) -> bool {
    id.starts_with("method:") && !id.contains('@')
}
