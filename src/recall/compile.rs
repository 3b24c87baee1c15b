//! From a task and the learning root to a folder of briefing files.

use std::collections::HashSet;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::blocks::{self, Block};
use super::bundle::{Bundle, EffectiveScope, Snapshot};
use super::compiled::{FACTS_FILE, META_FILE, Meta, SelectedConstraint};
use super::draft::{self, DRAFT_FILE};
use super::facts::{self, Provider};
use super::feedback::{self, ASSESSMENT_FILE, Claim};
use super::insights::PastOutcomes;
use super::reach::Reach;
use super::selection::{Selection, select};
use super::verification::{self, Form, Plan};
use super::{KanbanContext, MapFacts, Task, briefing, documents, plan};
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::store::{self, Transaction};
use crate::base::{digest, ids, json, text};
use crate::learn::{Root, Rules, VERSION};

const SYSTEM_FILE: &str = "system.md";
const PLAN_FILE: &str = "validation-plan.md";
const BUNDLE_FILE: &str = "recall.bundle.json";
const REPORT_FILE: &str = "selection-report.json";
const RECEIPT_FILE: &str = "compilation-receipt.json";
/// A compilation removes each of these that it does not write, so that no old one looks current.
const EVERY_FILE: [&str; 10] = [
    SYSTEM_FILE,
    PLAN_FILE,
    BUNDLE_FILE,
    FACTS_FILE,
    REPORT_FILE,
    RECEIPT_FILE,
    DRAFT_FILE,
    ASSESSMENT_FILE,
    verification::PLAN_FILE,
    verification::KEY_FILE,
];

/// File name and content, in the order of writing.
pub(super) type Files = IndexMap<&'static str, String>;

/// Paths are absolute.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) task: Task,
    pub(crate) folder: Utf8PathBuf,
    pub(crate) kanban: Option<KanbanContext>,
    pub(crate) document_manifests: Vec<Utf8PathBuf>,
    pub(crate) feedback: Option<Utf8PathBuf>,
    pub(crate) map: Option<MapFacts>,
    /// Without `map`: add the symbols, outside callers and likely tests of the task's files, if the
    /// project has a map. It is only read, and one that cannot be used is no error.
    pub(crate) navigation: bool,
    /// By default a new one.
    pub(crate) compilation_id: Option<String>,
}

#[derive(Debug)]
pub(crate) enum Compilation {
    Briefed(Box<Briefing>),
    /// Committing this removes the old briefing and leaves a `meta.json` that gives the reason.
    Blocked(Block),
}

#[derive(Debug)]
pub(crate) struct Briefing {
    pub(crate) meta: Meta,
    pub(crate) constraints: Vec<RequiredConstraint>,
    /// The names of the files in the folder.
    pub(crate) files: Vec<&'static str>,
    /// The slots of the answer sheet. Only a briefing for exactly one target has one.
    pub(crate) form: Option<Form>,
}

/// A selected constraint, with the commands that this task must pass for it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct RequiredConstraint {
    pub(crate) id: String,
    pub(crate) rule_identifier: String,
    /// Empty if all of them are set aside.
    pub(crate) commands: Vec<String>,
}

/// Stages the briefing in `transaction`. After an error, nothing is staged.
pub(crate) fn compile(
    project: &Project,
    transaction: &mut Transaction,
    request: &Request,
) -> Result<Compilation> {
    let task = request.task.as_stored(project);
    refuse_foreign_folder(project, &request.folder)?;
    let wants_navigation = request.navigation && request.map.is_none();
    let navigation = wants_navigation.then(|| MapFacts::around(project, &task.files)).flatten();
    let map = request.map.as_ref().or(navigation.as_ref());
    let scope = EffectiveScope::of(&task, map);
    let reach = Reach::new(&scope.files, &task.tags);
    let claims = request.feedback.as_deref().map(feedback::read).transpose()?.unwrap_or_default();
    let root = Root::of(project)?;
    let rules = Rules::load(&root)?;
    let mut providers =
        vec![Provider::task(&task)?, Provider::memory(&root)?, Provider::learning(&rules.digest)];
    if let Some(context) = &request.kanban {
        providers.push(Provider::kanban(project, context, &task.id, &scope.files)?);
    }
    for manifest in &request.document_manifests {
        providers.push(documents::provider(project, manifest, &reach)?);
    }
    providers.extend(map.map(MapFacts::provider).transpose()?);
    settle(&mut providers)?;

    let now = project.now();
    let id = request.compilation_id.clone().unwrap_or_else(|| new_id(&task.id, &now));
    let mut meta = Meta::new(id, &task);
    let selection = select(&rules, &reach, &scope.files);
    let resolved = facts::resolve(&providers)
        .and_then(|resolved| blocks::find(&rules, &selection).map_or(Ok(resolved), Err));
    let (facts, fact_decisions) = match resolved {
        Ok(resolved) => resolved,
        Err(block) => {
            meta.block(&block.reason);
            stage(transaction, request, Files::new(), &meta)?;
            return Ok(Compilation::Blocked(block));
        }
    };

    let PastOutcomes { counts, mut warnings } = PastOutcomes::gather(&selection, &rules.outcomes);
    warnings.extend(
        rules.empty_files.iter().map(|file| format!("{file} is empty, so it gave no rule")),
    );
    warnings.extend(map.into_iter().flat_map(|map| map.warnings.clone()));
    let bundle = Bundle {
        schema_version: VERSION,
        task: &task,
        effective_scope: &scope,
        snapshot: Snapshot {
            schema_version: VERSION,
            task_digest: digest::of_json(&task)?,
            providers: &providers,
        },
        selected_guidance: selection.guidance.iter().map(|g| g.proposal.id.clone()).collect(),
        selected_constraints: selection.constraints.iter().map(Into::into).collect(),
        selected_rejections: selection.rejections.iter().map(|r| r.proposal.id.clone()).collect(),
        evaluated_guidance: &selection.evaluated,
        outcome_stats: counts,
        warnings,
        fact_decisions,
        facts,
    };
    let bundle_digest = digest::of_json(&bundle)?;
    let subject = map.and_then(MapFacts::subject);
    let checks =
        subject.map(|(context, quiz)| Plan::new(&task, context, quiz, &selection.constraints));
    let checks = checks.as_ref();
    let mut files = Files::from([
        (SYSTEM_FILE, briefing::render(&bundle, &bundle_digest, &selection, &claims, checks)),
        (PLAN_FILE, plan::render(&task, &selection, &reach, checks)),
        (BUNDLE_FILE, json::canonical(&bundle)?),
        (FACTS_FILE, json::canonical(&bundle.facts_file(&bundle_digest))?),
        (REPORT_FILE, json::canonical(&bundle.selection_report(&bundle_digest))?),
    ]);
    meta.verification = checks.map(|plan| plan.issue(&mut files)).transpose()?;
    meta.output_hashes =
        files.iter().map(|(&name, content)| (name.to_owned(), digest::sha256(content))).collect();
    describe(&mut meta, bundle, bundle_digest)?;
    files.extend(unhashed_files(&meta, &claims, &now)?);

    let names = files.keys().copied().chain([META_FILE]).collect();
    stage(transaction, request, files, &meta)?;
    let constraints = required_constraints(&selection, &reach);
    let form = checks.zip(meta.verification.as_ref()).map(|(plan, issued)| plan.form(issued));
    Ok(Compilation::Briefed(Box::new(Briefing { meta, constraints, files: names, form })))
}

/// In a folder that the user named, only an earlier briefing may be replaced.
fn refuse_foreign_folder(project: &Project, folder: &Utf8Path) -> Result<()> {
    let own_places = [project.layout.recall.clone(), project.layout.edits()];
    if own_places.iter().any(|place| folder.starts_with(place)) {
        return Ok(());
    }
    let meta = folder.join(META_FILE);
    store::refuse_foreign(&meta, &["\"compilation_id\""])?;
    match EVERY_FILE.map(|name| folder.join(name)).iter().find(|file| file.exists()) {
        Some(file) if !meta.exists() => {
            refuse!(Conflict, "{file} is in the way, and its folder holds no briefing"; "name a new or empty folder")
        }
        _ => Ok(()),
    }
}

fn required_constraints(selection: &Selection, reach: &Reach) -> Vec<RequiredConstraint> {
    let required = selection.constraints.iter().map(|manifest| RequiredConstraint {
        id: manifest.id.clone(),
        rule_identifier: manifest.rule_identifier.clone(),
        commands: text::tidy_list(
            manifest.validation_commands.iter().filter(|command| !reach.sets_aside(command)),
        ),
    });
    required.collect()
}

/// Orders the providers, drops a manifest that was given twice, and refuses an ambiguous fact id.
fn settle(providers: &mut Vec<Provider>) -> Result<()> {
    providers.order_by(|a, b| a.manifest.id.cmp(&b.manifest.id));
    providers.dedup_by(|a, b| a.manifest.id == b.manifest.id && a.source_digest == b.source_digest);
    let mut seen = HashSet::new();
    let mut facts = providers.iter().flat_map(|provider| &provider.facts);
    match facts.find(|fact| !seen.insert((&fact.id, &fact.conflict_key))) {
        Some(fact) if fact.conflict_key.is_none() => {
            refuse!(Conflict, "two document manifests define {}", fact.id; "give each document its own id")
        }
        _ => Ok(()),
    }
}

fn describe(meta: &mut Meta, bundle: Bundle, bundle_digest: String) -> Result<()> {
    meta.bundle_sha256 = Some(bundle_digest);
    meta.snapshot_sha256 = Some(digest::of_json(&bundle.snapshot)?);
    meta.selected_guidance = bundle.selected_guidance;
    meta.evaluated_guidance = bundle.evaluated_guidance.to_vec();
    meta.selected_constraints =
        bundle.selected_constraints.iter().map(SelectedConstraint::from).collect();
    meta.selected_rejections = bundle.selected_rejections;
    meta.outcome_stats = bundle.outcome_stats;
    meta.warnings = bundle.warnings;
    Ok(())
}

/// The files that hold a time, or that the agent edits.
fn unhashed_files(meta: &Meta, claims: &[Claim], now: &Time) -> Result<Files> {
    let receipt = json!({
        "schema_version": VERSION,
        "compilation_id": meta.compilation_id,
        "bundle_sha256": meta.bundle_sha256,
        "created_at": now,
    });
    let mut files = Files::from([
        (RECEIPT_FILE, json::canonical(&receipt)?),
        (DRAFT_FILE, json::pretty(&draft::blank(meta, now))?),
    ]);
    if !claims.is_empty() {
        let form = feedback::assessment(claims, &meta.compilation_id, &meta.task_id, now);
        files.insert(ASSESSMENT_FILE, json::pretty(&form)?);
    }
    Ok(files)
}

fn stage(
    transaction: &mut Transaction,
    request: &Request,
    files: Files,
    meta: &Meta,
) -> Result<()> {
    for name in EVERY_FILE.into_iter().filter(|name| !files.contains_key(name)) {
        let path = request.folder.join(name);
        if path.is_file() || transaction.read(&path)?.is_some() {
            transaction.remove(&path)?;
        }
    }
    for (name, content) in files {
        transaction.write_derived(&request.folder.join(name), content)?;
    }
    transaction.write_derived(&request.folder.join(META_FILE), json::pretty(meta)?)
}

fn new_id(task: &str, now: &Time) -> String {
    let words = task.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    let task = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let time = now.instant().unwrap_or_default().strftime("%Y-%m-%d-%H%M%S");
    format!("compilation.{task}.{time}.{}", ids::random_hex(8))
}
