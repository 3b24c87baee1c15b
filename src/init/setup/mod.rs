//! Wiring agent-loop into a coding agent's project files, and taking it out again.

mod json_edit;
mod launcher;
mod managed_text;
mod originals;
mod piece;
mod wiring;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;

pub(crate) use self::launcher::LAUNCHER;
use self::launcher::Program;
use self::originals::Originals;
use self::piece::{Edited, Piece};
pub(super) use self::wiring::trust_step;
use super::{Change, Event, Host, Report};
use crate::base::diagnostic::Severity;
use crate::base::git::Snapshot;
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::step::Step;
use crate::base::store::{self, Transaction};
use crate::base::text::{self, Encoding};

const NOT_ON_PATH: &str =
    "it is not on PATH, where hosts look for it; until it is, their hooks deny every tool call";

#[derive(Debug)]
pub(crate) struct Setup<'a> {
    pub(crate) hosts: &'a [Host],
    pub(crate) remove: bool,
    pub(crate) dry_run: bool,
}

pub(crate) fn setup(project: &Project, request: &Setup<'_>) -> Result<Report> {
    let mut report = change_files(project, request)?;
    if request.dry_run {
        report.mark_as_dry_run();
    } else if request.remove {
        report.add(Severity::Ok, "setup", "agent-loop is taken out");
    } else {
        report.add(Severity::Ok, "setup", "done; commit these files before you plan a task");
        if !project.root.join(CONFIG_FILE).exists() {
            let detail = format!("there is none yet; `{}` writes one", Step::Scaffold);
            report.add(Severity::Info, "policy", detail);
        }
        report_host_steps(project, request.hosts, &mut report);
    }
    Ok(report)
}

/// Changes every file or none. What the user wrote stays, and so does what they changed of ours.
pub(super) fn change_files(project: &Project, request: &Setup<'_>) -> Result<Report> {
    let mut tx = project.transaction()?;
    let mut files = pieces_by_file(project, request.hosts, request.remove);
    let mut report = Report::default();
    if request.remove {
        let stays = |host: &Host| !request.hosts.contains(host) && is_wired(project, *host);
        let staying: Vec<_> = Host::ALL.into_iter().filter(stays).collect();
        let shared = pieces_by_file(project, &staying, false);
        files.retain(|path, _| !shared.contains_key(path));
        if staying.is_empty() {
            launcher::remove(project, &mut tx, &mut report)?;
        }
    } else if Program::of(project) != Program::OnPath {
        launcher::write(project, &mut tx, &mut report)?;
    }
    let mut originals = Originals::read(project);
    for (path, pieces) in &files {
        let file = File { project, path, pieces };
        file.change(&mut tx, &mut originals, request.remove, &mut report)
            .with_context(|| format!("cannot edit {path}"))?;
    }
    if request.dry_run {
        return Ok(report);
    }
    originals.save(&mut tx)?;
    tx.commit()?;
    if request.remove {
        let others = [originals.folder, project.root.join(LAUNCHER)];
        files.keys().chain(&others).for_each(|gone| prune(project, gone));
    }
    Ok(report)
}

/// Whether the host's settings call our hook for `event`.
pub(super) fn calls_hook(project: &Project, host: Host, event: Event) -> bool {
    let text = store::read_text(&project.root.join(wiring::hook_file(host))).ok().flatten();
    text.is_some_and(|text| match host {
        Host::Opencode => text.contains(&format!("\"{event}\"")),
        _ => text.contains(&wiring::hook_words(host, event)),
    })
}

pub(super) fn is_wired(project: &Project, host: Host) -> bool {
    host.events().iter().any(|event| calls_hook(project, host, *event))
}

/// Codex's `hooks.json` without our hooks; `None` if it has nothing else.
pub(super) fn without_codex_hooks(text: &str) -> Result<Option<String>> {
    Ok(piece::take_out(&wiring::hooks(Host::Codex, &Program::OnPath), text)?.text)
}

/// `text` with our hooks, in the form that Codex's `file` has them now.
pub(super) fn with_codex_hooks(file: &Utf8Path, text: &str) -> Result<String> {
    let root = file.ancestors().nth(2).unwrap_or(file);
    let hooks = wiring::hooks(Host::Codex, &Program::named_in(root, file));
    Ok(piece::put_in(&hooks, Some(text))?.text.unwrap_or_default())
}

/// Hosts share some files, by name or through links.
fn pieces_by_file(
    project: &Project,
    hosts: &[Host],
    remove: bool,
) -> IndexMap<Utf8PathBuf, Vec<Piece>> {
    let mut files = IndexMap::<_, Vec<_>>::new();
    let program = Program::of(project);
    for host in hosts {
        for (place, (names, pieces)) in wiring::of(*host, &program).into_iter().enumerate() {
            let paths = names.iter().map(|name| real_path(project, name));
            let mut chosen: Vec<_> = paths.clone().filter(|path| path.exists()).collect();
            if !remove {
                chosen = chosen.into_iter().chain(paths).take(1).collect();
            }
            for path in chosen {
                // The install may have changed since the entries were written.
                let as_written = || wiring::of(*host, &Program::named_in(&project.root, &path));
                let old = remove.then(as_written).and_then(|files| files.into_iter().nth(place));
                files
                    .entry(path)
                    .or_insert_with(|| old.map_or_else(|| pieces.clone(), |old| old.1));
            }
        }
    }
    files
}

/// Follows a link that stays in the project, as from CLAUDE.md to AGENTS.md. Others are refused later.
fn real_path(project: &Project, name: &str) -> Utf8PathBuf {
    let path = project.root.join(name);
    let real = path.ancestors().find_map(|up| {
        let (real, rest) = (up.canonicalize_utf8().ok()?, path.strip_prefix(up).ok()?);
        Some(real.join(rest).components().collect::<Utf8PathBuf>())
    });
    let is_safe = |real: &Utf8PathBuf| {
        real.strip_prefix(&project.root).is_ok_and(|inside| !inside.starts_with(".git"))
    };
    real.filter(is_safe).unwrap_or(path)
}

struct File<'a> {
    project: &'a Project,
    path: &'a Utf8Path,
    pieces: &'a [Piece],
}

impl File<'_> {
    fn change(
        &self,
        tx: &mut Transaction,
        originals: &mut Originals,
        remove: bool,
        report: &mut Report,
    ) -> Result<()> {
        let name = self.project.relative(self.path);
        let bytes = tx.read(self.path)?;
        let (old, encoding) = bytes.as_deref().map(Encoding::decode).unzip();
        let old = old.as_deref();
        let Edited { text: mut new, kept } = match old {
            Some(old) if remove => piece::take_out(self.pieces, old)?,
            _ => piece::put_in(self.pieces, old)?,
        };
        for what in &kept {
            report.add(
                Severity::Warn,
                &name,
                format_args!("its {what} has your changes, and stays"),
            );
        }
        let what = text::tidy_list(self.pieces.iter().map(Piece::label)).join(", ");
        if new.as_deref() == old {
            if !remove && kept.is_empty() {
                report.add(Severity::Skip, &name, format_args!("{what}, already there"));
            }
            return Ok(());
        }
        if remove {
            new = originals.restore(&name, new);
        } else if let Some((old, new)) = old.zip(new.as_deref()) {
            let remainder = |text| piece::take_out(self.pieces, text).map(|edited| edited.text);
            if remainder(old)?.as_deref() == Some(old) {
                originals.remember(&name, old, remainder(new)?.as_deref());
            }
        }
        match &new {
            Some(new) => tx.write(self.path, encoding.unwrap_or_default().encode(new))?,
            None => tx.remove(self.path)?,
        }
        match (old, new) {
            (None, _) => report.changed(Change::Create, name, what),
            (_, None) => report.changed(Change::Remove, name, what),
            _ if remove => report.changed(Change::Update, name, format_args!("without our {what}")),
            _ => report.changed(Change::Update, name, what),
        }
        Ok(())
    }
}

/// What is left for the user to do before the hooks run.
pub(super) fn report_host_steps(project: &Project, hosts: &[Host], report: &mut Report) {
    report_ignored(project, hosts, report);
    report_not_on_path(project, hosts, report);
    for host in hosts {
        if let Some(step) = trust_step(*host) {
            report.ask_user(host, step);
        }
    }
}

pub(super) fn report_not_on_path(project: &Project, hosts: &[Host], report: &mut Report) {
    let program = |host: &Host| {
        Program::named_in(&project.root, &project.root.join(wiring::hook_file(*host)))
    };
    let mut programs = hosts.iter().map(program).chain([Program::of(project)]);
    if programs.any(|program| program == Program::OnPath) && which::which("agent-loop").is_err() {
        report.add(Severity::Warn, "agent-loop", NOT_ON_PATH);
    }
}

/// A file that git ignores reaches no clone and no worktree, where the host then runs unchecked.
pub(super) fn report_ignored(project: &Project, hosts: &[Host], report: &mut Report) {
    let Some(git) = project.git() else { return };
    let files = pieces_by_file(project, hosts, false).into_keys();
    let files = files.chain([project.root.join(LAUNCHER)]).filter(|path| path.exists());
    let names: Vec<_> = files.map(|path| project.relative(&path)).collect();
    let is_other = |path: &str| !names.iter().any(|name| name == path);
    let Ok(seen) = Snapshot::take(&project.root, Some(&git), &is_other) else { return };
    for name in names.iter().filter(|name| !seen.files.contains_key(name.as_str())) {
        let add = format!("git add -f {}", text::shell_word(name));
        let detail = format!("git ignores it, so no clone or worktree gets it; run `{add}`");
        report.add(Severity::Warn, name, detail);
    }
}

/// Removes the folders that held only `gone`.
fn prune(project: &Project, gone: &Utf8Path) {
    let folders = gone.ancestors().skip(1).take_while(|up| *up != project.root);
    for folder in folders.filter(|up| up.starts_with(&project.root)) {
        let _ = fs_err::remove_dir(folder);
    }
}
