//! `init setup`

use serde_json::json;

use crate::support::TestRepo;
use crate::workflow;

const SETUP: &str = "init setup --agent all";
const REMOVE: &str = "init setup --agent all --remove";
const SETTINGS: &str = ".claude/settings.json";

/// Host files as people keep them.
const OWN_FILES: [(&str, &str); 10] = [
    (".opencode/.gitignore", "node_modules\n"),
    (
        SETTINGS,
        "{\n\t\"z\": 1,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"bell\"}]}\n\t\t],\n\t\t\"PreToolUse\": []\n\t}\n}",
    ),
    (".mcp.json", "\u{FEFF}{\"mcpServers\":{\"db\":{\"command\":\"db\"}}}"),
    (".gemini/settings.json", "// mine\r\n{\r\n    \"theme\": \"dark\", // always\r\n}\r\n"),
    (".codex/hooks.json", "{}\n"),
    (".codex/config.toml", "# mine\nmodel = 'x'\n\n[mcp_servers.db]\ncommand = \"db\" # local"),
    ("opencode.jsonc", "{\n  /* mine */\n  \"share\": \"disabled\"\n}\n"),
    ("CLAUDE.md", "# Rules\r\n\r\nBe brief."),
    ("AGENTS.md", "# Rules\n\n"),
    ("GEMINI.md", ""),
];

fn with_own_files() -> TestRepo {
    let repo = workflow::project("--enforce");
    for (path, text) in OWN_FILES {
        repo.write(path, text);
    }
    repo.commit();
    repo
}

#[test]
fn a_second_run_changes_nothing_and_removal_gives_every_byte_back() {
    for repo in [TestRepo::new(), workflow::project(""), with_own_files()] {
        let (before, listing) =
            (repo.files(), repo.sh("find . -name .git -prune -o -print | sort"));
        repo.refused(0, &format!("{SETUP} --dry-run")).has("[DRY-RUN] .claude/settings.json");
        repo.ok(SETUP).has("[IMPORTANT] codex: trust the project");
        repo.refused(0, SETUP).lacks("[UPDATE]").lacks("[WARN] .");
        repo.refused(0, &format!("{REMOVE} --dry-run")).has("[DRY-RUN]");
        repo.ok(REMOVE);
        assert_eq!(repo.sh("find . -name .git -prune -o -print | sort"), listing);
        assert!(repo.files() == before, "{}", repo.sh("git diff"));
        repo.refused(0, REMOVE);
    }
}

#[test]
fn the_users_entries_order_and_comments_stay() {
    let repo = with_own_files();
    repo.ok(SETUP);
    let settings = repo.read_json(SETTINGS);
    assert!(repo.read(SETTINGS).starts_with("{\n\t\"z\": 1,\n\t\"hooks\": {\n\t\t\"Stop\""));
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["command"], "bell");
    assert_eq!(
        settings["hooks"]["PreToolUse"],
        json!([{"hooks": [{"type": "command", "command": "agent-loop hook claude pre-tool || exit 2", "onFailure": "block"}]}])
    );
    let gemini = repo.read(".gemini/settings.json");
    assert!(
        gemini.starts_with("// mine\r\n{\r\n    \"theme\": \"dark\", // always\r\n"),
        "{gemini}"
    );
    assert!(!gemini.replace("\r\n", "").contains('\n'));
    assert!(repo.read(".codex/config.toml").contains("# local\n[mcp_servers.agent-loop]\n"));
    assert!(repo.read("opencode.jsonc").contains("agent-loop") && !repo.exists("opencode.json"));
}

#[test]
fn what_the_user_adds_later_survives_removal_in_a_fresh_clone() {
    let repo = with_own_files();
    repo.ok(SETUP);
    repo.sh("rm -r .agent-loop/cache");
    repo.append("AGENTS.md", "Later.\n");
    repo.append(".codex/config.toml", "\n[tools]\nx = 1\n");
    repo.replace(SETTINGS, "\"z\": 1", "\"z\": 2");
    repo.ok(REMOVE);
    assert_eq!(repo.read("AGENTS.md"), "# Rules\n\nLater.\n");
    assert!(repo.read(".codex/config.toml").ends_with("# local\n\n[tools]\nx = 1\n"));
    let stop = json!([{"hooks": [{"type": "command", "command": "bell"}]}]);
    assert_eq!(repo.read_json(SETTINGS), json!({"z": 2, "hooks": {"Stop": stop}}));
}

#[test]
fn an_edit_to_our_part_is_never_overwritten_or_removed() {
    let repo = workflow::project("");
    repo.ok("init setup --agent claude");
    repo.replace("CLAUDE.md", "Every change", "Each change");
    repo.append(".claude/skills/agent-loop/SKILL.md", "Also run the linter.\n");
    repo.replace(".mcp.json", "\"command\": \"agent-loop\"", "\"command\": \"bin/agent-loop\"");
    repo.replace(SETTINGS, "\"agent-loop hook", "\"bin/agent-loop hook");
    repo.refused(0, "init setup --agent claude")
        .has("[WARN] CLAUDE.md")
        .has("[WARN] .claude/skills");
    repo.ok("init setup --agent claude --remove").has("[WARN] .mcp.json");
    assert!(repo.read("CLAUDE.md").contains("Each change") && !repo.exists(SETTINGS));
    assert!(repo.read(".claude/skills/agent-loop/SKILL.md").ends_with("linter.\n"));
}

#[test]
fn shared_files_stay_until_their_last_host_is_removed() {
    let repo = workflow::project("");
    repo.ok("init setup --agent codex,copilot --agent Claude-Code");
    repo.ok("init setup --agent copilot --remove");
    assert!(repo.exists(".mcp.json") && repo.exists("AGENTS.md") && !repo.exists(".github"));
    repo.ok("init setup --agent claude,codex --remove");
    assert_eq!(repo.sh("git status --porcelain"), "");
}

#[test]
fn no_new_file_hides_the_users_instructions() {
    let repo = workflow::project("");
    repo.write("AGENTS.md", "# Rules\n");
    repo.ok("init setup --agent claude");
    assert!(!repo.exists("CLAUDE.md"));
    repo.sh("ln -s AGENTS.md CLAUDE.md");
    repo.ok(SETUP);
    assert_eq!(repo.read("AGENTS.md").matches("## agent-loop").count(), 1);
    assert!(repo.path("CLAUDE.md").is_symlink());
}

#[test]
fn an_inline_table_of_servers_takes_ours_too() {
    let repo = workflow::project("");
    let own = "mcp_servers = { db = { command = \"db\" } }\n";
    repo.write(".codex/config.toml", own);
    repo.ok("init setup --agent codex");
    assert!(repo.read(".codex/config.toml").contains("agent-loop = {"));
    repo.ok("init setup --agent codex --remove");
    assert_eq!(repo.read(".codex/config.toml"), own);
}

#[test]
fn one_bad_file_is_named_and_nothing_is_written() {
    let deep = "[".repeat(100_000);
    for (path, text) in [
        (".gemini/settings.json", "{\"a\": }"),
        (".gemini/settings.json", "[]"),
        (".gemini/settings.json", &deep),
        (".codex/hooks.json", "{\"hooks\": {\"Stop\": 1}}"),
        (".codex/config.toml", "mcp_servers = 1"),
        (".codex/config.toml", "[open"),
    ] {
        let repo = TestRepo::new();
        repo.write(path, text);
        repo.refused(1, SETUP).has(&format!("cannot edit {path}")).has("hint:");
    }
    let repo = TestRepo::new();
    repo.sh("ln -s ../home .claude");
    repo.refused(1, SETUP).has("symbolic link");
    assert_eq!(repo.sh("ls -A ../home"), "");
}

#[test]
fn opencode_finds_nothing_to_add_during_a_task() {
    let repo = workflow::project("");
    let own = "{\"$schema\": \"https://opencode.ai/config.json\"}\n";
    repo.ok("init setup --agent opencode");
    assert!(repo.read_json("opencode.json")["$schema"].is_string());
    repo.sh("git check-ignore .opencode/package.json");
    repo.write("opencode.json", own);
    repo.ok("init setup --agent opencode");
    repo.ok("init setup --agent opencode --remove");
    assert_eq!(repo.read("opencode.json"), own);
}

#[test]
fn setup_and_doctor_name_the_files_that_git_ignores() {
    let repo = workflow::project("");
    repo.write(".gitignore", ".claude/\n");
    let warning = "[WARN] .claude/settings.json: git ignores it";
    repo.ok("init setup --agent claude").has(warning).lacks("[WARN] .mcp.json");
    repo.ok("init doctor").has(warning);
    repo.sh("git add -f .claude");
    repo.ok("init doctor").lacks("git ignores");
}

#[test]
fn hosts_wait_for_a_test_suite_also_in_an_earlier_set_up() {
    let repo = workflow::project("");
    let earlier = json!({"mcpServers": {"agent-loop": {"command": "agent-loop", "args": ["mcp"]}}});
    repo.write(".mcp.json", earlier.to_string());
    repo.ok(SETUP);
    for (file, key) in [
        (".mcp.json", "mcpServers"),
        (".gemini/settings.json", "mcpServers"),
        ("opencode.json", "mcp"),
    ] {
        assert_eq!(repo.read_json(file)[key]["agent-loop"]["timeout"], 1_800_000, "{file}");
    }
    repo.write(".mcp.json", earlier.to_string());
    repo.ok(REMOVE);
    assert!(!repo.exists(".mcp.json"));
}
