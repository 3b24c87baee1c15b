//! Whether a project's checks report their single tests, for `init doctor`.

use super::Report;
use crate::base::diagnostic::Severity;
use crate::base::project::Project;
use crate::proof::{self, LOADER_FILE, Route};

const SUBJECT: &str = "test reports";

/// Runs `checks`, which the user has named. Looking at a project runs none of its own.
pub(crate) fn describe_test_reports(project: &Project, checks: &[String], report: &mut Report) {
    if checks.is_empty() {
        report.add(
            Severity::Info,
            SUBJECT,
            "pass --check COMMAND to see whether it reports its tests",
        );
    }
    for check in checks {
        let (severity, detail) = match proof::route_of(project, check) {
            Ok(Some(Route::Variables)) => (Severity::Ok, "reports its tests".to_owned()),
            Ok(Some(Route::Loader)) => (Severity::Ok, "reports its tests, through the loader".into()),
            Ok(Some(Route::ReportsFolder)) => (Severity::Ok, "writes a JUnit report".into()),
            Ok(None) if proof::has_loader(project) => (
                Severity::Warn,
                "reports no test; see that Composer autoloads the loader, and that the container has the project mounted".into(),
            ),
            Ok(None) => (
                Severity::Warn,
                format!("reports no test; for a container, `init scaffold --container` writes {LOADER_FILE}"),
            ),
            Err(error) => (Severity::Warn, format!("could not be tried: {}", project.describe(&error))),
        };
        report.add(severity, SUBJECT, format_args!("`{check}` {detail}"));
    }
}
