//! New findings and proposals, from a few plain values.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::check::{check_finding, check_proposal, is_task_id};
use super::editor::Editor;
use super::fields::Faults;
use super::finding::{Finding, FindingStatus, Findings, UNTICKETED};
use super::problems::Problems;
use super::proposal::{Constraint, Proposals, USUAL_BOUNDARY, USUAL_CHECK};
use super::record::{View, without_nulls};
use super::{Engine, Root, Tier, constraints, ledger, record};
use crate::base::error::refuse;
use crate::base::ids::{self, Actor};
use crate::base::json::Unknown;
use crate::base::project::Project;
use crate::base::secrets;
use crate::base::{scope, text};

const MAX_TARGET_BYTES: usize = 100;

#[derive(Debug, Serialize)]
pub(crate) struct Created {
    pub(crate) id: String,
    pub(crate) path: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct NewFinding {
    pub(crate) id: Option<String>,
    pub(crate) task: String,
    /// Whether the project has this task; only then may its id have any form.
    pub(crate) task_is_known: bool,
    pub(crate) session: String,
    pub(crate) by: Actor,
    /// A glob is cut back to the folder that it starts in, because a rule's scope takes no globs.
    pub(crate) scope: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) observation: String,
    pub(crate) hypothesis: Option<String>,
    pub(crate) conclusion: String,
    pub(crate) evidence: Vec<Evidence>,
    pub(crate) confidence: String,
    pub(crate) sensitivity: String,
    pub(crate) pattern_key: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Evidence {
    FileReference {
        path: String,
        line: u32,
    },
    TestResult {
        command: String,
        summary: String,
    },
    Commit {
        commit: String,
    },
    ManualVerification {
        summary: String,
    },
    /// Any type, spelled out.
    #[serde(untagged)]
    Other(Unknown),
}

impl Evidence {
    /// From `PATH`, `PATH:LINE` or `PATH:FIRST-LAST`.
    pub(crate) fn in_file(project: &Project, typed: &str) -> Result<Self> {
        let numbered = typed.rsplit_once(':').and_then(|(path, lines)| {
            Some((path, lines.split_once('-').map_or(lines, |(first, _)| first).parse().ok()?))
        });
        let (path, line) = numbered.unwrap_or((typed, 1));
        Ok(Self::FileReference { path: project.typed_entry(path)?, line })
    }
}

pub(crate) fn new_finding_id(project: &Project) -> String {
    record::new_id("finding", &project.now())
}

/// Writes one validated finding.
pub(crate) fn create_finding(project: &Project, root: &Root, new: &NewFinding) -> Result<Created> {
    let mut editor = Editor::begin(project, root)?;
    let created = add_finding(&mut editor, new, FindingStatus::Validated)?;
    editor.transaction.commit()?;
    Ok(created)
}

pub(super) fn add_finding(
    editor: &mut Editor,
    new: &NewFinding,
    status: FindingStatus,
) -> Result<Created> {
    let (project, root) = (editor.project, editor.root);
    let id = new.id.clone().unwrap_or_else(|| new_finding_id(project));
    if Findings::read(&View::of(root), &mut Problems::new(project)).has(&id) {
        refuse!(Conflict, "the finding {id} exists already"; "leave --id out to get a new one");
    }
    let prefix = if new.task_is_known && !is_task_id(root, &new.task) { UNTICKETED } else { "" };
    let record = without_nulls(json!({
        "id": id,
        "task_id": format!("{prefix}{}", new.task),
        "session": new.session,
        "created_at": editor.now,
        "created_by": new.by,
        "scope": text::tidy_list(new.scope.iter().map(|entry| before_any_glob(entry))),
        "tags": (!new.tags.is_empty()).then_some(&new.tags),
        "observation": new.observation,
        "evidence": new.evidence,
        "hypothesis": new.hypothesis.as_deref().unwrap_or("None was recorded."),
        "validated_conclusion": new.conclusion,
        "confidence": new.confidence,
        "validation_status": "validated",
        "status": status,
        "sensitivity": new.sensitivity,
        "pattern_key": new.pattern_key,
    }));
    require_valid("finding", |faults| check_finding(root, &record, faults))?;
    let path = project.relative(&editor.add(&format!("findings/{status}"), &id, &record)?);
    Ok(Created { id, path, warnings: Vec::new() })
}

/// What is left out comes from the findings.
#[derive(Debug)]
pub(crate) struct NewProposal {
    pub(crate) findings: Vec<String>,
    pub(crate) rule: String,
    pub(crate) by: Actor,
    /// Ignored where there is `enforcement`.
    pub(crate) tier: Tier,
    pub(crate) target: Option<String>,
    pub(crate) scope: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) reason: Option<String>,
    pub(crate) boundary: Option<String>,
    pub(crate) validation: Vec<String>,
    pub(crate) enforcement: Option<Enforcement>,
}

/// What makes a rule a hard constraint.
#[derive(Debug)]
pub(crate) struct Enforcement {
    pub(crate) commands: Vec<String>,
    pub(crate) engine: Engine,
    pub(crate) rule_file: String,
    pub(crate) rule_id: Option<String>,
    /// By default the rule's own file.
    pub(crate) registration_files: Vec<String>,
    pub(crate) critical_incident: Option<String>,
}

/// Writes one candidate that adds a rule.
pub(crate) fn create_proposal(
    project: &Project,
    root: &Root,
    new: &NewProposal,
) -> Result<Created> {
    let mut editor = Editor::begin(project, root)?;
    let created = add_proposal(&mut editor, new)?;
    editor.transaction.commit()?;
    Ok(created)
}

pub(super) fn add_proposal(editor: &mut Editor, new: &NewProposal) -> Result<Created> {
    let findings = ledger::without_faults(editor.project, &editor.view(), Findings::read)?;
    let cited =
        text::tidy_list(&new.findings).into_iter().map(|id| Ok(&findings.find(&id)?.record));
    let cited: Vec<&Finding> = cited.collect::<Result<_>>()?;
    let or_cited = |given: &[String], of: fn(&Finding) -> Vec<String>| match given {
        [] => text::tidy_list(cited.iter().flat_map(|finding| of(finding))),
        _ => text::tidy_list(given),
    };

    let scope = text::tidy_list(
        or_cited(&new.scope, |f| f.scope.clone()).iter().map(|e| before_any_glob(e)),
    );
    if scope.is_empty() {
        refuse!(Invalid, "the findings have no scope for the rule to take"; "pass --scope PATH with a --reason; `--scope .` is everywhere");
    }
    let wider = scope.iter().find(|entry| !cited.iter().any(|f| f.scope.contains(entry)));
    if let (Some(entry), None) = (wider, &new.reason) {
        refuse!(Invalid, "no finding has {entry} in its scope"; "say with --reason why the rule holds there");
    }
    let (id, enforcement) = (record::new_id("proposal", &editor.now), new.enforcement.as_ref());
    if enforcement.is_some_and(|e| e.critical_incident.is_none()) && cited.len() < 2 {
        refuse!(Invalid, "a hard constraint needs two findings"; "add another --finding, or say with --critical-incident why one is enough");
    }
    let constraint = enforcement.map(|enforcement| constraint_for(new, enforcement, &id, &scope));
    let mut validation = match enforcement {
        Some(enforcement) => text::tidy_list(enforcement.commands.iter().chain(&new.validation)),
        None => or_cited(&new.validation, |f| {
            f.evidence.iter().filter_map(|e| e.text("command").cloned()).collect()
        }),
    };
    if validation.is_empty() {
        validation.push(USUAL_CHECK.into());
    }
    let conclusions = text::tidy_list(cited.iter().filter_map(|finding| finding.conclusion()));
    let label = constraint.as_ref().map_or_else(|| label_of(&new.rule), |c| c.rule_id.clone());
    let record = without_nulls(json!({
        "id": id,
        "created_at": editor.now,
        "action": "ADD",
        "source_findings": cited.iter().map(|finding| &finding.id).collect::<Vec<_>>(),
        "reason": new.reason.clone().unwrap_or_else(|| conclusions.join(" ")),
        "status": "candidate",
        "proposed_by": new.by,
        "target_type": if constraint.is_some() { Tier::Constraint } else { new.tier },
        "target": new.target.as_deref().unwrap_or(&label),
        "scope": scope,
        "scope_justification": wider.and(new.reason.as_ref()),
        "tags": or_cited(&new.tags, |finding| finding.tags.clone()),
        "new": new.rule,
        "boundary": new.boundary.as_deref().unwrap_or(USUAL_BOUNDARY),
        "validation": validation,
        "pattern_key": cited.iter().find_map(|finding| finding.pattern_key.as_ref()),
        "critical_incident_justification": enforcement.and_then(|e| e.critical_incident.as_ref()),
        "constraint": constraint,
    }));
    add_candidate(editor, &findings, &record)
}

/// The target of a rule that was given none.
pub(super) fn label_of(rule: &str) -> String {
    text::cut(&text::one_line(rule), MAX_TARGET_BYTES).trim().into()
}

/// Checks the new proposal `record`, and stages it.
pub(super) fn add_candidate(
    editor: &mut Editor,
    findings: &Findings,
    record: &Value,
) -> Result<Created> {
    secrets::refuse_in_record("the proposal", record)?;
    let proposal =
        require_valid("proposal", |faults| check_proposal(record, Some(findings), faults))?;
    let others =
        Proposals::read(&View::of(editor.root), findings, &mut Problems::new(editor.project));
    let mut warnings = others.clashes(&proposal);
    warnings.extend(constraints::narrow_commands(&proposal));
    let path = editor.project.relative(&editor.add("proposals/candidate", &proposal.id, record)?);
    Ok(Created { id: proposal.id, path, warnings })
}

fn constraint_for(new: &NewProposal, how: &Enforcement, id: &str, scope: &[String]) -> Constraint {
    let file = camino::Utf8Path::new(&how.rule_file);
    let is_static = !matches!(how.engine, Engine::Ci | Engine::Test);
    Constraint {
        rule_id: how.rule_id.clone().or_else(|| ids::slug(&new.rule)).unwrap_or_else(|| id.into()),
        engine: how.engine,
        rule_class_name: file.file_stem().unwrap_or(&how.rule_file).to_owned(),
        target_rule_path: how.rule_file.clone(),
        registration_files: match how.registration_files.as_slice() {
            [] => vec![how.rule_file.clone()],
            files => files.to_vec(),
        },
        scope: scope.to_vec(),
        violation: format!("Code that breaks the rule: {}", new.rule),
        allowed_boundaries: new.boundary.iter().cloned().collect(),
        detectability: if is_static { "static" } else { "runtime" }.into(),
        false_positive_risk: "unknown".into(),
        validation_commands: text::tidy_list(&how.commands),
        ..Constraint::default()
    }
}

fn require_valid<T>(kind: &str, check: impl FnOnce(&mut Faults) -> Option<T>) -> Result<T> {
    let mut faults = Faults::default();
    match check(&mut faults) {
        Some(record) if faults.0.is_empty() => Ok(record),
        _ => {
            refuse!(Invalid, "the {kind} would not be valid:\n{}", faults.0.join("\n"); "correct that, and run this again")
        }
    }
}

fn before_any_glob(entry: &str) -> String {
    let literal: Vec<_> = entry.split('/').take_while(|part| !scope::is_glob(part)).collect();
    match literal.join("/").as_str() {
        "" | "." => "/".into(),
        folder => folder.into(),
    }
}
