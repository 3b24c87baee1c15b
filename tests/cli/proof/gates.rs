//! `old_tests`, `new_tests`, `tests_intact` and `test_strength`.

use serde_json::json;

use super::{TAX, TEST, add_test, add_witness, at_work, finish, fix, start, till};
use crate::workflow::RECEIPT;

#[test]
#[ignore = "needs PHPUnit"]
fn a_fix_with_a_witness_is_proved_here_and_in_ci() {
    let repo = at_work("phpunit", "--kind fix");
    fix(&repo);
    finish(&repo).exits(1).has("[FAIL] new_tests").has("--kind refactor");
    add_witness(&repo);
    finish(&repo).exits(0).has("proved: 4 tests passed on this code").lacks("[WARN]");
    assert_eq!(
        repo.read_json(RECEIPT)["proof"],
        json!({"level": "proved", "tests": 4, "witnesses": ["HalfTest::testHalf"],
            "changed_tests": [], "unrun_lines": [], "survivors": []})
    );

    repo.commit();
    repo.ok("verify --base main --format markdown").has("Proof: proved").has("Kind: fix");
    repo.replace(TAX, "tax $cents", "VAT $cents");
    repo.replace(TEST, "tax 7", "VAT 7");
    repo.commit();
    repo.run("verify --base main --format github")
        .exits(1)
        .has("title=agent-loop old_tests::TaxTest::testLabel");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_changed_expectation_is_shown_and_needs_one_approval() {
    let repo = at_work("phpunit", "");
    repo.replace(TAX, "tax $cents", "VAT $cents");
    repo.replace(TEST, "tax 7", "VAT 7");
    let ask = "workflow amend T-1 --changes-test TaxTest::testLabel";
    finish(&repo)
        .exits(1)
        .has("- $this->assertSame('tax 7'")
        .has("+ $this->assertSame('VAT 7'")
        .has(ask);

    repo.ok(ask);
    repo.ok("workflow approve T-1 --by lead").has("has changed").has("'tax 7'").has("'VAT 7'");
    finish(&repo).exits(0).has("1 test changed, as the brief allows");
}

#[test]
#[ignore = "needs PHPUnit"]
fn what_stops_running_is_lost_even_if_it_would_pass() {
    for (file, old, new, loss) in [
        (
            TEST,
            "'just over' => [101, 19],",
            "",
            "TaxTest::testAmounts runs with fewer of its data sets",
        ),
        (
            TEST,
            "'just over' => [101, 19]",
            "'half' => [50, 10]",
            "runs with fewer of its data sets",
        ),
        (
            "phpunit.xml.dist",
            "<directory>",
            "<exclude>tests/TaxTest.php</exclude><directory>",
            "TaxTest::testLabel no longer runs",
        ),
        (
            "composer.json",
            "\"phpunit\"",
            "\"phpunit --filter Half\"",
            "TaxTest::testLabel no longer runs",
        ),
    ] {
        let script = r#"eval "$(php -r 'echo json_decode(file_get_contents("composer.json"))->scripts->test;')""#;
        let repo = at_work(script, "");
        fix(&repo);
        add_witness(&repo);
        repo.replace(file, old, new);
        finish(&repo).exits(1).has(loss);
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_rename_excuses_only_itself() {
    for (label, code, said) in
        [("tax", 0, "held: 3 tests"), ("VAT", 1, "TaxTest::testLabel fails on the new code")]
    {
        let repo = at_work("phpunit", "");
        for (file, text) in [(TAX, "tax $cents"), (TEST, "tax 7")] {
            repo.replace(file, "label(", "caption(");
            repo.replace(file, text, &text.replace("tax", label));
        }
        repo.replace(TEST, "testLabel", "testCaption");
        finish(&repo).exits(code).has(said);
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn known_failures_are_excused_and_listed_and_new_ones_are_not() {
    let repo = till();
    add_test(&repo, "Red", "$this->assertSame(1, 2);");
    start(&repo, "phpunit && test ! -f ../lint-fails", "--allow known-failures");
    repo.replace(TAX, "tax $cents", "VAT $cents");
    finish(&repo).exits(1).has("TaxTest::testLabel fails").lacks("RedTest::testRed fails");

    repo.replace(TAX, "\"VAT $cents\"", "'tax ' . $cents");
    repo.write("../lint-fails", "");
    finish(&repo).exits(1).has("exit code 1");
    repo.sh("rm ../lint-fails");
    finish(&repo).exits(0).has("these fail, as on the base: RedTest::testRed");
    repo.commit();
    repo.ok("verify --base main").has("RedTest::testRed");
}

#[test]
#[ignore = "needs PHPUnit"]
fn weak_tests_draw_warnings_with_file_and_line() {
    let repo = at_work("phpunit", "");
    fix(&repo);
    add_witness(&repo);
    let lines = "if ($cents === 4711) {\n            return '';\n        }\n        $cents = max($cents, 0) + 0;\n        return \"tax";
    repo.replace(TAX, "return \"tax", lines);
    add_test(&repo, "Odd", "$this->assertSame(895, Tax::on(4711));");
    finish(&repo)
        .exits(0)
        .has("src/Tax.php:12: singles out 4711")
        .has("src/Tax.php:13: no test runs this line")
        .has("+ $cents = max($cents, 0) - 0;");
}

#[test]
#[ignore = "needs PHPUnit"]
fn the_map_lets_a_slow_suite_be_judged() {
    let repo = till();
    add_test(&repo, "Slow", "sleep(3); $this->assertTrue(true);");
    start(&repo, "phpunit", "");
    repo.ok("map build");
    repo.replace(
        TAX,
        "return \"tax",
        "if ($cents < 0) {\n            return '';\n        }\n        return \"tax",
    );
    repo.append(TEST, "// Negative amounts are not tested.\n");
    finish(&repo).exits(0).has("src/Tax.php:13: no test runs this line");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_line_that_one_test_runs_often_is_still_traced_to_the_next() {
    let repo = till();
    let often = "for ($n = 0; $n < 900; $n++) { $this->assertSame(19, Tax::on(100)); }";
    add_test(&repo, "Busy", often);
    start(&repo, "phpunit", "");
    fix(&repo);
    add_witness(&repo);
    finish(&repo).exits(0).has("notice 3 of 3 mutants");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_red_test_that_passes_only_as_rewritten_is_pointed_out() {
    let repo = till();
    repo.replace(TEST, "'tax 7'", "'VAT 7'");
    start(&repo, "phpunit", "");
    repo.replace(TEST, "'VAT 7'", "'tax 7'");
    finish(&repo).exits(0).has("[WARN] old_tests: TaxTest::testLabel failed on the base");

    repo.sh("git checkout -q tests");
    repo.replace(TAX, "tax $cents", "VAT $cents");
    repo.append(TEST, "// mended in the code\n");
    finish(&repo).exits(0).lacks("[WARN] old_tests");
}
