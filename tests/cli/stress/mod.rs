//! Every command that writes, and every file that is read, under the same hard conditions.
//!
//! The slow trials take a seeded sample. With `STRESS=all` they take every case, for some minutes.

mod damaged;
mod interrupted;
mod parallel;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::learn::{Records, constraint};
use crate::support::TestRepo;

/// Each succeeds in [`busy_project`] and changes its files.
const WRITERS: &[&str] = &[
    "workflow plan T-7 --by ann --goal New --file src --validation true",
    "workflow plan T-2 --by ann --goal Again --file src --validation true",
    "workflow amend T-2 --add-scope docs",
    "workflow approve T-3 --by lead",
    "workflow start T-8 --by ann --file src",
    "workflow validate T-2",
    "workflow finish T-2 --by ann --learning none",
    "workflow close T-2 --status done --accept-risk Late --accept-risk-by lead",
    "session start --task T-8 --by ann",
    "session claim T-4 --by agent-NUMBER",
    "session checkpoint T-2 --title Note",
    "session record T-2 --kind decision --title Choice",
    "session brief create T-4 --goal New --scope src --validation true",
    "session brief revise T-3 --goal Again --scope src --validation true",
    "session brief approve T-3 --by lead",
    "session validation record T-2 --brief-revision 1 --command true --status passed --exit-code 0",
    "session learning decide T-2 --status no_durable_learning --by ann",
    "session close T-2 --status dropped",
    "session prune --keep-days 0",
    "review blindspots T-2",
    "review code T-2",
    "review comment T-2 --by lead --file src/Loan.php --line 1 Why",
    "review accept T-2 --by lead",
    "workflow reject T-3 --by lead --reason Wide",
    "workflow block T-2 --reason Stuck",
    "session handoff T-2 --save",
    "learn rule-add Rule-NUMBER --by lead",
    "board card create --title New --brief Text",
    "board card update T-10 --next Test",
    "board card move T-10 --to DOING",
    "board card claim T-10 --by agent-NUMBER --move-to-doing",
    "board next-pull --claim --by agent-NUMBER --move-to-doing",
    "board card release T-2 --by ann",
    "board card archive T-10",
    "board card restore T-1",
    "recall compile --task T-8 --file src/Cart",
    "recall log-outcome --task T-6 --by ann --commit abc --outcome proposal.2026-01-03.002=helpful",
    "learn finding-create --task T-2 --by ann --observation Seen --conclusion Cause --evidence-file src/Loan.php:1",
    "learn finding-transition finding.2026-01-02.001 consolidated --by lead",
    "learn proposal-create --by ann --finding finding.2026-01-02.001 --rule Cents",
    "learn proposal-import --input answer.md",
    "learn proposal-approve proposal.2026-01-03.001 --by lead",
    "learn proposal-reject proposal.2026-01-03.001 --by lead --reason Broad",
    "learn proposal-acknowledge proposal.2026-01-03.005 --by lead --reason Once",
    "learn proposal-mark-applied proposal.2026-01-03.002 --by lead --commit abc",
    "learn proposal-retire proposal.2026-01-03.003 --by lead --reason Stale",
    "learn constraint-export proposal.2026-01-03.004",
    "learn constraint-activate proposal.2026-01-03.004",
    "learn constraint-loop proposal.2026-01-03.004 --by lead --commit abc --validation proof.json",
    "learn guidance-evaluate --write-candidates",
    "learn dream --write-candidates",
    "learn history-rebuild",
    "edit Loan::fee --task T-8 -- Raise it.",
    "edit Loan::fee --task T-8 --runner mechanical --replace-old '* 20' --replace-new '* 25' -- Raise it.",
    "edit discard T-5 --by lead --reason Manual",
    "init scaffold --prefix T",
    "init setup --agent all",
    "init setup --agent claude --remove",
    "init ci --github",
    "init signer add lead lead.pub",
    "init sync-skills --agent all",
    "init sync-subagents --agent all",
];

/// State of every kind. T-1 is done, T-2 at work, T-3 planned, T-4 only started, T-5 has an edit
/// bundle, T-6 a briefing with rules, and T-10 and T-11 are cards.
fn busy_project() -> TestRepo {
    let repo = TestRepo::from_fixture("edit");
    repo.ok("init scaffold --prefix T --enforce");
    repo.write(
        "todo/kanban.config.json",
        r#"{"projectPrefix": "T", "archiveDirectory": "todo/done"}"#,
    );
    repo.write("docs/agents/skills/deploy/SKILL.md", "Deploy with care.\n");
    repo.write(
        "docs/agents/subagents/helper.md",
        "---\nname: helper\ndescription: Helps\n---\nHelp.\n",
    );
    repo.write("lead.pub", PUBLIC_KEY);
    add_learning(&repo);
    repo.ok("init setup --agent claude");
    repo.commit();
    for step in [
        "map build",
        "workflow plan T-1 --by ann --goal Done --file src/Desk.php --validation true --allow no-change",
        "workflow approve T-1 --by lead",
        "workflow finish T-1 --by ann --learning none",
        "workflow plan T-2 --by ann --goal Fees --file src/Loan.php --validation true",
        "workflow approve T-2 --by lead",
        "session checkpoint T-2 --title Begun",
        "session validation record T-2 --brief-revision 1 --command true --status passed --exit-code 0",
        "workflow plan T-3 --by ann --goal Later --file tests --validation true",
        "session start --task T-4",
        "recall compile --task T-4 --file tests",
        "edit Loan::fee --task T-5 -- Raise it.",
        "recall compile --task T-6 --file src/Cart",
        "board card create T-10 --title Ten --brief Text --lane READY --priority 1",
        "board card create T-11 --title Eleven --brief Text --lane READY --priority 2",
    ] {
        repo.ok(step);
    }
    repo.write("tasks/T-4.md", "# T-4: Started\n");
    repo.append("src/Loan.php", "// at work\n");
    repo.sh("rm infra/doc/agent-learning/history/.gitattributes");
    repo.ok("verify --strict");
    repo
}

const PUBLIC_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILM+rvN+ot98qgEN796jTiQfZfG1KaT0PtFDJ/XFSqti\n";

fn add_learning(repo: &TestRepo) {
    repo.finding(1, "validated", json!({}));
    repo.rule(1, "candidate", json!({}));
    repo.rule(2, "approved", json!({}));
    repo.rule(3, "approved", json!({}));
    let hard =
        json!({"target_type": "constraint", "critical_incident": true, "constraint": constraint()});
    repo.rule(4, "approved", hard);
    repo.rule(5, "candidate", json!({"action": "NO_DURABLE_LEARNING"}));
    repo.ok("learn proposal-mark-applied proposal.2026-01-03.003 --by lead --commit abc");
    (1..=3).for_each(|task| repo.outcome("proposal.2026-01-03.003", "memory", task, "not_used"));
    repo.write("MEMORY.md", "# Memory\n");
    repo.write("tools/check.sh", "true\n");
    let proof = json!({
        "generated_files": ["tools/check.sh"], "tests": ["true"], "content_hashes": {"a": "b"},
        "validation_result": {"exit_code": 0}, "registration_file": "tools/check.sh", "commit": "abc",
    });
    repo.write("proof.json", proof.to_string());
    let answer = json!({
        "action": "ADD", "source_findings": ["finding.2026-01-02.001"], "reason": "Cents matter.",
        "target_type": "memory", "target": "Money", "scope": ["src/Cart"], "new": "Use cents.",
        "boundary": "Prices only.", "validation": ["true"],
    });
    repo.write("answer.md", answer.to_string());
}

fn copy_of(repo: &TestRepo) -> TestRepo {
    let copy = TestRepo::without_git();
    assert!(repo.program("cp").args(["-Rp", "."]).arg(copy.path("")).status().unwrap().success());
    copy
}

/// At most `size` of `cases`, always the same ones.
fn sample<T>(mut cases: Vec<T>, size: usize) -> Vec<T> {
    if std::env::var("STRESS").as_deref() != Ok("all") {
        fastrand::Rng::with_seed(11).shuffle(&mut cases);
        cases.truncate(size);
    }
    cases
}

/// Git ignores these, and no command needs what an earlier one left there.
const DISPOSABLE: [&str; 3] = [".agent-map/", ".agent-loop/logs/", ".agent-loop/cache/lint/"];

/// A project's files, less caches and logs, with all that is random or measured blanked out.
#[derive(Debug, PartialEq, Eq)]
struct State(Vec<(String, String)>);

impl State {
    fn of(repo: &TestRepo) -> Self {
        static VARYING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?-u)\b[0-9a-f]{6,}\b|agent-\d+|duration_ms": ?\d+|\d+ ms"#).unwrap()
        });
        let blank = |text: &str| VARYING.replace_all(text, "#").into_owned();
        let mut files = Vec::new();
        for (path, bytes) in repo.files() {
            let path = path.strip_prefix(repo.path("")).unwrap().to_str().unwrap();
            if !DISPOSABLE.iter().any(|folder| path.starts_with(folder)) {
                files.push((blank(path), blank(&String::from_utf8_lossy(&bytes))));
            }
        }
        files.sort();
        Self(files)
    }

    /// A check's result is stored as soon as it is known, so a check that ran twice is there twice,
    /// and in the review's prompt.
    fn without_evidence(mut self) -> Self {
        self.0.retain(|(path, _)| !path.ends_with(".blindspots.prompt.md"));
        self.0.retain(|(path, _)| !path.contains("/sessions/") || !path.contains("/validation"));
        self
    }

    /// A new id is reserved for all worktrees before its card is written, so a kill may skip one.
    fn without_new_card_id(mut self) -> Self {
        for (path, text) in &mut self.0 {
            (*path, *text) = (path.replace("T-13", "T-12"), text.replace("T-13", "T-12"));
        }
        self
    }

    fn paths_unlike<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let only_in = |one: &'a Self, two: &'a Self| {
            one.0.iter().filter(|file| !two.0.contains(file)).map(|file| file.0.as_str())
        };
        let mut paths: Vec<_> = only_in(self, other).chain(only_in(other, self)).collect();
        paths.sort_unstable();
        paths.dedup();
        paths
    }
}

fn runs_checks(command: &str) -> bool {
    command.starts_with("workflow validate") || command.starts_with("workflow finish")
}
