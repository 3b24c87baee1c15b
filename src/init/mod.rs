//! Setting a project up, wiring it into coding agents, and reporting on that set-up.

mod assets;
mod doctor;
mod host;
mod install_plan;
mod paths;
mod project;
mod report;
mod scaffold;
mod settings;
mod setup;
mod survey;
mod sync;
mod test_command;
mod test_reports;
mod tools;
pub(crate) mod trust;

pub(crate) use self::assets::validate;
pub(crate) use self::doctor::doctor;
pub(crate) use self::host::{Event, Host};
pub(crate) use self::install_plan::{Profile, install_plan};
pub(crate) use self::paths::paths;
pub(crate) use self::project::set_up_project;
pub(crate) use self::report::{Change, Line, Report};
pub(crate) use self::scaffold::{Action, Scaffold, Scaffolded, scaffold};
pub(crate) use self::settings::{Choices, Kind, Settings};
pub(crate) use self::setup::{LAUNCHER, Setup, setup};
pub(crate) use self::survey::Survey;
pub(crate) use self::sync::{Conflicts, Sync, status, sync};
pub(crate) use self::test_reports::describe_test_reports;
pub(crate) use self::tools::{Probe, tools};
