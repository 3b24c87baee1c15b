//! Landlock for a model's commands: writes only to the scope, no network, no reading of credentials.
//!
//! Landlock can only allow whole trees. To leave a path out, its siblings are allowed one by one.

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

pub(super) use self::kernel::is_enforceable;
use super::Writable;
use super::files::holds_secrets;
use crate::base::process::Confinement;
use crate::base::project::Project;
use crate::base::{env, scope};

/// How far below the root credentials are looked for.
const SECRET_DEPTH: usize = 3;
const SECRETS_AT_HOME: [&str; 8] = [
    ".composer/auth.json",
    ".config/composer/auth.json",
    ".config/gh",
    ".docker",
    ".kube",
    ".claude",
    ".codex",
    ".gemini",
];

pub(super) fn confinement(
    project: &Project,
    writable: &Writable,
    scratch: &Utf8Path,
    env_file: Option<&Utf8Path>,
) -> Confinement {
    let hidden = existing(credentials(project).into_iter().chain(env_file.map(Into::into)));
    let layout = &project.layout;
    let own = [&layout.state, &layout.sessions, &layout.recall, &layout.learning, &layout.map];
    let reserved = [".git", ".agent-loop"].map(|name| project.root.join(name));
    let protected = existing(own.into_iter().chain(&reserved).chain(&hidden).cloned());

    let mut write = vec![scratch.to_owned(), "/dev/null".into()];
    write.extend(in_scope(project, writable).iter().flat_map(|path| without(path, &protected)));
    let read = without("/".into(), &hidden);
    Confinement(Box::new(move || kernel::restrict(&read, &write)))
}

fn existing(paths: impl Iterator<Item = Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    paths.filter_map(|path| path.canonicalize_utf8().ok()).collect()
}

/// The fewest trees that cover `tree` and none of `excluded`. A link would allow its target.
fn without(tree: &Utf8Path, excluded: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
    if tree.is_symlink() || excluded.iter().any(|path| tree.starts_with(path)) {
        return Vec::new();
    }
    if !excluded.iter().any(|path| path.starts_with(tree)) {
        return vec![tree.to_owned()];
    }
    let children = tree.read_dir_utf8().into_iter().flatten().flatten();
    children.flat_map(|child| without(child.path(), excluded)).collect()
}

/// The topmost files and folders that the scope covers now, reached without a link.
fn in_scope(project: &Project, writable: &Writable) -> Vec<Utf8PathBuf> {
    let mut found = Vec::new();
    for entry in &writable.entries {
        let fixed = entry.split('/').take_while(|part| !scope::is_glob(part));
        let start: Utf8PathBuf = project.root.join(fixed.collect::<Utf8PathBuf>()).iter().collect();
        if !start.canonicalize_utf8().is_ok_and(|real| real == start) {
            continue;
        }
        let mut walk = WalkDir::new(start).into_iter();
        while let Some(entry) = walk.next() {
            let Some(path) = entry.ok().and_then(path_of) else { continue };
            if path.starts_with(&project.root) && writable.scope.contains(&project.relative(&path))
            {
                if path.is_dir() && !path.is_symlink() {
                    walk.skip_current_dir();
                }
                found.push(path);
            }
        }
    }
    found
}

/// What is committed is no secret, and frameworks do not boot without their committed `.env`.
fn credentials(project: &Project) -> Vec<Utf8PathBuf> {
    let named = |root: &Utf8Path, depth| {
        let is_searched = |entry: &DirEntry| {
            !["vendor", "node_modules", ".git"].iter().any(|name| entry.file_name() == *name)
        };
        let walk = WalkDir::new(root).min_depth(1).max_depth(depth).into_iter();
        let paths = walk.filter_entry(is_searched).flatten().filter_map(path_of);
        paths.filter(|path| holds_secrets(path)).collect::<Vec<_>>()
    };
    let mut found = named(&project.root, SECRET_DEPTH);
    if !found.is_empty()
        && let Some(committed) =
            project.git().and_then(|git| git.files(git.commit("HEAD").ok()??).ok())
    {
        found.retain(|path| !committed.contains_key(project.relative(path).as_str()));
    }
    if let Some(home) = env::var("HOME").map(Utf8PathBuf::from).filter(|home| *home != project.root)
    {
        found
            .extend(named(&home, 1).into_iter().chain(SECRETS_AT_HOME.map(|name| home.join(name))));
    }
    found
}

fn path_of(entry: DirEntry) -> Option<Utf8PathBuf> {
    entry.into_path().try_into().ok()
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::io;

    use camino::Utf8PathBuf;
    use landlock::{
        ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
        RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
    };

    /// Linux 6.7, the first that can refuse TCP.
    const REQUIRED: ABI = ABI::V4;
    /// Adds signals, local sockets and UDP, where the kernel has them.
    const WANTED: ABI = ABI::V10;

    pub(in crate::runner) fn is_enforceable() -> bool {
        std::thread::spawn(|| restrict(&[], &[]).is_ok()).join().unwrap_or(false)
    }

    pub(super) fn restrict(read: &[Utf8PathBuf], write: &[Utf8PathBuf]) -> io::Result<()> {
        let changes = AccessFs::from_write(WANTED) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let restricted = || {
            ruleset()?
                .add_rules(path_beneath_rules(read, AccessFs::ReadFile))?
                .add_rules(path_beneath_rules(write, changes | AccessFs::ReadFile))?
                .restrict_self()
        };
        restricted().map(drop).map_err(io::Error::other)
    }

    fn ruleset() -> Result<RulesetCreated, RulesetError> {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(REQUIRED) | AccessFs::ReadFile)?
            .handle_access(AccessNet::from_all(REQUIRED))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_write(WANTED))?
            .handle_access(AccessNet::from_all(WANTED))?
            .scope(Scope::from_all(WANTED))?
            .create()
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use camino::Utf8PathBuf;

    pub(in crate::runner) fn is_enforceable() -> bool {
        false
    }

    pub(super) fn restrict(_: &[Utf8PathBuf], _: &[Utf8PathBuf]) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
