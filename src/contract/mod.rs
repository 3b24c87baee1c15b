//! The `contract` module.
