//! The `init` commands that only report.

use serde_json::json;

use super::write_denial;
use crate::support::{NOW, TestRepo};
use crate::workflow;

#[test]
fn doctor_says_when_each_hook_last_ran() {
    let repo = workflow::project("");
    repo.refused(0, "init doctor").has("hosts: none is wired");
    repo.ok("init setup --agent claude");
    repo.refused(0, "init doctor")
        .has("[WARN] claude pre-tool: it has never run")
        .has("trust the folder");
    write_denial(&repo, "src/A.php");
    repo.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    repo.refused(0, "init doctor")
        .has(&format!("[OK] claude pre-tool: last ran {NOW}"))
        .has("[WARN] claude stop")
        .has("switches the hooks off");
}

#[test]
fn doctor_names_the_projects_own_php_and_does_not_run_it() {
    let repo = TestRepo::new();
    repo.write(".agent-loop/init.json", r#"{"php": ["touch", "ran"]}"#);
    repo.refused(0, "init doctor").has(r#"runs it as ["touch","ran"]"#);
}

#[test]
fn doctor_finds_git_in_a_linked_worktree() {
    let repo = TestRepo::new();
    repo.sh("git worktree add -q ../side");
    repo.run_in("../side", "init doctor").exits(0).has("[OK] git: on the branch side");
}

#[test]
fn diagnostics_go_on_whatever_they_find() {
    let repo = TestRepo::without_git();
    for path in [".agent-loop/init.json", "composer.json", ".codex/.agent-loop-manifest.json"] {
        repo.write(path, "{");
    }
    repo.write("Makefile", "install_codex_hooks: a\n\ttrue\n");
    repo.refused(0, "init doctor")
        .has("[WARN] settings: .agent-loop/init.json is not valid JSON")
        .has("[WARN] composer.json")
        .has("Makefile has install_codex_hooks");
    repo.refused(0, "init status").has("[WARN] codex hooks");
    repo.write(".agent-loop/init.json", r#"{"policy": {"mod": "enforce"}}"#);
    repo.refused(0, "init doctor").has("[WARN] settings").lacks("[OK] policy");
}

#[test]
fn an_incomplete_or_future_tool_cache_is_made_anew() {
    let (repo, cache) = (TestRepo::new(), ".agent-loop/tool-inventory.json");
    repo.write(cache, json!({"generated_at": NOW, "max_age_seconds": 1, "tools": {}}).to_string());
    repo.ok("init tools").has("[OK] git: ").has("written to");
    repo.refused(0, "init tools").has("read from");
    repo.replace(cache, "2026-", "2999-");
    repo.ok("init tools").has("written to");
    repo.ok("init tools --refresh").has("written to");
}

#[test]
fn the_tool_cache_replaces_no_other_file() {
    let repo = TestRepo::new();
    repo.write("composer.json", r#"{"name": "acme/shop"}"#);
    repo.refused(1, "init tools --cache composer.json").has("composer.json exists");
    repo.ok("init tools --cache tools.json");
    repo.ok("init tools --cache tools.json --refresh").has("written to");
}

#[test]
#[cfg(unix)]
fn doctor_accepts_any_php() {
    let repo = TestRepo::new();
    repo.write("bin/php", "#!/bin/sh\nprintf 7.4.33\n");
    repo.sh("chmod +x bin/php");
    let path = repo.path("bin").display().to_string();
    repo.run_with("init doctor", &[("PATH", &path)]).has("[OK] php: 7.4.33");
}

#[test]
fn paths_follow_the_settings() {
    let repo = TestRepo::new();
    repo.write(".agent-loop/init.json", r#"{"paths": {"sessions_root": "var/work"}}"#);
    let paths = repo.ok("init paths --format json").json();
    assert_eq!(
        (&paths["sessions_root"], &paths["map_root"]),
        (&json!("var/work"), &json!(".agent-map"))
    );
}

#[test]
fn an_install_plan_fits_its_system_and_agent() {
    let repo = TestRepo::new();
    repo.refused(0, "init install-plan --profile powershell --agent agy")
        .has("winget")
        .has("rtk init -g --gemini");
    repo.refused(1, "init install-plan --profile wsl2 --agent copilot");
}

#[test]
fn help_completions_and_the_manual_know_the_commands() {
    let repo = TestRepo::without_git();
    for command in ["status", "scaffold", "setup"] {
        repo.ok(&format!("init {command} --help")).has(&format!("agent-loop init {command}"));
    }
    for shell in ["bash", "zsh", "fish"] {
        repo.ok(&format!("init completions {shell}")).has("sync-skills");
    }
    repo.ok("init man").has(".TH agent-loop 1");
    repo.ok("init man workflow plan").has("validation");
    repo.refused(1, "init man nothing");
}
