//! What a person and an agent say to each other about a task: comments, answers, blocks and acceptance.

use anyhow::Result;
use serde::Serialize;

use crate::base::error::refuse;
use crate::base::git::Change;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::step::{Next, Step};
use crate::base::store::Transaction;
use crate::base::{digest, secrets, text};
use crate::judge::work_tree::Reader;
use crate::judge::{self, Facts};
use crate::review::Copies;
use crate::task::notes::{Body, Note, Notes, Seen, Spot};
use crate::task::{Task, Work};

const MAX_TEXT_BYTES: usize = 16 << 10;

/// Who reviews, and what they read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reviewer<'a> {
    pub(crate) by: &'a Actor,
    /// The [`fingerprint`] of the work that they were shown. It is refused if the work has moved on.
    pub(crate) snapshot: Option<&'a str>,
}

#[derive(Debug)]
pub(crate) struct Comment<'a> {
    pub(crate) text: &'a str,
    /// From the project's root.
    pub(crate) file: Option<&'a str>,
    pub(crate) line: Option<usize>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Noted {
    pub(crate) task_id: TaskId,
    /// Of the comment that was made or answered.
    pub(crate) number: Option<usize>,
    /// The numbers of the comments that still have no answer.
    pub(crate) open_comments: Vec<usize>,
    pub(crate) next: Option<Next>,
}

/// A person's remark. It holds the task until it is answered, and lifts a block.
pub(crate) fn comment(
    project: &Project,
    id: &TaskId,
    reviewer: Reviewer<'_>,
    comment: &Comment<'_>,
) -> Result<Noted> {
    let text = checked("the comment", comment.text)?;
    let mut review = Review::begin(project, id, reviewer, "comment on a task")?;
    let spot = comment.file.map(|file| review.spot(file, comment.line)).transpose()?;
    let number = review.notes.threads().last().map_or(0, |last| last.number).saturating_add(1);
    review.end(Body::Comment { number, text, spot })?;
    Noted::of(project, id, Some(number))
}

/// Marks the work as reviewed, as it is now.
pub(crate) fn accept(project: &Project, id: &TaskId, reviewer: Reviewer<'_>) -> Result<Noted> {
    let review = Review::begin(project, id, reviewer, "accept work")?;
    if review.task.receipt.is_none() && review.work.changes.is_empty() {
        refuse!(Conflict, "{id} has no work to accept yet"; "see `{}`", Step::Show(id.clone()));
    }
    review.end(Body::Accept)?;
    Noted::of(project, id, None)
}

pub(crate) fn reply(
    project: &Project,
    id: &TaskId,
    by: &Actor,
    number: usize,
    text: &str,
) -> Result<Noted> {
    let text = checked("the answer", text)?;
    let mut tx = project.transaction()?;
    Task::load(project, id)?.planned()?;
    let mut notes = Notes::of(project, id)?;
    let Some(thread) = notes.threads().into_iter().find(|thread| thread.number == number) else {
        refuse!(NotFound, "{id} has no comment {number}"; "`{}` shows its comments", Step::Show(id.clone()));
    };
    notes.add(project, &mut tx, id, Note::new(project, by, Body::Reply { to: thread.id, text }))?;
    tx.commit()?;
    Noted::of(project, id, Some(number))
}

/// The agent says that it cannot do the task as approved, and may stop.
pub(crate) fn block(project: &Project, id: &TaskId, by: &Actor, reason: &str) -> Result<Noted> {
    let reason = checked("the reason", reason)?;
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    task.planned()?;
    super::prepare::ensure_not_over(project, &task)?;
    let receipt = task.receipt.as_ref().and_then(|receipt| receipt.snapshot.clone());
    let note = Note::new(project, by, Body::Block { reason, receipt });
    Notes::of(project, id)?.add(project, &mut tx, id, note)?;
    tx.commit()?;
    Noted::of(project, id, None)
}

/// A person has decided on the plan, which answers a block.
pub(super) fn lift_block(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    by: &Actor,
) -> Result<()> {
    let mut notes = Notes::of(project, &task.id)?;
    if notes.block(task.receipt.as_ref()).is_none() {
        return Ok(());
    }
    notes.add(project, tx, &task.id, Note::new(project, by, Body::Unblock))
}

/// The work that a reviewer is shown: the receipt's while that stands or is merged, else the work tree's.
pub(crate) fn work_to_review(project: &Project, facts: Facts) -> Result<Work> {
    let is_recorded = facts.spent_on.is_some() || !facts.has_new_work();
    match (facts.contract.as_ref().zip(facts.receipt.as_ref()), facts.work) {
        (Some((contract, receipt)), work) if is_recorded => {
            let tree = work.and_then(Result::ok).map(|work| work.tree).unwrap_or_default();
            Work::recorded(project.git().as_ref(), contract, receipt, tree)
        }
        (_, Some(Err(why))) => {
            refuse!(NotFound, "the changes of {} cannot be determined", facts.id; "{why}")
        }
        (_, work) => Ok(work.and_then(Result::ok).unwrap_or_default()),
    }
}

/// A short name for exactly these changes.
pub(crate) fn fingerprint(changes: &[Change]) -> Result<String> {
    Ok(format!("{:.16}", digest::of_json(&seen(changes))?))
}

fn seen(changes: &[Change]) -> Seen {
    changes.iter().map(|change| (change.path.clone(), change.after)).collect()
}

/// A person's note in the making.
struct Review<'a> {
    project: &'a Project,
    by: &'a Actor,
    agent_markers: Vec<String>,
    tx: Transaction,
    task: Task,
    notes: Notes,
    work: Work,
}

impl<'a> Review<'a> {
    fn begin(project: &'a Project, id: &TaskId, reviewer: Reviewer<'a>, act: &str) -> Result<Self> {
        // A person may be asked to confirm, and must not hold the project's lock meanwhile.
        let agent_markers = Task::load(project, id)?.policy(project)?.approvals.admit(act)?;
        let tx = project.transaction()?;
        let task = Task::load(project, id)?;
        task.planned()?;
        let work = work_to_review(project, Reader::new(project, None).facts(&task)?)?;
        let now = fingerprint(&work.changes)?;
        if reviewer.snapshot.is_some_and(|read| read != now) {
            refuse!(Conflict, "the work of {id} has changed since you read it"; "read it again with `{}`", Step::Show(id.clone()));
        }
        let notes = Notes::of(project, id)?;
        Ok(Self { project, by: reviewer.by, agent_markers, tx, task, notes, work })
    }

    fn spot(&mut self, file: &str, line: Option<usize>) -> Result<Spot> {
        let change = self.work.changes.iter().find(|change| change.path == file);
        let content =
            change.map_or_else(|| self.work.files().get(file).copied(), |change| change.after);
        if change.is_none() && content.is_none() {
            refuse!(NotFound, "{} has no file {file}", self.task.id; "name a file as the diff does");
        }
        let spot = Spot { file: file.to_owned(), line, content };
        let lines = text::decode(&self.content(&spot).unwrap_or_default()).lines().count();
        if let Some(line) = line.filter(|line| !(1..=lines).contains(line)) {
            refuse!(Invalid, "{file} has no line {line}: it has {}", text::count(lines, "line"); "name a line of the new text, or leave the line out");
        }
        Ok(spot)
    }

    fn content(&self, Spot { file, content, .. }: &Spot) -> Option<Vec<u8>> {
        let change = Change { path: file.clone(), before: None, after: *content };
        let [_, after] = self.work.contents_of(self.project, self.project.git().as_ref(), &change);
        after
    }

    /// Keeps what was read, so that the next review can start from it.
    fn end(mut self, body: Body) -> Result<()> {
        let (project, id) = (self.project, self.task.id.clone());
        let seen = Some(seen(&self.work.changes))
            .filter(|seen| !seen.is_empty() || self.task.receipt.is_some());
        let agent_markers = std::mem::take(&mut self.agent_markers);
        let mut note = Note::new(project, self.by, body);
        (note.seen, note.agent_markers) = (seen, agent_markers);
        self.notes.add(project, &mut self.tx, &id, note)?;

        let (git, earlier, work) = (project.git(), Copies::of(project, &id), &self.work);
        let commented = self.notes.threads().into_iter().filter_map(|thread| thread.spot);
        let commented = commented.map(|spot| (spot.file, spot.content));
        let changed = work.changes.iter().map(|change| (change.path.clone(), change.after));
        let files = commented.chain(changed).filter_map(|(path, after)| {
            let file = after?;
            if work.files().get(&path) != Some(&file) {
                return Some((file, earlier.get(git.as_ref(), file)?));
            }
            let [_, bytes] = Work::contents(project, None, &Change { path, before: None, after });
            Some((file, bytes?))
        });
        Copies::keep(project, &mut self.tx, &id, files)?;
        self.tx.commit()
    }
}

impl Noted {
    fn of(project: &Project, id: &TaskId, number: Option<usize>) -> Result<Self> {
        let facts = Reader::new(project, None).facts(&Task::load(project, id)?)?;
        Ok(Self {
            task_id: id.clone(),
            number,
            open_comments: facts.open_comments.iter().map(|thread| thread.number).collect(),
            next: judge::assess(&facts).next,
        })
    }
}

/// Notes are committed, and an agent reads them.
pub(super) fn checked(what: &str, text: &str) -> Result<String> {
    let text = text::with_lf(text.trim());
    if text.is_empty() {
        refuse!(Invalid, "{what} is blank"; "say what you mean in a sentence");
    }
    if text.len() > MAX_TEXT_BYTES {
        refuse!(OverLimit, "{what} is longer than {} KB, the limit", MAX_TEXT_BYTES >> 10; "shorten it");
    }
    secrets::refuse_in(what, &text)?;
    Ok(text.into_owned())
}
