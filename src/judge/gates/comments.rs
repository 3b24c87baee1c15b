//! Every comment of a reviewer has an answer.

use super::Gate;
use crate::base::diagnostic::Diagnostic;
use crate::base::step::{Next, Step};
use crate::judge::{Facts, Phase, Verdict};
use crate::task::notes::Thread;

pub(super) const GATE: Gate = Gate::new("comments", Phase::Changes, judge);

fn judge(facts: &Facts) -> Verdict {
    let Some(first) = facts.open_comments.first() else {
        return Verdict::pass("no comment is open");
    };
    let finding = |thread: &Thread| {
        let (number, comment, spot) = (thread.number, &thread.comment, thread.spot.as_ref());
        let message = format!("comment {number} by {} has no answer: {}", comment.by, comment.text);
        let finding = Diagnostic::fail(GATE.id, message).on_line(spot.and_then(|spot| spot.line));
        Diagnostic { path: spot.map(|spot| spot.file.clone()), ..finding }
    };
    let open: Vec<_> = facts.open_comments.iter().map(Thread::describe).collect();
    let reply = Step::Reply(facts.id.clone(), first.number);
    Verdict::fail(open.join("; "), format_args!("act on each, and answer it with `{reply}`"))
        .then(Next::agent(reply).after(format!("act on comment {}", first.number)))
        .with(facts.open_comments.iter().map(finding))
}
