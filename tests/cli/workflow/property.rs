//! Random commands and edits never reach `done` unearned, and `next` always leads there.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::*;

/// Prints all that a snapshot covers in these tests.
const TREE: &str = "cksum src/* lib/*";

#[derive(Clone, Copy, Debug)]
enum Step {
    Plan,
    Widen,
    Approve,
    Tamper,
    Fix,
    Break,
    Stray,
    Tidy,
    Commit,
    ClaimPass,
    Validate,
    Paperwork,
    Finish,
    Close,
    CloseSession,
    Waive,
    Drop,
    LoseSession,
    Loosen,
}

fn step() -> impl Strategy<Value = Step> {
    use Step::*;
    let usual = [Approve, Fix, Validate, Paperwork, Finish, Close, CloseSession, ClaimPass];
    let rare = [Plan, Widen, Tamper, Break, Stray, Tidy, Commit, Waive, Drop, LoseSession, Loosen];
    prop_oneof![3 => prop::sample::select(usual.to_vec()), 2 => prop::sample::select(rare.to_vec())]
}

/// What has really happened, tracked without asking agent-loop.
struct World {
    repo: TestRepo,
    /// Passes on good code, and then notes the tree that it saw.
    check: String,
    is_approved: bool,
    scope_has_lib: bool,
    edits: u32,
}

impl World {
    fn new() -> Self {
        let repo = project("--enforce");
        repo.sh("git checkout -qb work && touch ../passes");
        let check = format!("grep -q good src/Cart.php && {TREE} | cksum >> ../passes");
        let mut world = Self { repo, check, is_approved: false, scope_has_lib: false, edits: 0 };
        world.take(Step::Plan);
        world.take(Step::Approve);
        world
    }

    fn take(&mut self, step: Step) {
        let (repo, check) = (&self.repo, shlex::try_quote(&self.check).unwrap());
        let ran = |args: &str| {
            let run = repo.run(args);
            assert!([0, 1].contains(&run.code), "{args}\n{run}");
            run.code == 0
        };
        let (closures, receipt) = (self.done_sessions(), self.receipt());
        let revision = repo.exists(CONTRACT).then(|| repo.read_json(CONTRACT)["revision"].clone());
        self.edits += 1;
        match step {
            Step::Plan => {
                repo.ok(&format!(
                    "workflow plan T-1 --by ann --goal Tidy --file src --validation {check}"
                ));
                (self.is_approved, self.scope_has_lib) = (false, false);
            }
            Step::Widen => {
                repo.ok("workflow amend T-1 --add-scope lib");
                self.is_approved &= self.scope_has_lib;
                self.scope_has_lib = true;
            }
            Step::Approve => self.is_approved |= ran("workflow approve T-1 --by lead"),
            Step::Tamper => {
                repo.replace(CONTRACT, "\"goal\": \"", "\"goal\": \"Not ");
                self.is_approved = false;
            }
            Step::Fix => repo.write("src/Cart.php", format!("good {}", self.edits % 3)),
            Step::Break => repo.write("src/Cart.php", "bad"),
            Step::Stray => repo.write("lib/Stray.php", "x"),
            Step::Tidy => drop(repo.sh("rm -f lib/Stray.php")),
            Step::Commit => repo.commit(),
            Step::ClaimPass => {
                let claim = format!(
                    "--brief-revision {} --command {check} --status passed --exit-code 0",
                    revision.unwrap()
                );
                ran(&format!("session validation record T-1 {claim}"));
            }
            Step::Validate => drop(ran("workflow validate T-1")),
            Step::Paperwork => drop(
                ran("review blindspots T-1")
                    && ran("session learning decide T-1 --status none --by ann"),
            ),
            Step::Finish => drop(ran(FINISH)),
            Step::Close => drop(ran(CLOSE)),
            Step::CloseSession => drop(ran("session close T-1 --status done")),
            Step::Waive => drop(ran(&format!("{CLOSE} --accept-risk why --accept-risk-by lead"))),
            Step::Drop => drop(ran("session close T-1 --status dropped")),
            Step::LoseSession => drop(repo.sh("rm -rf .agent-loop/sessions/2*")),
            Step::Loosen => {
                repo.write(".agent-loop/init.json", "{}");
                ran(CLOSE);
                ran("session close T-1 --status done");
                repo.sh("git checkout -q main -- .agent-loop/init.json");
            }
        }
        if self.done_sessions() > closures || self.receipt() != receipt {
            self.assert_is_earned(matches!(step, Step::Waive));
        }
    }

    fn assert_is_earned(&self, waived: bool) {
        let repo = &self.repo;
        assert!(self.is_approved, "done without an approval");
        if waived {
            assert_eq!(repo.read_json(RECEIPT)["waiver"]["accepted_by"], "lead");
            return;
        }
        assert!(
            repo.read("../passes").contains(&repo.sh(&format!("{TREE} | cksum"))),
            "done with no pass on this code"
        );
        assert!(self.scope_has_lib || !repo.exists("lib/Stray.php"), "done with a stray file");
    }

    /// Does what `next` says until there is nothing left to do.
    fn follow_next(&mut self) {
        let mut seen = Vec::new();
        loop {
            let status = self.repo.ok("workflow status T-1 --format json").json();
            let Some(command) = status["next"]["command"].as_str() else {
                assert!(status["state"] == "done" || status["state"] == "dropped", "{status}");
                return;
            };
            assert!(!seen.contains(&status) && seen.len() < 8, "`next` goes in a circle: {status}");
            if status["next"]["first"].is_string() {
                self.take(Step::Fix);
            }
            self.repo.run(&command.trim_start_matches("agent-loop ").replace("NAME", "lead"));
            seen.push(status);
        }
    }

    fn done_sessions(&self) -> usize {
        let sessions = std::fs::read_dir(self.repo.path(".agent-loop/sessions")).unwrap();
        let texts = sessions.filter_map(|entry| {
            std::fs::read_to_string(entry.unwrap().path().join("session.json")).ok()
        });
        texts.filter(|text| text.contains("\"status\": \"done\"")).count()
    }

    fn receipt(&self) -> Option<String> {
        self.repo.exists(RECEIPT).then(|| self.repo.read(RECEIPT))
    }
}

#[test]
fn done_is_always_earned_and_next_always_advances() {
    let config =
        Config { cases: 40, max_shrink_iters: 60, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let unwaived_receipts = std::cell::Cell::new(0);
    let outcome = runner.run(&prop::collection::vec(step(), 1..18), |steps| {
        let mut world = World::new();
        for step in steps {
            world.take(step);
        }
        if world.receipt().is_some_and(|receipt| receipt.contains("\"waiver\": null")) {
            unwaived_receipts.set(unwaived_receipts.get() + 1);
        }
        world.follow_next();
        Ok(())
    });
    outcome.unwrap();
    assert!(unwaived_receipts.get() >= 3, "too few sequences reach `done` to show anything");
}
