<?php

declare(strict_types=1);

require __DIR__ . '/../src/Cart.php';

$failures = 0;
foreach ([[999, 10, 899], [995, 10, 896], [1000, 0, 1000]] as [$price, $discount, $expected]) {
    $cart = new Shop\Cart();
    $cart->add($price);
    $total = $cart->total($discount);
    if ($total !== $expected) {
        echo "{$price} less {$discount}% is {$total}, expected {$expected}\n";
        $failures++;
    }
}

echo $failures === 0 ? "All totals are right.\n" : '';
exit($failures === 0 ? 0 : 1);
