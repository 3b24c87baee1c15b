//! Setting a project up.

mod scaffold;
pub(crate) mod trust;

pub(crate) use self::scaffold::{Action, Scaffold, Scaffolded, scaffold};
