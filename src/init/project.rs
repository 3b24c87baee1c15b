//! Setting a project up in one go: its state, checks, coding agents and CI job.

use anyhow::Result;

use super::trust::{self, Ci};
use super::{Action, Change, Report, Scaffold, Setup, Survey, scaffold, setup};
use crate::base::diagnostic::Severity;
use crate::base::project::Project;
use crate::base::step::Step;

/// Overwrites nothing. Each part is tried before any is written, so a refusal changes nothing.
pub(crate) fn set_up_project(project: &Project, survey: &Survey, dry_run: bool) -> Result<Report> {
    let mut rehearsal = apply(project, survey, true)?;
    if dry_run {
        rehearsal.mark_as_dry_run();
        return Ok(rehearsal);
    }
    apply(project, survey, false)
}

fn apply(project: &Project, survey: &Survey, dry_run: bool) -> Result<Report> {
    let mut report = Report::default();
    state(project, survey, dry_run, &mut report)?;
    match survey.hosts.as_deref() {
        None => report.add(
            Severity::Warn,
            "agent",
            format_args!("none was found; `{}` wires one", Step::SetUpHost { host: None }),
        ),
        Some([]) => {}
        Some(hosts) => {
            let request = Setup { hosts, remove: false, dry_run };
            report.lines.extend(setup::change_files(project, &request)?.lines);
            if !dry_run {
                setup::report_host_steps(project, hosts, &mut report);
            }
        }
    }
    ci(project, survey, dry_run, &mut report)?;
    Ok(report)
}

fn state(project: &Project, survey: &Survey, dry_run: bool, report: &mut Report) -> Result<()> {
    let checks = survey.checks.as_deref().unwrap_or_default();
    let request = Scaffold { prefix: Some(&survey.prefix), checks, dry_run, ..Scaffold::default() };
    let scaffolded = scaffold(project, &request)?;
    for file in scaffolded.files {
        match file.action {
            Action::Create => report.changed(Change::Create, file.path, "state"),
            Action::Update => report.changed(Change::Update, file.path, "state"),
            Action::Skip => {}
        }
    }
    for check in &scaffolded.checks {
        report.add(Severity::Ok, "check", format_args!("every task must pass `{check}`"));
    }
    if survey.checks.is_none() {
        let detail = format!("no tests were found; `{} --check COMMAND` sets one", Step::Scaffold);
        report.add(Severity::Warn, "check", detail);
    }
    Ok(())
}

fn ci(project: &Project, survey: &Survey, dry_run: bool, report: &mut Report) -> Result<()> {
    let hosts = survey.ci.as_deref().unwrap_or_default();
    if hosts.is_empty() {
        let first = if project.git().is_none() { "after `git init`, " } else { "" };
        let detail = format!("no job was written; {first}--ci github or --ci gitlab writes one");
        report.add(Severity::Info, "CI", detail);
    }
    for &host in hosts {
        let job = trust::ci(project, &Ci { host, install_command: None, dry_run })?;
        if job.action == Action::Create {
            report.changed(Change::Create, job.path, "CI job");
            job.steps.iter().for_each(|step| report.add(Severity::Info, "CI", step));
        }
    }
    Ok(())
}
