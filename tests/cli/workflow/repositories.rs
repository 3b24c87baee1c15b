//! The same answers in every kind of work tree.

use super::*;

/// An in-scope change finishes, and a stray one does not.
#[track_caller]
fn assert_is_governed(repo: &TestRepo) {
    approve(repo, "true");
    repo.refused(1, FINISH).has("[FAIL] change").has("[OK] scope");
    work(repo);
    repo.append("lib/Money.php", "// stray\n");
    repo.refused(1, FINISH).has("[FAIL] scope: changed outside the scope: lib/Money.php\n");
    repo.replace("lib/Money.php", "// stray\n", "");
    repo.ok(FINISH);
}

#[test]
fn outside_git() {
    let repo = TestRepo::without_git();
    add_sources(&repo);
    assert_is_governed(&repo);
}

#[test]
fn before_the_first_commit() {
    let repo = TestRepo::without_git();
    add_sources(&repo);
    repo.sh("git init -q -b main");
    assert_is_governed(&repo);
}

#[test]
fn with_formats_that_only_git_itself_reads() {
    for (init, then) in [
        ("--object-format=sha256", "true"),
        ("", "git update-index --split-index"),
        ("", "git sparse-checkout set --sparse-index src lib"),
        ("", "git sparse-checkout set src lib"),
    ] {
        let repo = TestRepo::without_git();
        add_sources(&repo);
        repo.write("far/away.php", "<?php\n");
        repo.sh(&format!(
            "git init -q -b main {init} && git add -A && git commit -qm start && {then}"
        ));
        assert_is_governed(&repo);
    }
}

#[test]
fn every_version_of_the_index_is_read_without_the_git_program() {
    for version in [2, 3, 4] {
        let repo = project("");
        // A path this long takes two bytes to cut off in version 4.
        repo.write(&format!("lib/{}/A.php", "deep".repeat(40)), "<?php\n");
        repo.commit();
        approve(&repo, "true");
        repo.sh("echo x >> lib/Money.php && touch lib/Staged.php lib/Meant.php && git add lib/[MS][ot]*");
        repo.sh(if version == 2 { "rm lib/Meant.php" } else { "git add -N lib/Meant.php" });
        repo.sh(&format!("git update-index --index-version {version} && rm -f lib/Meant.php"));
        assert_eq!(repo.read_bytes(".git/index")[7], version);
        let status = repo.run_with("workflow status T-1", &[("PATH", "/none")]);
        status.has("changed outside the scope: lib/Money.php, lib/Staged.php\n");
    }
}

#[test]
fn a_damaged_repository_is_never_taken_for_clean() {
    let repo = at_work("true");
    repo.write(".git/index", "damaged");
    repo.refused(1, FINISH).has("[FAIL] scope: the changes cannot be determined").has("git status");
}

#[test]
fn converted_line_ends_and_clean_filters_are_no_change() {
    let repo = project("--enforce");
    repo.write("data.txt", "lower\n");
    repo.write(".gitattributes", "data.txt filter=upper\n");
    repo.sh("git config filter.upper.clean 'tr a-z A-Z' && git config core.autocrlf true && git add -A && git commit -qm filter");
    repo.sh("rm lib/Money.php && git checkout -q lib");
    approve(&repo, "true");
    assert!(repo.read("lib/Money.php").contains("\r\n"));
    for touched in ["lib/Money.php", "data.txt"] {
        repo.sh(&format!("touch -t 203001010000 {touched}"));
        assert_eq!(stray(&repo), NOTHING, "{touched}");
    }
}

#[test]
fn a_clean_filter_is_obeyed_wherever_its_attribute_stands() {
    for (source, then) in [
        ("lib/.gitattributes", "true"),
        (
            "lib/.gitattributes",
            "git update-index --skip-worktree lib/.gitattributes && git config core.sparseCheckout true && rm lib/.gitattributes",
        ),
        (".git/info/attributes", "true"),
        (".git/mine", "true"),
        ("$HOME/.config/git/attributes", "true"),
    ] {
        let repo = project("--enforce");
        repo.write("lib/data.txt", "lower\n");
        if source == ".git/mine" {
            repo.sh("git config core.attributesFile .git/mine");
        }
        repo.sh(&format!(
            "mkdir -p \"$(dirname {source})\" && echo '*.txt filter=upper' > {source}"
        ));
        repo.sh(
            "git config filter.upper.clean 'tr a-z A-Z' && git add -A && git commit -qm filter",
        );
        approve(&repo, "true");
        repo.sh(&format!("{then} && touch -t 203001010000 lib/data.txt"));
        assert_eq!(stray(&repo), NOTHING, "{source}: {then}");
    }
}

#[test]
fn a_submodule_counts_by_its_commit_and_its_dirt() {
    let repo = project("--enforce");
    repo.sh("git init -q ../dep && cd ../dep && touch a && git add a && git commit -qm a");
    repo.sh("git -c protocol.file.allow=always submodule -q add ../dep dep && git commit -qm dep");
    approve(&repo, "true");
    assert_eq!(stray(&repo), NOTHING);
    repo.write("dep/a", "edited");
    assert_eq!(stray(&repo), ["dep"]);
    repo.sh("git -C dep commit -qam edited");
    assert_eq!(stray(&repo), ["dep"]);
}

#[test]
fn in_a_linked_worktree() {
    let repo = project("--enforce");
    repo.sh("git worktree add -q -b other ../other");
    repo.run_in(
        "../other/src",
        "workflow plan T-1 --by ann --goal g --file . --validation 'test -d lib'",
    )
    .exits(0);
    repo.ok("-C ../other workflow approve T-1 --by lead");
    repo.append("../other/src/Cart.php", "// tidied\n");
    repo.run_in("../other/lib", FINISH).exits(0);
    assert_eq!(repo.sh("git status --porcelain"), "");
}

#[test]
fn in_a_monorepo_the_project_is_its_own_folder() {
    let repo = TestRepo::new();
    repo.write(".gitignore", "*.log\n");
    repo.write("apps/shop/src/Cart.php", "<?php\n");
    repo.ok("-C apps/shop init scaffold --prefix T --enforce");
    repo.commit();
    repo.run_in("apps/shop", "workflow plan T-1 --by ann --goal g --file src --validation true")
        .exits(0);
    repo.ok("-C apps/shop/src workflow approve T-1 --by lead");
    repo.sh("touch sibling.php apps/shop/a.log apps/shop/src/New.php");
    repo.run_in("apps/shop/src", FINISH).exits(0);
    let changes = repo.read_json(&format!("apps/shop/{RECEIPT}"))["changes"].clone();
    assert_eq!(changes.as_object().unwrap().keys().collect::<Vec<_>>(), ["src/New.php"]);
}

#[test]
fn an_autocrlf_clone_verifies_and_sees_the_same_snapshot() {
    let repo = project("");
    repo.sh("git checkout -qb work");
    approve(&repo, "true");
    work(&repo);
    repo.ok("workflow validate T-1");
    repo.commit();
    repo.sh("git clone -q -c core.autocrlf=true . ../windows");
    repo.ok("-C ../windows verify --strict");
    let snapshot = |folder: &str| {
        repo.ok(&format!("-C {folder} workflow validate T-1 --format json")).json()["snapshot"]
            .clone()
    };
    assert_eq!(snapshot("../windows"), snapshot("."));
}
