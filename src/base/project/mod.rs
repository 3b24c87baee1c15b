//! The project that a command works on: its root, settings, folders and clock.

mod config;
mod layout;
mod root;
mod state;

use anyhow::{Context, Result};
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

pub(crate) use self::config::{Approvals, CONFIG_FILE, Config, Policy, StandingApproval};
pub(crate) use self::layout::Layout;
pub(crate) use self::state::StateFiles;
use crate::base::clock::Time;
use crate::base::error::{Hint, hint_of, refuse};
use crate::base::git::{self, Git};
use crate::base::ids::Actor;
use crate::base::store::Transaction;
use crate::base::{env, scope};

#[derive(Clone, Debug)]
pub(crate) struct Project {
    /// Absolute, with links resolved.
    pub(crate) root: Utf8PathBuf,
    /// What typed paths are relative to.
    pub(crate) cwd: Utf8PathBuf,
    pub(crate) config: Config,
    /// A command's flags may overwrite its folders.
    pub(crate) layout: Layout,
    /// Otherwise the clock is read anew each time: a command can run for an hour.
    pinned_time: Option<Time>,
}

impl Project {
    /// Finds the project around `directory` (`-C`), or around the working directory.
    pub(crate) fn open(directory: Option<&Utf8Path>) -> Result<Self> {
        let cwd = root::resolve(directory)?;
        let root = root::find(&cwd, directory.is_some());
        Self::at(root, cwd)
    }

    /// Like [`Self::open`], for a PHP project that may lie in a subfolder and have no state yet.
    pub(crate) fn open_to_set_up(directory: Option<&Utf8Path>) -> Result<Self> {
        let cwd = root::resolve(directory)?;
        Self::at(root::find_to_set_up(&cwd, directory.is_some()), cwd)
    }

    /// Like [`Self::open`], but unreadable settings give way to the defaults, and their error comes along.
    pub(crate) fn open_leniently(
        directory: Option<&Utf8Path>,
    ) -> Result<(Self, Option<anyhow::Error>)> {
        let cwd = root::resolve(directory)?;
        let root = root::find(&cwd, directory.is_some());
        match Config::load(&root) {
            Ok(config) => Ok((Self::with(root, cwd, config)?, None)),
            Err(error) => Ok((Self::with(root, cwd, Config::default())?, Some(error))),
        }
    }

    /// The project whose root is exactly the existing folder `root`.
    pub(crate) fn at(root: Utf8PathBuf, cwd: Utf8PathBuf) -> Result<Self> {
        let config = Config::load(&root)?;
        Self::with(root, cwd, config)
    }

    fn with(root: Utf8PathBuf, cwd: Utf8PathBuf, config: Config) -> Result<Self> {
        let layout = Layout::find(&root, &config.paths);
        let project = Self { root, cwd, config, layout, pinned_time: Time::pinned()? };
        // So that readers, too, never see half of a killed command's change.
        if project.layout.scratch.exists() {
            let _ = project.transaction();
        }
        Ok(project)
    }

    pub(crate) fn now(&self) -> Time {
        self.pinned_time.clone().unwrap_or_else(Time::now)
    }

    /// Takes the project's write lock. One at a time: a second one would wait for the first.
    pub(crate) fn transaction(&self) -> Result<Transaction> {
        Transaction::begin(&self.root, &self.layout.scratch)
    }

    /// The repository around the project, if there is one.
    pub(crate) fn git(&self) -> Option<Git> {
        Git::around(&self.root)
    }

    /// `--by`, else `AGENT_LOOP_ACTOR`, else git's `user.name`.
    pub(crate) fn actor_if_known(&self, by: Option<&Actor>) -> Option<Actor> {
        by.cloned().or_else(|| Self::default_actor(self.git().as_ref()))
    }

    pub(crate) fn default_actor(git: Option<&Git>) -> Option<Actor> {
        env::var("AGENT_LOOP_ACTOR").or_else(|| git?.setting("user.name"))?.parse().ok()
    }

    /// Like [`Self::actor_if_known`], for a record that must name someone.
    pub(crate) fn actor(&self, by: Option<&Actor>) -> Result<Actor> {
        self.actor_if_known(by)
            .context("--by is missing, and there is no default name")
            .hint("pass --by NAME, or set AGENT_LOOP_ACTOR or git's user.name")
    }

    /// A typed path, made absolute.
    pub(crate) fn typed_path(&self, typed: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        without_dots(&self.cwd.join(typed))
    }

    /// A typed file, folder or glob as the state files store it: relative to the root.
    pub(crate) fn typed_entry(&self, typed: &str) -> Result<String> {
        let path = self.typed_path(scope::with_slashes(typed.trim()));
        let through_link = || {
            let entry =
                path.ancestors().find(|up| up.canonicalize_utf8().is_ok_and(|up| up == self.root));
            path.strip_prefix(entry?).ok()
        };
        // The PHP tool reads `/src` as `src`.
        let from_root = || {
            let below = Utf8Path::new(typed.trim().strip_prefix('/')?);
            self.root.join(below).exists().then_some(below)
        };
        let inside = path.strip_prefix(&self.root).ok().or_else(through_link).or_else(from_root);
        let Some(entry) = inside.and_then(|inside| scope::normalize(inside.as_str())) else {
            refuse!(Forbidden, "`{typed}` lies outside the project"; "name a path below {}", self.root);
        };
        let keeps_slash = typed.trim().ends_with('/') && entry != ".";
        Ok(if keeps_slash { entry + "/" } else { entry })
    }

    /// Several typed entries. A blank one is dropped: it must not come to mean the whole folder.
    pub(crate) fn typed_entries(&self, typed: &[String]) -> Result<Vec<String>> {
        crate::base::text::tidy_list(typed).iter().map(|entry| self.typed_entry(entry)).collect()
    }

    /// Like [`Self::typed_entries`], for a task's scope: in a monorepo it may name a sibling package.
    pub(crate) fn typed_scope(&self, typed: &[String]) -> Result<Vec<String>> {
        let sibling = |entry: &str| {
            let (git, path) = (self.git()?, self.typed_path(entry));
            let from_top = path.strip_prefix(git.top()).ok()?;
            (!self.root.starts_with(&path)).then(|| git.path_from_root(from_top.as_str()))
        };
        let entry = |typed: &String| {
            // As we show a name that is not UTF-8.
            let is_a_name = typed.contains('\\') && exists(&self.cwd, typed);
            let typed = if is_a_name { scope::entry_for(typed) } else { typed.clone() };
            let entry = self.typed_entry(&typed).or_else(|e| sibling(&typed).ok_or(e))?;
            Ok(self.with_literal_names(&entry))
        };
        crate::base::text::tidy_list(typed).iter().map(entry).collect()
    }

    /// As far as `entry` names a file or folder that exists, it is that one and no glob.
    fn with_literal_names(&self, entry: &str) -> String {
        let mut starts = Utf8Path::new(entry).ancestors().map(Utf8Path::as_str);
        let existing = starts.find(|start| exists(&self.root, start)).unwrap_or_default();
        scope::entry_for(existing) + entry.strip_prefix(existing).unwrap_or_default()
    }

    /// A path from the root as it must be typed in the working directory.
    pub(crate) fn as_typed(&self, path: &str) -> String {
        typed_from(self.depth(), path)
    }

    /// How many folders the working directory lies below the root.
    pub(crate) fn depth(&self) -> usize {
        self.cwd.strip_prefix(&self.root).map_or(0, |below| below.iter().count())
    }

    /// `path` as it is shown and stored: relative to the root where it lies beneath it.
    pub(crate) fn relative(&self, path: &Utf8Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside == "" => ".".into(),
            Ok(inside) => inside.iter().collect::<Vec<_>>().join("/"),
            Err(_) => path.to_string(),
        }
    }

    /// An error and its hint on one line, with relative paths, for a report that goes on.
    pub(crate) fn describe(&self, error: &anyhow::Error) -> String {
        let message = shorten_paths(&format!("{error:#}"), &self.root);
        match hint_of(error) {
            Some(hint) => format!("{message}; {hint}"),
            None => message,
        }
    }
}

/// A path from the root as it must be typed `depth` folders below it.
pub(crate) fn typed_from(depth: usize, path: &str) -> String {
    let lead = if depth == 0 && path.starts_with('-') { "./".into() } else { "../".repeat(depth) };
    lead + path
}

/// `message` with the paths beneath `root` made relative.
pub(crate) fn shorten_paths(message: &str, root: &Utf8Path) -> String {
    match root.parent() {
        Some(_) => message.replace(&format!("{root}{}", std::path::MAIN_SEPARATOR), ""),
        None => message.to_owned(),
    }
}

fn exists(folder: &Utf8Path, path: &str) -> bool {
    git::on_disk(folder, path).symlink_metadata().is_ok()
}

fn without_dots(path: &Utf8Path) -> Utf8PathBuf {
    let mut clean = Utf8PathBuf::new();
    for part in path.components() {
        match part {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(clean.pop()),
            part => clean.push(part),
        }
    }
    clean
}
