//! The changes on a branch that a standing approval covers, judged like a task's.

use super::{Branch, Runs};
use crate::base::git::Change;
use crate::base::ids::TaskId;
use crate::base::project::StandingApproval;
use crate::judge::{self, Facts, Judged, Phase, Source, gates};
use crate::proof::syntax;
use crate::task::Work;
use crate::task::contract::{Baseline, Brief, Contract, Kind};

pub(crate) struct Standing {
    pub(crate) entry: StandingApproval,
    pub(crate) changes: Vec<Change>,
}

impl Standing {
    /// The gates that judge checks and tests. `other_briefs` are those of the branch's tasks.
    pub(crate) fn gates(
        &self,
        branch: &Branch<'_>,
        other_briefs: Vec<Brief>,
        runs: Option<&Runs>,
    ) -> Vec<Judged> {
        let (policy, name) = (&branch.rules.config.policy, &self.entry.name);
        let brief = Brief {
            scope: self.entry.scope.clone(),
            validation: policy.checks.clone(),
            kind: Some(Kind::Chore),
            ..Brief::default()
        };
        let (id, baseline) = (
            TaskId::for_label(name),
            Baseline { commit: Some(branch.merge_base), ..Baseline::default() },
        );
        let contract = Contract::candidate(&id, brief, baseline, None, None, branch.project.now());
        let mut facts = Facts::new(Source::Receipts, id, Some(contract), policy.clone());
        facts.tests = syntax::compare(&self.changes, &|change| branch.contents(change));
        facts.work = Some(Ok(Work { changes: self.changes.clone(), ..Work::default() }));
        facts.other_briefs = other_briefs;
        if let Some(runs) = runs {
            runs.add_to(&mut facts);
        }
        let mut judged = judge::judge(&facts).gates;
        judged.retain(|gate| {
            gate.phase == Phase::Runs && (gate.id != gates::VALIDATION || !facts.checks.is_empty())
        });
        judged
    }
}
