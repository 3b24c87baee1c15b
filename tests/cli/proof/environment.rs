//! The `environment` gate.

use super::{TAX, add_witness, at_work, finish, fix};
use crate::support::TestRepo;

#[test]
#[ignore = "needs PHPUnit"]
fn what_only_this_machine_has_is_refused_unless_allowed() {
    for (script, said) in [
        (
            "echo '// mine' >> vendor/acme/money/Cents.php",
            "vendor/acme/money/Cents.php: the tests use this file",
        ),
        (
            "sed 's/all/mine/' phpunit.xml.dist > phpunit.xml",
            "phpunit.xml: git ignores these test settings",
        ),
        (
            "cp -a . ../other && rm -r vendor && ln -s ../other/vendor",
            "src/Tax.php: the tests loaded this file from another checkout",
        ),
        (
            "echo 'defined(\"PHPUNIT_COMPOSER_INSTALL\");' >> src/Tax.php",
            "asks whether it is under test",
        ),
    ] {
        let repo = at_work("phpunit", "");
        repo.sh(script);
        fix(&repo);
        finish(&repo).exits(1).has(said);
        repo.ok("workflow amend T-1 --allow environment");
        repo.ok("workflow approve T-1 --by lead");
        finish(&repo).exits(0);
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn packages_and_settings_that_were_only_installed_since_the_plan_are_fine() {
    let repo = at_work("phpunit", "");
    repo.sh("cp phpunit.xml.dist phpunit.xml && echo '// 2.0' >> vendor/acme/money/Cents.php");
    repo.write("vendor/composer/installed.json", "{}");
    fix(&repo);
    add_witness(&repo);
    finish(&repo).exits(0).has("proved");
}

#[test]
#[ignore = "needs PHP"]
fn a_siblings_changed_file_that_the_check_loads_must_be_in_the_scope() {
    let repo = TestRepo::new();
    repo.write("lib/Money.php", "<?php\n");
    repo.write(&format!("shop/{TAX}"), "<?php require '../lib/Money.php';\n");
    let shop = |args: &str| repo.run(&format!("-C shop {args}"));
    shop("init scaffold --prefix T").exits(0);
    repo.commit();
    shop("workflow plan T-1 --by ann --goal g --file src --validation 'php src/Tax.php'").exits(0);
    shop("workflow approve T-1 --by lead").exits(0);
    repo.sh("echo // | tee -a lib/Money.php >> shop/src/Tax.php");
    shop(crate::workflow::FINISH).exits(1).has("amend T-1 --add-scope ../lib/Money.php");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_new_baseline_starts_from_the_packages_as_they_are() {
    let repo = at_work("phpunit", "");
    repo.append("vendor/acme/money/Cents.php", "// mine\n");
    fix(&repo);
    finish(&repo).exits(1).has("edited by hand");
    let later = [("AGENT_LOOP_NOW", "2030-01-01T00:00:00Z")];
    repo.run_with("workflow amend T-1 --rebase", &later).exits(0);
    repo.ok("workflow approve T-1 --by lead");
    finish(&repo).exits(0);
}
