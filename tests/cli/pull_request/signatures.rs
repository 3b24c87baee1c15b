//! Signed approvals and waivers.

use super::*;
use crate::learn::{Records, in_root, rule_id};

#[test]
fn a_signature_does_not_fit_another_task_or_revision() {
    let repo = finished();
    let signature = repo.read_json(CONTRACT)["signature"].clone();
    repo.ok("workflow amend T-1 --by ann --goal More");
    plan(&repo, "T-2", &format!("--file src --file tests --validation '{NO_BUG}'"));
    for task in ["T-1", "T-2"] {
        repo.ok(&APPROVE.replace("T-1", task));
        edit_json(&repo, &CONTRACT.replace("T-1", task), |c| c["signature"] = signature.clone());
        repo.run(&FINISH.replace("T-1", task)).exits(1).has("was made for something else");
    }
}

#[test]
fn a_signed_waiver_is_a_warning_and_holds_only_for_its_code() {
    let repo = at_work();
    repo.append("src/Cart.php", "// bug\n");
    repo.append("lib/Money.php", "// outside\n");
    repo.ok(&format!("{WAIVE} --sign ../lead"));
    in_ci(&repo).exits(0).has("[WARN] waiver: lead waived").has("[WARN] validation");

    repo.append("src/Cart.php", "// worse\n");
    in_ci(&repo).exits(1).has("[FAIL] validation");
    forge_content(&repo, "src/Cart.php");
    in_ci(&repo).exits(1).has("the waiver of T-1 has a signature that was made for something else");

    repo.sh("git reset -q --hard HEAD~2");
    edit_json(&repo, RECEIPT, |receipt| receipt["snapshot"] = "sha256:00".into());
    in_ci(&repo).exits(1).has("[FAIL] waiver");
}

#[test]
fn an_open_task_is_signed_anew_once_the_policy_asks_for_it() {
    let repo = governed_by(&json!({"mode": "enforce"}));
    plan_cart(&repo);
    repo.ok("workflow approve T-1 --by lead");
    repo.replace(SETTINGS, "\"enforce\"", "\"enforce\", \"approvals\": \"signed\"");
    let next = repo.run("workflow status T-1 --format json").json()["next"].clone();
    assert_eq!(next["command"], "agent-loop workflow approve T-1 --by NAME --sign KEY");
    repo.ok(APPROVE).has("revision 1 is approved and signed by lead");
    repo.ok(APPROVE).has("was already");
    repo.ok("verify");
}

#[test]
fn merged_work_outlasts_its_signer() {
    let repo = finished();
    repo.write(".agent-loop/allowed_signers", "");
    repo.run("verify").exits(1).has("is not signed by a key that is listed");
    repo.sh("git branch -f main work");
    repo.ok("verify --strict");
}

#[test]
fn an_agents_approval_fails_the_check_only_where_the_base_forbids_it() {
    for (approvals, code) in [("named", 0), ("human", 1)] {
        let repo = governed_by(&json!({"approvals": approvals}));
        repo.replace(SETTINGS, approvals, "named");
        plan_cart(&repo);
        repo.run_with("workflow approve T-1 --by lead", &[("CLAUDECODE", "1")]).exits(0);
        repo.append("src/Cart.php", "// tidied\n");
        repo.ok(FINISH);
        repo.sh("git checkout -q .agent-loop/init.json");
        in_ci(&repo).exits(code).has("in an agent's shell (CLAUDECODE)");
    }
}

#[test]
fn a_stored_receipt_of_reported_evidence_counts_only_once_the_checks_have_run() {
    let repo = governed_by(&json!({}));
    crate::workflow::approve(&repo, "true");
    repo.append("src/Cart.php", "// tidied\n");
    repo.ok(FINISH);
    forge_contract(&repo, |contract| {
        contract["approved_under"]["policy"]["mode"] = "advise".into()
    });
    repo.replace(RECEIPT, "\"enforce\"", "\"advise\"");
    repo.replace(RECEIPT, "\"observed\"", "\"reported\"");
    in_ci(&repo).exits(0);
    repo.run(CHECK).exits(1).has("T-1: `true` is reported to pass");
}

#[test]
fn a_rule_that_is_added_with_one_command_is_signed_too() {
    let repo = governed();
    let add = "learn rule-add 'Keep money in cents.' --by lead --sign";
    repo.refused(1, &format!("{add} ../agent")).has("not signed by a key");
    repo.ok(&format!("{add} ../lead"));
    in_ci(&repo).exits(0).has("Keep money in cents. (approved by lead)");
    repo.refused(1, "learn rule-drop cents --by lead --sign ../agent").has("not signed by a key");
    repo.ok("learn rule-drop cents --by lead --sign ../lead");
}

#[test]
fn a_rule_needs_a_signature_over_its_wording() {
    let repo = governed();
    repo.finding(1, "validated", json!({}));
    repo.rule(1, "candidate", json!({"new": "Keep money in cents."}));
    let approve = format!("learn proposal-approve {} --by lead", rule_id(1));
    repo.refused(1, &approve).has("--sign KEY");
    repo.refused(1, &format!("{approve} --sign ../agent")).has("not signed by a key");
    repo.ok(&format!("{approve} --sign ../lead"));
    in_ci(&repo).exits(0).has("Keep money in cents. (approved by lead)");
    repo.ok(&format!("learn proposal-mark-applied {} --by lead --commit abc", rule_id(1)));
    in_ci(&repo).exits(0);

    repo.replace(&in_root(&format!("proposals/applied/{}.json", rule_id(1))), "cents", "floats");
    in_ci(&repo).exits(1).has("has a signature that was made for something else");
}

#[test]
fn an_unsigned_rule_passes_only_if_it_was_in_force_already() {
    let repo = governed();
    repo.finding(1, "validated", json!({}));
    repo.rule(1, "approved", json!({}));
    in_ci(&repo).exits(1).has("[FAIL] guidance").has("is not signed");
    repo.sh("git branch -f main");
    repo.ok(&format!("learn proposal-mark-applied {} --by lead --commit abc", rule_id(1)));
    in_ci(&repo).exits(0).has("[NOTE] guidance");
}

#[test]
fn a_missing_key_file_changes_nothing() {
    let repo = governed();
    plan_cart(&repo);
    repo.refused(1, "workflow approve T-1 --by lead --sign ../none").has("there is no key file");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn openssh_accepts_our_signature() {
    let repo = at_work();
    let contract = repo.read_json(CONTRACT);
    repo.write("../signature", contract["signature"].as_str().unwrap());
    repo.write("../statement", format!("brief {}\n", contract["seal"].as_str().unwrap()));
    repo.sh("ssh-keygen -Y verify -n agent-loop -f .agent-loop/allowed_signers -I lead -s ../signature < ../statement");
}

#[test]
#[ignore = "needs ssh-keygen and ssh-agent"]
fn every_kind_of_key_signs_from_a_file_and_through_the_agent() {
    for kind in ["ed25519", "ecdsa", "rsa"] {
        let repo = governed();
        repo.sh(&format!(
            "for name in key other; do ssh-keygen -q -t {kind} -N '' -f ../$name; done"
        ));
        repo.ok("init signer add lead ../key.pub");
        repo.sh("git commit -qam signer && git branch -f main");
        plan_cart(&repo);
        repo.refused(1, "workflow approve T-1 --by lead --sign ../other")
            .has("not signed by a key");
        repo.ok("workflow approve T-1 --by lead --sign ../key");

        repo.ok("workflow amend T-1 --by ann --goal 'Tidy more'");
        repo.sh(r#"mv ../key ../hidden
            ssh-agent sh -ec 'ssh-add -q ../hidden; "$AGENT_LOOP" workflow approve T-1 --by lead --sign ../key.pub'"#);
        repo.append("src/Cart.php", "// tidied\n");
        repo.ok(FINISH);
        in_ci(&repo).exits(0).has("revision 2 signed by lead");
        forge_contract(&repo, |contract| contract["goal"] = "Anything".into());
        in_ci(&repo).exits(1).has("[FAIL] approval");
    }
}
