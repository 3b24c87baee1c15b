//! Judging a run that left no report, by the line in which its runner sums up.

use std::sync::LazyLock;

use regex::Regex;

use super::shell;

pub(super) const NO_TEST_RAN: &str = "its runner ran no test";
const RUNNERS: [&str; 5] = ["phpunit", "simple-phpunit", "pest", "paratest", "codecept"];
/// With these as its first word, a command only looks at the runner that it names.
const INSPECTORS: [&str; 16] = [
    "test", "[", "ls", "cat", "echo", "printf", "grep", "rg", "git", "which", "command", "type",
    "chmod", "stat", "composer", "cd",
];
const NO_RUN: [&str; 6] = ["--version", "--help", "--list", "--type-coverage", "build", "-l"];

/// Why the run of `command` is no pass, going by its `output`, if a runner had a part in it.
pub(super) fn fault(command: &str, output: &[u8]) -> Option<&'static str> {
    static PATTERNS: LazyLock<Option<[Regex; 4]>> = LazyLock::new(|| {
        let [banner, failed, idle, summary] = [
            r"(?m)^(PHPUnit \d.* by Sebastian Bergmann|ParaTest v?\d|Codeception PHP Testing Framework)",
            r"(?m)^(FAILURES!|ERRORS!|\s*Tests:.*\b[1-9]\d* failed)",
            r"(?im)^\W*(INFO\s+)?(No tests (executed|found)[.!]*\s*$|OK \(0 tests|Tests:\s+0,)",
            r"(?m)^\s*(OK \(\d+ tests?|Tests:\s+\d)",
        ]
        .map(|pattern| Regex::new(pattern).ok());
        Some([banner?, failed?, idle?, summary?])
    });

    let output =
        String::from_utf8_lossy(&anstream::adapter::strip_bytes(output).into_vec()).into_owned();
    let is_named = names_a_runner(command);
    if !is_named
        && !["PHPUnit", "ParaTest", "Codeception", "ests"].iter().any(|sign| output.contains(sign))
    {
        return None;
    }
    let [banner, failed, idle, summary] = PATTERNS.as_ref()?;
    let last_start = banner.find_iter(&output).last().map(|found| found.start());
    let last_run = &output[last_start.unwrap_or(0)..];
    let is_no_run =
        NO_RUN.iter().any(|option| command.split_whitespace().any(|word| word.starts_with(option)));
    if failed.is_match(&output) {
        Some("its runner reported a failure")
    } else if summary.is_match(last_run) && !idle.is_match(last_run) {
        None
    } else if idle.is_match(last_run) {
        Some(NO_TEST_RAN)
    } else {
        (is_named || (last_start.is_some() && !is_no_run)).then_some(
            "its runner left neither a report nor its summary line, so it may have ended early",
        )
    }
}

fn names_a_runner(command: &str) -> bool {
    let is_runner = |word: &String| {
        let name = word.rsplit('/').next().unwrap_or_default();
        RUNNERS.contains(&name.trim_end_matches(".phar"))
    };
    let runs_tests = |words: &Vec<String>| {
        let is_artisan =
            words.windows(2).any(|pair| pair[0].ends_with("artisan") && pair[1] == "test");
        (is_artisan || words.iter().any(is_runner))
            && words.first().is_some_and(|first| !INSPECTORS.contains(&first.as_str()))
            && !words.iter().any(|word| {
                NO_RUN.iter().any(|option| word == option || word.starts_with("--list"))
            })
    };
    (command.contains("artisan") || RUNNERS.iter().any(|name| command.contains(name)))
        && shell::simple_commands(command).iter().any(runs_tests)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runner_without_a_report_has_to_sum_up() {
        let banner = "PHPUnit 9.6.7 by Sebastian Bergmann and contributors.\n";
        for (command, output, why) in [
            ("make", format!("{banner}..\n\x1b[30;42mOK (2 tests, 2 assertions)\x1b[0m"), ""),
            ("make", format!("{banner}.."), "ended early"),
            ("make", format!("{banner}OK (1 test, 1 assertion)\n{banner}."), "ended early"),
            ("make", format!("{banner}FAILURES!\nTests: 2, Failures: 1."), "failure"),
            ("make", format!("{banner}No tests executed!"), "no test"),
            ("phpunit --version", banner.into(), ""),
            ("docker compose exec app vendor/bin/pest", String::new(), "ended early"),
            ("sail artisan test", "  Tests:    1 failed, 2 passed".into(), "failure"),
            ("sail artisan test", "  Tests:    3 passed (3 assertions)".into(), ""),
            ("test -x vendor/bin/phpunit && grep phpunit composer.json", String::new(), ""),
            ("php tests/run.php", "All tests are right.".into(), ""),
        ] {
            let found = fault(command, output.as_bytes()).unwrap_or_default();
            assert!(
                found.contains(why) && found.is_empty() == why.is_empty(),
                "{command}: {found}"
            );
        }
    }
}
