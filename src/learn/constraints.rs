//! From a constraint proposal to an active manifest.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::json;

use super::applied::{self, Application};
use super::editor::Editor;
use super::finding::Findings;
use super::life_cycle::step_to;
use super::proposal::{Constraint, ProposalStatus as Status};
use super::record::Stored;
use super::validate::valid_proposal;
use super::{Manifest, Proposal, Root, VERSION, only_checked_files, transitions};
use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::markdown::{body, code, fenced};
use crate::base::project::Project;
use crate::base::step::ProposalMove;
use crate::base::{store, text};

const FIXTURES: [&str; 4] = ["valid.php", "invalid.php", "boundary.php", "false-positive.php"];

#[derive(Debug)]
pub(crate) struct Activation<'a> {
    /// By default a file in the root's folder of active constraints.
    pub(crate) manifest: Option<&'a Utf8Path>,
    pub(crate) overwrite: bool,
}

#[derive(Debug)]
pub(crate) struct ConstraintLoop<'a> {
    pub(crate) by: &'a Actor,
    pub(crate) approve_candidate: bool,
    /// The SSH key that signs that approval.
    pub(crate) key: Option<&'a Utf8Path>,
    pub(crate) package: Option<&'a Utf8Path>,
    pub(crate) application: Application<'a>,
    pub(crate) activation: Activation<'a>,
}

/// What a constraint command wrote. Paths are relative to the project.
#[derive(Debug, Default, Serialize)]
pub(crate) struct ConstraintFiles {
    pub(crate) id: String,
    pub(crate) package: Option<String>,
    pub(crate) manifest: Option<String>,
    pub(crate) warnings: Vec<String>,
}

/// Writes the package from which someone builds the rule.
pub(crate) fn export_constraint(
    project: &Project,
    root: &Root,
    typed: &str,
    folder: Option<&Utf8Path>,
) -> Result<ConstraintFiles> {
    let mut editor = Editor::begin(project, root)?;
    let findings = Findings::valid(project, root)?;
    let proposal = valid_proposal(project, root, &findings, typed)?;
    let package = Some(export(&mut editor, &proposal, &findings, folder)?);
    editor.transaction.commit()?;
    Ok(ConstraintFiles { id: proposal.record.id, package, ..ConstraintFiles::default() })
}

/// Writes the manifest, from which on tasks in its scope must pass its commands.
pub(crate) fn activate_constraint(
    project: &Project,
    root: &Root,
    typed: &str,
    activation: &Activation,
) -> Result<ConstraintFiles> {
    let mut editor = Editor::begin(project, root)?;
    let proposal = valid_proposal(project, root, &Findings::valid(project, root)?, typed)?;
    let manifest = Some(activate(&mut editor, &proposal, activation)?);
    editor.transaction.commit()?;
    let warnings = narrow_commands(&proposal);
    Ok(ConstraintFiles { id: proposal.record.id, manifest, warnings, ..ConstraintFiles::default() })
}

/// Approves, exports, marks applied and activates, as one change.
pub(crate) fn run_constraint_loop(
    project: &Project,
    root: &Root,
    typed: &str,
    steps: &ConstraintLoop,
) -> Result<ConstraintFiles> {
    let mut editor = Editor::begin(project, root)?;
    let ledger = editor.ledger();
    let mut proposal = ledger.proposals.find(typed)?.clone();
    constraint_of(&proposal)?;
    let mut warnings = narrow_commands(&proposal);
    if proposal.has_status(Status::Candidate) {
        if !steps.approve_candidate {
            refuse!(NotApproved, "{} is still a candidate", proposal.id; "approve it first, or pass --approve-candidate");
        }
        proposal = transitions::approve(
            &mut editor,
            &ledger.proposals,
            &proposal,
            steps.by,
            steps.key,
            &mut warnings,
        )?;
    }
    let package = Some(export(&mut editor, &proposal, &ledger.findings, steps.package)?);
    if !proposal.has_status(Status::Applied) {
        proposal = applied::mark(&mut editor, &proposal, &steps.application, steps.by)?;
    }
    let manifest = Some(activate(&mut editor, &proposal, &steps.activation)?);
    editor.commit_if_valid()?;
    Ok(ConstraintFiles { id: proposal.record.id, package, manifest, warnings })
}

/// Warns of the commands that most tasks will not have to pass.
pub(super) fn narrow_commands(proposal: &Proposal) -> Vec<String> {
    let commands = proposal.constraint.iter().flat_map(|c| &c.validation_commands);
    let warn = |command| {
        format!("`{command}` names a PHP file, so only tasks on a file that it names must pass it")
    };
    commands.filter(|command| only_checked_files(command).is_some()).map(warn).collect()
}

fn constraint_of(proposal: &Proposal) -> Result<&Constraint> {
    match &proposal.constraint {
        Some(constraint) => Ok(constraint),
        None => {
            refuse!(Invalid, "{} proposes no constraint", proposal.id; "name a proposal whose `target_type` is constraint")
        }
    }
}

fn export(
    editor: &mut Editor,
    proposal: &Stored<Proposal>,
    findings: &Findings,
    folder: Option<&Utf8Path>,
) -> Result<String> {
    let (root, constraint) = (editor.root, constraint_of(proposal)?);
    let usual = || root.constraint_generation.join(&proposal.id);
    let folder = folder.map_or_else(usual, Utf8Path::to_owned);
    let sources = proposal.source_findings.iter().filter_map(|id| Some(&findings.get(id)?.raw));
    let mut examples = Vec::new();
    for path in &constraint.example_rule_paths {
        let content = root.project_file(path).map(|file| store::read_text(&file)).transpose()?;
        examples.push(json!({"path": path, "content": content.flatten().unwrap_or_default()}));
    }
    let commands = &constraint.validation_commands;
    for (name, content) in [
        (
            "specification",
            json!({"schema_version": VERSION, "proposal_id": proposal.id, "constraint": constraint}),
        ),
        (
            "source-findings",
            json!({"schema_version": VERSION, "findings": sources.collect::<Vec<_>>()}),
        ),
        ("source-proposals", json!({"schema_version": VERSION, "proposal": proposal.raw})),
        ("examples", json!({"schema_version": VERSION, "examples": examples})),
        (
            "validation-plan",
            json!({"schema_version": VERSION, "commands": commands, "expected_fixtures": FIXTURES}),
        ),
    ] {
        let path = folder.join(format!("{name}.json"));
        // An earlier export has the same keys.
        let keys: Vec<_> =
            content.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
        store::refuse_foreign(&path, &keys)?;
        editor.transaction.write_json(&path, &content)?;
    }
    // Beside a specification, which was checked above, the prompt is an earlier export's too.
    if !folder.join("specification.json").is_file() {
        store::refuse_foreign(&folder.join("generation-prompt.md"), &["# Build the rule"])?;
    }
    editor.transaction.write_text(&folder.join("generation-prompt.md"), &prompt(constraint))?;
    Ok(editor.project.relative(&folder))
}

fn prompt(constraint: &Constraint) -> String {
    let codes =
        |items: &[String]| items.iter().map(|item| code(item)).collect::<Vec<_>>().join(", ");
    let allowed = match constraint.allowed_boundaries.as_slice() {
        [] => "Nothing is exempt.".into(),
        cases => cases
            .iter()
            .map(|case| format!("- {}", text::one_line(case)))
            .collect::<Vec<_>>()
            .join("\n"),
    };
    format!(
        "# Build the rule {rule}

Write {class} for {engine} in {path}, and register it in {registration}.
It covers {scope}. `examples.json` shows how this project writes such rules.

## It must report

{violation}

## It must allow

{allowed}

## Prove it

Add the fixtures {fixtures}, then run:

{commands}",
        rule = code(&constraint.rule_id),
        class = code(&constraint.rule_class_name),
        engine = constraint.engine,
        path = code(&constraint.target_rule_path),
        registration = codes(&constraint.registration_files),
        scope = codes(&constraint.scope),
        violation = body(&constraint.violation),
        fixtures = FIXTURES.join(", "),
        commands = fenced("bash", &constraint.validation_commands.join("\n")),
    )
}

pub(super) fn activate(
    editor: &mut Editor,
    proposal: &Proposal,
    activation: &Activation,
) -> Result<String> {
    let (id, root, constraint) = (&proposal.id, editor.root, constraint_of(proposal)?);
    if !proposal.is_active() {
        refuse!(NotApproved, "{id} is not approved"; "a person approves it with `{}`", step_to(id, ProposalMove::Approve));
    }
    let mut needed = constraint.registration_files.iter().chain([&constraint.target_rule_path]);
    if let Some(missing) = needed.find(|file| root.project_file(file).is_none()) {
        refuse!(NotFound, "{missing}, which {id} needs, is no file in the project"; "build and register the rule first");
    }
    let manifest = Manifest {
        schema_version: VERSION.into(),
        id: constraint.manifest_id(),
        engine: constraint.engine,
        rule_identifier: constraint.rule_id.clone(),
        scope: constraint.scope.clone(),
        validation_commands: constraint.validation_commands.clone(),
        source_proposal: id.clone(),
        status: "active".into(),
        tags: proposal.tags.clone(),
    };
    let path = match activation.manifest {
        Some(path) => path.to_owned(),
        None => usual_path(root, &manifest.id),
    };
    if activation.manifest.is_some() {
        store::refuse_foreign(&path, &["\"rule_identifier\""])?;
    }
    if path.exists() && !activation.overwrite {
        refuse!(Conflict, "{path} exists already"; "pass --overwrite to replace it");
    }
    editor.transaction.write_json(&path, &manifest)?;
    Ok(editor.project.relative(&path))
}

/// A rule id may be a class name or hold a slash; the file's name may not.
fn usual_path(root: &Root, id: &str) -> Utf8PathBuf {
    let name = id.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "-");
    root.active_constraints.join(format!("{name}.json"))
}
