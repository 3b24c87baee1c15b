//! What a host sends. One reader takes every host's spelling, since Copilot also runs Claude's hooks.

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::Value;

use crate::base::error::Hint;
use crate::base::text::{self, Encoding};

const HINT: &str = "a coding agent sends this as JSON; `agent-loop init setup` wires it up";
const PATCH_START: &str = "*** Begin Patch";
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const PATH_KEYS: [&str; 7] =
    ["file_path", "filePath", "path", "notebook_path", "absolute_path", "dir_path", "paths"];

#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "an object")]
pub(super) struct Payload {
    pub(super) cwd: Option<Utf8PathBuf>,
    #[serde(alias = "sessionId")]
    pub(super) session_id: Option<String>,
    pub(super) stop_hook_active: Option<bool>,
    #[serde(alias = "toolName")]
    tool_name: Option<String>,
    /// Each tool has its own shape.
    #[serde(alias = "toolArgs")]
    tool_input: Value,
    /// OpenCode's two arguments to a plugin.
    input: Value,
    output: Value,
}

/// What a tool call does, as far as the contract cares.
#[derive(Debug)]
pub(super) enum Call {
    Write(Vec<String>),
    /// Files, or folders that are searched.
    Read(Vec<String>),
    Shell {
        script: String,
        folder: String,
    },
    Other,
}

impl Payload {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let text = Encoding::decode(bytes).0;
        let read = || {
            ensure!(text.trim_start().starts_with('{'), "it is no JSON object");
            Ok(serde_json::from_str(&text)?)
        };
        read().context("cannot read the hook's payload on standard input").hint(HINT)
    }

    pub(super) fn call(&self) -> Result<Call> {
        let (tool, input) = match (&self.tool_name, self.input["tool"].as_str()) {
            (Some(tool), _) => (tool.as_str(), &self.tool_input),
            (None, Some(tool)) => (tool, &self.output["args"]),
            (None, None) => return Err(anyhow::anyhow!("the payload names no tool")).hint(HINT),
        };
        // Some hosts send the arguments as JSON within a string.
        let decoded = input.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        classify(&tool.to_ascii_lowercase(), decoded.as_ref().unwrap_or(input))
            .with_context(|| format!("the payload does not say what `{tool}` works on"))
            .hint(HINT)
    }
}

fn classify(tool: &str, input: &Value) -> Option<Call> {
    let paths = || strings(input, &PATH_KEYS);
    Some(match tool {
        "bash" | "shell" | "powershell" | "run_shell_command" | "exec_command" => shell(input)?,
        "monitor" => shell(input).unwrap_or(Call::Other),
        "str_replace_editor" if input["command"] == "view" => Call::Read(paths()),
        "write" | "edit" | "multiedit" | "notebookedit" | "write_file" | "replace" | "create"
        | "delete" | "str_replace_editor" | "apply_patch" | "patch" => {
            let mut patches = strings(input, &["command", "patchText", "patch", "input"]);
            patches.extend(input.as_str().map(String::from));
            let mut files = paths();
            files.extend(patches.iter().flat_map(|patch| patched_files(patch)));
            (!files.is_empty()).then_some(Call::Write(files))?
        }
        "read_many_files" => Call::Read(strings(input, &["include", "paths"])),
        "read" | "read_file" | "view" | "grep" | "rg" | "grep_search" | "search_file_content" => {
            Call::Read(paths())
        }
        _ => Call::Other,
    })
}

fn shell(input: &Value) -> Option<Call> {
    let script = match input.get("command").or_else(|| input.get("cmd"))? {
        Value::String(script) => script.clone(),
        Value::Array(words) => {
            let quoted = words.iter().map(|word| word.as_str().map(text::shell_word));
            quoted.collect::<Option<Vec<_>>>()?.join(" ")
        }
        _ => return None,
    };
    let folder = strings(input, &["workdir", "dir_path", "directory"]).pop().unwrap_or_default();
    Some(Call::Shell { script, folder })
}

/// The values of `keys` that are texts or lists of texts.
fn strings(input: &Value, keys: &[&str]) -> Vec<String> {
    let values = keys.iter().filter_map(|key| input.get(key));
    let items = values.flat_map(|v| v.as_array().map_or(std::slice::from_ref(v), Vec::as_slice));
    items.filter_map(Value::as_str).filter(|text| !text.is_empty()).map(String::from).collect()
}

/// Every file that an `apply_patch` text adds, changes, deletes or moves to.
pub(super) fn patched_files(patch: &str) -> Vec<String> {
    let body = patch.split_once(PATCH_START).map_or("", |(_, body)| body);
    // The hosts also take a header that is indented.
    let file = |line: &str| {
        let name = PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header))?;
        Some(name.trim().to_owned())
    };
    body.lines().filter_map(file).collect()
}
