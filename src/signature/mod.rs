//! The `signature` module.
