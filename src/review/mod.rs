//! Reviews of a task: findings from its records and its real diff, and prompts for a second reader.
//!
//! No model is called here, and nothing is approved.

mod artifacts;
mod compare;
mod copies;
mod diff;
mod findings;
mod prompts;
mod reach;
mod report;
mod warning;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

pub(crate) use self::compare::{Line, Texts};
pub(crate) use self::copies::Copies;
pub(crate) use self::reach::NO_MAP;
pub(crate) use self::report::Report;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::refuse;
use crate::base::git::{Change, Git};
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::secrets;
use crate::base::store::{IGNORE_ALL, Transaction};
use crate::recall::{self, Compiled};
use crate::task::{Check, Observer, Task, Work};

/// What a review looks at.
pub(crate) struct Subject<'a> {
    pub(crate) task: &'a Task,
    pub(crate) git: Option<&'a Git>,
    /// Where the briefing lies. The results go to `reviews/` in it.
    pub(crate) folder: Utf8PathBuf,
    /// With no brief there is no diff to review.
    pub(crate) work: Option<&'a Work>,
    pub(crate) checks: &'a [Check],
    pub(crate) owed_outcomes: &'a [String],
    /// `finish` is reviewing, so nobody can have noted the review in a checkpoint yet.
    pub(crate) is_closing: bool,
}

impl Subject<'_> {
    fn contents(&self, project: &Project, change: &Change) -> [Option<Vec<u8>>; 2] {
        self.work.map(|work| work.contents_of(project, self.git, change)).unwrap_or_default()
    }
}

/// What deserves a closer look in the work itself, whatever the records say.
pub(crate) fn risks(
    project: &Project,
    task: &Task,
    work: &Work,
    checks: &[Check],
) -> Vec<Diagnostic> {
    let (git, folder) = (project.git(), recall::folder_of(project, task.id.as_str()));
    let subject = Subject {
        task,
        git: git.as_ref(),
        folder,
        work: Some(work),
        checks,
        owed_outcomes: &[],
        is_closing: true,
    };
    findings::in_work(project, &subject)
}

/// Like [`risks`], but taken from the blind-spot report where that is of this very code.
pub(crate) fn risks_for_receipt(
    project: &Project,
    tx: &Transaction,
    task: &Task,
    work: &Work,
    checks: &[Check],
) -> Vec<Diagnostic> {
    let path = Report::path(&recall::folder_of(project, task.id.as_str()), &task.id);
    let report = tx
        .read(&path)
        .ok()
        .flatten()
        .and_then(|bytes| serde_json::from_slice::<Report>(&bytes).ok());
    let Some(report) = report.filter(|report| report.snapshot.as_ref() == Some(&work.snapshot))
    else {
        return risks(project, task, work, checks);
    };
    let in_work =
        report.findings.into_iter().filter(|finding| !findings::is_about_records(finding));
    in_work.chain(reach::without_map(project, work)).collect()
}

#[derive(Debug, Serialize)]
pub(crate) struct Reviewed {
    #[serde(flatten)]
    pub(crate) report: Report,
    /// The report as JSON, as Markdown, and as a prompt.
    pub(crate) files: [String; 3],
}

/// `review blindspots`. The files are written whatever the status.
pub(crate) fn run_blindspots(
    project: &Project,
    id: &TaskId,
    folder: Option<&Utf8Path>,
) -> Result<Reviewed> {
    with_subject(project, id, folder, |tx, subject| blindspots(project, tx, subject))
}

/// `review code`. Gives the prompt's path.
pub(crate) fn run_code(
    project: &Project,
    id: &TaskId,
    folder: Option<&Utf8Path>,
) -> Result<String> {
    with_subject(project, id, folder, |tx, subject| {
        let prompt = prompts::code(
            id,
            &diff::of(project, subject),
            &artifacts::with_sources(project, subject),
        );
        let path = subject.folder.join(format!("reviews/{id}.code.prompt.md"));
        write_prompt(project, tx, path, &prompt)
    })
}

/// Stages the blind-spot report, its readable copy and its prompt.
pub(crate) fn blindspots(
    project: &Project,
    tx: &mut Transaction,
    subject: &Subject<'_>,
) -> Result<Reviewed> {
    let report = Report::new(subject, findings::all(project, subject));
    let json = Report::path(&subject.folder, &subject.task.id);
    let (page, prompt) = (json.with_extension("md"), json.with_extension("prompt.md"));
    tx.write_derived(&json, crate::base::json::pretty(&report)? + "\n")?;
    tx.write_derived(&page, report.markdown())?;
    let text = prompts::blindspots(&report, &artifacts::records(project, subject));
    let prompt = write_prompt(project, tx, prompt, &text)?;
    Ok(Reviewed { report, files: [project.relative(&json), project.relative(&page), prompt] })
}

/// A prompt quotes files, so it goes only where git will not commit it. Gives its path.
fn write_prompt(
    project: &Project,
    tx: &mut Transaction,
    mut path: Utf8PathBuf,
    prompt: &str,
) -> Result<String> {
    if project.git().is_some_and(|git| git.tracks(&project.relative(&path))) {
        path = project.layout.cache().join("reviews").join(path.file_name().unwrap_or_default());
        tx.create(&project.layout.cache().join(".gitignore"), IGNORE_ALL)?;
    }
    tx.create(&path.with_file_name(".gitignore"), "/.gitignore\n*.prompt.md\n")?;
    tx.write_derived(&path, secrets::mask(prompt).into_owned())?;
    Ok(project.relative(&path))
}

fn with_subject<T>(
    project: &Project,
    id: &TaskId,
    folder: Option<&Utf8Path>,
    review: impl FnOnce(&mut Transaction, &Subject<'_>) -> Result<T>,
) -> Result<T> {
    if let Some(folder) = folder.filter(|folder| !folder.starts_with(&project.root)) {
        refuse!(Forbidden, "{folder} lies outside the project"; "name the briefing's folder inside it, or leave --output-dir out");
    }
    let folder = folder.map_or_else(|| recall::folder_of(project, id.as_str()), Utf8Path::to_owned);
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    let observer = Observer::new(project);
    let git = observer.git.as_ref();
    let is_merged = task.spent_on(project, git).is_ok_and(|branch| branch.is_some());
    // Where the changes are unknown, a finding says so.
    let work = match task.contract.as_ref().zip(task.receipt.as_ref()).filter(|_| is_merged) {
        Some((contract, receipt)) => {
            Work::recorded(git, contract, receipt, observer.snapshot()?).ok()
        }
        None => Work::observe(&observer, &task).ok(),
    };
    let checks =
        task.checks(&task.policy(project)?, work.as_ref().map(|work| work.snapshot.as_str()))?;
    let compiled = Compiled::read(&folder).ok().flatten();
    let owed = compiled
        .map(|compiled| recall::owed_outcomes(project, &compiled.meta))
        .transpose()?
        .unwrap_or_default();
    let subject = Subject {
        task: &task,
        git,
        folder,
        work: work.as_ref(),
        checks: &checks,
        owed_outcomes: &owed,
        is_closing: false,
    };
    let result = review(&mut tx, &subject)?;
    tx.commit()?;
    Ok(result)
}
