//! The shapes that a branch takes on its way to a merge.

use super::*;

/// Someone else's work reaches `main`, at the other end of the cart.
const MAIN_MOVES: &str = "git checkout -q main
    { echo '<?php // theirs'; tail -n +2 src/Cart.php; } > ../cart && mv ../cart src/Cart.php
    echo '// theirs' >> lib/Money.php && git commit -qam theirs && git checkout -q work";

#[test]
fn a_detached_merge_commit_is_judged_at_the_pull_requests_head() {
    let repo = finished();
    repo.sh(MAIN_MOVES);
    repo.ok(CHECK);
    repo.sh("git checkout -q --detach main && git merge -q --no-ff -m merge work");
    repo.ok(CHECK).lacks("[WARN]");

    repo.append("lib/Money.php", "// slipped into the merge\n");
    repo.sh("git commit -qa --amend --no-edit");
    repo.run(CHECK).exits(1).has("lib/Money.php");
}

#[test]
fn a_merge_commit_cannot_alter_what_only_the_pull_request_changed() {
    let repo = finished();
    repo.sh("git checkout -q --detach main && git merge -q --no-ff -m merge work");
    repo.append("src/Cart.php", "// slipped into the merge\n");
    repo.sh("git commit -qa --amend --no-edit");
    repo.run(CHECK).exits(1).has("src/Cart.php");
}

#[test]
fn a_squash_or_rebase_keeps_the_receipt_good() {
    let repo = finished();
    repo.sh(
        "git commit -q --allow-empty -m more && git reset -q --soft main && git commit -qm squash",
    );
    repo.ok(CHECK);
    repo.sh("git checkout -q main && echo // >> lib/Money.php && git commit -qam theirs && git rebase -q main work");
    repo.ok(CHECK).lacks("[WARN]");

    // Now the cart itself is not what was tested.
    repo.sh(&format!("{MAIN_MOVES} && git rebase -q main"));
    repo.run(CHECK).exits(1).has("workflow finish T-1");
    repo.ok(FINISH);
    repo.commit();
    repo.ok(CHECK);
}

#[test]
fn several_tasks_share_a_branch_and_a_command_runs_once() {
    let repo = governed();
    for (task, scope, path) in [
        ("T-1", "src", "src/Cart.php"),
        ("T-2", ".", "src/Cart.php"),
        ("T-3", "lib", "lib/Money.php"),
    ] {
        plan(&repo, task, &format!("--file {scope} --validation 'echo >> ../runs'"));
        repo.ok(&APPROVE.replace("T-1", task));
        repo.append(path, "// more\n");
        repo.ok(&FINISH.replace("T-1", task));
        repo.commit();
    }
    repo.ok(CHECK).has("3 finished tasks").lacks("[WARN]");
    repo.write("../runs", "");
    repo.ok(CI);
    assert_eq!(repo.read("../runs"), "\n");
}

#[test]
fn a_stacked_branch_passes_after_its_first_task_was_squashed_in() {
    let repo = finished();
    repo.sh("git checkout -q main && git merge -q --squash work && git commit -qm squash && git checkout -q work");
    plan(&repo, "T-2", "--file lib --validation true");
    repo.ok(&APPROVE.replace("T-1", "T-2"));
    repo.append("lib/Money.php", "// more\n");
    repo.ok(&FINISH.replace("T-1", "T-2"));
    in_ci(&repo).exits(0).has("1 finished task ");
}

#[test]
fn only_the_latest_revisions_commands_run() {
    let repo = finished();
    plan(&repo, "T-1", "--file src --validation 'grep bug src/Cart.php'");
    in_ci(&repo).exits(0).has("revision 2 of T-1 is not finished");
    repo.ok(APPROVE);
    repo.append("src/Cart.php", "// bug\n");
    repo.ok(FINISH);
    in_ci(&repo).exits(0).has("revision 2 signed by lead").lacks("revision 1");
}

#[test]
fn an_approval_may_be_merged_before_the_work() {
    let repo = governed();
    plan_cart(&repo);
    repo.ok(APPROVE);
    in_ci(&repo).exits(0);
    repo.sh("git branch -f main && echo // >> src/Cart.php");
    repo.ok(FINISH);
    in_ci(&repo).exits(0).has("1 finished task ");
}

#[test]
fn a_monorepos_folder_answers_for_itself() {
    let repo = TestRepo::new();
    repo.write("apps/shop/src/Cart.php", "<?php\n");
    let shop = |args: &str| repo.run(&format!("-C apps/shop {args}"));
    shop("init scaffold --prefix T --enforce").exits(0);
    repo.commit();
    repo.sh("git checkout -qb work && echo // >> apps/shop/src/Cart.php && echo x > other.txt");
    repo.commit();
    shop(&format!("{CHECK} --format github"))
        .exits(1)
        .has("::error file=apps/shop/src/Cart.php,")
        .has("not judged: ../../other.txt")
        .lacks("file=other.txt");
    repo.sh("git reset -q main");
    shop("workflow plan T-1 --by ann --goal Tidy --file src --validation 'test -d src'").exits(0);
    shop("workflow approve T-1 --by lead").exits(0);
    shop(FINISH).exits(0);
    repo.commit();
    shop(CI).exits(0).has("1 file");
}

#[test]
fn a_shallow_clone_is_given_the_command_that_mends_it() {
    for options in ["--single-branch", "--no-single-branch"] {
        let repo = finished();
        repo.sh(&format!("git clone -q --depth 1 {options} \"file://$PWD\" ../ci"));
        let check = || repo.run_in("../ci", "verify --strict --base origin/main --format json");
        let hint = check().exits(1).json()["error"]["hint"].as_str().unwrap().to_owned();
        repo.sh(&format!("cd ../ci && {}", hint.split('`').nth(1).unwrap()));
        check().exits(0);
    }
}

#[test]
fn renames_deletions_modes_links_submodules_and_odd_names_count() {
    let repo = governed();
    repo.write("odd/a b,\n:ö%.php", "x");
    repo.sh("git mv lib/Money.php odd/Cash.php && chmod +x src/Cart.php && ln -s Cash.php odd/link
        git init -q odd/module && git -C odd/module commit -q --allow-empty -m start");
    repo.commit();
    let report = repo.run(&format!("{CHECK} --format json")).exits(1).json();
    let uncovered = report["pull_request"]["uncovered"].as_array().unwrap().iter();
    let uncovered: Vec<_> = uncovered
        .map(|file| {
            format!("{} {}", file["path"].as_str().unwrap(), file["change"].as_str().unwrap())
        })
        .collect();
    let expected = [
        "lib/Money.php deleted",
        "odd/Cash.php added",
        "odd/a b,\n:ö%.php added",
        "odd/link added",
        "odd/module added",
        "src/Cart.php mode changed",
    ];
    assert_eq!(uncovered, expected);
    repo.run(&format!("{CHECK} --format github"))
        .has("::error file=odd/a b%2C%0A%3Aö%25.php,title=");

    repo.sh("git reset -q main");
    plan(&repo, "T-1", "--file . --validation true");
    repo.ok(APPROVE);
    repo.ok(FINISH);
    in_ci(&repo).exits(0).has("6 files").lacks("[WARN]");
}

#[test]
fn a_repository_that_only_git_can_read_is_checked_too() {
    let repo = finished();
    repo.sh("git update-index --split-index");
    repo.ok(CHECK);
    repo.append("lib/Money.php", "//\n");
    repo.commit();
    repo.run(CHECK).exits(1).has("lib/Money.php");
}

#[test]
fn work_that_is_not_committed_is_pointed_out() {
    let repo = at_work();
    repo.write("src/Line.php", "<?php\n");
    repo.ok(FINISH);
    repo.sh("git add -A && git reset -q src/Line.php && git commit -qm work");
    let run = repo.ok(CHECK);
    run.has("only commits are judged, so not src/Line.php");
    run.has("src/Line.php: T-1 was checked with a change here that the branch lacks");
    repo.run(CI)
        .exits(1)
        .has("the checks would not run on this commit; commit or undo src/Line.php");
}

#[test]
fn a_command_that_rewrites_the_code_or_hangs_does_not_pass() {
    for (in_ci_only, fault) in [
        ("echo > lib/Money.php", "lib/Money.php changed while it ran"),
        ("sleep 60", "stopped after 1 s"),
    ] {
        let repo = governed();
        plan(
            &repo,
            "T-1",
            &format!("--file src --validation 'test ! -f ../in-ci || {in_ci_only}'"),
        );
        repo.ok(APPROVE);
        repo.append("src/Cart.php", "// tidied\n");
        repo.ok(FINISH);
        repo.commit();
        repo.write("../in-ci", "");
        let timeout = if fault.starts_with("stopped") { "--timeout 1" } else { "" };
        repo.run(&format!("{CI} {timeout}")).exits(1).has(fault);
    }
}

#[test]
fn a_base_that_cannot_be_compared_is_refused() {
    TestRepo::without_git().refused(1, CHECK).has("run this in a clone");
    let repo = finished();
    repo.refused(1, "verify --base develop").has("git fetch origin");
    repo.refused(2, "verify --run-commands");
    repo.sh("git checkout -q --orphan other && git commit -qm other");
    repo.refused(1, CHECK).has("no commit in common");
}
