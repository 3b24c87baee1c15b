//! Getting each test's result out of the unchanged command.

use super::{AUTOLOAD, TAX, add_test, add_witness, at_work, finish, fix, start, till};
use crate::workflow::FINISH;

#[test]
#[ignore = "needs PHPUnit"]
fn an_exit_code_hides_neither_an_early_end_nor_a_failure() {
    for (check, code, said) in [
        ("phpunit", "die;", "phpunit ended before it had reported its tests"),
        ("env -i PATH=\"$PATH\" phpunit", "die;", "neither a report nor its summary line"),
        ("phpunit || true", "return '';", "TaxTest::testLabel fails"),
        ("phpunit --filter Nothing", "return '';", "ran no test"),
    ] {
        let repo = at_work(check, "");
        repo.replace(TAX, "return \"tax $cents\";", code);
        finish(&repo).exits(1).has("exited with 0, but").has(said);
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_risky_or_isolated_test_passes() {
    let repo = till();
    add_test(&repo, "Idle", "Tax::on(1);");
    repo.write("Makefile", "test:\n\tphpunit --process-isolation\n");
    start(&repo, "make -s", "");
    fix(&repo);
    add_witness(&repo);
    finish(&repo).exits(0).has("proved: 5 tests");
}

#[test]
#[ignore = "needs PHPUnit"]
fn the_users_own_reports_and_prepend_file_keep_working() {
    let repo = till();
    let logging = "<logging><junit outputFile=\"../configured.xml\"/></logging></phpunit>";
    repo.replace("phpunit.xml.dist", "</phpunit>", logging);
    add_test(&repo, "Prepended", "$this->assertSame('yes', $GLOBALS['prepended']);");
    repo.write(
        "../ini/own.ini",
        format!("auto_prepend_file={}\n", repo.path("../own.php").display()),
    );
    repo.write("../own.php", "<?php $prepended = 'yes';\n");
    start(&repo, "phpunit && phpunit --log-junit ../named.xml", "");
    fix(&repo);

    let scanned = format!(":{}", repo.path("../ini").display());
    repo.run_with(FINISH, &[("PHP_INI_SCAN_DIR", &scanned)]).exits(0).has("with 8 tests");
    for report in ["../configured.xml", "../named.xml"] {
        assert!(repo.read(report).contains("testPrepended"), "{report}");
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn the_loader_is_the_way_into_a_wrapper_that_passes_no_variable() {
    let repo = till();
    repo.write("vendor/bin/phpunit", "<?php\nrequire __DIR__ . '/../autoload.php';\nrequire 'PHPUnit/Autoload.php';\nPHPUnit\\TextUI\\Command::main();\n");
    repo.replace("tests/bootstrap.php", "require", "require_once");
    let root = repo.path("").display().to_string();
    repo.write("../in-container", format!("cd {root} && exec env -i PATH=\"$PATH\" php \"$@\"\n"));
    let check = "sh ../in-container vendor/bin/phpunit";
    let doctor = format!("init doctor --check '{check}'");
    repo.ok(&doctor).has("reports no test");

    repo.ok("init scaffold --container");
    repo.write(
        "vendor/autoload.php",
        AUTOLOAD.replace("<?php", "<?php\nrequire __DIR__ . '/../.agent-loop/loader.php';"),
    );
    repo.ok(&doctor).has("through the loader");
    start(&repo, check, "");
    fix(&repo);
    add_witness(&repo);
    finish(&repo).exits(0).has("proved: 4 tests").has("tests run 1 of 1 changed line");
    assert!(!repo.exists(".agent-loop/cache/run"));
}
