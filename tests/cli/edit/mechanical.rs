use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn replace(target: &str, old: &str, new: &str) -> String {
    format!(
        "edit {target} --task T-1 --runner mechanical --replace-old '{old}' --replace-new '{new}' -- x"
    )
}

#[test]
fn a_replacement_is_made_and_shown() {
    let repo = library();
    let expected = repo.read(LOAN).replace("* 20", "* 25");
    repo.ok(REPLACE)
        .has("--- a/src/Loan.php")
        .has("+        return max(0, $this->days - 14) * 25;");
    assert_eq!(repo.read(LOAN), expected);
    assert_eq!(bundled(&repo, "agent-result.json")["changed_files"], json!([LOAN]));
    assert_eq!(repo.sh("git status --porcelain"), " M src/Loan.php\n");
}

#[test]
fn a_dry_run_shows_the_diff_and_changes_no_source() {
    let repo = library();
    repo.ok(&REPLACE.replace(" -- ", " --dry-run -- ")).has("* 25;").has("[DRY-RUN]");
    assert_eq!(repo.sh("git status --porcelain"), "");
}

#[test]
fn text_may_be_replaced_with_nothing() {
    let repo = library();
    repo.ok("edit Loan::fee --runner mechanical --replace-old ' * 20' --replace-new= -- x");
    assert!(repo.read(LOAN).contains("- 14);"));
}

#[test]
fn without_exactly_one_match_nothing_is_written() {
    let repo = library();
    repo.ok("map build");
    repo.refused(1, &replace("Loan::fee", "first 14", "first 7")).has("does not occur");
    repo.refused(1, &replace("Loan::fee", "> 14", "> 7")).has("does not occur");
    repo.refused(1, &replace("Loan::fee", "0", "1")).has("2 times").has("src/Loan.php:14");
}

#[test]
fn a_syntax_error_never_reaches_the_file() {
    let repo = library();
    repo.run(&replace("Loan::fee", "14)", "14")).exits(1).has("src/Loan.php:14");
    assert_eq!(repo.sh("git status --porcelain"), "");
    let execution = bundled(&repo, "execution.json");
    assert_eq!(execution["status"], "runner_failed");
    assert_eq!(execution["runner"]["exit_code"], 255);
}

#[test]
fn a_kill_during_the_syntax_check_leaves_the_file_as_it_was() {
    let repo = library();
    let before = repo.read(LOAN);
    use_php(&repo, "kill -9 $PPID");
    repo.commit();
    repo.run(REPLACE).exits(-1);
    assert_eq!(repo.read(LOAN), before);
    assert_eq!(repo.sh("git status --porcelain"), "");
    use_php(&repo, "exit 0");
    repo.ok(REPLACE);
}

#[test]
fn the_configured_php_gets_the_new_content_at_a_path_within_the_project() {
    let repo = library();
    use_php(
        &repo,
        r#"case "$2" in /*|../*) exit 1;; esac; test "$1" = -l && grep -qF '* 25' "$2""#,
    );
    repo.ok(REPLACE);
    assert_eq!(bundled(&repo, "execution.json")["runner"]["syntax_check"], "php -l");
}

#[test]
fn a_php_that_cannot_run_is_an_error_and_no_verdict() {
    let repo = library();
    repo.ok("map build");
    use_php(&repo, "echo no such container; exit 1");
    repo.refused(1, REPLACE).has("no such container");
}

#[test]
fn without_php_the_check_is_named_for_what_it_is() {
    let repo = library();
    run_bare(&repo, &replace("Loan::fee", "14)", "14")).exits(1).lacks("php -l");
    run_bare(&repo, REPLACE).exits(0).has("tree-sitter");
    assert_eq!(bundled(&repo, "execution.json")["runner"]["syntax_check"], "tree-sitter");
}

#[test]
#[ignore = "needs php"]
fn php_rejects_what_only_it_can_tell() {
    let repo = library();
    repo.run(&replace("Loan::fee", "fee()", "isLate()")).exits(1).has("php -l rejects");
}

/// A method's text around its one match. Each also has the match where it must not count.
const SHAPES: [(&str, &str); 6] = [
    ("function NAME() { return ", "; }"),
    ("/** 1 + 1 größer */\n    public function NAME(): int\n    {\n        return ", ";\n    }"),
    ("// 1 + 1\n    #[Pure]\n    static function NAME($a = ", ") { return 'ä}'; }"),
    ("/* 1 + 1 */ private function NAME() { return fn () => ", "; } /* 1 + 1 */"),
    ("function NAME() {\n$t = <<<T\n} function x() {\nT;\nreturn ", ";\n}"),
    ("const NAME = 1 + 1; function NAME() { return new class { function a() { ", "; } }; }"),
];

proptest! {
    #![proptest_config(Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_mechanical_edit_changes_the_one_match_and_no_other_byte(
        methods in prop::collection::vec((select(&SHAPES[..]), select(&["", " ", "\n\n\t"][..])), 1..6),
        chosen in any::<Index>(),
        new in select(&["2", "'ß'", "1 +\n  2", "1 + 1 + 1"][..]),
        line_end in select(&["\n", "\r\n"][..]),
        (start, is_latin1) in select(&[("", false), ("\u{FEFF}", false), ("", true)][..]),
        mode in select(&["600", "644", "755"][..]),
    ) {
        let chosen = chosen.index(methods.len());
        let file_with = |replacement: &str| {
            let mut text = format!("{start}<?php\n// Grüße\nclass Made {{");
            for (number, ((head, tail), gap)) in methods.iter().enumerate() {
                let middle = if number == chosen { replacement } else { "1 + 1" };
                text.extend([gap, &*head.replace("NAME", &format!("m{number}")), middle, tail]);
            }
            let text = (text + "}").replace('\n', line_end);
            let latin1 = text.chars().map(|c| u8::try_from(c).unwrap_or(0));
            if is_latin1 { latin1.collect() } else { text.into_bytes() }
        };
        let repo = TestRepo::without_git();
        repo.write("made.php", file_with("1 + 1"));
        repo.sh(&format!("chmod {mode} made.php"));

        let quoted = shlex::try_quote(new).unwrap();
        let texts = format!("--replace-old '1 + 1' --replace-new {quoted}");
        run_bare(&repo, &format!("edit Made::m{chosen} --runner auto {texts} -- x")).exits(0);
        prop_assert_eq!(repo.read_bytes("made.php"), file_with(new));
        prop_assert_eq!(repo.sh(&format!("find made.php -perm {mode}")), "made.php\n");
    }
}
