//! The `review/tests` module.
