//! Applications, whose calls go through a framework.

use insta::assert_snapshot;

use super::{callers, mapped};
use crate::support::TestRepo;

fn application(name: &str) -> TestRepo {
    let repo = TestRepo::from_fixture(&format!("map/{name}"));
    repo.ok("map build").has("0 diagnostics");
    repo
}

/// Each row is a test's name and the methods that it alone reaches.
fn check_reach(repo: &TestRepo, rows: &[(&str, &str)]) {
    for (test, targets) in rows {
        for target in targets.split_whitespace() {
            let paths = repo.ok(&format!("map impact {target} --format paths")).stdout;
            assert_eq!(paths, format!("tests/{test}Test.php\n"), "{target}");
        }
    }
}

#[test]
fn laravel_tests_reach_what_their_requests_and_commands_run() {
    let rows = [
        ("Index", "OrderController::index Order::scopeOpen Order::statusLabel PriceTag::render"),
        ("Store", "OrderController::store StoreOrder::rules SendReceipt::handle Books::book"),
        ("Destroy", "OrderController::destroy OrderPolicy::delete OrderObserver::deleted"),
        ("Refund", "Order::lines Line::total Order::getShortCodeAttribute Audit::handle"),
        ("Refund", "Refund::handle Bank::__construct"),
        ("Close", "CloseBooks::handle Books::close"),
        ("Ping", "Books::ping"),
    ];
    check_reach(&application("laravel"), &rows);
}

#[test]
fn symfony_tests_reach_what_their_requests_and_commands_run() {
    let rows = [
        ("List", "BookController::list Shelf::newest Book::getTitle Filters::shout"),
        ("New", "BookController::new BookType::buildForm Book::setIsbn Transport::__construct"),
        ("Withdraw", "Book::withdraw BookVoter::voteOnAttribute Listeners::notify"),
        ("Health", "Health::__invoke Listeners::count Listeners::onHealthChecked"),
        ("Import", "Import::execute"),
    ];
    check_reach(&application("symfony"), &rows);
}

#[test]
fn routes_are_listed_with_the_prefixes_of_their_groups_and_imports() {
    assert_snapshot!(application("laravel").ok("map routes").stdout, @r"
    GET /about view about routes/web.php:6
    GET /api/v1/orders (v1.orders.index) App\Http\OrderController::index routes/api.php:7
    POST /api/v1/orders (v1.orders.store) App\Http\OrderController::store routes/api.php:7
    DELETE /api/v1/orders/{order} (v1.orders.destroy) App\Http\OrderController::destroy routes/api.php:7
    POST /api/v1/orders/{order}/refund (v1.refund) App\Http\OrderController::refund routes/api.php:9
    GET /ping closure routes/web.php:5
    ");
    let repo = application("symfony");
    assert_snapshot!(repo.ok("map routes").stdout, @r"
    GET|HEAD /health (health) App\Service\Health::__invoke config/routes.yaml:6
    ANY /{_locale}/books/new (book_new) App\Controller\BookController::new src/Controller/BookController.php:24
    DELETE /{_locale}/books/{id} (book_withdraw) App\Controller\BookController::withdraw src/Controller/BookController.php:30
    GET /{_locale}/books/{page?} (book_list) App\Controller\BookController::list src/Controller/BookController.php:18
    ");
    repo.run("map routes checkout").exits(1);
}

#[test]
fn every_edge_says_why_it_exists() {
    let repo = application("laravel");
    assert_snapshot!(repo.ok("map callers SendReceipt::handle").stdout, @r"
    class:App\Events\OrderPlaced calls method:App\Listeners\SendReceipt::handle app/Listeners/SendReceipt.php:9 [it listens to this event]

    Triggered by
      method:App\Http\OrderController::store instantiates class:App\Events\OrderPlaced app/Http/OrderController.php:21
    ");
    assert_eq!(
        callers(&repo, "OrderController::refund"),
        ["route:POST /api/v1/orders/{order}/refund"]
    );
    repo.ok("map context OrderController::refund")
        .has("routes/api.php:")
        .has("tests/RefundTest.php");
}

#[test]
fn the_map_says_what_it_does_not_know() {
    let repo = application("laravel");
    repo.ok("map callers Order::statusLabel").has("Possible").has("row-wide.blade.php:2");
    repo.ok("map context Order::statusLabel").has("row-wide.blade.php:2 possible_caller");
    repo.run("map callers Order::unused").exits(1).has("Not followed").has(r"Eloquent\Model");

    repo.replace("app/Services/Bank.php", "public", "public function audit(): void {}\n    public");
    let run = repo.ok("map impact --format paths");
    assert_eq!(run.stdout, "tests\n");
    run.has(r"No test reaches App\Services\Bank::audit");
    repo.sh("git checkout -q app && echo '{}' > composer.json");
    assert_eq!(repo.ok("map impact --format paths").stdout, "tests\n");
}

#[test]
fn a_changed_template_or_route_file_and_a_renamed_method_reach_their_tests() {
    let repo = application("symfony");
    let paths = || repo.ok("map impact --format paths").stdout;
    repo.append("templates/book/_row.html.twig", "<td></td>");
    assert_eq!(paths(), "tests/ListTest.php\n");
    repo.sh("git checkout -q templates");
    repo.replace("config/routes.yaml", "GET|HEAD", "GET");
    assert_eq!(paths().lines().count(), 4);
    repo.sh("git checkout -q config");
    repo.replace("src/Entity/Book.php", "getTitle", "getName");
    repo.ok("map impact").has(r"_row.html.twig may call App\Entity\Book::getTitle");
}

#[test]
fn wordpress_hooks_lead_to_their_callbacks() {
    let plugin = "<?php class Plugin {
        static function init() {
            add_action('shop_saved_book', array(__CLASS__, 'index'));
            add_filter('shop_price', 'round_price', 10);
            add_action('shop_closed', function () { tidy(); });
        }
        static function index() {}
    }
    function round_price() {}
    function tidy() {}
    function save($type) { do_action(\"shop_saved_{$type}\"); }
    function price() { return apply_filters('shop_price', 1); }";
    let repo = mapped(&[
        ("plugin.php", plugin),
        ("tests/SaveTest.php", "<?php save('book');"),
        ("tests/PriceTest.php", "<?php price();"),
        ("tests/CloseTest.php", "<?php do_action('shop_closed');"),
    ]);
    check_reach(&repo, &[("Save", "Plugin::index"), ("Price", "round_price"), ("Close", "tidy")]);
    repo.ok("map callers Plugin::index")
        .has("function:save calls hook:shop_saved_*")
        .lacks("Possible");
}

#[test]
fn an_alias_and_a_set_up_closure_give_types() {
    let repo = mapped(&[
        ("a.php", "<?php namespace N; class A { function m() {} } class_alias(A::class, 'Old_A');"),
        ("b.php", "<?php function f(Old_A $a) { $a->m(); }"),
        (
            "c.php",
            r"<?php beforeEach(function () { $this->a = new N\A; }); it('', fn () => $this->a->m());",
        ),
    ]);
    assert_eq!(callers(&repo, "A::m"), ["function:f", "file:c.php"]);
    repo.ok("map file a.php").lacks("Old_A");
}

#[test]
fn references_are_all_that_a_rename_touches() {
    let user = r"<?php namespace B; use A\{Cart as Basket};
/** @return Basket[] */
function f(?Basket $cart) {
    return $cart instanceof \a\cart ? Basket::of() : new Cart;
}
$name = 'A\\Cart';";
    let repo = mapped(&[
        ("a.php", "<?php namespace A; class Cart { static function of() {} }"),
        ("b.php", user),
        ("c.php", "<?php namespace B; class Cart {} // Cart"),
        ("config/packages/shop.yaml", r"cart: A\Cart"),
    ]);
    assert_snapshot!(repo.ok(r"map references 'A\Cart'").stdout, @r"
    a.php:1 declaration: <?php namespace A; class Cart { static function of() {} }
    b.php:1 import: <?php namespace B; use A\{Cart as Basket};
    b.php:2 docblock: /** @return Basket[] */
    b.php:3 type: function f(?Basket $cart) {
    b.php:4 instanceof: return $cart instanceof \a\cart ? Basket::of() : new Cart;

    Possible (the name in a string, comment, template or settings file)
      b.php:6 text: $name = 'A\\Cart';
      config/packages/shop.yaml:1 text: cart: A\Cart
    ");
}

#[test]
fn a_broken_template_or_route_file_is_named_and_hides_nothing_else() {
    let repo = application("symfony");
    repo.append("config/routes.yaml", "broken: [\n");
    repo.write("templates/a.html.twig", "\n{{ open\n{{ book.title }}");
    repo.write("resources/views/a.blade.php", "\n@if ($open\n{{ $book->getTitle() }}");
    repo.ok("map build")
        .has("config/routes.yaml:1")
        .has("templates/a.html.twig:2: partly read: `{{` is never closed")
        .has("a.blade.php:2: partly read: `@if` is never closed");
    repo.ok("map routes").has("/health").has("/{_locale}/books/new");
    repo.ok("map callers Book::getTitle").has("a.html.twig:3").has("a.blade.php:3");
}

#[test]
fn a_refresh_equals_a_build_whichever_file_comes_or_goes() {
    for name in ["laravel", "symfony"] {
        let repo = application(name);
        let digest = |command: &str| repo.ok(command).json()["map_digest"].clone();
        let whole = digest("map refresh --format json");
        for path in repo.sh("git ls-files").lines().filter(|path| !path.ends_with("Test.php")) {
            let content = repo.read(path);
            repo.write(path, "");
            let built = digest("map build --out ../full.json --format json");
            assert_eq!(digest("map refresh --format json"), built, "without {path}");
            repo.write(path, content);
            assert_eq!(digest("map refresh --format json"), whole, "with {path} again");
        }
    }
}

#[test]
fn a_tasks_context_offers_the_tests_that_reach_its_scope_and_no_helper() {
    let repo = application("laravel");
    repo.ok(
        "workflow plan T-1 --by ann --goal 'Log each refund' --file app --file tests --validation true",
    );
    let context = repo.ok("workflow context T-1").stdout;
    assert!(context.contains("Likely tests:\n  tests/RefundTest.php\n"), "{context}");
    assert!(context.contains("Relevant symbols:\n  App\\Jobs\\Refund "), "{context}");
    assert!(!context.contains("\n  tests/TestCase.php"), "{context}");
}
