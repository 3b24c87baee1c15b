//! From nothing to a first task: the Composer package, and `init project`.

mod package;
mod project;
