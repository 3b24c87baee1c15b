//! `init validate` and the `sync-` commands.

use serde_json::json;

use crate::support::TestRepo;

const SYNC: &str = "init sync-skills --agent claude";
const SOURCE: &str = "docs/agents/skills/deploy/SKILL.md";
const COPY: &str = ".claude/skills/deploy/SKILL.md";
const MANIFEST: &str = ".claude/skills/.agent-loop-manifest.json";

fn with_skill() -> TestRepo {
    let repo = TestRepo::new();
    repo.write(SOURCE, "one\n");
    repo
}

fn synced() -> TestRepo {
    let repo = with_skill();
    repo.ok(SYNC);
    repo
}

fn list(repo: &TestRepo, version: u32, entries: &serde_json::Value) {
    let manifest = json!({"version": version, "kind": "skills", "agent": "claude", "entries": entries, "x": 1});
    repo.write(MANIFEST, manifest.to_string());
}

fn set_aside(repo: &TestRepo) -> String {
    repo.sh("cat .agent-loop/cache/replaced/*/claude/deploy/SKILL.md")
}

fn add_hooks(repo: &TestRepo, script: &str) {
    let command = format!("php \"$(git rev-parse --show-toplevel)/.codex/hooks/{script}\"");
    let groups = json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks = json!({"SessionStart": groups, "SubagentStart": groups, "PreToolUse": groups});
    repo.write("docs/agents/codex-hooks/hooks.json", json!({"hooks": hooks}).to_string());
    repo.write(&format!("docs/agents/codex-hooks/hooks/{script}"), "<?php\n");
}

#[test]
fn a_copy_follows_its_source() {
    let repo = with_skill();
    repo.write("docs/agents/skills/deploy/old/notes.md", "old\n");
    repo.ok(SYNC);
    repo.refused(0, SYNC).has("up to date");
    repo.write(COPY, "one\r\n");
    repo.refused(0, SYNC).has("up to date");
    repo.sh("rm -r docs/agents/skills/deploy/old");
    repo.write(SOURCE, "two\n");
    repo.ok("init status").has("deploy differs from its source");
    repo.ok(SYNC).has("[UPDATE]");
    assert_eq!(
        (repo.read(COPY), repo.exists(".claude/skills/deploy/old")),
        ("two\n".into(), false)
    );
}

#[test]
fn an_edited_copy_is_never_lost() {
    let repo = synced();
    repo.write(COPY, "mine\n");
    repo.ok("init status").has("deploy was edited here");
    repo.refused(0, SYNC).has("[WARN]");
    repo.write(SOURCE, "two\n");
    repo.refused(1, SYNC).has("both it and its source have changed");
    repo.ok(&format!("{SYNC} --force"));
    assert_eq!((repo.read(COPY), set_aside(&repo)), ("two\n".into(), "mine\n".into()));

    repo.write(".claude/skills/deploy/added.md", "mine\n");
    repo.sh("rm -r docs");
    repo.ok(SYNC).has("it has your changes, and stays");
    assert!(repo.exists(".claude/skills/deploy/added.md"));
}

#[test]
fn what_the_php_tool_copied_is_set_aside_before_it_is_replaced() {
    for (version, entries) in [(1, json!(["deploy"])), (2, json!([{"target": "deploy"}]))] {
        let repo = with_skill();
        repo.write(COPY, "perhaps edited\n");
        list(&repo, version, &entries);
        repo.ok(SYNC);
        assert_eq!(
            (repo.read(COPY), set_aside(&repo)),
            ("one\n".into(), "perhaps edited\n".into())
        );
        assert_eq!(repo.read_json(MANIFEST)["x"], 1);
    }
}

#[test]
fn a_manifest_cannot_lead_out_of_its_folder() {
    let repo = with_skill();
    repo.write("notes/a.md", "keep\n");
    for entry in ["../../notes", "/", ".", "", "..\\..\\notes", "a/../../../notes"] {
        list(&repo, 1, &json!([entry]));
        repo.refused(1, SYNC).has("which is no place for skills");
    }
    repo.sh("ln -s ../../notes .claude/skills/door");
    list(&repo, 1, &json!(["door"]));
    repo.refused(1, SYNC).has("symbolic link");
    list(&repo, 3, &json!([]));
    repo.refused(1, SYNC).has("version 3");
}

#[test]
fn a_source_is_never_its_own_target() {
    let repo = TestRepo::new();
    repo.write(COPY, "one\n");
    repo.refused(0, &format!("{SYNC} --skills-root .claude/skills --force"))
        .has("the source itself");
    repo.write(".claude/skills/inner/inner/SKILL.md", "two\n");
    repo.refused(1, &format!("{SYNC} --skills-root .claude/skills/inner --force"))
        .has("within each other");
}

#[test]
fn bad_options_are_refused() {
    let repo = with_skill();
    repo.refused(2, &format!("{SYNC} --dry-run=1"));
    repo.refused(2, "init tools --max-age=abc");
    repo.refused(1, &format!("{SYNC} --config none.json")).has("none.json does not exist");
    repo.refused(1, "init sync-subagents --agent claude").has("copilot, antigravity");
    repo.refused(1, "init validate --kind hooks --agent claude");
    repo.refused(1, "init sync-hooks --agent all");
}

#[test]
fn the_projects_settings_count_without_a_flag() {
    let repo = TestRepo::new();
    repo.write("kit/deploy/SKILL.md", "one\n");
    let agents = json!({"Old": {"maps_to": "claude", "status": "legacy_alias"}});
    repo.write(
        ".agent-loop/init.json",
        json!({"paths": {"skills_root": ".\\kit"}, "agents": agents}).to_string(),
    );
    repo.run_in("kit", "init sync-skills --agent ' old '").exits(0).has("[WARN] old");
    assert!(repo.exists(COPY));
    let run = repo.run_with("init sync-skills --agent agy", &[("ANTIGRAVITY_SKILLS_DIR", "agy")]);
    run.exits(0).has("[CREATE] agy/deploy");
}

#[test]
fn gemini_is_gemini_cli_and_shares_its_skills_with_antigravity() {
    let repo = TestRepo::new();
    repo.write("docs/agents/skills/deploy/SKILL.md", "one\n");
    repo.write(
        "docs/agents/subagents/tester.md",
        "---\nname: tester\ndescription: Tests\n---\nTest.\n",
    );
    repo.ok("init sync-skills --agent gemini").lacks("antigravity").has(".agents/skills/deploy");
    repo.ok("init sync-skills --agent all").lacks("[CREATE] .agents");
    repo.ok("init sync-subagents --agent gemini").has("[CREATE] .gemini/agents/tester.md");
}

#[test]
fn removing_the_last_skill_removes_its_copy_but_a_wrong_folder_does_not() {
    let repo = synced();
    repo.refused(0, &format!("{SYNC} --skills-root typo")).has("[WARN]");
    repo.sh("rm -r docs");
    repo.write(".agent-loop/init.json", "{");
    repo.refused(0, SYNC).has("[WARN] settings");
    repo.write(".agent-loop/init.json", "{}");
    repo.ok(SYNC);
    assert!(!repo.exists(".claude/skills/deploy"));
    assert_eq!(repo.read_json(MANIFEST)["entries"], json!([]));
}

#[test]
fn a_conflict_for_one_agent_writes_for_none() {
    let repo = with_skill();
    repo.write(".github/skills/deploy/SKILL.md", "mine\n");
    repo.refused(1, "init sync-skills --agent all")
        .has("[FAIL] .github/skills/deploy")
        .lacks("[CREATE]");
}

#[test]
fn an_adopted_entry_stays_and_scripts_stay_executable() {
    let repo = with_skill();
    repo.write(COPY, "mine\n");
    repo.ok(&format!("{SYNC} --adopt-existing"));
    repo.refused(0, SYNC).has("[WARN] .claude/skills/deploy");
    repo.sh("cd docs/agents/skills/deploy && echo true > go && chmod +x go");
    repo.ok(&format!("{SYNC} --force"));
    repo.sh(".claude/skills/deploy/go");
}

#[test]
fn a_skill_may_be_named_with_digits() {
    let repo = TestRepo::new();
    repo.write("docs/agents/skills/404/SKILL.md", "one\n");
    repo.ok(SYNC);
    repo.refused(0, SYNC);
    assert_eq!(repo.read_json(MANIFEST)["entries"], json!(["404"]));
}

#[test]
fn a_subagent_keeps_its_name_its_text_and_its_other_keys() {
    let repo = TestRepo::new();
    let front = "name: x\ndescription: Use when: App\\Cart is \"odd\"\ntools:\n  - read\n  - edit\nmax_turns: 3";
    repo.write(
        "docs/agents/subagents/x.agent.md",
        format!("\u{FEFF}---\n{front}\n---\n\nGo.\n").replace('\n', "\r\n"),
    );
    repo.write(
        "docs/agents/subagents/y.md",
        "---\nname: 'y'\ndescription: >\n  Two\n  lines\n---\nGo.\n",
    );
    repo.ok("init sync-subagents --agent all");
    assert!(repo.read(".github/agents/y.agent.md").contains("description: \"Two lines\"\n"));
    assert!(repo.exists(".github/agents/x.agent.md"));
    insta::assert_snapshot!(repo.read(".agents/agents/x.md"), @r#"
    ---
    name: "x"
    description: "Use when: App\\Cart is \"odd\""
    kind: "local"
    temperature: 0.2
    tools:
      - read
      - edit
    max_turns: 3
    ---

    Go.
    "#);
}

#[test]
fn validation_names_every_faulty_asset() {
    let repo = with_skill();
    repo.write("docs/agents/skills/bad name/SKILL.md", "one\n");
    repo.write(
        "docs/agents/subagents/a.md",
        "---\nname: a\ndescription: A\n---\nRead ~/.claude/x\n",
    );
    repo.write("docs/agents/subagents/b.md", "No front matter\n");
    repo.write("../home/private", "secret\n");
    repo.sh("ln -s ../../../../../home/private docs/agents/skills/deploy/link");
    add_hooks(&repo, "../outside.php");
    let report = repo.refused(1, "init validate --kind all --format json").json();
    let subjects: Vec<_> =
        report["lines"].as_array().unwrap().iter().map(|line| &line["subject"]).collect();
    assert_eq!(
        subjects,
        ["skills bad name", "skills deploy", "subagents a", "subagents b", "hooks"]
    );
}

#[test]
fn hooks_that_were_saved_with_a_byte_order_mark_reach_codex_without_it() {
    let (repo, source) = (TestRepo::new(), "docs/agents/codex-hooks/hooks.json");
    add_hooks(&repo, "one.php");
    let plain = repo.read(source);
    repo.write(source, format!("\u{FEFF}{plain}"));
    repo.ok("init sync-hooks --agent codex");
    assert_eq!(repo.read(".codex/hooks.json"), plain);
}

#[test]
fn the_projects_codex_hooks_and_ours_share_one_file() {
    let (sync, setup) = ("init sync-hooks --agent codex", "init setup --agent codex");
    for order in [[sync, setup], [setup, sync]] {
        let repo = TestRepo::new();
        let stands = |script: &str| {
            let text = repo.read(".codex/hooks.json");
            (text.contains(script), text.contains("agent-loop hook codex stop"))
        };
        add_hooks(&repo, "one.php");
        for command in order {
            repo.ok(command);
        }
        repo.refused(0, sync).lacks("[WARN]");
        add_hooks(&repo, "two.php");
        repo.ok(sync);
        assert_eq!((stands("two.php"), repo.exists(".codex/hooks/one.php")), ((true, true), false));
        repo.sh("rm -r docs");
        repo.ok(sync);
        assert_eq!(stands("two.php"), (false, true));
    }
}
