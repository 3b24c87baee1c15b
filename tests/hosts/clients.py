"""How each host is installed and started, and what it calls its tools."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mock_model import Call, Json


@dataclass(frozen=True)
class Site:
    project: Path
    home: Path
    model_url: str


@dataclass(frozen=True)
class Client:
    package: str
    # Below node_modules.
    program: str
    arguments: list[str]
    # Writes the user's settings, and gives the environment.
    prepare: Callable[[Site], dict[str, str]]
    write: Callable[[Path, str], Call]
    shell: Callable[[str], Call]
    mcp: Callable[[str, Json], Call]
    can_block_a_stop: bool = True


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def switched_on(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "1")


def prepare_claude(site: Site) -> dict[str, str]:
    quiet = switched_on("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER")
    return {"ANTHROPIC_BASE_URL": site.model_url, "ANTHROPIC_API_KEY": "dummy", **quiet}


def prepare_codex(site: Site) -> dict[str, str]:
    put(
        site.home / ".codex/config.toml",
        f"""model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false }}
projects."{site.project}".trust_level = "trusted"

[model_providers.scripted]
name = "scripted"
base_url = "{site.model_url}/v1"
env_key = "MODEL_KEY"
wire_api = "responses"
""",
    )
    return {"MODEL_KEY": "dummy"}


def prepare_gemini(site: Site) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"useRipgrep": False},
    }
    put(site.home / ".gemini/settings.json", json.dumps(settings))
    return {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": site.model_url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def prepare_copilot(site: Site) -> dict[str, str]:
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "mock",
        "COPILOT_PROVIDER_BASE_URL": f"{site.model_url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
    }


def prepare_opencode(site: Site) -> dict[str, str]:
    options = {"baseURL": f"{site.model_url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
    put(site.home / ".config/opencode/opencode.json", json.dumps({"provider": {"mock": provider}}))
    features = ["AUTOUPDATE", "MODELS_FETCH", "SHARE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
    quiet = switched_on(*(f"OPENCODE_DISABLE_{feature}" for feature in features))
    return {"npm_config_offline": "true", **quiet}


def patch(path: Path, text: str) -> str:
    added = "".join(f"+{line}\n" for line in text.splitlines())
    return f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"


CLIENTS = {
    "claude": Client(
        "@anthropic-ai/claude-code",
        "@anthropic-ai/claude-code-linux-x64/claude",
        ["-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash", "mcp__agent-loop"],
        prepare_claude,
        lambda path, text: Call("Write", {"file_path": str(path), "content": text}),
        lambda command: Call("Bash", {"command": command}),
        lambda tool, arguments: Call(f"mcp__agent-loop__{tool}", arguments),
    ),
    "codex": Client(
        "@openai/codex",
        "@openai/codex/bin/codex.js",
        # The flag stands in for the review in /hooks, which takes a person.
        ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", "-"],
        prepare_codex,
        lambda path, text: Call("apply_patch", patch(path, text)),
        lambda command: Call("exec_command", {"cmd": command}),
        lambda tool, arguments: Call(tool, arguments, "mcp__agent_loop"),
    ),
    "gemini": Client(
        "@google/gemini-cli",
        "@google/gemini-cli/bundle/gemini.js",
        ["-m", "gemini-2.5-flash", "--approval-mode", "yolo"],
        prepare_gemini,
        lambda path, text: Call("write_file", {"file_path": str(path), "content": text}),
        lambda command: Call("run_shell_command", {"command": command}),
        lambda tool, arguments: Call(f"mcp_agent-loop_{tool}", arguments),
    ),
    "copilot": Client(
        "@github/copilot",
        "@github/copilot-linux-x64/copilot",
        ["--trust-folder", "--allow-all-tools", "-s"],
        prepare_copilot,
        lambda path, text: Call("create", {"path": str(path), "file_text": text}),
        lambda command: Call("bash", {"command": command, "description": "Run it"}),
        lambda tool, arguments: Call(f"agent-loop-{tool}", arguments),
    ),
    "opencode": Client(
        "opencode-ai",
        "opencode-linux-x64/bin/opencode",
        ["run", "-m", "mock/mock", "--title", "task"],
        prepare_opencode,
        lambda path, text: Call("write", {"filePath": str(path), "content": text}),
        lambda command: Call("bash", {"command": command, "description": "Run it"}),
        lambda tool, arguments: Call(f"agent-loop_{tool}", arguments),
        can_block_a_stop=False,
    ),
}
