//! The `review` module.
