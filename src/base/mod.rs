//! What every other module stands on. Nothing here judges a task.

pub(crate) mod clock;
pub(crate) mod composer;
pub(crate) mod diagnostic;
pub(crate) mod diff;
pub(crate) mod digest;
pub(crate) mod env;
pub(crate) mod error;
pub(crate) mod git;
pub(crate) mod host_files;
pub(crate) mod ids;
pub(crate) mod json;
pub(crate) mod markdown;
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod maths;
pub(crate) mod order;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod paging;
pub(crate) mod parallel;
pub(crate) mod person;
pub(crate) mod php;
pub(crate) mod process;
pub(crate) mod project;
pub(crate) mod record;
pub(crate) mod scope;
pub(crate) mod secrets;
#[cfg(test)]
pub(crate) mod seeded;
pub(crate) mod signature;
pub(crate) mod step;
pub(crate) mod store;
pub(crate) mod text;
pub(crate) mod walk;
