//! The state files that the task uses are consistent.

use super::Gate;
use crate::base::step::{Next, Step};
use crate::base::text::some_of;
use crate::judge::{Facts, Phase, Verdict};
use crate::verify::RECALL;

pub(super) const GATE: Gate = Gate::new("verify", Phase::Approval, judge).on_working_files();

fn judge(facts: &Facts) -> Verdict {
    let faults = &facts.local.faults;
    if faults.is_empty() {
        return Verdict::pass("the workflow state is consistent");
    }
    let listed: Vec<_> = faults.iter().map(|fault| format!("{}: {fault}", fault.rule)).collect();
    let verify = Step::Verify(Some(facts.id.clone()));
    let verdict = Verdict::fail(some_of(&listed, 5), format_args!("mend what `{verify}` reports"));
    // `finish` compiles a damaged briefing again.
    if faults.iter().all(|fault| fault.rule == RECALL) {
        return verdict;
    }
    verdict.then(Next::agent(verify).after("mend the files that the `verify` gate names"))
}
