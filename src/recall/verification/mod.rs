//! `verification-plan.json`, which the agent may read, and its key, which holds the answers.

mod checklist;
mod quiz;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::checklist::Item;
pub(super) use self::quiz::Quiz;
use self::quiz::{Probe, Solution, Unasked};
use super::Task;
use super::compile::Files;
use super::map_facts::EditContext;
use super::page::Document;
use crate::base::json::{self, display_as_json_name};
use crate::base::markdown::code;
use crate::base::{digest, text};
use crate::learn::{Manifest, VERSION};

pub(super) const PLAN_FILE: &str = "verification-plan.json";
pub(super) const KEY_FILE: &str = "verification-key.json";
/// Part of the plan's stored format. The gate runs in this process.
const VERIFY_COMMAND: &str = "agent-loop verify";
const GENERATOR_VERSION: &str = "1";

#[derive(Serialize)]
pub(super) struct Plan<'a> {
    schema_version: &'static str,
    task_id: &'a str,
    target: &'a str,
    map_digest: &'a str,
    analysis_fingerprint: Labels<'a>,
    knowledge_probes: &'a [Probe],
    omitted_probe_candidates: &'a [Unasked],
    /// Those that are too many to list.
    unlisted_probe_candidates: usize,
    checklist: Vec<Item<'a>>,
    objective_gates: Vec<Gate<'a>>,
    required_evidence_types: BTreeSet<&'static str>,
    generator: Generator,
    #[serde(skip)]
    solutions: &'a BTreeMap<String, Solution>,
}

type Labels<'a> = BTreeMap<&'static str, &'a str>;

#[derive(Clone, Debug, Serialize)]
struct Generator {
    name: &'static str,
    version: &'static str,
    seed_sha256: String,
}

#[derive(Serialize)]
struct Gate<'a> {
    id: String,
    kind: GateKind,
    required: bool,
    provenance: Labels<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GateKind {
    RunnerExit,
    PhpLintChangedFiles,
    PostEditMapFresh,
    TargetResolvable,
    AgentLoopVerify,
    ApprovedValidationCommand,
}
display_as_json_name!(GateKind);

/// What `meta.json` records of a plan and its key.
#[derive(Clone, Debug, Serialize)]
pub(super) struct PlanDigests {
    verification_plan_sha256: String,
    verification_key_sha256: String,
    verification_generator: Generator,
}

/// What an answer sheet for a plan needs to know of it.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub(crate) plan_sha256: String,
    pub(crate) probe_ids: Vec<String>,
    pub(crate) item_ids: Vec<String>,
}

#[derive(Serialize)]
struct Key<'a> {
    schema_version: &'static str,
    plan_sha256: &'a str,
    target: &'a str,
    map_digest: &'a str,
    generator: &'a Generator,
    probes: &'a BTreeMap<String, Solution>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        task: &'a Task,
        context: &'a EditContext,
        quiz: &'a Quiz,
        constraints: &[&'a Manifest],
    ) -> Self {
        let EditContext { target, map_digest, .. } = context;
        let checklist = checklist::items(context, constraints);
        let verifiers = checklist.iter().map(|item| item.verifier);
        let seed = [&task.id, target, map_digest, GENERATOR_VERSION].join("\0");
        Self {
            schema_version: VERSION,
            task_id: &task.id,
            target,
            map_digest,
            analysis_fingerprint: [("backend", "tree-sitter"), ("map_digest", map_digest)].into(),
            knowledge_probes: &quiz.probes,
            omitted_probe_candidates: &quiz.unasked,
            unlisted_probe_candidates: quiz.unlisted,
            required_evidence_types: verifiers.chain(["agent_map", "command_result"]).collect(),
            checklist,
            objective_gates: gates(task, context),
            generator: Generator {
                name: "agent-loop",
                version: GENERATOR_VERSION,
                seed_sha256: digest::tagged(&digest::sha256(seed)),
            },
            solutions: &quiz.solutions,
        }
    }

    /// Adds the plan and its key to `files`.
    pub(super) fn issue(&self, files: &mut Files) -> Result<PlanDigests> {
        let hash = |text: &str| digest::tagged(&digest::sha256(text));
        let plan = json::canonical(self)?;
        let plan_sha256 = hash(&plan);
        let key = json::canonical(&Key {
            schema_version: VERSION,
            plan_sha256: &plan_sha256,
            target: self.target,
            map_digest: self.map_digest,
            generator: &self.generator,
            probes: self.solutions,
        })?;
        let issued = PlanDigests {
            verification_plan_sha256: plan_sha256,
            verification_key_sha256: hash(&key),
            verification_generator: self.generator.clone(),
        };
        files.extend([(PLAN_FILE, plan), (KEY_FILE, key)]);
        Ok(issued)
    }

    pub(super) fn form(&self, issued: &PlanDigests) -> Form {
        Form {
            plan_sha256: issued.verification_plan_sha256.clone(),
            probe_ids: self.knowledge_probes.iter().map(|probe| probe.id.clone()).collect(),
            item_ids: self.checklist.iter().map(|item| item.id.clone()).collect(),
        }
    }

    /// For `system.md`.
    pub(super) fn add_questions(&self, page: &mut Document) {
        page.add("## Questions").add(
            "Answer them from the code as it was before the edit. The key is withheld: do not open \
             `verification-key.json`. A `canonical_symbol_ids` answer reads \
             `method:Vendor\\Class::name`, and a `source_location` reads `path:first-last`.",
        );
        page.list(self.knowledge_probes.iter().map(|probe| {
            let Probe { id, question, answer_format, evidence_ids, .. } = probe;
            let evidence = text::some_of(evidence_ids, 3);
            format!("`{id}` ({answer_format}): {question} Evidence: {}", code(&evidence))
        }));
    }

    /// For `validation-plan.md`.
    pub(super) fn add_obligations(&self, page: &mut Document) {
        let items = self.checklist.iter();
        page.add("## Checklist");
        page.list(
            items.map(|item| format!("`{}` ({}): {}", item.id, item.verifier, item.statement)),
        );
        page.add("## Gates").add("One required gate that fails, or does not run, fails the edit.");
        page.list(self.objective_gates.iter().map(|gate| {
            let command = gate.provenance.get("command").map(|command| code(command));
            let condition = match gate.kind {
                GateKind::RunnerExit => "the runner succeeded; without one, a file has changed",
                GateKind::PhpLintChangedFiles => "every changed PHP file passes the syntax check",
                GateKind::PostEditMapFresh => "the map can be brought up to date",
                GateKind::TargetResolvable => "the target still exists",
                GateKind::AgentLoopVerify | GateKind::ApprovedValidationCommand => " exits with 0",
            };
            format!("`{}`: {}{condition}", gate.id, command.unwrap_or_default())
        }));
    }
}

fn gates<'a>(task: &'a Task, context: &'a EditContext) -> Vec<Gate<'a>> {
    let gate = |(kind, label, value): (GateKind, _, &'a str)| {
        let mut id = format!("gate:{}", kind.to_string().replace('_', "-"));
        if kind == GateKind::ApprovedValidationCommand {
            id = format!("{id}:{}", short_hash(value));
        }
        Gate { id, kind, required: true, provenance: [(label, value)].into() }
    };
    let fixed = [
        (GateKind::RunnerExit, "source", "execution.json"),
        (GateKind::PhpLintChangedFiles, "scope", "changed_php_files"),
        (GateKind::PostEditMapFresh, "pre_edit_map_digest", &context.map_digest),
        (GateKind::TargetResolvable, "target", &context.target),
        (GateKind::AgentLoopVerify, "command", VERIFY_COMMAND),
    ];
    let commands: BTreeSet<_> = task.validation.iter().map(String::as_str).collect();
    let approved =
        commands.into_iter().map(|c| (GateKind::ApprovedValidationCommand, "command", c));
    fixed.into_iter().chain(approved).map(gate).collect()
}

fn short_hash(text: &str) -> String {
    format!("{:.12}", digest::sha256(text))
}
