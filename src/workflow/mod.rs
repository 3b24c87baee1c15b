//! The `workflow` module.
