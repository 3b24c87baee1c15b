//! Where a project keeps its own skills, subagents and hooks, and what it calls each agent.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::Value;

use super::Report;
use crate::base::diagnostic::Severity;
use crate::base::error::refuse;
use crate::base::json::{self, display_as_json_name};
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::{env, store};

/// A kind of asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Skills,
    Subagents,
    Hooks,
}
display_as_json_name!(Kind);

impl Kind {
    pub(crate) const ALL: [Self; 3] = [Self::Skills, Self::Subagents, Self::Hooks];
}

/// Other names of agents.
pub(super) const ALIASES: [(&str, Agent); 6] = [
    ("openai-codex", Agent::Codex),
    ("claude-code", Agent::Claude),
    ("github-copilot", Agent::Copilot),
    ("agy", Agent::Antigravity),
    ("google-antigravity", Agent::Antigravity),
    ("gemini-cli", Agent::Gemini),
];

/// An agent that the `sync-` commands copy assets for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Agent {
    Codex,
    Claude,
    Copilot,
    Antigravity,
    Gemini,
}
display_as_json_name!(Agent);

impl Agent {
    pub(super) const ALL: [Self; 5] =
        [Self::Codex, Self::Claude, Self::Copilot, Self::Antigravity, Self::Gemini];

    /// The folder in which the agent looks for assets of this kind, if it does.
    pub(super) fn target(self, project: &Project, kind: Kind) -> Option<Utf8PathBuf> {
        let codex_home = || env::var("CODEX_HOME").unwrap_or_else(|| ".codex".into());
        let (variable, usual) = match (self, kind) {
            (Self::Codex, Kind::Skills) => ("CODEX_SKILLS_DIR", codex_home() + "/skills"),
            (Self::Codex, Kind::Hooks) => ("CODEX_HOME", codex_home()),
            (Self::Claude, Kind::Skills) => ("CLAUDE_SKILLS_DIR", ".claude/skills".into()),
            (Self::Copilot, Kind::Skills) => ("COPILOT_SKILLS_DIR", ".github/skills".into()),
            (Self::Copilot, Kind::Subagents) => ("COPILOT_AGENTS_DIR", ".github/agents".into()),
            (Self::Antigravity, Kind::Skills) => {
                ("ANTIGRAVITY_SKILLS_DIR", ".agents/skills".into())
            }
            (Self::Antigravity, Kind::Subagents) => {
                ("ANTIGRAVITY_AGENTS_DIR", ".agents/agents".into())
            }
            (Self::Gemini, Kind::Skills) => ("GEMINI_SKILLS_DIR", ".agents/skills".into()),
            (Self::Gemini, Kind::Subagents) => ("GEMINI_AGENTS_DIR", ".gemini/agents".into()),
            _ => return None,
        };
        Some(from_root(project, &env::var(variable).unwrap_or(usual)))
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.to_string().eq_ignore_ascii_case(name.trim()))
    }
}

/// What the command line says. A flag beats the file.
#[derive(Debug, Default)]
pub(crate) struct Choices<'a> {
    pub(crate) config: Option<&'a Utf8Path>,
    pub(crate) skills_root: Option<&'a str>,
    pub(crate) subagents_root: Option<&'a str>,
    pub(crate) hooks_root: Option<&'a str>,
    pub(crate) tools_root: Option<&'a str>,
}

#[derive(Debug)]
pub(crate) struct Settings {
    skills: Source,
    subagents: Source,
    hooks: Source,
    pub(super) tools: Source,
    /// The PHP tool passes over values of the wrong type, so they stay untyped.
    agents: json::Unknown,
    /// Warnings about the settings themselves. Each command's report starts with them.
    pub(crate) remarks: Report,
}

#[derive(Debug)]
pub(super) struct Source {
    pub(super) folder: Utf8PathBuf,
    /// A flag names no folder, or the settings are unreadable: so an empty source proves nothing.
    pub(super) may_be_wrong: bool,
}

impl Settings {
    /// A file that cannot be parsed gives a warning and the defaults.
    pub(crate) fn read(project: &Project, choices: &Choices<'_>) -> Result<Self> {
        let path =
            choices.config.map_or(project.root.join(CONFIG_FILE), |it| project.typed_path(it));
        let (text, name) = (store::read_text(&path)?, project.relative(&path));
        if text.is_none() && choices.config.is_some() {
            refuse!(NotFound, "--config {name} does not exist"; "name an existing file, or leave it out to use {CONFIG_FILE}");
        }
        let mut remarks = Report::default();
        let file = json::parse::<json::Unknown>(text.as_deref().unwrap_or("{}"), &name);
        let is_unreadable = file.is_err();
        let file = Value::Object(file.unwrap_or_else(|error| {
            remarks.add(Severity::Warn, "settings", format_args!("{error}; the defaults are used"));
            json::Unknown::new()
        }));
        let source = |flag: Option<&str>, key: &str, usual: &str| {
            let set = file["paths"][key].as_str().filter(|path| !path.trim().is_empty());
            let typed = flag.map(|typed| project.typed_path(typed.trim().replace('\\', "/")));
            Source {
                may_be_wrong: typed.as_ref().map_or(is_unreadable, |typed| !typed.is_dir()),
                folder: typed.unwrap_or_else(|| from_root(project, set.unwrap_or(usual))),
            }
        };
        Ok(Self {
            skills: source(choices.skills_root, "skills_root", "docs/agents/skills"),
            subagents: source(choices.subagents_root, "subagents_root", "docs/agents/subagents"),
            hooks: source(choices.hooks_root, "codex_hooks_root", "docs/agents/codex-hooks"),
            tools: source(choices.tools_root, "tools_root", "docs/agents/tools"),
            agents: file["agents"].as_object().cloned().unwrap_or_default(),
            remarks,
        })
    }

    pub(super) fn source(&self, kind: Kind) -> &Source {
        match kind {
            Kind::Skills => &self.skills,
            Kind::Subagents => &self.subagents,
            Kind::Hooks => &self.hooks,
        }
    }

    /// The agent that `typed` names: by the settings, else by its own name or a built-in alias.
    pub(super) fn agent(&self, typed: &str, report: &mut Report) -> Result<Agent> {
        let name = typed.trim().to_ascii_lowercase();
        let own = self.agents.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(&name));
        let own = own.map_or(&Value::Null, |(_, entry)| entry);
        let alias = ALIASES.iter().find(|(alias, ..)| *alias == name);
        let found = own["maps_to"].as_str().and_then(Agent::named).or_else(|| Agent::named(&name));
        let Some(agent) = found.or(alias.map(|(_, agent)| *agent)) else {
            refuse!(NotFound, "there is no agent `{typed}`"; "name codex, claude, copilot, antigravity or gemini");
        };
        if own["status"] == "legacy_alias" {
            report.add(Severity::Warn, &name, "this is a legacy alias");
            report.add(Severity::Info, &name, format_args!("taken to mean {agent}"));
        }
        Ok(agent)
    }
}

fn from_root(project: &Project, path: &str) -> Utf8PathBuf {
    project.typed_path(project.root.join(path.trim().replace('\\', "/")))
}
