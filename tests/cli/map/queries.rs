//! The questions, and how their answers look.

use insta::assert_snapshot;

use super::{callers, column, library, mapped};

#[test]
fn a_file_shows_its_members() {
    assert_snapshot!(library().run("map file src/Catalog/Book.php"), @r"
    exit: 0
    src/Catalog/Book.php
      class Library\Catalog\Book #L5-17
        + const MAX_LOANS #L7
        + $title: string #L9
        + $format: Library\Catalog\Format #L9
        + __construct(string $title, Library\Catalog\Format $format) #L9-11
        + label(): string #L13-16
    ");
}

#[test]
fn constants_cases_and_properties_are_found() {
    let repo = library();
    repo.ok("map query MAX_LOANS").has("const MAX_LOANS").lacks("label");
    repo.ok("map query audio").has("case Audio");
    repo.ok("map query '$policy'").has("$policy: Library");
}

#[test]
fn a_query_ranks_names_over_methods_over_paths() {
    let repo = mapped(&[
        ("loan/a.php", "<?php class A {}"),
        ("b.php", "<?php class B { function loan() {} function other() {} }"),
        ("c.php", "<?php class ShortLoan {}"),
        ("d.php", "<?php class Loan {}"),
        ("e.php", "<?php function lo_an() {}"),
    ]);
    let answer = repo.ok("map query loan --format json").json();
    assert_eq!(
        column(&answer["files"], "path"),
        ["d.php", "b.php", "c.php", "loan/a.php", "e.php"]
    );
    assert_eq!(column(&answer["files"][1]["symbols"][0]["methods"], "name"), ["loan"]);
    assert_eq!(answer["match_type"], "mixed");
}

#[test]
fn guesses_by_name_are_shown_apart() {
    assert_snapshot!(library().run("map callers Book::label"), @r"
    exit: 0
    method:Library\Lending\Desk::lend calls method:Library\Catalog\Book::label src/Lending/Desk.php:19

    Possible (the name fits, the receiver is unknown)
      function:overdue_report calls unresolved:calls (label) legacy/report.php:7
    ");
}

#[test]
fn trait_methods_and_constructors_have_callers_and_callees() {
    let repo = library();
    assert_eq!(callers(&repo, "Logs::log"), [r"method:Library\Lending\Desk::lend"]);
    repo.ok("map callees Logs::log").has("function:trim");
    assert_eq!(
        callers(&repo, "Desk::__construct"),
        [r"method:Library\Tests\DeskTest::testLendsForAWeek"]
    );
}

#[test]
fn a_call_on_a_middle_class_counts_for_its_child_but_not_for_its_sibling() {
    let repo = mapped(&[(
        "a.php",
        "<?php class Top { function m() {} } class Middle extends Top { function m() {} }
         class Low extends Middle { function m() {} } class Other extends Top { function m() {} }
         function f(Middle $x) { $x->m(); }",
    )]);
    assert_eq!(callers(&repo, "Low::m"), ["function:f"]);
    assert_eq!(callers(&repo, "Top::m"), ["function:f"]);
    assert!(callers(&repo, "Other::m").is_empty());
}

#[test]
fn an_interface_is_fulfilled_by_a_parent_or_a_trait() {
    let repo = mapped(&[(
        "a.php",
        "<?php interface I { function a(); function b(); } class P { function a() {} } trait T { function b() {} }
         class C extends P implements I { use T; } function f(I $i) { $i->a(); $i->b(); }",
    )]);
    assert_eq!([callers(&repo, "P::a"), callers(&repo, "T::b")], [["function:f"]; 2]);
}

#[test]
fn global_namesakes_and_inherited_methods_can_be_named() {
    let repo = library();
    repo.write("legacy/Book.php", "<?php class Book { function label() {} } (new Book)->label();");
    repo.run("map callers Book::label")
        .exits(1)
        .has("ambiguous")
        .has(r"\Book::label (legacy/Book.php:1)");
    assert_eq!(callers(&repo, r"\Book::label"), ["file:legacy/Book.php"]);
    assert_eq!(
        repo.ok("map callers Desk::log --format json").json()["target"],
        r"method:Library\Support\Logs::log"
    );
}

#[test]
fn a_wrong_name_gets_the_nearest_ones() {
    let repo = library();
    repo.refused(1, "map callers Desk::lned").has(r"Library\Lending\Desk::lend");
    repo.refused(1, "map callers Shelf::days").has("Policy::days").has("ShortLoan::days");
    repo.refused(1, "map callers Desk").has("is a class").has("Desk::lend");
}

#[test]
fn relations_come_in_order_and_the_rest_is_counted() {
    let repo =
        mapped(&[("b.php", "<?php function f() {}\nf();\nf();"), ("a.php", "<?php\n\n\nf();")]);
    assert_snapshot!(repo.run("map callers f --limit 2"), @r"
    exit: 0
    file:a.php calls function:f a.php:4
    file:b.php calls function:f b.php:2
    ... 1 more (--limit)
    ");
}

#[test]
fn scope_tells_calls_on_one_line_apart() {
    let repo = mapped(&[("a.php", "<?php class A { function a($x) { $x->b($this->a($x)); } }")]);
    let answer = repo.ok("map scope A::a --format json").json();
    assert_eq!(column(&answer["calls"], "resolution"), ["dynamic", "resolved"]);
}

#[test]
fn scope_finds_tables_and_templates() {
    let answer = library().ok("map scope overdue_report --format json").json();
    assert_eq!(
        column(&answer["tables"], "table"),
        ["loans", "readers", "<dynamic table>", "reports"]
    );
    assert_eq!(column(&answer["tables"], "action"), ["SELECT", "SELECT", "DELETE", "INSERT"]);
    assert_eq!(column(&answer["templates"], "path"), ["overdue.tpl"]);
}

#[test]
fn context_has_the_contract_its_callers_and_their_tests() {
    let repo = library();
    let answer = repo.ok("map context ShortLoan::days --format json").json();
    let roles: Vec<_> =
        answer["slices"].as_array().unwrap().iter().map(|slice| &slice["roles"][0]).collect();
    assert_eq!(
        roles,
        ["type_definition", "change_candidate", "contract", "primary", "verification"]
    );
    repo.ok("map context ShortLoan::days --max-tests 0")
        .has("over the limit for tests")
        .has("Lends a book");
    repo.refused(1, "map context ShortLoan::days --max-files 1").has("Policy::days does not fit");
}

#[test]
fn search_needs_no_index_and_knows_method_names() {
    let repo = library();
    let first = |query: &str| {
        repo.ok(&format!("map search '{query}' --format json")).json()["results"][0].clone()
    };
    assert_eq!(first("when is a book overdue")["symbol_id"], r"method:Library\Lending\Desk::lend");
    assert_eq!(first("ShortLoan::days")["channel_ranks"]["structural"], 1);
}

#[test]
fn an_outline_keeps_its_budget_and_starts_with_the_most_used() {
    let repo = library();
    for budget in [60, 150, 400, 900] {
        assert!(repo.ok(&format!("map outline --budget {budget}")).stdout.len() <= budget);
    }
    assert!(repo.ok("map outline --budget 200").stdout.starts_with("src/Catalog/Book.php\n"));
    repo.ok("map outline src/Support").has("log(string $line)").lacks("Book");
    repo.refused(1, "map outline nowhere");
}

#[test]
fn the_export_has_every_kind_of_relation_once() {
    let repo = library();
    let export = repo.ok("map export").json();
    let distinct = |field| {
        column(&export["relations"], field).into_iter().collect::<std::collections::BTreeSet<_>>()
    };
    let kinds = "calls declares_method defines extends implements instantiates overrides references_type uses_trait";
    assert_eq!(Vec::from_iter(distinct("kind")).join(" "), kinds);
    assert_eq!(repo.read_json(".agent-map/php-symbols.json")["relations"], distinct("id").len());
}
