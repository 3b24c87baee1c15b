//! Whether the machine and the project are ready. Nothing here writes, and nothing that it reports is a failure.

use std::time::Duration;

use super::{Host, Report, Settings, setup, sync};
use crate::base::composer::Manifest;
use crate::base::diagnostic::Severity;
use crate::base::process::{End, Job};
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::step::Step;
use crate::base::{json, store, text};

const MAKEFILES: [&str; 4] = ["Makefile", "makefile", "GNUmakefile", "Makefile.agent-loop.mk"];

pub(crate) fn doctor(project: &Project, settings: &Settings) -> Report {
    let mut report = settings.remarks.clone();
    // Settings that cannot be read have no policy to show.
    if report.lines.is_empty() {
        let (severity, detail) = policy(project);
        report.add(severity, "policy", detail);
    }
    for (subject, (severity, detail)) in [
        ("git", git(project)),
        ("php", php(project)),
        ("composer.json", composer(project)),
        ("make", make(project)),
    ] {
        report.add(severity, subject, detail);
    }
    sync::describe_sources(project, settings, &mut report);
    hooks(project, &mut report);
    report
}

fn policy(project: &Project) -> (Severity, String) {
    if !project.root.join(CONFIG_FILE).exists() {
        return (
            Severity::Info,
            format!("there is no {CONFIG_FILE}; `{}` writes it", Step::Scaffold),
        );
    }
    let policy = &project.config.policy;
    (Severity::Ok, format!("approvals {}", policy.approvals))
}

fn git(project: &Project) -> (Severity, String) {
    match project.git().map(|git| git.branch()) {
        None => (Severity::Warn, "this is no git repository".into()),
        Some(Ok(Some(branch))) => (Severity::Ok, format!("on the branch {branch}")),
        Some(Ok(None)) => (Severity::Ok, "on a detached commit".into()),
        Some(Err(error)) => (Severity::Warn, project.describe(&error)),
    }
}

fn php(project: &Project) -> (Severity, String) {
    // Looking at a project must not run a command that it names.
    let settings = json::read::<json::Unknown>(&project.root.join(CONFIG_FILE)).ok().flatten();
    if let Some(argv) = settings.as_ref().and_then(|it| it.get("php")).filter(|it| !it.is_null()) {
        return (Severity::Info, format!("{CONFIG_FILE} runs it as {argv}, which was not tried"));
    }
    let job = Job::new("php", &project.root).args(["-n", "-r", "echo PHP_VERSION;"]);
    let done = job.timeout(Duration::from_secs(10)).capture().ok();
    let Some(done) = done.filter(|done| done.end == End::Exited(0)) else {
        return (Severity::Warn, "none runs from PATH; only your own checks need it".into());
    };
    (Severity::Ok, text::decode(&done.stdout))
}

fn composer(project: &Project) -> (Severity, String) {
    match json::read::<Manifest>(&project.root.join("composer.json")) {
        Ok(None) => (Severity::Warn, "there is none".into()),
        Err(error) => (Severity::Warn, project.describe(&error)),
        Ok(Some(Manifest { scripts, .. })) => {
            let mut missing = vec!["ci", "test", "phpstan"];
            missing.retain(|name| !scripts.contains_key(*name));
            if missing.is_empty() {
                return (Severity::Ok, "it has the scripts ci, test and phpstan".into());
            }
            (Severity::Info, format!("it has no script {}", missing.join(", ")))
        }
    }
}

fn make(project: &Project) -> (Severity, String) {
    let read = |name: &'static str| Some((name, store::read_text(&project.root.join(name)).ok()??));
    let (names, texts): (Vec<_>, Vec<_>) = MAKEFILES.into_iter().filter_map(read).unzip();
    let Some(name) = names.first() else { return (Severity::Info, "there is no makefile".into()) };
    let is_for_assets = |target: &&str| {
        (target.starts_with("validate_") || target.starts_with("install_"))
            && ["skills", "agents", "hooks", "assets"].iter().any(|kind| target.ends_with(kind))
    };
    let targets =
        texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(':'));
    let targets =
        text::tidy_list(targets.map(|(target, _)| target.trim_end()).filter(is_for_assets));
    if targets.is_empty() {
        return (Severity::Info, format!("{name} has no target for agent assets"));
    }
    (Severity::Ok, format!("{name} has {}", targets.join(", ")))
}

/// A host skips an untrusted hook without a word, so only a recorded run shows that one works.
fn hooks(project: &Project, report: &mut Report) {
    let has_run = |host: Host| host.events().iter().any(|it| host.last_run(project, *it).is_some());
    let mut hosts = Host::ALL.to_vec();
    hosts.retain(|host| setup::is_wired(project, *host) || has_run(*host));
    if hosts.is_empty() {
        return report.add(
            Severity::Info,
            "hosts",
            format_args!("none is wired; run `{}`", Step::SetUpHost { host: None }),
        );
    }
    setup::report_not_on_path(project, &hosts, report);
    setup::report_ignored(project, &hosts, report);
    for host in hosts {
        for &event in host.events() {
            let subject = format!("{host} {event}");
            match (setup::calls_hook(project, host, event), host.last_run(project, event)) {
                (true, Some(time)) => {
                    report.add(Severity::Ok, subject, format_args!("last ran {time}"))
                }
                (true, None) => report.add(Severity::Warn, subject, "it has never run here"),
                (false, time) => {
                    let last =
                        time.map(|time| format!("last ran {time}, but ")).unwrap_or_default();
                    let detail = format!("{last}the project's settings do not call it");
                    report.add(Severity::Info, subject, detail);
                }
            }
        }
        if let Some(step) = setup::trust_step(host).filter(|_| !has_run(host)) {
            report.add(Severity::Info, host, step);
        }
    }
    for file in crate::base::host_files::with_hooks_off(&project.root) {
        report.add(Severity::Warn, file, "`disableAllHooks` switches the hooks off");
    }
}
