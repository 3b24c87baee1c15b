//! A project's own skills, subagents and hooks: read, checked, and shaped for each agent.

mod hooks;
mod subagent;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

pub(super) use self::hooks::HOOKS_FILE;
use self::subagent::Subagent;
use super::settings::{Agent, Kind, Settings};
use super::{Line, Report};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::refuse;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::{store, text};

/// The files of one asset by their paths within it. An asset that is one file has the empty path.
pub(super) type Files = BTreeMap<String, File>;

#[derive(Clone, Debug)]
pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    /// The source file, from which a copy takes its permissions.
    pub(super) origin: Utf8PathBuf,
}

#[derive(Debug)]
enum Asset {
    Copied(Files),
    Subagent(Subagent, Utf8PathBuf),
}

/// All that one source folder holds, by name.
#[derive(Debug, Default)]
pub(super) struct Assets {
    valid: BTreeMap<String, Asset>,
    pub(super) faults: Vec<Diagnostic>,
}

impl Assets {
    /// One faulty asset hides no other.
    pub(super) fn read(project: &Project, kind: Kind, root: &Utf8Path) -> Self {
        let found = match kind {
            Kind::Skills => skills(project, root),
            Kind::Subagents => subagents(root),
            Kind::Hooks => hooks::read(root),
        };
        let mut assets = Self::default();
        for (name, asset) in found.unwrap_or_else(|error| vec![(String::new(), Err(error))]) {
            let topic = format!("{kind} {name}");
            let fault = |message| Diagnostic::fail(topic.trim_end(), message);
            match asset {
                Ok(asset) if !assets.valid.contains_key(&name) => {
                    assets.valid.insert(name, asset);
                }
                Ok(_) => assets.faults.push(fault("two files have this name".into())),
                Err(error) => assets.faults.push(fault(project.describe(&error))),
            }
        }
        assets
    }

    pub(super) fn len(&self) -> usize {
        self.valid.len() + self.faults.len()
    }

    pub(super) fn report_faults(&self, report: &mut Report) {
        report.lines.extend(self.faults.iter().cloned().map(Line::Checked));
    }

    /// What `agent` is to have, by its path in the agent's folder.
    pub(super) fn for_agent(&self, agent: Agent) -> BTreeMap<String, Files> {
        let entry = |(name, asset): (&String, &Asset)| match asset {
            Asset::Copied(files) => (name.clone(), files.clone()),
            Asset::Subagent(subagent, origin) => {
                let file = File { bytes: subagent.render(agent).into(), origin: origin.clone() };
                (Subagent::file_name(name, agent), [(String::new(), file)].into())
            }
        };
        self.valid.iter().map(entry).collect()
    }
}

/// Checks the sources of each kind, and that `agent` takes them.
pub(crate) fn validate(
    project: &Project,
    settings: &Settings,
    kinds: &[Kind],
    agent: Option<&str>,
) -> Result<Report> {
    let mut report = settings.remarks.clone();
    let agent = agent.filter(|name| !name.trim().eq_ignore_ascii_case("all"));
    let agent = agent.map(|name| settings.agent(name, &mut report)).transpose()?;
    for &kind in kinds {
        match agent.filter(|agent| agent.target(project, kind).is_none()) {
            Some(agent) if kinds.len() == 1 => return no_target(project, agent, kind),
            Some(agent) => {
                report.add(Severity::Skip, kind, format_args!("{agent} takes none"));
                continue;
            }
            None => {}
        }
        let root = &settings.source(kind).folder;
        let (assets, root) = (Assets::read(project, kind, root), project.relative(root));
        assets.report_faults(&mut report);
        match assets.len() {
            0 => report.add(Severity::Warn, kind, format_args!("there are none in {root}")),
            count if assets.faults.is_empty() => {
                report.add(Severity::Ok, kind, format_args!("{count} valid in {root}"));
            }
            _ => {}
        }
    }
    Ok(report)
}

pub(super) fn no_target<T>(project: &Project, agent: Agent, kind: Kind) -> Result<T> {
    let takers = Agent::ALL.into_iter().filter(|agent| agent.target(project, kind).is_some());
    let takers: Vec<_> = takers.map(|agent| agent.to_string()).collect();
    refuse!(Invalid, "{kind} cannot be installed for {agent}"; "name one of: {}", takers.join(", "))
}

/// The file or folder at `path`, as it is now. Links may lead anywhere that `may_read` allows.
pub(super) fn read_files(path: &Utf8Path, may_read: impl Fn(&Utf8Path) -> bool) -> Result<Files> {
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true) {
        let entry = entry?;
        let origin = Utf8Path::from_path(entry.path()).context("a file's name is not UTF-8")?;
        if entry.path_is_symlink() {
            ensure!(
                may_read(&origin.canonicalize_utf8()?),
                "the link {origin} leads out of the project"
            );
        }
        if !entry.file_type().is_dir() {
            let inside = origin.strip_prefix(path)?.iter().collect::<Vec<_>>().join("/");
            let bytes = store::read_bytes(origin)?.unwrap_or_default();
            files.insert(inside, File { bytes, origin: origin.to_owned() });
        }
    }
    Ok(files)
}

type Found = Vec<(String, Result<Asset>)>;

fn skills(project: &Project, root: &Utf8Path) -> Result<Found> {
    let real_root = root.canonicalize_utf8().unwrap_or_else(|_| root.to_owned());
    let skill = |folder: &Utf8Path, name: &str| {
        ensure!(
            is_plain_name(name),
            "a name has only letters, digits, `.`, `_` and `-`, and starts with a letter or digit"
        );
        let files =
            read_files(folder, |to| to.starts_with(&project.root) || to.starts_with(&real_root))?;
        let is_filled = |file: &File| !text::decode(&file.bytes).trim().is_empty();
        ensure!(files.get("SKILL.md").is_some_and(is_filled), "{folder}/SKILL.md is blank");
        Ok(Asset::Copied(files))
    };
    let mut found = Found::new();
    for entry in store::if_exists(root.read_dir_utf8())?.into_iter().flatten() {
        let entry = entry?;
        if entry.path().join("SKILL.md").exists() {
            found.push((entry.file_name().into(), skill(entry.path(), entry.file_name())));
        }
    }
    found.order_by(|a, b| a.0.cmp(&b.0));
    Ok(found)
}

fn subagents(root: &Utf8Path) -> Result<Found> {
    let subagent = |path: Utf8PathBuf| {
        let stem = path.file_stem().unwrap_or_default();
        let name = stem.strip_suffix(".agent").unwrap_or(stem).to_owned();
        let read = store::read_text(&path)
            .and_then(|text| Subagent::parse(&name, &text.unwrap_or_default()))
            .with_context(|| path.clone());
        (name, read.map(|subagent| Asset::Subagent(subagent, path)))
    };
    Ok(store::files_in(root, "md")?.into_iter().map(subagent).collect())
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
