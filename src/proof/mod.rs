//! What shows that a change works: its checks, and the tests that they run.

pub(crate) mod syntax;
