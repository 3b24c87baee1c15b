//! A solver as a person reads it before approving. Nothing in it is left out.

use super::{Condition, Kind, Solver, Step};

impl Solver {
    /// Each step's title, with its labelled statements.
    pub(crate) fn outline(&self) -> Vec<(String, Vec<(&'static str, String)>)> {
        let titled = |(step, number): (&Step, usize)| {
            (format!("{number}. {} ({})", step.name, step.kind), statements(step))
        };
        self.steps.iter().zip(1..).map(titled).collect()
    }
}

fn statements(step: &Step) -> Vec<(&'static str, String)> {
    let condition = |when: &Condition| format!("{} is {}", when.output, when.is);
    let listed =
        |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(", ") };
    let is_ai = step.kind == Kind::Ai;
    let outputs = step.outputs.iter().map(|(name, kind)| format!("{name} ({kind})"));
    let back = step.back.as_ref().map(|back| {
        let when = back.when.as_ref().map_or_else(|| "it does not pass".into(), condition);
        format!(
            "to {} if {when}, up to {}",
            back.to,
            crate::base::text::count(back.times.into(), "time")
        )
    });
    let all = [
        ("only if", step.when.as_ref().map(condition)),
        ("prompt", Some(step.prompt.clone())),
        (if step.expect_failure { "must fail" } else { "must pass" }, Some(step.command.clone())),
        ("role", step.role.clone()),
        ("tools", is_ai.then(|| listed(step.tools().iter().map(ToString::to_string).collect()))),
        ("writes", step.writes.clone().map(listed)),
        ("outputs", Some(outputs.collect::<Vec<_>>().join(", "))),
        ("rubric", step.rubric.clone()),
        ("rounds", step.rubric.as_ref().map(|_| step.rounds().to_string())),
        ("back", back),
    ];
    all.into_iter()
        .filter_map(|(label, text)| Some((label, text.filter(|t| !t.is_empty())?)))
        .collect()
}
