//! The `learn` module.
