//! The `init` module.
