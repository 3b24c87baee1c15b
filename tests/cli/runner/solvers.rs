//! Drafting, approving, reusing and repairing solvers.

use super::mock::failure;
use super::*;

const APPROVE: &str = "workflow solver approve T-1 --by lead";

fn two_steps_fix_the_test(check: &str) {
    let steps = [
        with(
            ai("locate"),
            json!({"tools": ["read_file", "bash", "artifact"], "writes": [], "outputs": {"file": "string"}}),
        ),
        with(ai("fix"), json!({"tools": ["edit_file"]})),
    ];
    let work = [
        call("artifact", json!({"label": "red", "command": check})),
        call("done", json!({"outputs": {"file": "src/Price.php"}})),
        text("The division drops the remainder."),
        fix(),
        done(),
    ];
    let bench = Bench::with(drafted(&steps, work), check, |_| {});
    bench
        .run(RUN)
        .exits(1)
        .has("2. fix (ai)")
        .has("Do the fix part.")
        .has("workflow solver approve T-1");
    bench.run(RUN).exits(1).has("waits for its solver to be approved");
    assert_eq!(bench.model.requests(), 3);
    bench.repo.ok(APPROVE).has("approved by lead for revision 1");
    bench.run(RUN).exits(0);

    let seen = bench.model.seen();
    assert_eq!(seen[3].tools(), ["read_file", "bash", "artifact", "done"]);
    assert_eq!((seen[5].system(), seen[5].tools()), (seen[3].system(), seen[3].tools()));
    assert!(seen[6].system().contains("drops the remainder"));
    assert!(
        seen[6].last().contains("exit code 1\nexpected 1189")
            && seen[6].last().contains("Output file")
    );
    assert_eq!(seen.len(), 8, "the last step needs no handoff");
    assert!(bench.repo.exists(RECEIPT));
}

#[test]
fn a_drafted_solver_runs_once_it_is_approved() {
    two_steps_fix_the_test(CHECK);
}

#[test]
#[ignore = "needs PHP"]
fn a_drafted_solver_fixes_a_real_php_test() {
    two_steps_fix_the_test("php tests/PriceTest.php");
}

#[test]
fn an_invalid_or_criticised_draft_is_redone_and_its_critic_runs_nothing() {
    let define = |step: Value| call("define_workflow", solver(&[step]));
    let bench = Bench::new([
        text("No idea."),
        define(with(ai("fix"), json!({"writes": ["config"]}))),
        define(ai("fix")),
        bash(CHECK),
        reject("It is vague."),
        define(ai("mend")),
        reject("Still vague."),
    ]);
    bench
        .run(RUN)
        .exits(1)
        .has("the task is moderate")
        .has("1. mend (ai)")
        .has("the critic objects: Still vague.");
    let seen = bench.model.seen();
    assert!(seen[2].last().contains("`config` is outside the approved scope"));
    assert!(seen[4].last().starts_with("Denied") && seen[5].last().contains("It is vague."));
}

#[test]
fn an_approval_binds_to_the_solver_and_the_revision() {
    let bench = Bench::new(drafted(&[ai("fix")], []));
    bench.run(RUN).exits(1);
    bench.repo.ok(APPROVE);
    bench.repo.replace(&bench.run_file("solver.json"), "Do the fix part.", "Do more.");
    bench.run(RUN).exits(1).has("Do more.").has("it is not approved");
    bench.repo.ok(APPROVE);

    bench.repo.ok("workflow amend T-1 --add-scope tests");
    bench.repo.ok("workflow approve T-1 --by lead");
    bench.repo.refused(1, APPROVE).has("an earlier revision");
    bench.model.then(drafted(&[with(ai("fix"), json!({"prompt": "Do more."}))], []));
    bench.run(RUN).exits(1).has("run 002-").has("waits for its solver");
    assert_eq!(bench.model.requests(), 6);
}

#[test]
fn a_restart_reuses_an_approved_solver_and_auto_approval_is_recorded() {
    let bench = Bench::new(drafted(&[ai("fix")], []));
    bench.run(AUTO).exits(1).has("is paused");
    let shown = bench.repo.ok("workflow solver show T-1 --format json").json();
    assert_eq!(shown["approval"]["automatic"], true);
    bench.run(DIRECT).exits(1).has("add --restart");
    bench.model.then([fix(), done()]);
    bench.run(&format!("{RUN} --restart")).exits(0).has("workflow tax").has("run 002-");
    bench.model.then(drafted(&[ai("other")], []));
    bench.run(&format!("{RUN} --redraft")).exits(1).has("1. other (ai)");
}

#[test]
fn policy_keeps_an_agent_from_approving_a_solver() {
    let human = |repo: &TestRepo| configure(repo, |s| s["policy"]["approvals"] = "human".into());
    let bench = Bench::with(drafted(&[ai("fix")], []), CHECK, human);
    let agent = [("AI_AGENT", "1")];
    bench.run_with(AUTO, &agent).exits(1).has("only a person may approve a solver");
    assert_eq!(bench.model.requests(), 0);
    bench.run_with(RUN, &agent).exits(1);
    bench.run_with(APPROVE, &agent).exits(1).has("only a person");
    bench.repo.ok(APPROVE);
}

#[test]
fn the_projects_solvers_are_offered_in_the_prompt_and_never_repaired() {
    let steps = [ai("fix"), json!({"name": "lint", "kind": "check", "command": "no-such-linter"})];
    let bench =
        Bench::with([text("**Size:** simple\nsolver: `tax`"), fix(), done()], CHECK, |repo| {
            repo.write(".agent-loop/solvers/tax.json", solver(&steps).to_string());
            repo.write(".agent-loop/solvers/torn.json", "{");
        });
    bench
        .repo
        .ok("workflow solver list")
        .has("direct")
        .has("Rounds the tax.")
        .has("torn.json is not valid JSON");
    bench.run(&format!("{RUN} --solver none")).exits(1).has("there is no solver `none`");
    bench.run(RUN).exits(1).has("waits for its solver");
    assert!(bench.model.seen()[0].last().contains("- tax: Rounds the tax."));
    bench.repo.ok(APPROVE);
    bench.run(RUN).exits(1).has("the solver is broken");
    assert_eq!(bench.model.requests(), 3);
}

#[test]
fn a_repaired_solver_is_approved_again_and_keeps_the_finished_steps() {
    let steps =
        |command: &str| [ai("fix"), json!({"name": "lint", "kind": "check", "command": command})];
    let repair = [fix(), done(), call("define_workflow", solver(&steps("true"))), accept()];
    let bench = Bench::new(drafted(&steps("no-such-linter"), repair));
    bench.run(RUN).exits(1);
    bench.repo.ok(APPROVE);
    bench.run(RUN).exits(1).has("repair 1").has("waits for its solver");
    assert!(bench.model.seen()[5].last().contains("cannot run `no-such-linter`"));
    bench.repo.ok(APPROVE);
    bench.run(RUN).exits(0).has("workflow tax (repair 1)").lacks("step fix");
}

#[test]
fn repair_ends_after_two_and_is_never_for_a_providers_error() {
    let steps = [json!({"name": "lint", "kind": "check", "command": "no-such-linter"}), ai("fix")];
    let again = [call("define_workflow", solver(&steps)), accept()];
    let bench = Bench::new(drafted(&steps, [again.clone(), again].concat()));
    bench
        .run(AUTO)
        .exits(1)
        .has("repair 2")
        .has("has failed: the solver is broken")
        .lacks("repair 3");

    let bench = Bench::new(drafted(&[ai("fix")], [failure(400, &json!({"error": "Bad history"}))]));
    bench.run(AUTO).exits(1).has("is paused: HTTP 400: Bad history").lacks("repair");
}

#[test]
fn a_complex_task_takes_each_roles_smart_model() {
    let models = json!({"planner": "plans", "worker-smart": "clever", "reviewer": "reviews"});
    let mut script = drafted(&[ai("fix")], [fix(), done()]);
    script[0] = text("size: complex");
    let bench = Bench::with(script, CHECK, |repo| {
        configure(repo, |s| s["run"] = json!({"models": models}))
    });
    bench.run(AUTO).exits(0);
    let used: Vec<_> = bench.model.seen().iter().map(|seen| seen.body["model"].clone()).collect();
    assert_eq!(used, ["plans", "plans", "reviews", "clever", "clever"]);
}

#[test]
fn under_signed_a_solver_needs_the_key_and_an_unsigned_approval_is_worthless() {
    let bench = Bench::new(drafted(&[ai("fix")], []));
    bench.run(RUN).exits(1);
    bench.repo.ok(APPROVE);

    let key = ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&[1; 32]));
    bench.repo.write("../lead", key.to_openssh(ssh_key::LineEnding::LF).unwrap());
    bench.repo.write("../lead.pub", key.public_key().to_openssh().unwrap());
    bench.repo.ok("init signer add lead ../lead.pub");
    configure(&bench.repo, |settings| settings["policy"]["approvals"] = "signed".into());
    bench.repo.ok("workflow solver show T-1").has("it is not approved");

    bench.model.then(drafted(&[ai("fix")], [fix(), done()]));
    bench.repo.ok("workflow amend T-1 --add-scope .agent-loop");
    bench.repo.ok("workflow approve T-1 --by lead --sign ../lead");
    bench.run(AUTO).exits(1).has("it takes a signature");
    bench.run(RUN).exits(1).has("solver approve T-1 --by NAME --sign KEY");
    bench.repo.refused(1, APPROVE).has("it takes a signature");
    let page = crate::desk::server::Page::serve(&bench.repo, "--by lead --sign ../lead", &[]);
    let [_, approved] = page.fill_in("question?id=T-1", "");
    assert!(approved.contains("\"ok\":true"), "{approved}");
    bench.repo.ok("workflow solver show T-1").lacks("it is not approved");
    bench.repo.ok(&format!("{APPROVE} --sign ../lead"));
    bench.run(RUN).exits(0);
}

#[test]
fn a_model_that_cannot_write_a_solver_is_not_asked_forever() {
    let invalid = (0..6)
        .map(|number| call("define_workflow", json!({"name": format!("s{number}"), "steps": []})));
    let bench = Bench::new([text("size: simple")].into_iter().chain(invalid));
    bench.run(RUN).exits(1).has("has failed: the model wrote no valid solver");
}
