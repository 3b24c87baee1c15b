//! Setting a project up.

mod scaffold;

pub(crate) use self::scaffold::{Action, Scaffold, Scaffolded, scaffold};
