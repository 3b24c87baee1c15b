//! Compares each agent's copies with their sources.

use anyhow::Result;
use camino::Utf8Path;

use super::copy::Installed;
use super::manifest::Manifest;
use crate::base::diagnostic::Severity;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::init::assets::Assets;
use crate::init::settings::{ALIASES, Agent, Settings};
use crate::init::{Kind, Report};

pub(crate) fn status(project: &Project, settings: &Settings) -> Report {
    let mut report = settings.remarks.clone();
    let sources = describe_sources(project, settings, &mut report);
    let aliases: Vec<_> =
        ALIASES.iter().map(|(alias, agent)| format!("{alias} = {agent}")).collect();
    report.add(Severity::Info, "aliases", aliases.join(", "));
    for (kind, assets) in &sources {
        for agent in Agent::ALL {
            let Some(target) = agent.target(project, *kind) else { continue };
            let subject = format!("{agent} {kind}");
            let lines = compare(project, *kind, agent, &target, assets);
            let lines =
                lines.unwrap_or_else(|error| vec![(Severity::Warn, project.describe(&error))]);
            for (severity, detail) in lines {
                report.add(severity, &subject, detail);
            }
        }
    }
    report
}

/// Says where the four source folders are and what they hold.
pub(in crate::init) fn describe_sources(
    project: &Project,
    settings: &Settings,
    report: &mut Report,
) -> [(Kind, Assets); 3] {
    let sources = Kind::ALL.map(|kind| {
        let folder = &settings.source(kind).folder;
        let (assets, folder) = (Assets::read(project, kind, folder), project.relative(folder));
        match (assets.len(), assets.faults.len()) {
            (0, _) => report.add(Severity::Info, kind, format_args!("none in {folder}")),
            (all, 0) => report.add(Severity::Ok, kind, format_args!("{all} in {folder}")),
            (all, faulty) => report.add(
                Severity::Warn,
                kind,
                format_args!(
                    "{all} in {folder}, {faulty} faulty; see `{}`",
                    Step::ValidateAssets { kind: kind.to_string() }
                ),
            ),
        }
        (kind, assets)
    });
    let folder = &settings.tools.folder;
    let (severity, state) =
        if folder.is_dir() { (Severity::Ok, "exists") } else { (Severity::Info, "does not exist") };
    report.add(severity, "tools", format_args!("{} {state}", project.relative(folder)));
    sources
}

fn compare(
    project: &Project,
    kind: Kind,
    agent: Agent,
    target: &Utf8Path,
    assets: &Assets,
) -> Result<Vec<(Severity, String)>> {
    let shown = project.relative(target);
    let Some(manifest) = Manifest::read(target, kind, agent)? else {
        return Ok(vec![(Severity::Info, format!("no manifest in {shown}"))]);
    };
    let mut lines = vec![(Severity::Ok, format!("{} listed in {shown}", manifest.entries.len()))];
    let wanted = assets.for_agent(agent);
    // A faulty source is not gone, and has been named already.
    for name in manifest.entries.iter().filter(|_| assets.faults.is_empty()) {
        let copy = Installed::read(kind, target, name)?;
        let recorded = manifest.digests.get(name);
        let state = match wanted.get(name).map(|files| copy.digest_of(files)).transpose()? {
            None => "has lost its source",
            source if source == copy.digest => continue,
            _ if copy.digest.is_none() => "is missing",
            _ if manifest.adopted.contains(name) => "was adopted, and differs from its source",
            _ if recorded.is_some() && recorded != copy.digest.as_ref() => "was edited here",
            _ => "differs from its source",
        };
        lines.push((Severity::Warn, format!("{name} {state}")));
    }
    Ok(lines)
}
