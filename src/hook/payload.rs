//! What a host sends. One reader takes every host's spelling, since Copilot also runs Claude's hooks.

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use super::gemini;
use crate::base::error::{Hint, refuse};
use crate::base::text::{self, Encoding};
use crate::init::Host;

/// A payload holds the whole of a file that is being written, and a model writes under 1 MB at once.
pub(crate) const MAX_PAYLOAD_BYTES: usize = 16 << 20;
const HINT: &str = "a coding agent sends this as JSON; `agent-loop init setup` wires it up";
const PATCH_START: &str = "*** Begin Patch";
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const PATH_KEYS: [&str; 9] = [
    "files",
    "target_file",
    "file_path",
    "filePath",
    "path",
    "notebook_path",
    "absolute_path",
    "dir_path",
    "paths",
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "an object")]
pub(super) struct Payload {
    pub(super) cwd: Option<Utf8PathBuf>,
    pub(super) session_id: Option<String>,
    pub(super) stop_hook_active: Option<bool>,
    #[serde(rename = "sessionId")]
    copilot_session: Option<String>,
    hook_event_name: Option<String>,
    #[serde(rename = "hookEventName")]
    vs_code_event: Option<String>,
    /// This and the next three are Cursor's.
    conversation_id: Option<String>,
    workspace_roots: Vec<Utf8PathBuf>,
    /// How often a stop has been turned back already.
    loop_count: Option<u32>,
    status: Value,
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
        if bytes.len() > MAX_PAYLOAD_BYTES {
            refuse!(
                OverLimit,
                "the hook's payload is larger than {} MB, the limit", MAX_PAYLOAD_BYTES >> 20;
                "make the change in smaller pieces"
            );
        }
        let text = Encoding::decode(bytes).0;
        let read = || {
            ensure!(text.trim_start().starts_with('{'), "it is no JSON object");
            Ok(serde_json::from_str(&text)?)
        };
        let mut payload: Self =
            read().context("cannot read the hook's payload on standard input").hint(HINT)?;
        let cwd = payload.cwd.take().filter(|cwd| !cwd.as_str().is_empty());
        payload.cwd = cwd.or(payload.workspace_roots.first().cloned());
        let session = payload.conversation_id.take().or(payload.copilot_session.take());
        payload.session_id = session.or(payload.session_id);
        payload.stop_hook_active = payload.stop_hook_active.or(payload.loop_count.map(|n| n > 0));
        Ok(payload)
    }

    pub(super) fn names_its_event(&self) -> bool {
        self.hook_event_name.is_some() || self.vs_code_event.is_some()
    }

    /// Cursor also calls the stop hook when the person or an error has ended the turn.
    pub(super) fn was_interrupted(&self) -> bool {
        self.status == "aborted" || self.status == "error"
    }

    pub(super) fn call(&self, host: Host, cwd: &Utf8Path) -> Result<Call> {
        let (tool, input) = match (&self.tool_name, self.input["tool"].as_str()) {
            (Some(tool), _) => (tool.as_str(), &self.tool_input),
            (None, Some(tool)) => (tool, &self.output["args"]),
            (None, None) => return Err(anyhow::anyhow!("the payload names no tool")).hint(HINT),
        };
        // Some hosts send the arguments as JSON within a string.
        let decoded = input.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let input = decoded.as_ref().unwrap_or(input);
        let mut call = classify(&tool.to_ascii_lowercase(), input)
            .with_context(|| format!("the payload does not say what `{tool}` works on"))
            .hint(HINT)?;
        if let (Host::Gemini, Call::Write(paths) | Call::Read(paths)) = (host, &mut call) {
            let searches = tool == "replace" && input["old_string"] != "";
            *paths = paths.iter().flat_map(|path| gemini::meanings(cwd, path, searches)).collect();
        }
        Ok(call)
    }
}

fn classify(tool: &str, input: &Value) -> Option<Call> {
    let paths = || strings(input, &PATH_KEYS);
    Some(match tool {
        "bash" | "shell" | "powershell" | "run_shell_command" | "exec_command"
        | "run_in_terminal" | "runterminalcommand" => shell(input)?,
        "monitor" | "send_to_terminal" => shell(input).unwrap_or(Call::Other),
        "create_and_run_task" => {
            let task = &input["task"];
            let arguments = strings(task, &["args"]);
            let arguments = arguments.iter().map(|word| text::shell_word(word).into_owned());
            let words: Vec<_> = strings(task, &["command"]).into_iter().chain(arguments).collect();
            let folder = strings(input, &["workspaceFolder"]).pop().unwrap_or_default();
            Call::Shell { script: words.join(" "), folder }
        }
        "multi_replace_string_in_file" => {
            let edits = input["replacements"].as_array()?;
            Call::Write(edits.iter().flat_map(|edit| strings(edit, &PATH_KEYS)).collect())
        }
        "str_replace_editor" if input["command"] == "view" => Call::Read(paths()),
        "write"
        | "edit"
        | "multiedit"
        | "notebookedit"
        | "write_file"
        | "replace"
        | "create"
        | "delete"
        | "str_replace_editor"
        | "apply_patch"
        | "patch"
        | "strreplace"
        | "create_file"
        | "replace_string_in_file"
        | "insert_edit_into_file"
        | "edit_notebook_file"
        | "createfile"
        | "editfiles" => {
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
    let folder = strings(input, &["workdir", "dir_path", "directory", "working_directory", "cwd"])
        .pop()
        .unwrap_or_default();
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
