//! Whether a solver is well-formed, ends, and fits the contract.
//!
//! It ends because it only moves forward, but for jumps that each have a count.

use std::sync::LazyLock;

use regex::Regex;

use super::{Condition, DIRECT, Kind, OutputType, Solver, Step};
use crate::base::scope::{self, Scope};
use crate::runner::tools::Tool;
use crate::task::contract::Brief;

const MAX_STEPS: usize = 12;

/// The ways in which a prompt names a tool.
static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)`([a-z_]+)` tool\b|\btool `([a-z_]+)`|\b([a-z]+_[a-z_]+) tool\b").ok()
});

impl Solver {
    /// The error lists every fault, one a line.
    pub(in crate::runner) fn check(&self, brief: &Brief) -> Result<(), String> {
        let mut faults = Vec::new();
        if self.name.as_str() == DIRECT && *self != Self::direct() {
            faults.push(format!("the name `{DIRECT}` belongs to the built-in solver"));
        }
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            faults.push(format!("a solver has 1 to {MAX_STEPS} steps"));
        } else if !self.steps.iter().any(Step::can_write) {
            faults.push("no step has a tool that can change a file".into());
        }
        for (at, step) in self.steps.iter().enumerate().take(MAX_STEPS) {
            let found = [shape(step), tools(step, brief), self.references(at, step)].concat();
            faults.extend(found.iter().map(|fault| format!("step `{}`: {fault}", step.name)));
        }
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    }

    fn references(&self, at: usize, step: &Step) -> Vec<String> {
        let mut faults = Vec::new();
        if self.position(&step.name) != Some(at) {
            faults.push("an earlier step has this name".into());
        }
        faults.extend(step.when.as_ref().and_then(|when| self.unreadable(when, at)));
        let Some(back) = &step.back else { return faults };
        if self.position(&back.to).is_none_or(|target| target > at) {
            faults.push(format!(
                "`back` leads to `{}`, which is not this or an earlier step",
                back.to
            ));
        }
        if !(1..=10).contains(&back.times) {
            faults.push("`back.times` is 1 to 10".into());
        }
        match &back.when {
            Some(when) => faults.extend(self.unreadable(when, at + 1)),
            None if step.kind == Kind::Check => {}
            None => faults.push("`back` needs `when`".into()),
        }
        faults
    }

    /// Why `condition` cannot be decided from the first `known` steps.
    fn unreadable(&self, Condition { output, is }: &Condition, known: usize) -> Option<String> {
        let (name, field) = output.split_once('.').unwrap_or_default();
        let source = self.steps.iter().take(known).find(|step| step.name.as_str() == name);
        let found = source.and_then(|step| match step.kind {
            Kind::Ai => step.outputs.get(field).copied(),
            Kind::Check => (field == Step::PASSED).then_some(OutputType::Boolean),
            Kind::Ask => (field == Step::ANSWER).then_some(OutputType::String),
        });
        match found {
            None => Some(format!("no step has delivered `{output}` by then")),
            Some(kind) => {
                (kind != is.kind()).then(|| format!("`{output}` is a {kind}, and {is} is not"))
            }
        }
    }
}

fn shape(step: &Step) -> Vec<String> {
    let (is_ai, is_check) = (step.kind == Kind::Ai, step.kind == Kind::Check);
    let has_ai_fields = step.role.is_some()
        || step.tools.is_some()
        || step.writes.is_some()
        || step.rubric.is_some()
        || !step.outputs.is_empty();
    let rules = [
        (
            step.prompt.trim().is_empty() != is_check,
            "ai and ask steps have a `prompt`, and a check has none",
        ),
        (
            step.command.trim().is_empty() == is_check,
            "a check has a `command`, and no other step has",
        ),
        (step.expect_failure && !is_check, "only a check has `expect_failure`"),
        (has_ai_fields && !is_ai, "only an ai step has a role, tools, writes, outputs or a rubric"),
        (
            step.rubric.as_ref().is_some_and(|rubric| rubric.trim().is_empty()),
            "the `rubric` is blank",
        ),
        (
            step.max_rounds.is_some() && step.rubric.is_none(),
            "`max_rounds` needs a `rubric` to judge by",
        ),
        (!(1..=5).contains(&step.rounds()), "`max_rounds` is 1 to 5"),
    ];
    rules.into_iter().filter(|(broken, _)| *broken).map(|(_, rule)| rule.into()).collect()
}

fn tools(step: &Step, brief: &Brief) -> Vec<String> {
    let mut faults = Vec::new();
    let is_for_steps = |tool: &Tool| *tool == Tool::Done || Tool::for_steps().contains(tool);
    let reserved = step.tools.iter().flatten().filter(|tool| !is_for_steps(tool));
    faults.extend(reserved.map(|tool| format!("`{tool}` is not for steps")));

    let own: Vec<_> = step.tools().iter().chain(&[Tool::Done]).map(Tool::to_string).collect();
    let mentions = MENTION.iter().flat_map(|mention| mention.captures_iter(&step.prompt));
    for name in mentions.filter_map(|found| found.iter().skip(1).flatten().next()) {
        if !own.iter().any(|tool| tool == name.as_str()) {
            faults.push(format!(
                "the prompt names the tool `{}`, which the step lacks",
                name.as_str()
            ));
        }
    }

    let approved = Scope::new(&brief.scope).unwrap_or_default();
    let is_root = |entry: String| [".", "*", "**"].contains(&entry.as_str());
    let covers_root = brief.scope.iter().filter_map(|entry| scope::normalize(entry)).any(is_root);
    // A glob stays inside a folder of the scope if its fixed start does.
    let fits = |entry: &String| {
        let fixed: Vec<_> = entry.split('/').take_while(|part| !scope::is_glob(part)).collect();
        let is_plain =
            scope::normalize(entry).is_some_and(|plain| plain == entry.trim_end_matches('/'));
        let start = scope::normalize(&fixed.join("/")).unwrap_or_default();
        // A glob such as `.*` matches the root's name, and does not cover the root.
        let is_covered = if start == "." { covers_root } else { approved.contains(&start) };
        brief.scope.contains(entry) || (is_plain && Scope::new(&[entry]).is_ok() && is_covered)
    };
    let outside = step.writes.iter().flatten().filter(|entry| !fits(entry));
    faults.extend(outside.map(|entry| format!("`{entry}` is outside the approved scope")));
    faults
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use serde_json::{Value, json};

    use super::*;
    use crate::base::seeded::seeded;

    fn faults(steps: &Value) -> String {
        let brief =
            Brief { scope: vec!["src".into(), "tests/*Test.php".into()], ..Brief::default() };
        let solver = serde_json::from_value::<Solver>(json!({"name": "fix", "steps": steps}));
        solver
            .map_err(|error| error.to_string())
            .and_then(|s| s.check(&brief))
            .err()
            .unwrap_or_default()
    }

    #[test]
    fn each_fault_is_named() {
        let work = json!({"name": "work", "kind": "ai", "prompt": "Fix it.", "outputs": {"more": "boolean"}});
        let ai = |extra: Value| {
            let mut step = json!({"name": "next", "kind": "ai", "prompt": "Go on."});
            step.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
            json!([work, step])
        };
        let when = |output: &str, is: Value| json!({"output": output, "is": is});
        for (steps, fault) in [
            (json!([]), "1 to 12 steps"),
            (json!([work, work]), "an earlier step has this name"),
            (
                json!([{"name": "a", "kind": "ai", "prompt": "Look.", "tools": []}]),
                "can change a file",
            ),
            (
                json!([work, {"name": "a", "kind": "check", "command": "true", "rubric": "x"}]),
                "only an ai step",
            ),
            (ai(json!({"prompt": " "})), "have a `prompt`"),
            (ai(json!({"rubrics": {"a": "b"}})), "unknown field `rubrics`"),
            (ai(json!({"max_rounds": 2})), "needs a `rubric`"),
            (ai(json!({"max_rounds": 50, "rubric": "Good."})), "is 1 to 5"),
            (ai(json!({"tools": ["run_tests"]})), "unknown variant `run_tests`"),
            (ai(json!({"tools": ["define_workflow"]})), "not for steps"),
            (ai(json!({"prompt": "Use the run_tests tool."})), "names the tool `run_tests`"),
            (ai(json!({"prompt": "Use the `bash` tool.", "tools": []})), "names the tool `bash`"),
            (ai(json!({"writes": ["config"]})), "outside the approved scope"),
            (ai(json!({"writes": ["tests/*"]})), "outside the approved scope"),
            (ai(json!({"writes": ["src/*/../../x"]})), "outside the approved scope"),
            (ai(json!({"when": when("next.x", json!(1))})), "no step has delivered"),
            (ai(json!({"when": when("work.more", json!("yes"))})), "is a boolean"),
            (ai(json!({"back": {"to": "work", "times": 2}})), "needs `when`"),
            (
                ai(
                    json!({"back": {"to": "work", "times": 0, "when": when("work.more", json!(true))}}),
                ),
                "1 to 10",
            ),
            (
                ai(
                    json!({"back": {"to": "later", "times": 1, "when": when("work.more", json!(true))}}),
                ),
                "not this or an earlier",
            ),
        ] {
            assert!(faults(&steps).contains(fault), "{steps}: {}", faults(&steps));
        }
        assert_eq!(
            faults(&ai(json!({"writes": ["src/Cart/", "src/*.php", "tests/ATest.php"]}))),
            ""
        );
    }

    #[test]
    fn deep_nesting_is_refused() {
        for (open, close) in [("[", "]"), (r#"{"is":"#, "}")] {
            let deep = format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
            let text = format!(r#"{{"name": "a", "steps": [{{"when": {{"is": {deep}}}}}]}}"#);
            assert!(serde_json::from_str::<Solver>(&text).is_err());
        }
    }

    const SCOPE: [&str; 5] = ["src", "tests/*Test.php", ".*", "lib/*/a", "x/[id].php"];
    const PATHS: [&str; 9] =
        ["a", ".a", "src/a", "srcs", "tests/a", "tests/ATest.php", "lib/a", "lib/a/a", "x/i.php"];
    const PIECES: [&str; 16] = [
        "src", "tests", "lib", "a", "x", "/", "/", "\\", ".", "..", "*", "**", "{a,", "}", "[id]",
        " ",
    ];
    const FIELDS: [&str; 16] = [
        "name",
        "kind",
        "prompt",
        "role",
        "tools",
        "outputs",
        "rubric",
        "max_rounds",
        "command",
        "expect_failure",
        "when",
        "back",
        "back/to",
        "back/times",
        "back/when",
        "when/is",
    ];

    fn sound_steps() -> Value {
        let again = json!({"to": "fix", "times": 2, "when": {"output": "fix.more", "is": true}});
        json!([
            {"name": "ask", "kind": "ask", "prompt": "Which?"},
            {"name": "fix", "kind": "ai", "prompt": "Fix it.", "outputs": {"more": "boolean"}, "back": again},
            {"name": "test", "kind": "check", "command": "true", "back": {"to": "fix", "times": 1},
             "when": {"output": "ask.answer", "is": "yes"}},
        ])
    }

    fn stray_values() -> Vec<Value> {
        let values = json!([
            null, true, 0, 1, 11, 256, -1, "", " ", "ask", "fix", "test", "ai", "check", "ä\u{0}", [],
            ["bash"], ["verdict"], {}, {"more": "string"}, {"to": "test", "times": 1},
            {"output": "test.passed", "is": false}, {"output": ".", "is": 1},
        ]);
        values.as_array().unwrap().clone()
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn whatever_is_accepted_ends_and_stays_in_the_scope(
            changes in prop::collection::vec(
                (any::<Index>(), select(&FIELDS[..]), select(stray_values())),
                0..3,
            ),
            writes in prop::option::of(prop::collection::vec(select(&PIECES[..]), 1..5)),
        ) {
            let mut steps = sound_steps();
            steps[1]["writes"] = json!(writes.map(|pieces| [pieces.concat()]));
            for (step, field, value) in changes {
                let path = format!("/{}/{field}", step.index(3));
                let (holder, name) = path.rsplit_once('/').unwrap();
                if let Some(Value::Object(fields)) = steps.pointer_mut(holder) {
                    fields.insert(name.into(), value);
                }
            }
            let brief = Brief { scope: SCOPE.map(String::from).into(), ..Brief::default() };
            let solver = serde_json::from_value::<Solver>(json!({"name": "a", "steps": steps}));
            let Some(solver) = solver.ok().filter(|solver| solver.check(&brief).is_ok()) else {
                return Ok(());
            };
            prop_assert_eq!(&serde_json::from_value::<Solver>(json!(solver)).unwrap(), &solver);
            prop_assert_eq!(solver.outline().len(), 3);
            let approved = Scope::new(&SCOPE).unwrap();
            for (at, step) in solver.steps.iter().enumerate() {
                if let Some(back) = &step.back {
                    prop_assert!(solver.position(&back.to).unwrap() <= at && back.times <= 10);
                }
                let own = Scope::new(step.writes.as_deref().unwrap_or_default()).unwrap();
                for path in PATHS {
                    prop_assert!(!own.contains(path) || approved.contains(path), "{path}");
                }
            }
        }
    }
}
