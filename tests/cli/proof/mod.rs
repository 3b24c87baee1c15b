//! Proof: per-test reports, replays and the gates that rest on them.

mod environment;
mod evasions;
mod gates;
mod junit;
mod replays;
mod reports;

use crate::support::{Run, TestRepo};
use crate::workflow::FINISH;

pub(crate) const TAX: &str = "src/Tax.php";
pub(crate) const TEST: &str = "tests/TaxTest.php";
const AUTOLOAD: &str =
    "<?php\nrequire __DIR__ . '/acme/money/Cents.php';\nrequire __DIR__ . '/../src/Tax.php';\n";

/// A till that rounds tax down, with a green suite, on `main`.
pub(crate) fn till() -> TestRepo {
    let repo = TestRepo::from_fixture("till");
    repo.write("vendor/autoload.php", AUTOLOAD);
    repo.write("vendor/acme/money/Cents.php", "<?php\n");
    repo.ok("init scaffold --prefix T");
    repo
}

/// Commits what is there, and approves `T-1` on a branch.
fn start(repo: &TestRepo, check: &str, options: &str) {
    repo.commit();
    repo.sh("git checkout -qb work");
    let check = shlex::try_quote(check).unwrap();
    repo.ok(&format!(
        "workflow plan T-1 --by ann --goal Round --file . --validation {check} {options}"
    ));
    repo.ok("workflow approve T-1 --by lead");
}

pub(crate) fn at_work(check: &str, options: &str) -> TestRepo {
    let repo = till();
    start(&repo, check, options);
    repo
}

pub(crate) fn fix(repo: &TestRepo) {
    repo.replace(TAX, "intdiv($cents * 19, 100)", "(int) round($cents * 19 / 100)");
}

fn add_test(repo: &TestRepo, name: &str, body: &str) {
    let class = format!("final class {name}Test extends PHPUnit\\Framework\\TestCase");
    let source = format!(
        "<?php\n{class}\n{{\n    public function test{name}(): void\n    {{\n        {body}\n    }}\n}}\n"
    );
    repo.write(&format!("tests/{name}Test.php"), source);
}

pub(crate) fn add_witness(repo: &TestRepo) {
    add_test(repo, "Half", "$this->assertSame(10, Tax::on(50));");
}

pub(crate) fn finish(repo: &TestRepo) -> Run {
    repo.run(FINISH)
}
