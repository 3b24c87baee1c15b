//! `init project`, and a plan that picks its id and its check.

use serde_json::json;

use crate::support::{Run, TestRepo};
use crate::workflow::project;

/// Runs with no program on the `PATH`, so that no coding agent of this machine is found.
fn set_up(repo: &TestRepo, options: &str) -> Run {
    repo.run_with(&format!("init project {options}"), &[("PATH", "/none")])
}

#[test]
fn one_command_sets_up_what_the_project_shows_and_a_second_plans_a_task() {
    let repo = TestRepo::new();
    repo.write("composer.json", r#"{"name": "acme/order-desk", "require": []}"#);
    repo.sh(
        "touch artisan CLAUDE.md && git remote add origin git@github.com:acme/gitlab-tools.git",
    );
    set_up(&repo, "").exits(0).has("every task must pass `php artisan test`");
    assert!(repo.exists(".claude/settings.json") && !repo.exists(".codex"));
    assert!(repo.exists(".github/workflows/agent-loop.yml"));

    let before = repo.files();
    set_up(&repo, "").exits(0);
    assert_eq!(repo.files(), before);

    let planned = repo.ok("workflow plan --by ann --goal g --file app --format json").json();
    assert_eq!(planned["task_id"], "OD-1");
    assert_eq!(planned["brief"]["validation"], json!(["php artisan test"]));
}

#[test]
fn a_script_is_not_asked_and_hears_what_is_left_out() {
    let repo = TestRepo::new();
    let run = set_up(&repo, "");
    run.exits(0).has("no tests were found").has("agent: none was found").has("no job was written");
    run.lacks("?");
    repo.ok("verify --strict");
}

#[test]
fn options_outweigh_what_is_seen() {
    let repo = TestRepo::new();
    repo.sh("touch phpunit.xml CLAUDE.md .gitlab-ci.yml");
    set_up(&repo, "--prefix T --check make --agent gemini,cursor --ci none").exits(0);
    assert_eq!(repo.read_json(".agent-loop/init.json")["policy"]["checks"], json!(["make"]));
    assert!(repo.exists(".gemini") && repo.exists(".cursor"));
    assert!(!repo.exists(".claude") && !repo.exists(".gitlab"));
}

#[test]
fn a_part_that_is_refused_leaves_all_parts_undone() {
    let repo = TestRepo::new();
    repo.refused(0, "init project --agent claude --dry-run").has(".claude/settings.json");
    repo.write(".claude/settings.json", "{ broken");
    repo.refused(1, "init project").has(".claude/settings.json");
    repo.refused(2, "init project --agent clod").has("claude");
}

#[test]
#[ignore = "needs script"]
fn a_person_is_asked_for_what_cannot_be_seen() {
    let repo = TestRepo::new();
    repo.write("phpunit.xml", "");
    let command = "script -qec 'PATH=/none $AGENT_LOOP init project' /dev/null";
    let screen = repo.sh(&format!("printf 'clod\\ncodex\\ngitlab\\n' | {command}"));
    assert!(
        screen.contains("`clod` is none of") && !screen.contains("runs the tests?"),
        "{screen}"
    );
    assert!(repo.exists(".codex/hooks.json") && repo.exists(".gitlab-ci.yml"));
}

#[test]
fn a_plan_without_an_id_takes_the_next_free_one() {
    let repo = project("--check true");
    repo.ok("board card create T-7 --title Later");
    repo.refused(1, "workflow plan --by ann --file src").has("goal");
    let plans = [(); 4].map(|()| repo.command("workflow plan --by ann --goal g --file src"));
    let running = plans.map(|mut plan| plan.stdout(std::process::Stdio::null()).spawn().unwrap());
    assert!(running.map(|mut plan| plan.wait().unwrap().success()) == [true; 4]);
    assert_eq!(repo.sh("ls .agent-loop/contracts | sort -V"), "T-8\nT-9\nT-10\nT-11\n");
}

#[test]
fn a_plan_takes_its_check_from_the_card_if_that_names_a_command() {
    for (on_card, expected) in [
        ("sh tests/run.sh --all", &["sh tests/run.sh --all"][..]),
        ("`sh a.sh` and then `sh b.sh`, as `Cart` changes", &["sh a.sh", "sh b.sh"]),
        ("test the checkout by hand", &["true"]),
        ("./lint.sh", &["./lint.sh"]),
        ("Ask the shop's owner to look", &["true"]),
    ] {
        let repo = project("--check true");
        repo.ok(&format!("board card create T-1 --title Tidy --validation \"{on_card}\""));
        let planned = repo.ok("workflow plan T-1 --by ann --file src --format json").json();
        assert_eq!(planned["brief"]["validation"], json!(expected));
    }
}

#[test]
fn an_application_in_a_subfolder_is_set_up_there() {
    let repo = TestRepo::new();
    repo.write("backend/composer.json", "{}");
    repo.write("backend/app/Cart.php", "<?php\n");
    repo.write("backend/artisan", "");
    repo.run_in("backend/app", "init project --agent none").exits(0).has("php artisan test");
    assert!(repo.exists("backend/.agent-loop/init.json") && !repo.exists(".agent-loop"));
}

#[test]
fn a_projects_own_tasks_and_todo_are_left_alone() {
    for own in ["tasks/README.md", "todo"] {
        let repo = TestRepo::new();
        repo.write(own, "Ours.\n");
        set_up(&repo, "--prefix T --check true").exits(0);
        repo.ok("workflow plan --by ann --goal g --file src");
        repo.ok("verify --strict");
        assert!(
            repo.exists(".agent-loop/tasks/T-1.md") && repo.exists(".agent-loop/todo/cards/T-1.md")
        );
        assert_eq!(repo.read(own), "Ours.\n");
    }
}
