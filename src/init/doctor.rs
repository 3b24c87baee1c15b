//! Whether the machine and the project are ready. Nothing here writes, and no finding fails.

use std::time::Duration;

use serde::Deserialize;

use super::{Host, Level, Report, Settings, setup, sync};
use crate::base::process::{End, Job};
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::{json, store, text};

pub(super) const NOT_ON_PATH: &str =
    "it is not on PATH, where hosts look for it; until it is, their hooks deny every tool call";
const OLDEST_PHP: (u32, u32) = (8, 3);
const MAKEFILES: [&str; 4] = ["Makefile", "makefile", "GNUmakefile", "Makefile.agent-loop.mk"];

pub(crate) fn doctor(project: &Project, settings: &Settings) -> Report {
    let mut report = settings.remarks.clone();
    // Settings that cannot be read have no policy to show.
    if report.lines.is_empty() {
        let (level, detail) = policy(project);
        report.add(level, "policy", detail);
    }
    for (subject, (level, detail)) in [
        ("git", git(project)),
        ("php", php(project)),
        ("composer.json", composer(project)),
        ("make", make(project)),
    ] {
        report.add(level, subject, detail);
    }
    sync::describe_sources(project, settings, &mut report);
    hooks(project, &mut report);
    report
}

fn policy(project: &Project) -> (Level, String) {
    if !project.root.join(CONFIG_FILE).exists() {
        return (
            Level::Info,
            format!("there is no {CONFIG_FILE}; `agent-loop init scaffold` writes it"),
        );
    }
    let policy = &project.config.policy;
    (Level::Ok, format!("mode {}, approvals {}", policy.mode, policy.approvals))
}

fn git(project: &Project) -> (Level, String) {
    match project.git().map(|git| git.branch()) {
        None => (Level::Warn, "this is no git repository".into()),
        Some(Ok(Some(branch))) => (Level::Ok, format!("on the branch {branch}")),
        Some(Ok(None)) => (Level::Ok, "on a detached commit".into()),
        Some(Err(error)) => (Level::Warn, project.describe(&error)),
    }
}

fn php(project: &Project) -> (Level, String) {
    // Looking at a project must not run a command that it names.
    let settings = json::read::<json::Unknown>(&project.root.join(CONFIG_FILE)).ok().flatten();
    if let Some(argv) = settings.as_ref().and_then(|it| it.get("php")).filter(|it| !it.is_null()) {
        return (Level::Info, format!("{CONFIG_FILE} runs it as {argv}, which was not tried"));
    }
    let job = Job::new("php", &project.root).args(["-n", "-r", "echo PHP_VERSION;"]);
    let done = job.timeout(Duration::from_secs(10)).capture().ok();
    let Some(done) = done.filter(|done| done.end == End::Exited(0)) else {
        return (Level::Warn, "none runs from PATH; only your own checks need it".into());
    };
    let version = text::decode(&done.stdout);
    let mut numbers = version.split('.').map(|part| part.trim().parse().unwrap_or(0));
    if numbers.next().zip(numbers.next()) >= Some(OLDEST_PHP) {
        return (Level::Ok, version);
    }
    (Level::Warn, format!("{version} is older than {}.{}", OLDEST_PHP.0, OLDEST_PHP.1))
}

fn composer(project: &Project) -> (Level, String) {
    #[derive(Deserialize)]
    struct Package {
        /// PHP writes an empty object as `[]`.
        #[serde(default)]
        scripts: serde_json::Value,
    }

    match json::read::<Package>(&project.root.join("composer.json")) {
        Ok(None) => (Level::Warn, "there is none".into()),
        Err(error) => (Level::Warn, project.describe(&error)),
        Ok(Some(Package { scripts })) => {
            let mut missing = vec!["ci", "test", "phpstan"];
            missing.retain(|name| scripts.get(name).is_none());
            if missing.is_empty() {
                return (Level::Ok, "it has the scripts ci, test and phpstan".into());
            }
            (Level::Info, format!("it has no script {}", missing.join(", ")))
        }
    }
}

fn make(project: &Project) -> (Level, String) {
    let read = |name: &'static str| Some((name, store::read_text(&project.root.join(name)).ok()??));
    let (names, texts): (Vec<_>, Vec<_>) = MAKEFILES.into_iter().filter_map(read).unzip();
    let Some(name) = names.first() else { return (Level::Info, "there is no makefile".into()) };
    let is_for_assets = |target: &&str| {
        (target.starts_with("validate_") || target.starts_with("install_"))
            && ["skills", "agents", "hooks", "assets"].iter().any(|kind| target.ends_with(kind))
    };
    let targets =
        texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(':'));
    let targets =
        text::tidy_list(targets.map(|(target, _)| target.trim_end()).filter(is_for_assets));
    if targets.is_empty() {
        return (Level::Info, format!("{name} has no target for agent assets"));
    }
    (Level::Ok, format!("{name} has {}", targets.join(", ")))
}

/// A host skips an untrusted hook without a word, so only a recorded run shows that one works.
fn hooks(project: &Project, report: &mut Report) {
    let has_run = |host: Host| host.events().iter().any(|it| host.last_run(project, *it).is_some());
    let mut hosts = Host::ALL.to_vec();
    hosts.retain(|host| setup::is_wired(project, *host) || has_run(*host));
    if hosts.is_empty() {
        return report.add(
            Level::Info,
            "hosts",
            "none is wired; run `agent-loop init setup --agent NAME`",
        );
    }
    if which::which("agent-loop").is_err() {
        report.add(Level::Warn, "agent-loop", NOT_ON_PATH);
    }
    for host in hosts {
        for &event in host.events() {
            let subject = format!("{host} {event}");
            match (setup::calls_hook(project, host, event), host.last_run(project, event)) {
                (true, Some(time)) => {
                    report.add(Level::Ok, subject, format_args!("last ran {time}"))
                }
                (true, None) => report.add(Level::Warn, subject, "it has never run here"),
                (false, time) => {
                    let last =
                        time.map(|time| format!("last ran {time}, but ")).unwrap_or_default();
                    let detail = format!("{last}the project's settings do not call it");
                    report.add(Level::Info, subject, detail);
                }
            }
        }
        if let Some(step) = setup::trust_step(host).filter(|_| !has_run(host)) {
            report.add(Level::Info, host, step);
        }
    }
    for file in [".claude/settings.json", ".claude/settings.local.json"] {
        let settings = json::read::<json::Unknown>(&project.root.join(file)).ok().flatten();
        if settings.is_some_and(|it| it.get("disableAllHooks") == Some(&true.into())) {
            report.add(Level::Warn, file, "`disableAllHooks` switches the hooks off");
        }
    }
}
