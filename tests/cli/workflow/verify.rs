//! `verify`.

use super::*;

#[test]
fn it_passes_between_plan_and_approve() {
    let repo = project("");
    repo.ok("workflow plan T-1 --by ann --goal g --file src --validation true");
    repo.refused(0, "verify --strict");
}

#[test]
fn hashes_are_checked_without_a_sessions_folder() {
    let repo = at_work("true");
    repo.sh("rm -r .agent-loop/sessions");
    repo.append(&format!("{BRIEFING}/system.md"), "by hand");
    repo.refused(1, "verify").has("system.md has changed");
}

#[test]
fn it_finds_the_project_from_a_subfolder() {
    let repo = project("");
    repo.write("tasks/T-2.md", "no heading");
    repo.run_in("src", "verify").exits(1).has("tasks/T-2.md has no heading");
}

#[test]
fn options_take_their_value_after_a_space_too() {
    let repo = project("");
    repo.write("other/T-2.md", "no heading");
    repo.refused(1, "verify --tasks-root other");
    repo.refused(0, "verify --tasks-root other --task-id T-1");
}

#[test]
fn a_receipt_must_be_earned_and_belong_to_an_approved_revision() {
    for (old, new, fault) in [
        ("\"observed\"", "\"reported\"", "has no observed pass of `true`"),
        ("\"status\": \"ok\"", "\"status\": \"fail\"", "gate failed, and not waived"),
        ("\"id\": \"scope\"", "\"id\": \"verify\"", "lacks the `scope` gate"),
        ("\"mode\": \"enforce\"", "\"mode\": \"advise\"", "its approval did not allow"),
        ("\"contract_revision\": 1", "\"contract_revision\": 4", "of which there is no contract"),
        (
            "\"contract_sha256\": \"sha256:",
            "\"contract_sha256\": \"sha256:0",
            "is not for revision 1",
        ),
    ] {
        let repo = at_work("true");
        repo.ok(FINISH);
        repo.replace(RECEIPT, old, new);
        repo.refused(1, "verify").has(fault);
        assert_eq!(repo.ok("workflow status T-1 --format json").json()["state"], "open", "{fault}");
        repo.ok(FINISH);
        repo.ok("verify");
    }
}

#[test]
fn one_unreadable_file_hides_no_other_fault() {
    let repo = at_work("true");
    repo.write(CONTRACT, "{");
    repo.write(".agent-loop/sessions/x/session.json", "[");
    repo.write("tasks/T-2.md", "no heading");
    let verified = repo.refused(1, "verify --format json");
    verified.has(CONTRACT).has("sessions/x/session.json").has("tasks/T-2.md");
    assert_eq!(verified.json()["ok"], false);
}
