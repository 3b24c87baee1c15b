//! The `recall` module.
