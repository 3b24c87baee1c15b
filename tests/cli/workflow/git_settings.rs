//! A file has the name, mode and id that git gives it, whatever git's settings are.

use std::fmt::Write;

use super::*;

#[test]
fn files_committed_with_crlf_keep_their_line_ends_however_many_they_are() {
    for count in [1, 12] {
        let repo = project("");
        for n in 0..count {
            repo.write(&format!("lib/Old{n}.php"), "<?php\r\n");
            repo.write(&format!("src/Old{n}.php"), "<?php\r\n");
        }
        repo.commit();
        repo.sh(
            "echo '* text=auto' >> .gitattributes && git commit -qam auto && git checkout -qb work",
        );
        approve(&repo, "true");
        repo.sh("touch -t 203001010000 lib/*.php");
        repo.sh(r"for file in src/Old*.php src/New.php; do printf '//\r\n' >> $file; done");
        repo.ok(FINISH);

        repo.commit();
        let mut recorded = String::new();
        for (path, id) in repo.read_json(RECEIPT)["changes"].as_object().unwrap() {
            writeln!(recorded, "{} {path}", id.as_str().unwrap()).unwrap();
        }
        let format = "--format='%(objectmode):%(objectname) %(path)'";
        assert_eq!(recorded, repo.sh(&format!("git ls-files {format} src/New.php src/Old*")));
    }
}

#[test]
fn under_ignorecase_ignore_rules_match_in_any_case() {
    for (setting, expected) in [("true", &[][..]), ("false", &["Build/a", "lib/Thumbs.db"])] {
        let repo = project("");
        repo.write(".gitignore", "thumbs.db\n/build/\n");
        repo.sh(&format!("git config core.ignorecase {setting}"));
        repo.commit();
        approve(&repo, "true");
        repo.sh("mkdir Build && touch Build/a lib/Thumbs.db");
        assert_eq!(stray(&repo), expected);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn under_ignorecase_another_spelling_is_no_change_unless_it_is_another_file() {
    let repo = at_work("true");
    // A hard link stands in for a file system that finds one file under both names.
    repo.sh("git config core.ignorecase true && ln lib/Money.php lib/money.php");
    assert_eq!(stray(&repo), NOTHING);
    repo.sh("cp lib/Money.php lib/MONEY.php");
    assert_eq!(stray(&repo), ["lib/MONEY.php"]);
}

#[test]
fn a_link_checked_out_as_a_file_is_a_change_only_where_git_has_links() {
    let repo = project("");
    repo.sh("ln -s Money.php lib/link && git add -A && git commit -qm link");
    approve(&repo, "true");
    repo.sh("git config core.symlinks false && rm lib/link && git checkout -q lib/link");
    assert_eq!(stray(&repo), NOTHING);
    repo.sh("git config core.symlinks true && git config core.fileMode false");
    assert_eq!(stray(&repo), ["lib/link"]);
}

#[test]
fn a_repository_that_git_refuses_as_unsafe_has_no_filter_run() {
    let repo = at_work("true");
    repo.write(".git/info/attributes", "*.php filter=mark\n");
    repo.sh("git config filter.mark.clean 'touch ../filtered; cat'");
    let as_stranger = [("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")];
    repo.run_with(FINISH, &as_stranger).exits(1).has("[FAIL] scope").has("safe.directory");
    assert!(!repo.exists("../filtered"));
    repo.ok(FINISH);
    assert!(repo.exists("../filtered"));
}

#[test]
fn in_a_fork_what_comes_from_the_original_is_not_the_tasks() {
    for (remote, branch) in [
        ("upstream", "git checkout -qb work --track upstream/main"),
        ("upstream", "git checkout -qb work"),
        ("acme", "git checkout -qb work --track acme/main"),
        ("acme", "git branch -qu acme/main && git checkout -qb work"),
        ("upstream", "git checkout -qb work && git push -qu origin work:anns-work"),
    ] {
        let repo = project("");
        repo.sh("git clone -q . ../original && git clone -q --bare . ../fork");
        repo.sh(&format!("git remote add origin ../fork && git remote add {remote} ../original"));
        repo.sh(&format!("git fetch -q --all && git remote set-head origin main && {branch}"));
        approve(&repo, "true");
        repo.sh("touch mine.php && git add -A && git commit -qm mine");
        repo.sh("cd ../original && touch theirs.php && git add -A && git commit -qm theirs");
        repo.sh(&format!(
            "git pull -q --rebase {remote} main && git push -qf origin work:anns-work"
        ));
        assert_eq!(stray(&repo), ["mine.php"], "{branch}");
    }
}

#[test]
fn a_scope_entry_that_names_a_file_covers_no_other() {
    let repo = project("");
    repo.sh("mkdir -p pages 'v[1]' v1 && touch 'v[1]/a.php'");
    repo.commit();
    repo.ok("workflow plan T-1 --by ann --goal g --file 'pages/[id].php' --file 'v[1]/*.php' --validation true");
    repo.sh("touch 'pages/[id].php' pages/d.php 'v[1]/b.php' v1/b.php");
    assert_eq!(stray(&repo), ["pages/d.php", "v1/b.php"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_next_command_asks_for_exactly_the_stray_files() {
    let repo = project("");
    repo.write("**", "");
    repo.commit();
    approve(&repo, "true");
    repo.sh(r#"rm '**' && touch '*' ./-rf ' a' '{a,lib}' 'b\c' '[x' "$(printf 'caf\351\nb')""#);
    assert_eq!(stray(&repo).len(), 8);
    let status = repo.ok("workflow status T-1 --format json").json();
    repo.sh(&status["next"]["command"].as_str().unwrap().replacen("agent-loop", "$AGENT_LOOP", 1));
    repo.sh("touch a lib/New.php");
    assert_eq!(stray(&repo), ["a", "lib/New.php"]);
}
