//! Whose task a task is, and whose change a change.

use super::{FINISH, add_sources, approve, project, stray, work};
use crate::support::TestRepo;

#[test]
fn a_teammates_task_excuses_nothing_and_is_finished_only_once_taken_up() {
    let repo = project("");
    repo.ok("workflow plan T-2 --by bob --goal g --file lib --validation true");
    repo.ok("workflow approve T-2 --by lead");
    repo.commit();
    repo.sh("git clean -qfdX");
    approve(&repo, "true");
    repo.append("lib/Money.php", "// mine\n");

    assert_eq!(stray(&repo), ["lib/Money.php"]);
    repo.run_with("workflow status", &[("CODEX_CI", "1")]).has("T-1").lacks("T-2");
    let finish = "workflow finish T-2 --by ann --learning none";
    repo.refused(1, finish).has("bob planned this task in another checkout");
    repo.ok("workflow start T-2 --by ann");
    repo.ok(finish);
}

#[test]
fn a_session_whose_contract_is_on_another_branch_is_dormant() {
    let repo = project("");
    repo.sh("git checkout -qb work");
    approve(&repo, "true");
    repo.commit();
    repo.sh("git checkout -q main && echo '# T-9' > tasks/T-9.md");
    repo.ok("verify --strict").has("dormant");
    repo.ok("workflow status").lacks("T-1");
}

#[test]
fn nothing_finishes_over_a_conflict_and_the_other_sides_changes_are_not_the_tasks() {
    for (operation, finishes) in [("merge", true), ("rebase", false)] {
        let repo = project("");
        repo.sh("git checkout -qb work");
        approve(&repo, "true");
        work(&repo);
        repo.commit();
        repo.sh("git checkout -q main && echo // | tee -a src/Cart.php >> lib/Money.php");
        repo.sh(&format!(
            "git commit -qam theirs && git checkout -q work && ! git {operation} main"
        ));

        assert_eq!(stray(&repo), [""; 0]);
        repo.run(FINISH).exits(1).has("src/Cart.php has a merge conflict");
        repo.sh("git add -A");
        repo.run(FINISH).exits(1).has("src/Cart.php has a merge conflict");
        repo.write("src/Cart.php", "<?php // both\n");
        repo.run(FINISH).exits(i32::from(!finishes));
    }
}

#[test]
fn a_scope_may_name_a_sibling_package_and_other_changes_there_are_not_judged() {
    let repo = TestRepo::new();
    add_sources(&repo);
    repo.write("shop/src/Shop.php", "<?php\n");
    let shop = |args: &str| repo.run(&format!("-C shop {args}"));
    shop("init scaffold --prefix T").exits(0);
    repo.commit();
    repo.sh("git checkout -qb work");
    shop("workflow plan T-1 --by ann --goal g --file . --file ../lib --validation 'echo >> ../../runs'").exits(0);
    shop("workflow approve T-1 --by lead").exits(0);
    repo.append("lib/Money.php", "// in the scope\n");
    shop("workflow validate T-1").exits(0);

    work(&repo);
    shop(FINISH).exits(0).has("1 file changed").has("not judged: ../src/Cart.php");
    assert_eq!(repo.read("../runs"), "\n\n");
    repo.commit();
    shop("verify --base main").exits(0).has("; 1 file").has("not judged: ../src/Cart.php");
}

#[test]
fn a_sparse_checkout_without_the_settings_is_refused() {
    let repo = project("");
    repo.sh("git sparse-checkout set src");
    repo.run("workflow status").exits(1).has("git sparse-checkout add .agent-loop");
}
