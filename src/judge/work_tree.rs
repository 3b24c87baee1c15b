//! Reading a task's facts from the checkout.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;

use super::briefing::{self, Briefing};
use super::facts::{Facts, Local, Review, Source};
use super::standing;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::Change;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::base::step::Answers;
use crate::proof::{self, environment, syntax};
use crate::task::contract::Contract;
use crate::task::notes::Notes;
use crate::task::{CheckState, Observer, Stage, Task, Work};
use crate::{edit, learn, recall, review, verify};

/// Reads what all tasks of a project have in common only once.
pub(crate) struct Reader<'a> {
    observer: Observer<'a>,
    /// Who asks, if they said so.
    by: Option<&'a Actor>,
    project_faults: OnceCell<Vec<Diagnostic>>,
    environment: OnceCell<String>,
    owed: recall::OwedOutcomes,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(project: &'a Project, by: Option<&'a Actor>) -> Self {
        let (project_faults, environment, owed) = Default::default();
        Self { observer: Observer::new(project), by, project_faults, environment, owed }
    }

    pub(crate) fn observer(&self) -> &Observer<'a> {
        &self.observer
    }

    /// For showing. A finished task's checks are those of its receipt, while that stands.
    pub(crate) fn facts(&self, task: &Task) -> Result<Facts> {
        let mut facts = self.read(task)?;
        facts.taken_over = self.taken_over(&facts)?;
        match facts.standing_receipt() {
            Some(receipt) => {
                facts.checks = task.checks(&facts.policy, receipt.snapshot.as_deref())?
            }
            None => self.weigh_passes(&mut facts),
        }
        Ok(facts)
    }

    /// For closing: the checks are judged on the code as it is, whatever a receipt says.
    pub(crate) fn current_facts(&self, task: &Task) -> Result<Facts> {
        let mut facts = self.read(task)?;
        self.weigh_passes(&mut facts);
        Ok(facts)
    }

    /// An open task accounts for a change too, unless a comment may have sent the agent back to this one.
    fn taken_over(&self, facts: &Facts) -> Result<BTreeSet<String>> {
        let mut paths = facts.changed_since_receipt();
        if let Some((receipt, work)) =
            facts.receipt.as_ref().zip(facts.known_work()).filter(|_| !paths.is_empty())
        {
            let was_discussed = !Notes::of(self.observer.project, &facts.id)?.threads().is_empty();
            paths.retain(|path| {
                let (file, since) = (work.files().get(*path).copied(), &receipt.closed_at);
                self.observer.was_finished_by_another(&facts.id, since, path, file)
                    || (!was_discussed && self.observer.is_in_an_open_scope(path))
            });
        }
        Ok(paths.into_iter().cloned().collect())
    }

    /// Takes back the passes of another environment. If all stand, so does what their tests showed.
    fn weigh_passes(&self, facts: &mut Facts) {
        let digest = || environment::digest(self.observer.project);
        for check in &mut facts.checks {
            check.hold_to(|| self.environment.get_or_init(digest));
        }
        let all_passed = facts.checks.iter().all(|check| check.state == CheckState::Observed);
        let work = facts.known_work().filter(|_| all_passed);
        facts.found = work.and_then(|work| {
            proof::kept_findings(self.observer.project, &facts.id, work, &facts.checks)
        });
    }

    fn read(&self, task: &Task) -> Result<Facts> {
        let (project, git) = (self.observer.project, self.observer.git.as_ref());
        let (contract, policy) = (task.contract.as_ref(), task.policy(project)?);
        let mut facts = Facts::new(Source::WorkTree, task.id.clone(), contract.cloned(), policy);

        facts.approval = briefing::approval(project, task);
        facts.unsigned = contract.and_then(|c| c.signature_fault(project, facts.policy.approvals));
        // A repository that cannot be read fails the `scope` gate.
        facts.spent_on = task.spent_on(project, git).ok().flatten();
        // A receipt is worth no more than its approval. Merged work is history: its signer may have left.
        let counts = facts.unsigned.is_none() || facts.spent_on.is_some();
        facts.receipt = task.receipt.clone().filter(|_| counts);

        let observe = |_| Work::observe(&self.observer, task).map_err(|e| project.describe(&e));
        facts.work = contract.map(observe);
        let changes = facts.known_work().map_or(&[][..], |work| &work.changes);
        facts.tests = syntax::compare(changes, &|change| Work::contents(project, git, change));
        facts.checks = task.checks(&facts.policy, facts.snapshot())?;
        let notes = Notes::of(project, &task.id)?;
        facts.open_comments = notes.open_comments(task.receipt.as_ref());
        facts.block = notes.block(task.receipt.as_ref());
        if let Some(Ok(work)) = &mut facts.work {
            let is_stray = |change: &&Change| work.stray.binary_search(&change.path).is_ok();
            let stray: Vec<_> = work.changes.iter().filter(is_stray).cloned().collect();
            if let Ok(entry) =
                standing::covering(&facts.policy, &stray, &|it| Work::contents(project, git, it))
            {
                facts.standing_approval = Some(entry.name.clone());
                work.stray.clear();
            }
        }
        facts.decision = task.learning_decision()?;
        count_findings(project, &mut facts)?;
        facts.local = self.local(task, facts.snapshot())?;
        Ok(facts)
    }

    fn local(&self, task: &Task, snapshot: Option<&str>) -> Result<Local> {
        let project = self.observer.project;
        let briefing = Briefing::of(project, task);
        let meta = briefing.compiled().map(|compiled| &compiled.meta);
        let project_faults = self.project_faults.get_or_init(|| verify::project_wide(project));
        let rules: Vec<_> =
            meta.iter().flat_map(|meta| meta.selected_ids()).map(ToString::to_string).collect();
        let contenders = task.sessions.contenders();
        let surplus = contenders.first().filter(|first| first.ephemeral || contenders.len() > 1);

        let default_actor = Project::default_actor(self.observer.git.as_ref());
        let planner = task.contract.as_ref().and_then(|contract| contract.planned_by.as_deref());
        let holder = task.sessions.current().and_then(|session| session.claimed_by.as_deref());
        let name = self.by.map(Actor::as_str).or(holder).or(planner).unwrap_or("NAME");
        let by = default_actor.is_none().then(|| name.to_owned());

        Ok(Local {
            closed_as: task.closure().filter(|_| matches!(task.stage(), Stage::Closed(_))),
            was_closed_as: task.closure(),
            surplus_session: surplus.map(|session| session.id.clone()),
            has_several_sessions: contenders.len() > 1,
            other_owner: task.other_owner(project, self.by).map(String::from),
            owed_outcomes: meta
                .map(|meta| self.owed.of(project, meta))
                .transpose()?
                .unwrap_or_default(),
            review: match review::Report::read(&briefing::folder(project, &task.id), &task.id) {
                Ok(report) => report.map_or(Review::Missing, |report| Review::of(&report, task)),
                Err(error) => Review::Invalid(project.describe(&error)),
            },
            edit: edit::bundle_state(project, task, snapshot),
            edit_folder: project.relative(&project.layout.edits().join(task.id.as_str())),
            faults: verify::faults_of(project, &task.id, &rules, project_faults),
            answers: Answers { by, ..Answers::default() },
            depth: project.depth(),
            briefing,
        })
    }
}

/// Call it again after the decision has changed.
pub(crate) fn count_findings(project: &Project, facts: &mut Facts) -> Result<()> {
    if facts.decision.as_ref().is_some_and(|d| d.decision == Learning::FindingsRecorded) {
        facts.learning_findings = learn::task_counts(project, facts.id.as_str())?.findings;
    }
    Ok(())
}

impl Review {
    /// The PHP tool's reports name no revision, and are trusted only for its own briefs, or a first one.
    pub(crate) fn of(report: &review::Report, task: &Task) -> Self {
        let from_php = task.contract.as_ref().is_none_or(Contract::is_from_php);
        let is_current = report
            .revision
            .map_or(from_php || task.revision() == 1, |r| r.max(1) == task.revision().max(1));
        match report.status {
            Severity::Fail => Self::Failed,
            status if !is_current => Self::Outdated(status),
            status => Self::Passed { status, warnings: report.warnings() },
        }
    }
}
