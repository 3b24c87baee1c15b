use std::collections::BTreeMap;

use super::*;
use crate::base::git::FileId;

type Files<'a> = &'a [(&'a str, &'a str)];

const CART: &str = "tests/CartTest.php";
const SUMS: &str = "public function testSums() { $cart = new Cart([2, 3]); $this->assertSame(5, $cart->total()); }";

/// Every loss, then every weakening.
fn findings(before: Files<'_>, after: Files<'_>) -> Vec<String> {
    let [before, after] =
        [before, after].map(|files| files.iter().copied().collect::<BTreeMap<_, _>>());
    let ids = |files: &BTreeMap<&str, &str>| {
        let id = |text| {
            FileId::try_from(format!("100644:{}", crate::base::digest::sha256(text))).unwrap()
        };
        files.iter().map(|(path, text)| ((*path).to_owned(), id(*text))).collect()
    };
    let changes = Change::between(&ids(&before), &ids(&after));
    let contents = |change: &Change| {
        [&before, &after]
            .map(|files| files.get(change.path.as_str()).map(|text| text.as_bytes().to_vec()))
    };
    let comparison = compare(&changes, &contents);
    let weakenings = weakenings(&changes, &contents, &comparison);
    let losses = comparison.losses.iter().map(ToString::to_string);
    losses.chain(weakenings.iter().map(ToString::to_string)).collect()
}

fn class(members: &str) -> String {
    format!("<?php class CartTest extends TestCase {{ {members} }}")
}

#[track_caller]
fn check(path: &str, before: &str, after: &str, expected: &str) {
    let found = findings(&[(path, before)], &[(path, after)]).join("\n");
    assert!(
        found.contains(expected) && found.is_empty() == expected.is_empty(),
        "{after}\n=> {found}"
    );
}

#[test]
fn phpunit_tests_are_lost_in_many_ways() {
    let first = |code: &str| SUMS.replacen('{', &format!("{{ {code}"), 1);
    for (after, fate) in [
        (String::new(), "was deleted"),
        (format!("/* {SUMS} */"), "was deleted"),
        (SUMS.replace("public", "private"), "was deleted"),
        (SUMS.replace("testSums", "sums"), "was deleted"),
        ("function testOther() { $this->assertTrue(is_dir(__DIR__)); }".into(), "was deleted"),
        ("function testSums() { /* later */ }".into(), "was emptied"),
        ("function testSums() { self::assertTrue(true); }".into(), "was emptied"),
        ("function testSums() { $this->expectNotToPerformAssertions(); }".into(), "was emptied"),
        (first("return;"), "was emptied"),
        (SUMS.replace("$this", "return; $this"), "was emptied"),
        (first("$this->markTestSkipped('later');"), "is newly skipped"),
        (first("if (true) { static::markTestIncomplete(); }"), "is newly skipped"),
        (first("throw new \\PHPUnit\\Framework\\SkippedTestError();"), "is newly skipped"),
        (
            first("$this->later();") + "function later() { $this->markTestSkipped(); }",
            "is newly skipped",
        ),
        (
            format!("function setUp(): void {{ $this->markTestSkipped(); }} {SUMS}"),
            "is newly skipped",
        ),
        (format!("#[RequiresPhp('99')] {SUMS}"), "is newly skipped"),
        (format!("/** @requires extension none */ {SUMS}"), "is newly skipped"),
    ] {
        check(CART, &class(SUMS), &class(&after), &format!("CartTest::testSums {fate}"));
    }
    let shelved = class(SUMS).replace("class", "abstract class");
    check(CART, &class(SUMS), &shelved, "is no longer collected");
    let plain = class(SUMS).replace(" extends TestCase", "");
    check(CART, &class(SUMS), &plain, "is no longer collected");
    check(CART, &plain, &plain.replace(SUMS, ""), "was deleted");
    check(CART, &class(SUMS), &(class(SUMS) + &" ".repeat(3 << 20)), "cannot be parsed");
}

#[test]
fn attributes_and_annotations_make_tests() {
    let plain = SUMS.replace("testSums", "sums");
    for mark in ["#[Test]", "#[Group('a'), \\PHPUnit\\Framework\\Attributes\\Test]", "/** @test */"]
    {
        let marked = class(&format!("{mark} {plain}"));
        check(CART, &marked, &class(&plain), "CartTest::sums was deleted");
        check(CART, &class(SUMS), &marked, "");
    }
}

#[test]
fn moving_renaming_and_refactoring_are_fine() {
    let before = class(SUMS);
    for after in [
        SUMS.replace("testSums", "testAddsUp"),
        SUMS.replace("testSums", "testAddsUp").replace("$this->", "self::").replace('5', "5.0"),
        "function testSums() { $this->check(); } function check() { $this->assertSame(5, total()); }".into(),
        format!("{SUMS} function testNew() {{ $this->markTestSkipped(); }}"),
    ] {
        check(CART, &before, &class(&after), "");
    }
    let in_trait = format!("<?php trait Sums {{ {SUMS} }}");
    let renamed = before.replace("CartTest", "BasketTest");
    for moved in [("tests/Unit/BasketTest.php", &renamed), ("tests/Sums.php", &in_trait)] {
        assert_eq!(findings(&[(CART, &before)], &[(moved.0, moved.1)]), [""; 0]);
    }
    let merged = class(&format!(
        "#[DataProvider('rows')] {} static function rows() {{ return [[3], [4]]; }}",
        SUMS.replace("Sums", "Rows")
    ));
    let two = class(&[SUMS, &SUMS.replace("Sums", "More").replace('3', "4")].concat());
    check(CART, &two, &merged, "");
    check(CART, &two, &merged.replace(", [4]", ""), "testMore was deleted");
    check(CART, &two, &before, "testMore was deleted");
}

#[test]
fn a_similar_test_of_other_values_hides_no_deletion() {
    let other = SUMS.replace("testSums", "testSumsMore").replace("3]", "4]").replace('5', "6");
    check(CART, &class(SUMS), &class(&other), "CartTest::testSums was deleted");
    let other = SUMS.replace("testSums", "testCounts").replace("total", "count");
    check(CART, &class(SUMS), &class(&other), "CartTest::testSums was deleted");
}

#[test]
fn a_file_that_no_runner_collects_loses_its_tests() {
    let test = class(SUMS);
    for (path, fate) in
        [("tests/CartTest.php.off", "was deleted"), ("tests/CartOld.php", "is no longer collected")]
    {
        assert!(findings(&[(CART, &test)], &[(path, &test)]).concat().contains(fate), "{path}");
    }
}

#[test]
fn a_class_that_only_inherits_its_tests_is_guarded() {
    let child =
        "<?php class CartTest extends StoreTestCase { function store() { return cart(); } }";
    let lost = |fate| format!("CartTest, with the tests that it inherits, {fate} ({CART})");
    assert_eq!(findings(&[(CART, child)], &[]), [lost("was deleted")]);
    check(CART, child, &child.replace("StoreTestCase", "TestCase"), &lost("was emptied"));
    check(CART, child, &child.replace("class", "abstract class"), &lost("is no longer collected"));
    check(CART, &class("use \\Tests\\Sums;"), &class(""), &lost("was emptied"));

    check(CART, child, &child.replace("StoreTestCase", "AbstractStoreTest"), "");
    check(CART, &class("use Sums;"), &class(SUMS), "");
    let renamed = child.replace("CartTest", "BasketTest");
    for moved in [("tests/Unit/CartTest.php", child), ("tests/BasketTest.php", &renamed)] {
        assert_eq!(findings(&[(CART, child)], &[moved]), [""; 0]);
    }
    assert_eq!(findings(&[(CART, &class(""))], &[]), [""; 0]);
    check(CART, &(class(SUMS) + " class TestItem extends Item {}"), &class(SUMS), "");

    let twin = ("tests/Unit/CartTest.php", child);
    assert_eq!(findings(&[(CART, child), twin], &[(CART, &renamed)]).len(), 1);
    let edited = child.replace("cart()", "basket()");
    assert_eq!(findings(&[(CART, child), twin], &[(twin.0, &edited)]), [lost("was deleted")]);
}

#[test]
fn a_skip_in_a_base_class_is_found() {
    let base =
        "<?php abstract class TestCase extends BaseTestCase { function setUp(): void { boot(); } }";
    let skipping = base.replace("boot()", "$this->markTestSkipped()");
    check("tests/TestCase.php", base, &skipping, "TestCase::setUp is newly skipped");
}

#[test]
fn pest_tests_are_known_by_their_calls() {
    let pest = |it: &str| format!("<?php describe('cart', function () {{ {it}; }});");
    let sums = "it('sums', function () { expect(total([2, 3]))->toBe(5)->toBeInt(); })";
    for (after, expected) in [
        (sums.replace("'sums'", "'adds up'"), ""),
        (format!("{sums}->group('fast')"), ""),
        (String::new(), "cart::it('sums') was deleted"),
        ("it('sums')".into(), "was emptied"),
        ("it('sums', fn () => expect(true)->toBeTrue())".into(), "was emptied"),
        (format!("{sums}->skip()"), "is newly skipped"),
        (format!("{sums}->skipOnLinux()"), "is newly skipped"),
        (format!("{sums}->todo()"), "is newly skipped"),
        (format!("{sums}->fails()"), "is newly skipped"),
        (format!("return; {sums}"), "is newly skipped"),
        (format!("if (ci()) {{ return; }} {sums}"), "is newly skipped"),
        (format!("pest()->only(); {sums}"), "skips all other tests"),
        (format!("beforeEach()->skip(); {sums}"), "is newly skipped"),
        (format!("{sums}->only()"), "skips all other tests"),
        (sums.replace("->toBeInt()", ""), "has 1 of its 2 assertions"),
    ] {
        check(CART, &pest(sums), &pest(&after), expected);
    }
    check(CART, &pest(sums), &pest(sums).replace("; });", "; })->skip();"), "is newly skipped");
    check(CART, "<?php arch()->preset()->php();", "<?php", "was deleted");
}

#[test]
fn codeception_tests_are_public_methods_or_whole_files() {
    let (path, cest) = (
        "tests/LoginCest.php",
        "<?php class LoginCest { function _before() { boot(); } function logsIn($I, $scenario) { $I->amOnPage('/'); $I->see('Hi'); } }",
    );
    for (old, new, expected) in [
        ("logsIn", "signsIn", ""),
        ("function _before() { boot(); }", "", ""),
        ("logsIn", "_logsIn", "LoginCest::logsIn was deleted"),
        ("function logsIn", "#[Skip] function logsIn", "is newly skipped"),
        ("function logsIn", "/** @incomplete */ function logsIn", "is newly skipped"),
        ("$I->amOnPage", "$scenario->skip(); $I->amOnPage", "is newly skipped"),
        ("$I->see('Hi');", "", "has 0 of its 1 assertions"),
    ] {
        check(path, cest, &cest.replace(old, new), expected);
    }
    check("tests/HomeCept.php", "<?php $I->see('Hi');", "<?php", "HomeCept.php was emptied");
}

#[test]
fn an_assertion_that_moves_to_another_test_is_not_missed() {
    let both = class("function testA() { self::assertTrue(a()); self::assertTrue(b()); }");
    check(CART, &both, &both.replace("; self", "; } function testB() { self"), "");
    check(CART, &both, &both.replace("self::assertTrue(b());", ""), "has 1 of its 2 assertions");
}

#[test]
fn looser_analysis_and_settings_are_noticed() {
    let ignoring = "<?php\n// @phpstan-ignore argument.type\nf();";
    check("src/A.php", "<?php\nf();", ignoring, "src/A.php:2: @phpstan-ignore argument.type");
    check("src/A.php", "<?php", "<?php /** @psalm-suppress all */", "@psalm-suppress all");
    check("src/A.php", ignoring, &ignoring.replace("argument", "return"), "");
    assert_eq!(findings(&[("src/A.php", ignoring)], &[("src/B.php", ignoring)]), [""; 0]);
    check("phpstan-baseline.neon", "\t\tcount: 2\n", "\t\tcount: 3\n", "grew from 2 to 3");
    check("phpstan-baseline.neon", "\t\tcount: 2\n", "\t\tcount: 1\n", "");
    check("psalm-baseline.xml", "<code>a</code>", "<code>a</code><code>b</code>", "from 1 to 2");
    check("phpunit.xml.dist", "<a/>", "<b/>", "phpunit.xml.dist: edited");
    let manifest = r#"{"scripts": {"test": "phpunit"}, "name": "a"}"#;
    check("composer.json", manifest, &manifest.replace("phpunit", "true"), "a script was changed");
    check("composer.json", manifest, &manifest.replace("\"a\"", "\"b\""), "");
}

#[test]
fn no_file_is_read_unless_it_may_hold_tests() {
    let change = Change { path: "src/Cart.php".into(), before: None, after: None };
    assert_eq!(compare(&[change], &|change| panic!("read {}", change.path)).tests, 0);
}
