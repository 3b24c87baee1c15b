<?php

declare(strict_types=1);

namespace Shop;

final class Cart
{
    /** @var list<int> */
    private array $prices = [];

    public function add(int $cents): void
    {
        $this->prices[] = $cents;
    }

    /** The total in cents, less a discount in percent. */
    public function total(int $discount = 0): int
    {
        return (int) floor(array_sum($this->prices) * (100 - $discount) / 100);
    }
}
