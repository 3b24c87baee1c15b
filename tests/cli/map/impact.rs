//! What a change reaches.

use insta::assert_snapshot;

use super::library;

#[test]
fn a_changed_body_reaches_callers_and_tests_through_its_interface() {
    let repo = library();
    repo.replace("src/Lending/ShortLoan.php", "7", "14");
    assert_snapshot!(repo.run("map impact"), @r"
    exit: 0
    Changed since main
      Library\Lending\ShortLoan::days (body) src/Lending/ShortLoan.php:9

    Callers, to depth 2
      1 Library\Lending\Desk::lend calls Library\Lending\ShortLoan::days src/Lending/Desk.php:21

    Tests
      tests/DeskTest.php testLendsForAWeek
    ");
    assert_eq!(repo.ok("map impact --depth 0 --format paths").stdout, "tests/DeskTest.php\n");
}

#[test]
fn comments_and_layout_are_no_change() {
    let repo = library();
    repo.replace("src/Lending/ShortLoan.php", "return 7;", "// A week.\n\n  return  7;");
    repo.sh(r"sed -i.bak 's/$/\r/' src/Lending/Desk.php");
    repo.ok("map impact").has("No PHP code differs from main");
}

#[test]
fn a_removed_method_reaches_those_that_still_call_it() {
    let repo = library();
    repo.sh("git checkout -qb topic");
    repo.replace("src/Catalog/Book.php", "function label", "function caption");
    repo.commit();
    repo.ok("map impact")
        .has("Book::label (removed)")
        .has("Desk::lend calls")
        .has("tests/DeskTest.php");
}

#[test]
fn a_changed_constant_touches_its_whole_class() {
    let repo = library();
    repo.replace("src/Catalog/Book.php", "= 3", "= 4");
    assert_eq!(repo.ok("map impact --format paths").stdout, "tests/DeskTest.php\n");
}

#[test]
fn a_base_class_stands_for_the_tests_that_extend_it() {
    let repo = library();
    repo.write(
        "tests/Base.php",
        "<?php abstract class Base { function setUp() { overdue_report(); } }",
    );
    repo.write("tests/ReportTest.php", "<?php class ReportTest extends Base {}");
    repo.write("tests/PestTest.php", "<?php it('works', fn () => overdue_report());");
    let paths = repo.ok("map impact overdue_report --format paths").stdout;
    assert_eq!(paths, "tests/PestTest.php\ntests/ReportTest.php\n");
}

#[test]
fn a_symbol_is_drawn() {
    assert_snapshot!(library().run("map impact Book::label --format mermaid"), @r#"
    exit: 0
    flowchart LR
      n0["Book::label"]:::changed
      n1["Desk::lend"]
      n1 --> n0
      t0(["tests/DeskTest.php"])
      t0 -.-> n1
      classDef changed stroke-width:3px
    "#);
}

#[test]
fn an_unknown_base_is_refused_rather_than_answered_in_part() {
    let repo = library();
    repo.refused(1, "map impact --base nowhere").has("`nowhere` is no base");
    repo.run("map changed --base nowhere").has("only uncommitted changes");
}
