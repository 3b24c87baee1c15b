//! The solvers that exist before a run: the built-in one, and the project's own.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::{Kind, Solver, SolverName, Step};
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::{json, store};

pub(in crate::runner) const DIRECT: &str = "direct";

#[derive(Debug, Serialize)]
pub(crate) struct Listed {
    pub(crate) name: String,
    /// `None` for the built-in one.
    pub(crate) file: Option<String>,
    pub(crate) summary: String,
    /// Why the file cannot be used.
    pub(crate) fault: Option<String>,
}

impl Solver {
    pub(super) fn direct() -> Self {
        let work = Step {
            name: SolverName("work".into()),
            kind: Kind::Ai,
            prompt: "Carry out the task.".into(),
            role: None,
            tools: None,
            writes: None,
            outputs: BTreeMap::new(),
            rubric: None,
            max_rounds: None,
            command: String::new(),
            expect_failure: false,
            when: None,
            back: None,
        };
        let summary = "One worker step, then the gates.".into();
        Self { name: SolverName(DIRECT.into()), summary, steps: vec![work] }
    }

    pub(in crate::runner) fn is_built_in(&self) -> bool {
        *self == Self::direct()
    }
}

/// One file that cannot be read hides no other.
pub(crate) fn list(project: &Project) -> Result<Vec<Listed>> {
    let summary = Solver::direct().summary;
    let mut listed = vec![Listed { name: DIRECT.into(), file: None, summary, fault: None }];
    for path in store::files_in(&folder(project), "json")? {
        let solver = read(&path).map_err(|error| project.describe(&error));
        listed.push(Listed {
            name: path.file_stem().unwrap_or_default().into(),
            file: Some(project.relative(&path)),
            fault: solver.as_ref().err().cloned(),
            summary: solver.ok().flatten().map(|solver| solver.summary).unwrap_or_default(),
        });
    }
    Ok(listed)
}

pub(in crate::runner) fn find(project: &Project, name: &SolverName) -> Result<Solver> {
    if name.as_str() == DIRECT {
        return Ok(Solver::direct());
    }
    let Some(solver) = read(&folder(project).join(format!("{name}.json")))? else {
        refuse!(NotFound, "there is no solver `{name}`"; "see `{}`", crate::base::step::Step::ListSolvers);
    };
    Ok(solver)
}

fn read(path: &Utf8Path) -> Result<Option<Solver>> {
    let Some(solver) = json::read::<Solver>(path)? else { return Ok(None) };
    if path.file_stem() != Some(solver.name.as_str()) || solver.name.as_str() == DIRECT {
        refuse!(Damaged, "{path} holds a solver named `{}`", solver.name; "name it like its file, and not `{DIRECT}`");
    }
    Ok(Some(solver))
}

fn folder(project: &Project) -> Utf8PathBuf {
    project.layout.state.join("solvers")
}
