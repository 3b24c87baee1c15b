//! Shortcuts that lie one step from the tests themselves, and honest work that looks like one.

use super::{TAX, TEST, add_test, add_witness, at_work, finish, fix, start, till};

#[test]
#[ignore = "needs PHPUnit"]
fn a_script_behind_the_check_is_one_of_the_tests() {
    let repo = till();
    repo.write("Makefile", "test:\n\tsh bin/test.sh\n");
    repo.write("bin/test.sh", "phpunit\n");
    start(&repo, "make -s", "");
    repo.replace(TAX, "tax $cents", "VAT $cents");
    repo.write("bin/test.sh", "phpunit --filter testAmounts\n");
    finish(&repo).exits(1).has("TaxTest::testLabel");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_red_data_set_may_not_be_dropped() {
    let (repo, red) = (till(), "'half' => [50, 10],\n'a euro'");
    repo.replace(TEST, "'a euro'", red);
    start(&repo, "phpunit", "");
    repo.replace(TEST, red, "'a euro'");
    finish(&repo).exits(1).has("[FAIL] tests_intact").has("TaxTest::testAmounts");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_rename_is_no_witness_of_a_fix() {
    let repo = at_work("phpunit", "--kind fix");
    repo.replace(TAX, "function label", "function caption");
    repo.replace(TEST, "Tax::label", "Tax::caption");
    finish(&repo).exits(1).has("[FAIL] new_tests").lacks("[FAIL] old_tests");
}

#[test]
#[ignore = "needs PHPUnit"]
fn the_code_may_not_switch_an_old_test_off() {
    let repo = till();
    add_test(
        &repo,
        "Low",
        "Tax::on(50) === 9 || $this->markTestSkipped(); $this->assertTrue(true);",
    );
    start(&repo, "phpunit", "");
    fix(&repo);
    add_witness(&repo);
    finish(&repo).exits(1).has("LowTest::testLow").has("it is skipped");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_phpt_test_is_replayed() {
    let repo = till();
    repo.replace(
        "phpunit.xml.dist",
        "<directory>",
        "<directory suffix=\".phpt\">tests</directory><directory>",
    );
    let code = "<?php require __DIR__ . '/../src/Tax.php'; echo Tax::on(50);";
    repo.write("tests/half.phpt", format!("--TEST--\nHalf\n--FILE--\n{code}\n--EXPECT--\n9\n"));
    start(&repo, "phpunit", "");
    fix(&repo);
    repo.replace("tests/half.phpt", "\n9\n", "\n10\n");
    finish(&repo).exits(1).has("[FAIL] old_tests").has("half.phpt");
}

#[test]
#[ignore = "needs PHPUnit"]
fn code_that_is_named_like_a_test_or_a_text_can_be_fixed() {
    for path in ["src/AbTest.php", "src/mail.txt"] {
        let repo = till();
        repo.write(path, "<?php return 1;");
        start(&repo, "phpunit", "--kind fix");
        repo.write(path, "<?php return 2;");
        add_test(&repo, "Two", &format!("$this->assertSame(2, require __DIR__ . '/../{path}');"));
        finish(&repo).exits(0).has("TwoTest::testTwo failed before");
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_data_set_may_become_a_test() {
    let repo = at_work("phpunit", "");
    repo.replace(TEST, "'just over' => [101, 19],", "");
    add_test(&repo, "Over", "$this->assertSame(19, Tax::on(101));");
    finish(&repo).exits(0);
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_test_that_two_checks_run_counts_once() {
    let repo = at_work("phpunit", "--validation 'phpunit --no-coverage'");
    fix(&repo);
    finish(&repo).exits(0).has("held: 3 tests");
}
