//! One entry of an agent's folder, as it is on disk.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::digest::{self, Hasher};
use crate::base::store::Transaction;
use crate::base::{json, text};
use crate::init::assets::{self, Files, HOOKS_FILE};
use crate::init::{Kind, setup};

pub(super) struct Installed {
    pub(super) name: String,
    pub(super) path: Utf8PathBuf,
    /// `None` if there is nothing of the user's or of an earlier sync.
    pub(super) digest: Option<String>,
    files: Files,
    /// Codex's `hooks.json` may also hold the hooks of `init setup`. They are kept, and never count.
    is_hook_list: bool,
}

impl Installed {
    pub(super) fn read(kind: Kind, target: &Utf8Path, name: &str) -> Result<Self> {
        let path = target.join(name);
        let files =
            if path.exists() { assets::read_files(&path, |_| true) } else { Ok(Files::new()) };
        let files = files.with_context(|| format!("cannot read {path}"))?;
        let is_hook_list = kind == Kind::Hooks && name == HOOKS_FILE;
        let mut copy = Self { name: name.into(), path, digest: None, files, is_hook_list };
        if !copy.files.is_empty() && copy.without_setup(&copy.files) != Some(Remainder::Nothing) {
            copy.digest = Some(copy.digest_of(&copy.files)?);
        }
        Ok(copy)
    }

    /// The same after a clone has changed the line ends.
    pub(super) fn digest_of(&self, files: &Files) -> Result<String> {
        if let Some(Remainder::Hooks(hooks)) = self.without_setup(files) {
            return Ok(digest::tagged(&digest::of_json(&hooks)?));
        }
        let mut hasher = Hasher::default();
        for (name, file) in files {
            let content = match str::from_utf8(&file.bytes) {
                Ok(text) => digest::sha256(text.replace("\r\n", "\n")),
                Err(_) => digest::sha256(&file.bytes),
            };
            hasher.update(format!("{name}\0{content}\n"));
        }
        Ok(digest::tagged(&hasher.finish()))
    }

    /// Stages only what differs, and says whether anything does.
    pub(super) fn replace_with(&self, tx: &mut Transaction, wanted: &Files) -> Result<bool> {
        let is_current = self.digest == Some(self.digest_of(wanted)?);
        let mut has_changed = false;
        for name in self.files.keys().filter(|name| !wanted.contains_key(*name)) {
            let is_needed =
                |folder: &&Utf8Path| wanted.keys().any(|it| Utf8Path::new(it).starts_with(folder));
            let outermost = Utf8Path::new(name).ancestors().take_while(|up| !is_needed(up)).last();
            tx.remove(&within(&self.path, outermost.map_or(name, Utf8Path::as_str)))?;
            has_changed = true;
        }
        for (name, file) in wanted {
            let path = within(&self.path, name);
            if is_current && is_executable(&path) == is_executable(&file.origin) {
                continue;
            }
            let bytes = if self.has_setup_hooks() {
                setup::with_codex_hooks(&self.path, &text::decode(&file.bytes))?.into()
            } else {
                file.bytes.clone()
            };
            tx.write_like(&path, bytes, &file.origin)?;
            has_changed = true;
        }
        Ok(has_changed)
    }

    pub(super) fn remove(&self, tx: &mut Transaction) -> Result<()> {
        if self.has_setup_hooks() {
            return tx.write(&self.path, setup::with_codex_hooks(&self.path, "")?);
        }
        tx.remove(&self.path)
    }

    pub(super) fn copy_to(&self, tx: &mut Transaction, place: &Utf8Path) -> Result<()> {
        self.files.iter().try_for_each(|(name, file)| {
            tx.write_like(&within(place, name), file.bytes.clone(), &file.origin)
        })
    }

    fn hook_list(&self, files: &Files) -> Option<String> {
        files.get("").filter(|_| self.is_hook_list).map(|file| text::decode(&file.bytes))
    }

    fn has_setup_hooks(&self) -> bool {
        self.hook_list(&self.files).is_some_and(|text| {
            setup::without_codex_hooks(&text).is_ok_and(|rest| rest != Some(text))
        })
    }

    /// `None` for anything but a readable list of hooks.
    fn without_setup(&self, files: &Files) -> Option<Remainder> {
        match setup::without_codex_hooks(&self.hook_list(files)?).ok()? {
            Some(rest) => serde_json::from_str(&rest).ok().map(Remainder::Hooks),
            None => Some(Remainder::Nothing),
        }
    }
}

#[derive(PartialEq)]
enum Remainder {
    Nothing,
    Hooks(json::Unknown),
}

fn within(entry: &Utf8Path, name: &str) -> Utf8PathBuf {
    if name.is_empty() { entry.to_owned() } else { entry.join(name) }
}

#[cfg(unix)]
fn is_executable(path: &Utf8Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Utf8Path) -> bool {
    false
}
