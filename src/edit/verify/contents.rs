//! Reading a bundle, and checking that its parts belong together.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::error::{ErrorKind, refusal, refuse};
use crate::base::ids::TaskId;
use crate::base::step::Step;
use crate::base::{json, store, text};
use crate::edit::bundle::{self, Bundle, Seal, hash};
use crate::edit::changes::SavedTree;
use crate::edit::execution::Executed;
use crate::edit::request::StoredMap;
use crate::edit::sheet::{Answers, php_map};

const META: &str = "recall/meta.json";

/// Each file is read once, so that what is graded is what was hashed.
pub(super) struct Contents {
    pub(super) plan: Plan,
    pub(super) key: Key,
    pub(super) answers: Answers,
    pub(super) executed: Executed,
    pub(super) map: Option<StoredMap>,
    /// The PHP tool's bundles have none.
    pub(super) before: Option<SavedTree>,
    pub(super) seal: Seal,
    pub(super) sheet_sha256: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Plan {
    pub(super) task_id: TaskId,
    pub(super) target: String,
    pub(super) knowledge_probes: Vec<Row>,
    #[serde(default)]
    pub(super) omitted_probe_candidates: Vec<Row>,
    pub(super) checklist: Vec<Row>,
    pub(super) objective_gates: Vec<Row>,
}

/// A probe, a checklist item or a gate.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Row {
    pub(super) id: String,
    pub(super) kind: String,
    pub(super) verifier: String,
    required: Option<bool>,
    pub(super) evidence_ids: Vec<String>,
    pub(super) provenance: Provenance,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Provenance {
    pub(super) command: Option<String>,
    /// The `path` or `path:first-last` that a checklist item is about.
    pub(super) source_ref: Option<String>,
    /// The symbol that was left out of the prompt.
    pub(super) symbol_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Key {
    plan_sha256: String,
    target: String,
    #[serde(deserialize_with = "php_map")]
    pub(super) probes: BTreeMap<String, Solution>,
}

#[derive(Deserialize)]
pub(super) struct Solution {
    #[serde(default)]
    pub(super) accepted_answers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Meta {
    verification_key_sha256: Option<String>,
}

impl Row {
    pub(super) fn is_required(&self) -> bool {
        self.required != Some(false)
    }
}

impl Contents {
    pub(super) fn read(bundle: &Bundle) -> Result<Self> {
        if !bundle.folder.is_dir() {
            refuse!(NotFound, "there is no bundle at {}", bundle.folder; "name the folder that `{}` printed", Step::Edit);
        }
        let mut reader = Reader { bundle, seal: Seal::new() };
        let executed: Executed = reader.required(bundle::EXECUTION)?;
        let answers: Answers = reader.required(bundle::SHEET)?;
        let plan: Plan = reader.required(bundle::PLAN)?;
        let key: Key = reader.required(bundle::KEY)?;
        let meta: Meta = reader.required(META)?;
        let (map, before) = (reader.optional(bundle::REQUEST)?, reader.optional(bundle::SNAPSHOT)?);

        let mut seal = reader.seal;
        let sheet_sha256 = seal.remove(bundle::SHEET).unwrap_or_default();
        seal.remove(META);
        let hex = |digest: &'_ str| digest.trim_start_matches("sha256:").to_owned();
        let is = |name: &str, recorded: Option<&String>| {
            seal.get(name).map(|own| hex(own)) == recorded.map(|recorded| hex(recorded))
        };
        let bindings = [
            (bundle::PLAN, bundle::KEY, is(bundle::PLAN, Some(&key.plan_sha256))),
            (
                bundle::SHEET,
                bundle::PLAN,
                is(bundle::PLAN, Some(&answers.verification_plan_sha256)),
            ),
            (bundle::SHEET, bundle::PLAN, answers.task_id == plan.task_id),
            (bundle::SHEET, bundle::PLAN, answers.target == plan.target),
            (bundle::EXECUTION, bundle::PLAN, executed.task_id == plan.task_id.as_str()),
            (bundle::KEY, bundle::PLAN, key.target == plan.target),
            (bundle::KEY, META, is(bundle::KEY, meta.verification_key_sha256.as_ref())),
            (
                bundle::SNAPSHOT,
                bundle::EXECUTION,
                is(bundle::SNAPSHOT, executed.snapshot_sha256.as_ref()),
            ),
        ];
        if let Some((one, other, _)) = bindings.iter().find(|(.., holds)| !holds) {
            return Err(ungradable(bundle, format!("{one} does not match {other}")));
        }
        Ok(Self { plan, key, answers, executed, map, before, seal, sheet_sha256 })
    }
}

pub(super) fn ungradable(bundle: &Bundle, why: impl std::fmt::Display) -> anyhow::Error {
    refusal(
        ErrorKind::Damaged,
        format!("{} cannot be graded: {why}", bundle.folder),
        format!(
            "restore the file, run `{}` again, or give the bundle up with `{}`",
            Step::Edit,
            Step::DiscardEdit(None)
        ),
    )
}

struct Reader<'a> {
    bundle: &'a Bundle,
    /// Of every file read so far.
    seal: Seal,
}

impl Reader<'_> {
    fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| ungradable(self.bundle, format!("it has no {name}")))
    }

    fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let Some(bytes) = store::read_bytes(&self.bundle.path(name))? else { return Ok(None) };
        self.seal.insert(name.into(), hash(&bytes));
        let parsed = json::parse_versioned(&text::decode(&bytes), name, &["1.0"]);
        parsed.map(Some).map_err(|error| match name {
            // The parser's complaint can quote the file.
            bundle::KEY => ungradable(self.bundle, format!("{name} cannot be read")),
            bundle::SHEET => refusal(
                ErrorKind::Damaged,
                format!("{} cannot be graded: {error}", self.bundle.folder),
                if error.to_string().contains("escape") {
                    r"correct that file; in JSON, each `\` of a class name is written `\\`"
                } else {
                    "correct that file: it is plain JSON, with no fence, comment or trailing comma"
                },
            ),
            _ => ungradable(self.bundle, error),
        })
    }
}
