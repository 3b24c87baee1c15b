//! What the map adds to `context` and `review blindspots`, unasked.

use super::*;

fn mapped() -> TestRepo {
    let repo = project("--enforce");
    repo.write("src/Cart.php", "<?php\nclass Cart {\n  public function total() { return 1; }\n  public function clear() { return 2; }\n}\n");
    repo.write(
        "lib/Checkout.php",
        "<?php\nfunction pay(Cart $cart) {\n  return $cart->total();\n}\n",
    );
    repo.write(
        "tests/PayTest.php",
        "<?php\nclass PayTest { function testPay() { pay(new Cart); } }\n",
    );
    repo.commit();
    repo.ok("map build");
    approve(&repo, "true");
    repo
}

#[test]
fn context_carries_symbols_callers_and_tests_of_the_code_as_it_is_now() {
    let repo = mapped();
    repo.append("src/Cart.php", "function fresh() {}\n");
    repo.refused(0, "workflow context T-1")
        .has("Likely tests:\n  tests/PayTest.php\n")
        .has("Callers outside the scope:\n  pay — lib/Checkout.php:3\n")
        .has("  Cart::total — src/Cart.php:3\n")
        .has("  fresh — src/Cart.php:6\n")
        .lacks("[SKIP]");
}

#[test]
fn review_names_untouched_callers_and_methods_that_no_test_reaches() {
    let repo = mapped();
    repo.replace("src/Cart.php", "return", "return 1 +");
    repo.ok("review blindspots T-1")
        .has("Cart::total (body) is called in lib/Checkout.php")
        .has("No test reaches these changed public methods.\n  Cart::clear\n");
}
