//! The only reader of environment variables.

/// Variables that coding agents set in the shells they run. A hint, never proof.
const AGENT_MARKERS: [&str; 11] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_CI",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
];

/// Set for every check, so that an agent-loop that a check starts does not start the checks again.
pub(crate) const IN_CHECK: &str = "AGENT_LOOP_IN_CHECK";

/// The variable's value, unless it is unset or blank.
#[expect(clippy::disallowed_methods, reason = "this is the owner")]
pub(crate) fn var(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().into_owned();
    (!value.trim().is_empty()).then_some(value)
}

/// Every variable whose name and value are text.
pub(crate) fn all() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// The names of the agent markers that are set.
pub(crate) fn agent_markers() -> Vec<String> {
    AGENT_MARKERS.into_iter().filter(|name| var(name).is_some()).map(String::from).collect()
}
