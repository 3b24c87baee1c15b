//! Checking a whole learning root.

use std::fmt;

use serde::Serialize;

use super::{Root, Rules};
use crate::project::Project;

/// Everything that is wrong with a root. It is valid if there are no faults.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Validation {
    pub(crate) faults: Vec<Problem>,
    pub(crate) warnings: Vec<Problem>,
}

/// Its `Display` is one line that names the file, relative to the project.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Problem {
    message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Checks the root at `project.layout.learning`. A missing one has no faults.
pub(crate) fn validate(project: &Project) -> Validation {
    let failure = Root::of(project).and_then(|root| Rules::load(&root)).err();
    let faults = failure.iter().map(|error| Problem { message: project.describe(error) });
    Validation { faults: faults.collect(), warnings: Vec::new() }
}
