//! A subagent: front matter with a name and a description, then its prompt.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde_json::Value;

use crate::init::settings::Agent;

const ANTIGRAVITY_DEFAULTS: [(&str, &str); 3] =
    [("kind", "\"local\""), ("max_turns", "12"), ("temperature", "0.2")];

#[derive(Debug)]
pub(super) struct Subagent {
    name: String,
    description: String,
    /// Each other key with all that follows its colon, as it was written.
    others: IndexMap<String, String>,
    body: String,
}

impl Subagent {
    /// `name` is what the file's name says.
    pub(super) fn parse(name: &str, text: &str) -> Result<Self> {
        let is_rule = |line: &&str| line.trim_end() == "---";
        let mut lines = text.split_inclusive('\n');
        ensure!(
            lines.next().as_ref().is_some_and(is_rule) && lines.clone().any(|line| is_rule(&line)),
            "it must start with front matter between two `---` lines"
        );
        let mut others = entries(lines.by_ref().take_while(|line| !is_rule(line)))?;
        let mut take = |key| others.shift_remove(key).map(|raw| scalar(&raw)).unwrap_or_default();
        let (declared, description) = (take("name"), take("description"));
        let body = lines.collect::<String>().trim_start().to_owned();
        ensure!(declared == name, "its `name` must be `{name}`, like the file, not `{declared}`");
        ensure!(!description.is_empty(), "its `description` is blank");
        ensure!(!body.is_empty(), "it has no text after the front matter");
        let personal =
            regex::Regex::new(r"(~|/home/[^/\s]+|/Users/[^/\s]+)/\.(codex|gemini|claude|agents)/")?;
        if let Some(found) = personal.find(text) {
            bail!("it names {}, which only one person's machine has", found.as_str());
        }
        Ok(Self { name: declared, description, others, body })
    }

    pub(super) fn file_name(name: &str, agent: Agent) -> String {
        format!("{name}{}", if agent == Agent::Copilot { ".agent.md" } else { ".md" })
    }

    pub(super) fn render(&self, agent: Agent) -> String {
        // A JSON string is a YAML string too.
        let quoted = |text: &str| Value::from(text).to_string();
        let mut lines = vec![
            format!("name: {}", quoted(&self.name)),
            format!("description: {}", quoted(&self.description)),
        ];
        let defaults = ANTIGRAVITY_DEFAULTS
            .iter()
            .filter(|(key, _)| agent == Agent::Antigravity && !self.others.contains_key(*key));
        lines.extend(defaults.map(|(key, value)| format!("{key}: {value}")));
        lines.extend(self.others.iter().map(|(key, raw)| format!("{key}:{}", raw.trim_end())));
        format!("---\n{}\n---\n\n{}\n", lines.join("\n"), self.body)
    }
}

/// Split by line, not as YAML: people write `description: Use when: …`, which YAML refuses.
fn entries<'a>(lines: impl Iterator<Item = &'a str>) -> Result<IndexMap<String, String>> {
    let mut entries = IndexMap::<String, String>::new();
    for line in lines.filter(|line| !line.starts_with('#')) {
        let goes_on = line.starts_with([' ', '\t', '-', '\n']);
        match entries.last_mut() {
            Some((_, raw)) if goes_on => raw.push_str(line),
            None if line.trim().is_empty() => {}
            _ => {
                let (key, raw) = line
                    .split_once(':')
                    .with_context(|| format!("`{}` is not `key: value`", line.trim()))?;
                entries.insert(key.trim().into(), raw.into());
            }
        }
    }
    Ok(entries)
}

fn scalar(raw: &str) -> String {
    let plain = raw.trim();
    let needs_yaml = plain.starts_with(['"', '\'', '|', '>']) || plain.contains('\n');
    let yaml = || serde_saphyr::from_str::<BTreeMap<String, String>>(&format!("key:{raw}")).ok();
    let parsed = needs_yaml.then(yaml).flatten().and_then(|mut map| map.remove("key"));
    let unquoted = || {
        let inside = ['"', '\''].iter().find_map(|q| plain.strip_prefix(*q)?.strip_suffix(*q));
        inside.unwrap_or(plain).replace("\\\"", "\"")
    };
    parsed.unwrap_or_else(unquoted).trim().to_owned()
}
