//! The settings of property tests.

use proptest::test_runner::{Config, RngSeed};

/// Always the same `cases`. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn a test into a fuzzer.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
