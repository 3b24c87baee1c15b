//! The `hook` module.
