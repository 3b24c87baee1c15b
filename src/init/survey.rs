//! What a project and this machine show of how the project is worked on.

use camino::Utf8Path;

use super::trust::CiHost;
use super::{Host, setup, test_command};
use crate::base::composer::Manifest;
use crate::base::project::Project;
use crate::board::{Board, Prefix};

/// Each host, the files that it leaves in a project, and its program. `AGENTS.md` is anyone's.
const HOST_SIGNS: [(Host, &[&str], &str); 6] = [
    (Host::Claude, &[".claude", "CLAUDE.md"], "claude"),
    (Host::Codex, &[".codex"], "codex"),
    (Host::Gemini, &[".gemini", "GEMINI.md"], "gemini"),
    (Host::Copilot, &[".github/copilot-instructions.md", ".github/instructions"], "copilot"),
    (Host::Opencode, &[".opencode", "opencode.json", "opencode.jsonc"], "opencode"),
    (Host::Cursor, &[".cursor", ".cursorrules"], "cursor-agent"),
];
/// Signs that the pipeline runs on a service for which we write no job.
const OTHER_CI: [&str; 5] =
    ["bitbucket-pipelines.yml", "Jenkinsfile", ".circleci", "azure-pipelines.yml", ".buildkite"];
const MAX_PREFIX_LETTERS: usize = 8;

/// What `init project` sets up. `None` stands for something that cannot be seen.
#[derive(Debug)]
pub(crate) struct Survey {
    pub(crate) prefix: Prefix,
    pub(crate) checks: Option<Vec<String>>,
    pub(crate) hosts: Option<Vec<Host>>,
    pub(crate) ci: Option<Vec<CiHost>>,
}

impl Survey {
    pub(crate) fn of(project: &Project) -> anyhow::Result<Self> {
        let prefix = match Board::find(project)? {
            Some(board) => board.prefix().clone(),
            None => new_prefix(&project.root).parse()?,
        };
        let in_policy = filled(project.config.policy.checks.clone());
        let checks = in_policy.or_else(|| Some(vec![test_command::find(&project.root)?.into()]));
        Ok(Self { prefix, checks, hosts: hosts(project), ci: ci(project) })
    }
}

/// The package's name as a word, or its initials: `SHOP`, `OMS` for `order-management-system`.
fn new_prefix(root: &Utf8Path) -> String {
    let package = Manifest::of(root).name;
    // An application keeps the name of the skeleton that it was made from.
    let is_skeleton = ["laravel/", "symfony/"].iter().any(|vendor| package.starts_with(vendor));
    let own = package.split_once('/').filter(|_| !is_skeleton).map(|(_, name)| name);
    let name = own.or(root.file_name()).unwrap_or_default().to_ascii_uppercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| word.starts_with(char::is_alphabetic)).collect();
    let prefix = match words.as_slice() {
        [] => "TASK".into(),
        [word] => (*word).to_owned(),
        _ => words.iter().filter_map(|word| word.chars().next()).collect(),
    };
    prefix.chars().take(MAX_PREFIX_LETTERS).collect()
}

/// Those that are wired already or that the project shows, else those that are installed here.
fn hosts(project: &Project) -> Option<Vec<Host>> {
    let having = |is_seen: &dyn Fn(Host, &[&str], &str) -> bool| {
        let seen = HOST_SIGNS.iter().filter(|(host, files, name)| is_seen(*host, files, name));
        filled(seen.map(|sign| sign.0).collect())
    };
    having(&|host, files, _| {
        setup::is_wired(project, host) || files.iter().any(|file| project.root.join(file).exists())
    })
    .or_else(|| having(&|_, _, program| which::which(program).is_ok()))
}

/// By the pipeline files, else by the address of `origin`.
fn ci(project: &Project) -> Option<Vec<CiHost>> {
    let Some(git) = project.git() else { return Some(Vec::new()) };
    let has = |file: &&str| git.top().join(file).exists();
    let origin = git.setting("remote.origin.url").unwrap_or_default();
    let address = origin.rsplit("://").next().unwrap_or_default();
    let server = address.split(['/', ':']).find(|part| part.contains('.')).unwrap_or_default();
    // A package that moved to GitLab may still have the workflows of its first home.
    if has(&".gitlab-ci.yml") || server.contains("gitlab") {
        Some(vec![CiHost::Gitlab])
    } else if has(&".github/workflows") {
        Some(vec![CiHost::Github])
    } else if OTHER_CI.iter().any(has) {
        Some(Vec::new())
    } else {
        server.contains("github").then(|| vec![CiHost::Github])
    }
}

fn filled<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}
