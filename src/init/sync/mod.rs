//! Copying a project's assets into each agent's folder. No content of the user's is ever lost:
//! what is not known to be our copy either stays, or is set aside before it is replaced.

mod copy;
mod manifest;
mod status;

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use self::copy::Installed;
use self::manifest::Manifest;
pub(super) use self::status::describe_sources;
pub(crate) use self::status::status;
use super::assets::{self, Assets, Files};
use super::settings::{Agent, Settings};
use super::{Change, Kind, Line, Report};
use crate::base::diagnostic::Severity;
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::store::{IGNORE_ALL, Transaction};

#[derive(Debug)]
pub(crate) struct Sync<'a> {
    pub(crate) kind: Kind,
    /// An agent's name, or `all`.
    pub(crate) agent: &'a str,
    pub(crate) conflicts: Conflicts,
    pub(crate) dry_run: bool,
}

/// What to do where the user's content stands in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conflicts {
    Refuse,
    Adopt,
    Overwrite,
}

/// Changes the folders of all named agents, or of none.
pub(crate) fn sync(project: &Project, settings: &Settings, request: &Sync<'_>) -> Result<Report> {
    let (kind, mut report) = (request.kind, settings.remarks.clone());
    let targets = targets(project, settings, request, &mut report)?;
    let tx = project.transaction()?;
    let source = settings.source(kind);
    let assets = Assets::read(project, kind, &source.folder);
    assets.report_faults(&mut report);
    if assets.len() == 0 {
        let folder = project.relative(&source.folder);
        report.add(Severity::Warn, kind, format_args!("there are none in {folder}"));
    }
    if !report.is_ok() || (assets.len() == 0 && source.may_be_wrong) {
        return Ok(report);
    }

    let stamp =
        project.now().as_str().chars().filter(char::is_ascii_digit).take(14).collect::<String>();
    let name = format!("replaced/{stamp}-{}", crate::base::ids::random_hex(4));
    let aside = project.layout.cache().join(name);
    let mut run = Run { project, request, source: &source.folder, aside, tx, report };
    for (agent, target) in &targets {
        run.fill(*agent, target, &assets.for_agent(*agent))?;
    }
    let Run { tx, mut report, .. } = run;
    if !report.is_ok() {
        report.lines.retain(Line::fails);
        report.add(Severity::Info, kind, "nothing was written");
    } else if request.dry_run {
        report.mark_as_dry_run();
    } else {
        tx.commit()?;
        if assets.len() > 0 {
            let agents: Vec<_> = targets.iter().map(|(agent, _)| agent.to_string()).collect();
            report.add(Severity::Ok, kind, format_args!("in step for {}", agents.join(", ")));
        }
        if assets.len() > 0 && kind == Kind::Hooks {
            report.ask_user(
                "codex",
                "it runs new or changed hooks only once you trust them in /hooks",
            );
        }
    }
    Ok(report)
}

fn targets(
    project: &Project,
    settings: &Settings,
    request: &Sync<'_>,
    report: &mut Report,
) -> Result<Vec<(Agent, Utf8PathBuf)>> {
    let with_target = |agent: Agent| Some((agent, agent.target(project, request.kind)?));
    if request.kind == Kind::Hooks || !request.agent.trim().eq_ignore_ascii_case("all") {
        let agent = settings.agent(request.agent, report)?;
        let target = with_target(agent).map(|target| Ok(vec![target]));
        return target.unwrap_or_else(|| assets::no_target(project, agent, request.kind));
    }
    let mut targets: Vec<_> = Agent::ALL.into_iter().filter_map(with_target).collect();
    // Antigravity and Gemini read skills from the same folder.
    targets.dedup_by(|later, earlier| later.1 == earlier.1);
    Ok(targets)
}

struct Run<'a> {
    project: &'a Project,
    request: &'a Sync<'a>,
    source: &'a Utf8Path,
    /// Where this run keeps what it replaces.
    aside: Utf8PathBuf,
    tx: Transaction,
    report: Report,
}

impl Run<'_> {
    fn fill(
        &mut self,
        agent: Agent,
        target: &Utf8Path,
        wanted: &BTreeMap<String, Files>,
    ) -> Result<()> {
        let (kind, shown) = (self.request.kind, self.project.relative(target));
        let (real_source, real_target) = (real(self.source), real(target));
        if real_source == real_target {
            self.report.add(Severity::Skip, shown, "this is the source itself");
            return Ok(());
        }
        let manifest_path = Manifest::path(target);
        let old = Manifest::read(target, kind, agent)?;
        if self.tx.read(&manifest_path)? != crate::base::store::read_bytes(&manifest_path)? {
            refuse!(Conflict, "two agents share the folder {shown}"; "give each its own, or sync only one of them");
        }
        let mut manifest = old.clone().unwrap_or_else(|| Manifest::empty(kind, agent));
        let names: Vec<_> =
            manifest.entries.iter().filter(|it| !wanted.contains_key(*it)).cloned().collect();
        for name in names.iter().chain(wanted.keys()) {
            let place = real(&target.join(name));
            if place == real_source.join(name) {
                self.report.add(
                    Severity::Skip,
                    format_args!("{shown}/{name}"),
                    "this is the source itself",
                );
                continue;
            }
            if real_source.starts_with(&place) || place.starts_with(real_source.join(name)) {
                refuse!(Conflict, "{shown}/{name} and its source lie within each other"; "keep the sources in a folder of their own");
            }
            let copy = Installed::read(kind, target, name)?;
            match wanted.get(name) {
                Some(files) => self.install(agent, &mut manifest, &copy, files)?,
                None => self.withdraw(agent, &mut manifest, &copy)?,
            }
        }
        if old.map_or(!manifest.entries.is_empty(), |old| old != manifest) {
            self.tx.write_json(&manifest_path, &manifest)?;
        }
        Ok(())
    }

    fn install(
        &mut self,
        agent: Agent,
        manifest: &mut Manifest,
        copy: &Installed,
        files: &Files,
    ) -> Result<()> {
        let (name, shown) = (&copy.name, self.project.relative(&copy.path));
        let digest = copy.digest_of(files)?;
        let (is_listed, recorded) = (manifest.entries.contains(name), manifest.digests.get(name));
        let is_current = copy.digest.as_ref() == Some(&digest);
        let is_adopted = manifest.adopted.contains(name);
        let is_edited = recorded.is_some() && recorded != copy.digest.as_ref();
        let is_the_users =
            copy.digest.is_some() && (!is_listed || (!is_current && (is_adopted || is_edited)));
        let keep = match self.request.conflicts {
            Conflicts::Overwrite => None,
            _ if !is_the_users => None,
            Conflicts::Adopt => {
                manifest.adopt(name);
                self.report.add(
                    Severity::Info,
                    shown,
                    "adopted; it stays until a sync with --force",
                );
                return Ok(());
            }
            Conflicts::Refuse if is_adopted || recorded == Some(&digest) => {
                Some((Severity::Warn, "it differs from its source, and stays; --force replaces it"))
            }
            Conflicts::Refuse if is_listed => Some((
                Severity::Fail,
                "both it and its source have changed; merge your edit into the source, or pass --force or --adopt-existing",
            )),
            Conflicts::Refuse => Some((
                Severity::Fail,
                "it exists, and no manifest lists it; pass --force to replace it, or --adopt-existing to keep it",
            )),
        };
        if let Some((severity, why)) = keep {
            self.report.add(severity, shown, why);
            return Ok(());
        }
        if !is_current && recorded != copy.digest.as_ref() {
            self.set_aside(agent, copy)?;
        }
        let origin = format!("from {}", self.project.relative(self.source));
        match (copy.replace_with(&mut self.tx, files)?, &copy.digest) {
            (false, _) => self.report.add(Severity::Skip, shown, "up to date"),
            (true, None) => self.report.changed(Change::Create, shown, origin),
            (true, Some(_)) => self.report.changed(Change::Update, shown, origin),
        }
        manifest.adopted.remove(name);
        manifest.entries.insert(name.clone());
        manifest.digests.insert(name.clone(), digest);
        Ok(())
    }

    fn withdraw(&mut self, agent: Agent, manifest: &mut Manifest, copy: &Installed) -> Result<()> {
        let (name, shown) = (&copy.name, self.project.relative(&copy.path));
        let recorded = manifest.digests.get(name);
        let is_intact = recorded == copy.digest.as_ref();
        let is_the_users = manifest.adopted.contains(name) || (recorded.is_some() && !is_intact);
        if copy.digest.is_some() && is_the_users {
            self.report.add(
                Severity::Warn,
                shown,
                "its source is gone, but it has your changes, and stays",
            );
        } else if copy.digest.is_some() {
            if !is_intact {
                self.set_aside(agent, copy)?;
            }
            copy.remove(&mut self.tx)?;
            self.report.changed(Change::Remove, shown, "its source is gone");
        }
        manifest.forget(name);
        Ok(())
    }

    fn set_aside(&mut self, agent: Agent, copy: &Installed) -> Result<()> {
        if copy.digest.is_none() || self.request.dry_run {
            return Ok(());
        }
        let place = self.aside.join(agent.to_string()).join(&copy.name);
        self.tx.create(&self.aside.with_file_name(".gitignore"), IGNORE_ALL)?;
        copy.copy_to(&mut self.tx, &place)?;
        let kept = format!("what it held is kept in {}", self.project.relative(&place));
        self.report.add(Severity::Info, self.project.relative(&copy.path), kept);
        Ok(())
    }
}

fn real(path: &Utf8Path) -> Utf8PathBuf {
    path.canonicalize_utf8().unwrap_or_else(|_| path.to_owned())
}
