//! `edit`: from a request to a bundle, and through its runner.

use std::thread;

use anyhow::{Context, Result};
use serde::Serialize;

use super::bundle::{self, Bundle, Seal, hash, stored};
use super::changes::SavedTree;
use super::execution::{Digests, Execution};
use super::locate::{Located, locate, open_map};
use super::mechanical::Patch;
use super::outcome::Outcome;
use super::record::{Prepared, Record};
use super::request::Route;
use super::sheet::{Answers, Sheet, Slot};
use super::{Command, Request, RunnerName, Status, prompt};
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::php::Checker;
use crate::base::project::Project;
use crate::base::scope::{self, Scope};
use crate::base::step::{Ask, Step};
use crate::base::store::Transaction;
use crate::base::{digest, json, text};
use crate::map::Progress;
use crate::recall::{self, Briefing, Compilation};
use crate::task::contract::{Approval, Contract};
use crate::task::{Observer, Task};

/// Paths start at the project's root.
#[derive(Debug, Serialize)]
pub(crate) struct Edited {
    pub(crate) ok: bool,
    pub(crate) status: Status,
    pub(crate) task_id: TaskId,
    /// The target's id.
    pub(crate) target: String,
    pub(crate) runner: RunnerName,
    pub(crate) dry_run: bool,
    exit_code: Option<u32>,
    /// Why the runner did not succeed.
    pub(crate) problem: Option<String>,
    /// Of a mechanical edit, whether or not it was made.
    pub(crate) diff: Option<String>,
    pub(crate) syntax_check: Option<Checker>,
    pub(crate) changed_files: Vec<String>,
    pub(crate) map_digest: String,
    pub(crate) recall_bundle_sha256: String,
    pub(crate) bundle: String,
    pub(crate) prompt_path: String,
    pub(crate) execution_path: String,
    pub(crate) agent_result_path: String,
    pub(crate) runner_stderr_path: Option<String>,
    /// Only if it was asked for.
    pub(crate) prompt: Option<String>,
    pub(crate) warnings: Vec<String>,
}

/// Writes the bundle and runs the runner. After an error there is no new bundle and no changed source.
pub(crate) fn edit(project: &Project, request: &Request, progress: Progress) -> Result<Edited> {
    let task = Task::load(project, &request.task_id())?;
    let index = open_map(project, request, progress)?;
    // Asking the map takes one core, which leaves the others to the snapshot.
    let (located, before) = thread::scope(|threads| {
        let before = threads.spawn(|| SavedTree::take(&Observer::new(project)));
        (locate(project, request, index), before.join().ok())
    });
    let mut edit = Edit {
        project,
        request,
        bundle: (request.output_folder.clone())
            .map_or_else(|| Bundle::of(project, &task.id), |folder| Bundle { folder }),
        located: located?,
        before: None,
        warnings: Vec::new(),
        task,
    };
    match before.context("the snapshot was cut short").flatten() {
        Ok(before) => edit.before = Some(before),
        Err(error) => edit.warn_unverifiable(&error),
    }
    edit.check_contract()?;
    edit.run()
}

struct Edit<'a> {
    project: &'a Project,
    request: &'a Request,
    task: Task,
    bundle: Bundle,
    located: Located,
    before: Option<SavedTree>,
    warnings: Vec<String>,
}

/// The bundle as it was written, which a runner cannot alter.
struct Written {
    digests: Digests,
    prompt: String,
    answers: Answers,
    seal: Seal,
}

impl Edit<'_> {
    fn run(mut self) -> Result<Edited> {
        let (project, request, route) = (self.project, self.request, self.request.runner.route());
        let patch = match route {
            Route::Mechanical(replacement) => Some(replacement.patch(&self.located)?),
            _ => None,
        };
        let mut outcome = match (route, &patch) {
            _ if request.dry_run => Outcome::bare(Status::Prepared),
            (_, Some(patch)) => patch.check(project)?,
            (Route::Command(_), _) => Outcome::bare(Status::RunnerStarted),
            (Route::Escalation, _) => Outcome::escalation(),
            _ => Outcome::bare(Status::Prepared),
        };

        let mut tx = project.transaction()?;
        self.bundle.clear(project, &mut tx, outcome.output.is_some())?;
        let mut written = self.stage_bundle(&mut tx)?;
        let applied = patch.as_ref().filter(|_| outcome.status == Status::RunnerSucceeded);
        let mut changed_files = Vec::new();
        if let Some(patch) = applied.filter(|patch| patch.changes_anything()) {
            patch.stage(&mut tx)?;
            changed_files.push(project.relative(&patch.file));
        }
        self.stage_outcome(&mut tx, &mut written, &outcome, &changed_files)?;
        tx.commit()?;

        if let (Route::Command(command), Status::RunnerStarted) = (route, outcome.status) {
            (outcome, changed_files) = self.run_command(command, &mut written)?;
        }
        Ok(self.report(written, outcome, patch.as_ref(), changed_files))
    }

    fn contract(&self) -> Option<&Contract> {
        self.task.contract.as_ref().filter(|contract| contract.approval().holds())
    }

    fn check_contract(&mut self) -> Result<()> {
        let (id, project, located) = (&self.task.id, self.project, &self.located);
        let Some(contract) = &self.task.contract else { return Ok(()) };
        match contract.approval() {
            Approval::Sealed | Approval::Unsealed => {}
            Approval::Broken => refuse!(
                NotApproved,
                "the brief of {id} is not as it was approved";
                "restore it, or have a person run `{}`", Step::Approve { task: id.clone(), signed: false }
            ),
            Approval::Candidate => {
                let warning = "is not approved, so its scope and commands do not apply";
                self.warnings.push(format!("the brief of {id} {warning}"));
                return Ok(());
            }
        }
        let file = located.place.root.join(&located.path);
        let path = stored(project, &file.canonicalize_utf8().unwrap_or(file));
        let allowed = [&contract.brief.scope[..], &self.task.policy(project)?.exempt].concat();
        if path.starts_with("../") || !Scope::new(&allowed)?.contains(&path) {
            refuse!(
                Forbidden,
                "{} lies in {path}, outside the approved scope of {id}", located.label;
                "run `{}`, and have it approved", Step::Amend(id.clone(), Ask::Scope(vec![project.as_typed(&scope::entry_for(&path))]))
            );
        }
        if !self.bundle.is_of(project, id) {
            self.warnings.push(format!("the gates of {id} do not look at a bundle in this folder"));
        }
        Ok(())
    }

    /// All but the files that tell how the runner did.
    fn stage_bundle(&mut self, tx: &mut Transaction) -> Result<Written> {
        let (project, request, bundle) = (self.project, self.request, &self.bundle);
        let briefing = self.compile(tx)?;
        let form = briefing.form.context("recall wrote no verification plan")?;
        let page = |name| -> Result<String> {
            let bytes = tx.read(&bundle.path(bundle::RECALL).join(name))?;
            Ok(text::decode(&bytes.unwrap_or_default()))
        };
        let (system, validation) = (page("system.md")?, page("validation-plan.md")?);
        let prompt =
            prompt::render(request, &stored(project, &bundle.folder), &system, &validation);
        tx.write(&bundle.path(bundle::REQUEST), file_text(&request.to_file(project))?)?;
        tx.write(&bundle.path(bundle::PROMPT), prompt.clone())?;
        let snapshot = self.before.as_ref().map(|before| file_text(before)).transpose()?;
        match &snapshot {
            Some(text) => tx.write(&bundle.path(bundle::SNAPSHOT), text.clone())?,
            None => tx.remove(&bundle.path(bundle::SNAPSHOT))?,
        }
        let slots = |ids: Vec<String>| ids.into_iter().map(|id| (id, Slot::EMPTY)).collect();
        let written = Written {
            digests: Digests {
                map_digest: self.located.map_digest.clone(),
                map_index_sha256: self.located.map_index_sha256.clone(),
                recall_bundle_sha256: digest::tagged(
                    &briefing.meta.bundle_sha256.unwrap_or_default(),
                ),
                prompt_sha256: hash(&prompt),
                snapshot_sha256: snapshot.map(hash),
            },
            prompt,
            answers: Answers {
                task_id: self.task.id.clone(),
                target: self.located.id.clone(),
                verification_plan_sha256: form.plan_sha256,
                probe_answers: slots(form.probe_ids),
                checklist_evidence: slots(form.item_ids),
            },
            seal: bundle.seal(|path| tx.read(path))?,
        };
        self.warnings.extend(briefing.meta.warnings);
        Ok(written)
    }

    fn compile(&self, tx: &mut Transaction) -> Result<Briefing> {
        let (id, contract) = (&self.task.id, self.contract());
        let brief = contract.map(|contract| contract.brief.clone()).unwrap_or_default();
        let task = recall::Task {
            id: id.to_string(),
            description: self.request.instruction.clone(),
            targets: vec![self.request.shown_target().into()],
            validation: contract.map(Contract::required_commands).unwrap_or_default(),
            scopes: brief.scope,
            non_goals: brief.non_goals,
            tags: brief.tags,
            ..recall::Task::default()
        };
        let request = recall::Request {
            task,
            folder: self.bundle.path(bundle::RECALL),
            compilation_id: Some(format!("edit.{id}")),
            map: Some(self.located.facts.clone()),
            ..recall::Request::default()
        };
        match recall::compile(self.project, tx, &request)? {
            Compilation::Briefed(briefing) => Ok(*briefing),
            Compilation::Blocked(block) => {
                refuse!(Conflict, "the briefing is BLOCKED: {}", block.reason; "{}", block.hint)
            }
        }
    }

    fn stage_outcome(
        &self,
        tx: &mut Transaction,
        written: &mut Written,
        outcome: &Outcome,
        changed_files: &[String],
    ) -> Result<()> {
        let Self { project, request, task, bundle, .. } = self;
        if let Some(output) = &outcome.output {
            tx.write(&bundle.path(bundle::RUNNER_STDOUT), output.stdout.clone())?;
            tx.write(&bundle.path(bundle::RUNNER_STDERR), output.stderr.clone())?;
        }
        let known = (self.before.is_some() && project.git().is_some()).then_some(changed_files);
        let sheet = Sheet::new(request, &written.answers, outcome, known);
        tx.write(&bundle.path(bundle::SHEET), file_text(&sheet)?)?;
        let execution =
            file_text(&Execution::new(project, bundle, request, &written.digests, outcome))?;
        written.seal.insert(bundle::EXECUTION.into(), hash(&execution));
        tx.write(&bundle.path(bundle::EXECUTION), execution)?;
        if bundle.is_of(project, &task.id) {
            let mut record = Record::read(project, task)?;
            record.bundle = Some(Prepared::new(task, &self.located.id, written.seal.clone())?);
            record.save(project, tx, task)?;
        }
        Ok(())
    }

    /// The project is not locked meanwhile: the command may call agent-loop.
    fn run_command(
        &mut self,
        command: &Command,
        written: &mut Written,
    ) -> Result<(Outcome, Vec<String>)> {
        let project = self.project;
        let outcome = command.run(project, &written.prompt, self.request.runner.timeout);
        let changes = self.before.as_ref().map(|before| {
            before.changes(&Observer::new(project), &self.bundle, Some(&self.located.place))
        });
        let changes = changes.transpose().unwrap_or_else(|error| {
            self.before = None;
            self.warn_unverifiable(&error);
            None
        });
        let changed_files: Vec<_> = changes.into_iter().flatten().map(|c| c.path).collect();

        let mut tx = project.transaction()?;
        let path = self.bundle.path(bundle::SHEET);
        match json::read::<Answers>(&path) {
            Ok(Some(filled)) => {
                written.answers.probe_answers.extend(filled.probe_answers);
                written.answers.checklist_evidence.extend(filled.checklist_evidence);
            }
            Ok(None) => {}
            Err(error) => {
                let copy = self.bundle.path(bundle::BROKEN_SHEET);
                tx.write(&copy, tx.read(&path).ok().flatten().unwrap_or_default())?;
                let copy = project.relative(&copy);
                self.warnings.push(format!("the runner broke its sheet, now in {copy}: {error}"));
            }
        }
        self.stage_outcome(&mut tx, written, &outcome, &changed_files)?;
        tx.commit()?;
        Ok((outcome, changed_files))
    }

    fn warn_unverifiable(&mut self, error: &anyhow::Error) {
        self.warnings
            .push(format!("the changed files are unknown: {}", self.project.describe(error)));
    }

    fn report(
        self,
        written: Written,
        outcome: Outcome,
        patch: Option<&Patch>,
        changed_files: Vec<String>,
    ) -> Edited {
        let Self { project, request, bundle, .. } = self;
        let (shown, runner) = (|name| project.relative(&bundle.path(name)), &request.runner);
        Edited {
            ok: outcome.status.is_success(),
            status: outcome.status,
            task_id: self.task.id,
            target: self.located.id,
            runner: runner.route().name(),
            dry_run: request.dry_run,
            exit_code: outcome.exit_code,
            problem: outcome.problem,
            diff: patch.map(|patch| patch.diff(project)),
            syntax_check: outcome.checker,
            changed_files,
            map_digest: written.digests.map_digest,
            recall_bundle_sha256: written.digests.recall_bundle_sha256,
            bundle: project.relative(&bundle.folder),
            prompt_path: shown(bundle::PROMPT),
            execution_path: shown(bundle::EXECUTION),
            agent_result_path: shown(bundle::SHEET),
            runner_stderr_path: outcome.output.map(|_| shown(bundle::RUNNER_STDERR)),
            prompt: (runner.print_prompt && runner.name == RunnerName::Stdout)
                .then_some(written.prompt),
            warnings: self.warnings,
        }
    }
}

fn file_text(value: json::Data<'_>) -> Result<String> {
    Ok(json::pretty(value)? + "\n")
}
