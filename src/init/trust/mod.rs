//! The `init/trust` module.
