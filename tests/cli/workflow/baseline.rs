//! What counts as a task's change, and what excuses one outside its scope.

use super::*;

#[test]
fn every_kind_of_change_outside_the_scope_is_named_committed_or_not() {
    for (change, expected) in [
        ("touch new.php", &["new.php"][..]),
        ("echo x >> lib/Money.php", &["lib/Money.php"]),
        ("rm lib/Money.php", &["lib/Money.php"]),
        ("chmod +x lib/Money.php", &["lib/Money.php"]),
        ("mv lib/Money.php src/", &["lib/Money.php"]),
        ("mv src/Cart.php lib/", &["lib/Cart.php"]),
        ("ln -s ../src/Cart.php lib/link", &["lib/link"]),
        ("mv lib ../lib && ln -s ../lib lib", &["lib", "lib/Money.php"]),
        ("mkdir src2 && touch 'src2/a b.php'", &["src2/a b.php"]),
        (
            "touch tasks/Job.php todo/run.sh .agent-loop/x.php",
            &[".agent-loop/x.php", "tasks/Job.php", "todo/run.sh"],
        ),
        ("echo >> .agent-loop/init.json", &[".agent-loop/init.json"]),
        ("echo '# T-9: x' > tasks/T-9.md", &[]),
    ] {
        let repo = at_work("true");
        repo.sh(change);
        assert_eq!(stray(&repo), expected, "{change}");
        repo.commit();
        assert_eq!(stray(&repo), expected, "{change}, committed");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_counts() {
    let repo = at_work("true");
    repo.sh(r#"echo x > "$(printf 'caf\351.php')""#);
    assert_eq!(stray(&repo), [r"caf\xE9.php"]);
    repo.commit();
    assert_eq!(stray(&repo), [r"caf\xE9.php"]);
}

#[test]
fn index_flags_hide_no_edit() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = at_work("true");
        repo.sh(&format!("git update-index {flag} lib/Money.php && echo x >> lib/Money.php"));
        assert_eq!(stray(&repo), ["lib/Money.php"], "{flag}");
    }
}

#[test]
fn earlier_dirt_is_excused_only_while_it_stays_as_it_was() {
    let repo = project("--enforce");
    repo.sh("echo mine > notes.txt && rm lib/Money.php");
    approve(&repo, "true");
    assert_eq!(stray(&repo), NOTHING);
    repo.append("notes.txt", "more");
    repo.ok("workflow amend T-1 --goal other");
    assert_eq!(stray(&repo), ["notes.txt"]);
    repo.ok("workflow amend T-1 --rebase");
    repo.ok("workflow approve T-1 --by lead").has("notes.txt");
    assert_eq!(stray(&repo), NOTHING);
}

#[test]
fn an_ignore_rule_added_since_the_plan_hides_nothing() {
    for (hide, expected) in [
        ("echo x.php >> .git/info/exclude", &["lib/x.php"][..]),
        ("echo x.php > ../ignore && git config core.excludesFile $PWD/../ignore", &["lib/x.php"]),
        ("echo '*' > lib/.gitignore", &["lib/.gitignore", "lib/x.php"]),
        ("echo lib/ >> .gitignore", &[".gitignore", "lib/x.php"]),
    ] {
        let repo = project("--enforce");
        repo.sh("echo /vendor > .gitignore && echo '*.tmp' >> .git/info/exclude && git add -A && git commit -qm ignore");
        approve(&repo, "true");
        repo.sh(&format!("mkdir vendor && touch vendor/a.php a.tmp lib/x.php && {hide}"));
        assert_eq!(stray(&repo), expected, "{hide}");
    }
}

#[test]
fn an_ignore_file_in_the_scope_hides_what_it_names() {
    let repo = at_work("touch .cache");
    repo.run(FINISH)
        .exits(1)
        .has("in .gitignore: .cache\n  agent-loop workflow amend T-1 --add-scope .gitignore");
    repo.write(".gitignore", ".cache\n");
    repo.ok("workflow amend T-1 --add-scope .gitignore");
    repo.ok("workflow approve T-1 --by lead");
    repo.ok(FINISH);
}

#[test]
fn a_nested_negation_and_a_tracked_file_in_an_ignored_folder_count() {
    let repo = project("--enforce");
    repo.sh("printf '*.log\\nbuild/\\n' > .gitignore && echo '!k.log' > lib/.gitignore && mkdir build && touch build/kept");
    repo.sh("git add -A && git add -f build/kept && git commit -qm ignore");
    approve(&repo, "true");
    repo.sh("touch lib/k.log lib/other.log build/new && echo x > build/kept");
    assert_eq!(stray(&repo), ["build/kept", "lib/k.log"]);
}

#[test]
fn exempt_paths_need_no_task_but_a_new_exemption_does_not_apply() {
    let repo = project("");
    repo.write(".agent-loop/init.json", r#"{"policy": {"exempt": ["docs/**"]}}"#);
    approve(&repo, "true");
    repo.sh("mkdir docs && touch docs/a.md lib/x.php");
    assert_eq!(stray(&repo), ["lib/x.php"]);
    repo.write(".agent-loop/init.json", r#"{"policy": {"exempt": ["docs/**", "**"]}}"#);
    assert_eq!(stray(&repo), [".agent-loop/init.json", "lib/x.php"]);
}

#[test]
fn another_tasks_work_is_excused_while_it_is_approved_or_as_its_receipt_records() {
    let repo = at_work("true");
    repo.ok("workflow plan T-2 --by bob --goal g --file lib --validation true");
    repo.append("lib/Money.php", "// by T-2\n");
    assert_eq!(stray(&repo), ["lib/Money.php"]);
    repo.ok("workflow approve T-2 --by lead");
    assert_eq!(stray(&repo), NOTHING);
    repo.ok("workflow finish T-2 --by bob --learning none");
    assert_eq!(stray(&repo), NOTHING);
    repo.append("lib/Money.php", "// by nobody\n");
    assert_eq!(stray(&repo), ["lib/Money.php"]);
}

#[test]
fn a_dropped_task_excuses_nothing() {
    let repo = at_work("true");
    repo.ok("workflow plan T-2 --by bob --goal g --file lib --validation true");
    repo.ok("workflow approve T-2 --by lead");
    repo.append("lib/Money.php", "// by T-2\n");
    repo.ok("session close T-2 --status dropped");
    repo.ok("session prune --keep-days 0");
    assert_eq!(stray(&repo), ["lib/Money.php"]);
}

#[test]
fn what_comes_from_the_base_branch_is_not_the_tasks() {
    for take in ["git merge -q --no-edit main", "git rebase -q main"] {
        let repo = project("--enforce");
        repo.sh(
            "git checkout -qb work && touch earlier.php && git add -A && git commit -qm earlier",
        );
        approve(&repo, "true");
        work(&repo);
        repo.commit();
        repo.sh("git checkout -q main && echo x >> lib/Money.php && echo '*.tmp' > .gitignore && git add lib .gitignore");
        repo.sh(&format!("git commit -qm theirs && git checkout -q work && {take} && touch a.tmp"));
        assert_eq!(stray(&repo), NOTHING, "{take}");
        repo.sh("git checkout -q main~1 -- lib/Money.php");
        assert_eq!(stray(&repo), ["lib/Money.php"], "{take}, then undone");
    }
}

#[test]
fn on_the_base_branch_only_its_upstream_is_left_out() {
    let repo = project("--enforce");
    repo.sh("git clone -q . ../upstream && git remote add origin ../upstream && git fetch -q && git branch -q -u origin/main");
    approve(&repo, "true");
    repo.sh("touch mine.php && git add -A && git commit -qm mine");
    repo.sh("cd ../upstream && touch theirs.php && git add -A && git commit -qm theirs");
    repo.sh("git pull -q --rebase");
    assert_eq!(stray(&repo), ["mine.php"]);
}

#[test]
fn a_scope_may_be_a_glob_and_is_relative_to_where_it_is_typed() {
    let repo = project("--enforce");
    repo.run_in("lib", "workflow plan T-1 --by ann --goal g --file '*.php' --file ../src/Cart.php --validation true").exits(0);
    assert_eq!(repo.read_json(CONTRACT)["scope"], serde_json::json!(["lib/*.php", "src/Cart.php"]));
    repo.ok("workflow approve T-1 --by lead");
    repo.sh("mkdir lib/deep && touch lib/New.php lib/deep/New.php");
    assert_eq!(stray(&repo), ["lib/deep/New.php"]);
    repo.run_in("src", "workflow status T-1").has("--add-scope ../lib/deep/New.php");
}

#[test]
fn supplied_files_are_compared_with_their_dots_resolved() {
    let repo = at_work("true");
    let report = repo.ok("workflow report T-1 --format json --changed-file src/../x.php --changed-file ./src/a.php --changed-file ../y");
    assert_eq!(
        report.json()["scope"]["outside_approved_scope"],
        serde_json::json!(["x.php", "../y"])
    );
}

#[test]
fn a_contract_names_neither_untracked_files_nor_private_ignore_rules() {
    let repo = project("");
    repo.write("../home/.config/git/ignore", "diary-*\n");
    repo.sh("echo x >> lib/Money.php && touch job-offer.pdf diary-1");
    approve(&repo, "true").has("\n  job-offer.pdf\n  lib/Money.php\n");
    let contract = repo.read(CONTRACT);
    assert!(contract.contains("lib/Money.php"), "{contract}");
    assert!(!contract.contains("job-offer") && !contract.contains("diary"), "{contract}");

    repo.sh("rm -r .agent-loop/cache && touch diary-2");
    assert_eq!(stray(&repo), NOTHING);
    repo.sh("mv job-offer.pdf other.pdf");
    assert_eq!(stray(&repo), ["other.pdf"]);
}

#[test]
fn thousands_of_dirty_files_fill_neither_the_contract_nor_the_approvers_screen() {
    let repo = project("");
    repo.sh("touch zz.txt && mkdir modules && cd modules && seq 2000 | xargs touch");
    let screen = approve(&repo, "true");
    assert!(screen.has("  zz.txt\n").has("and 1981 more").stdout.lines().count() < 40);
    assert!(repo.read(CONTRACT).len() < 2000);
    repo.append("modules/7", "edited");
    assert_eq!(stray(&repo), ["modules/7"]);

    repo.sh("for f in .agent-loop/cache/fingerprints-*; do echo >> $f; done");
    assert_eq!(stray(&repo).len(), 2001);
}
