//! Files that no scope opens to an agent, and the one that it may not read.

use camino::Utf8Path;

use crate::base::host_files::{HOOK_SETTINGS, HOST_FOLDERS};
use crate::base::project::{CONFIG_FILE, Project, StateFiles};
use crate::base::scope::{self, Scope};
use crate::init::LAUNCHER;

const ANSWER_KEY: &str = "verification-key.json";
/// What an agent is asked to fill in.
const SHEETS: [&str; 3] =
    ["agent-result.json", "recall-log.draft.json", "feedback-assessment.draft.json"];
const POLICY: [&str; 2] = [CONFIG_FILE, ".agent-loop/allowed_signers"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protected {
    Contract,
    Evidence,
    Guidance,
    Policy,
    HookSettings,
}

impl Protected {
    /// What the file or folder `path`, which is absolute, is part of.
    pub(super) fn of(project: &Project, path: &Utf8Path) -> Option<Self> {
        // A file system may ignore case.
        let lower = |path: &Utf8Path| path.as_str().replace('\\', "/").to_lowercase();
        let (layout, whole) = (&project.layout, lower(path));
        let within = |folder: &Utf8Path| scope::is_within(&whole, &lower(folder));
        let learning = |folder: &str| within(&layout.learning.join(folder));
        let is_state = || StateFiles::of(project).contains(&project.relative(path));
        if Self::is_hook_setting(path) || within(project.root.join(LAUNCHER).parent()?) {
            Some(Self::HookSettings)
        } else if POLICY.iter().any(|file| within(&project.root.join(file))) {
            Some(Self::Policy)
        } else if within(&layout.contracts()) || within(&layout.risks()) {
            Some(Self::Contract)
        } else if path.file_name().is_some_and(|name| SHEETS.contains(&name)) {
            None
        } else if [layout.logs(), layout.runs(), layout.edits(), layout.cache()]
            .iter()
            .any(|folder| within(folder))
            || (within(&layout.sessions) && matches!(path.extension(), Some("json" | "jsonl")))
            || (within(&layout.recall) && is_state())
        {
            Some(Self::Evidence)
        } else if ["proposals", "constraints", "history", "config.json"].into_iter().any(learning) {
            (!learning("proposals/candidate")).then_some(Self::Guidance)
        } else {
            None
        }
    }

    /// Like [`Self::of`], for something that goes away with all that is in it.
    pub(super) fn of_removed(project: &Project, path: &Utf8Path) -> Option<Self> {
        let holds = |inner: &Utf8Path| inner.starts_with(path) && inner.exists();
        let is_host_folder = path.file_name().is_some_and(|name| HOST_FOLDERS.contains(&name));
        Self::of(project, path)
            .or_else(|| is_host_folder.then_some(Self::HookSettings))
            .or_else(|| {
                let mut settings = HOOK_SETTINGS.iter().map(|name| project.root.join(name));
                let is_below_root = path != project.root && path.starts_with(&project.root);
                (is_below_root && settings.any(|file| holds(&file))).then_some(Self::HookSettings)
            })
            .or_else(|| holds(&project.layout.contracts()).then_some(Self::Contract))
            .or_else(|| holds(&project.root.join(CONFIG_FILE)).then_some(Self::Policy))
            .or_else(|| holds(&project.layout.learning.join("proposals")).then_some(Self::Guidance))
    }

    pub(super) fn is_hook_setting(path: &Utf8Path) -> bool {
        let whole = path.as_str().replace('\\', "/").to_lowercase() + "/";
        HOOK_SETTINGS.iter().any(|setting| whole.contains(&format!("/{setting}/")))
    }

    pub(super) fn objection(self, shown: &str) -> String {
        let (what, way) = match self {
            Self::Contract => (
                "part of a task's contract or receipt",
                "Propose a change with `agent-loop workflow amend`.",
            ),
            Self::Evidence => (
                "a record that agent-loop keeps itself",
                "Run the command that makes it, such as `agent-loop workflow validate`.",
            ),
            Self::Guidance => (
                "guidance that people decide on",
                "Record what you learned with `agent-loop learn finding-create`.",
            ),
            Self::Policy => ("this project's policy", "Ask a person to change it."),
            Self::HookSettings => ("a coding agent's hook settings", "Ask a person to change it."),
        };
        format!("{shown} is {what}, and an agent may not change it. {way}")
    }
}

/// Whether reading `path` shows an edit's answer key. It may be a glob, or a folder to search.
pub(super) fn shows_answer_key(project: &Project, path: &Utf8Path, searches: bool) -> bool {
    let homes = [project.layout.edits(), project.layout.recall.clone()];
    let Some(home) = homes.iter().find(|home| path.starts_with(home)) else { return false };
    if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(ANSWER_KEY)) {
        return true;
    }
    let pattern = project.relative(path);
    if !searches && !scope::is_glob(&pattern) {
        return false;
    }
    let covered = Scope::of_shell_pattern(&pattern).unwrap_or_default();
    let files = walkdir::WalkDir::new(home).into_iter().flatten();
    files.filter(|file| file.file_name() == ANSWER_KEY).any(|key| {
        Utf8Path::from_path(key.path()).is_some_and(|key| covered.contains(&project.relative(key)))
    })
}
