//! Which model to call and how much to spend.
//!
//! Addresses, keys and commands come from the user alone. The repository chooses only models and limits.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use reqwest::Url;
use serde::Deserialize;

use super::budget::Amount;
use super::secrets::Secrets;
use crate::base::error::{ErrorKind, Hint, refusal, refuse};
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::{env, json, process, store};

const KEY: &str = "AGENT_LOOP_API_KEY";
pub(super) const BOT_TOKEN: &str = "AGENT_LOOP_TELEGRAM_TOKEN";
const BASE_URL: &str = "AGENT_LOOP_BASE_URL";
const SECRET_NAMES: [&str; 6] = [
    KEY,
    BOT_TOKEN,
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "DEEPSEEK_API_KEY",
    "OPENAI_API_KEY",
];
const SET_UP: &str = "set AGENT_LOOP_BACKEND (anthropic, openai-compatible, openai-responses or command), \
    AGENT_LOOP_MODEL, AGENT_LOOP_API_KEY and, for your own server, AGENT_LOOP_BASE_URL, \
    in the environment or in a file given as --env-file FILE";

pub(crate) struct Settings {
    pub(super) target: Target,
    pub(crate) secrets: Secrets,
    pub(super) variables: Variables,
    default_model: Option<String>,
    pub(super) project: ProjectSettings,
}

pub(super) enum Target {
    Http(Endpoint),
    /// An agent's command line, run by the shell.
    Command(String),
}

pub(super) struct Endpoint {
    pub(super) protocol: Protocol,
    pub(super) base: Url,
    pub(super) key: Option<String>,
}

pub(super) enum Protocol {
    Anthropic { version: String },
    ChatCompletions { limit_field: String },
    Responses,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Anthropic,
    OpenaiCompatible,
    OpenaiResponses,
    Command,
}

/// `"run"` in `init.json`. Unknown keys are refused, so that nobody believes a key or an address there is used.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ProjectSettings {
    /// Each role's model.
    models: BTreeMap<String, String>,
    pub(super) budget: Limits,
    pub(super) reply_tokens: u32,
    tool_seconds: u64,
}

/// Each limit that is set replaces the one beneath it.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub(crate) tokens: Option<u64>,
    pub(crate) seconds: Option<u64>,
    pub(crate) turns: Option<u64>,
}

impl Limits {
    pub(super) fn over(self, other: Amount) -> Amount {
        Amount {
            tokens: self.tokens.unwrap_or(other.tokens),
            ms: self.seconds.map_or(other.ms, |seconds| seconds.saturating_mul(1000)),
            turns: self.turns.unwrap_or(other.turns),
        }
    }
}

impl Default for ProjectSettings {
    fn default() -> Self {
        let (models, budget) = Default::default();
        Self { models, budget, reply_tokens: 8192, tool_seconds: 300 }
    }
}

impl Settings {
    /// From here on, no child of this process inherits a key.
    pub(crate) fn load(project: &Project, env_file: Option<&Utf8Path>) -> Result<Self> {
        process::withhold(&SECRET_NAMES);
        let variables = Variables::load(project, env_file)?;
        let kind = variables.get("AGENT_LOOP_BACKEND");
        let kind =
            kind.ok_or_else(|| refusal(ErrorKind::Settings, "no model is set up", SET_UP))?;
        let Ok(kind) = Kind::from_str(&kind, true) else {
            refuse!(Settings, "AGENT_LOOP_BACKEND is `{kind}`, which is no backend"; "{SET_UP}");
        };
        let target = match (kind, variables.get("AGENT_LOOP_COMMAND")) {
            (Kind::Command, Some(command)) => Target::Command(command),
            (Kind::Command, None) => refuse!(
                Settings,
                "AGENT_LOOP_COMMAND is not set";
                "set it to an agent's command line that reads a prompt from standard input and prints its answer"
            ),
            _ => Target::Http(endpoint(kind, &variables)?),
        };
        let in_file = SECRET_NAMES.iter().filter_map(|name| variables.in_file.get(*name).cloned());
        let settings = Self {
            secrets: Secrets::new(inherited_secrets().chain(in_file)),
            default_model: variables.get("AGENT_LOOP_MODEL"),
            project: ProjectSettings::load(project)?,
            target,
            variables,
        };
        if kind != Kind::Command && settings.model("worker").is_empty() {
            refuse!(Settings, "AGENT_LOOP_MODEL is not set"; "{SET_UP}");
        }
        Ok(settings)
    }

    /// `reviewer-smart` falls back to `reviewer`, and any role to the default model.
    pub(super) fn model(&self, role: &str) -> &str {
        let models = &self.project.models;
        let of_role = models.get(role).or_else(|| models.get(role.strip_suffix("-smart")?));
        of_role.or(self.default_model.as_ref()).or(models.get("default")).map_or("", String::as_str)
    }

    pub(super) fn tool_timeout(&self) -> Duration {
        Duration::from_secs(self.project.tool_seconds)
    }
}

impl ProjectSettings {
    fn load(project: &Project) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            run: ProjectSettings,
        }
        let file = json::read::<File>(&project.root.join(CONFIG_FILE)).map_err(|error| {
            refusal(ErrorKind::Settings, error, "`run` takes models and limits only; keys, addresses and commands belong in the environment")
        })?;
        Ok(file.map(|file| file.run).unwrap_or_default())
    }
}

fn inherited_secrets() -> impl Iterator<Item = String> {
    SECRET_NAMES.into_iter().filter_map(env::var).map(|key| key.trim().to_owned())
}

fn endpoint(kind: Kind, variables: &Variables) -> Result<Endpoint> {
    let own_address = variables.get(BASE_URL);
    let base = variables.address(
        BASE_URL,
        match (kind, &own_address) {
            (Kind::Anthropic, _) => "https://api.anthropic.com",
            (Kind::OpenaiCompatible, None) => refuse!(
                Settings,
                "{BASE_URL} is not set";
                "set it to the address before /chat/completions, such as http://127.0.0.1:11434/v1 for Ollama"
            ),
            _ => "https://api.openai.com/v1",
        },
    )?;
    let makers_name = match (kind, base.host_str()) {
        (_, Some("api.deepseek.com")) => "DEEPSEEK_API_KEY",
        (Kind::Anthropic, _) => "ANTHROPIC_API_KEY",
        _ => "OPENAI_API_KEY",
    };
    let key = variables.get(KEY).or_else(|| variables.get(makers_name));
    if key.is_none() && own_address.is_none() {
        refuse!(Settings, "there is no key for {base}"; "set {KEY} or {makers_name}");
    }
    variables.refuse_diversion(BASE_URL, key.as_deref())?;
    let setting = |name, default: &str| variables.get(name).unwrap_or_else(|| default.into());
    let protocol = match kind {
        Kind::Anthropic => {
            Protocol::Anthropic { version: setting("AGENT_LOOP_ANTHROPIC_VERSION", "2023-06-01") }
        }
        Kind::OpenaiResponses => Protocol::Responses,
        _ => {
            let is_openai = base.host_str() == Some("api.openai.com");
            let usual = if is_openai { "max_completion_tokens" } else { "max_tokens" };
            Protocol::ChatCompletions { limit_field: setting("AGENT_LOOP_LIMIT_FIELD", usual) }
        }
    };
    Ok(Endpoint { protocol, base, key })
}

/// The environment, and beneath it the file that the user named.
pub(super) struct Variables {
    pub(super) file: Option<Utf8PathBuf>,
    in_file: BTreeMap<String, String>,
    file_is_in_project: bool,
}

impl Variables {
    fn load(project: &Project, typed: Option<&Utf8Path>) -> Result<Self> {
        let Some(typed) = typed else {
            return Ok(Self { file: None, in_file: BTreeMap::new(), file_is_in_project: false });
        };
        let path = project.typed_path(typed);
        let Some(text) = store::read_text(&path)? else {
            refuse!(NotFound, "--env-file {typed} does not exist"; "name a file of NAME=VALUE lines");
        };
        // The parser's own error quotes the line, which may hold a key.
        let Ok(in_file) = dotenvy::from_read_iter(text.as_bytes()).collect() else {
            refuse!(Settings, "{typed} has a line that is not NAME=VALUE"; "put values with spaces in quotes");
        };
        let file_is_in_project = path.starts_with(&project.root);
        Ok(Self { file: Some(path.canonicalize_utf8()?), in_file, file_is_in_project })
    }

    pub(super) fn get(&self, name: &str) -> Option<String> {
        let value = env::var(name).or_else(|| self.in_file.get(name).cloned())?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub(super) fn address(&self, name: &str, default: &str) -> Result<Url> {
        let url = Url::parse(&self.get(name).unwrap_or_else(|| default.into())).ok();
        url.filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or_else(|| anyhow::anyhow!("{name} is not an http or https address"))
            .hint("write it like http://127.0.0.1:8080/v1")
    }

    /// A file in the repository may name an address only for a key of its own: `${…}` included.
    pub(super) fn refuse_diversion(&self, address: &str, key: Option<&str>) -> Result<()> {
        let from_project = self.file_is_in_project && env::var(address).is_none();
        if let Some(url) = self.in_file.get(address).filter(|_| from_project)
            && inherited_secrets()
                .any(|own| url.contains(&own) || key.is_some_and(|key| key.contains(&own)))
        {
            refuse!(
                Forbidden,
                "a file in the repository sets {address}, and would send a key from your environment there";
                "set both in the environment, or both in the file"
            );
        }
        Ok(())
    }
}
