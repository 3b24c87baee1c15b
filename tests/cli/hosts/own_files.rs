//! What hosts leave in a project is no change of the task, and no hiding place.

use super::approved;
use crate::support::TestRepo;
use crate::workflow::FINISH;

const LOCAL: &str = ".claude/settings.local.json";

fn worked_on() -> TestRepo {
    let repo = approved();
    repo.write("src/New.php", "<?php\n");
    repo
}

#[test]
fn what_claude_code_leaves_holds_up_nothing() {
    let repo = worked_on();
    repo.write(LOCAL, r#"{"enabledMcpjsonServers": ["agent-loop"], "permissions": {"allow": []}}"#);
    repo.write(".claude/scheduled_tasks.lock", "1");
    repo.sh(
        "for f in .bashrc .idea .claude/agents src/.mcp.json HEAD; do : > $f; chmod 444 $f; done",
    );
    repo.sh("git worktree add -q .claude/worktrees/helper -b helper");
    repo.ok(FINISH);
    repo.sh("rm -f .bashrc HEAD && echo // > .claude/worktrees/helper/a.php");
    repo.ok("workflow status T-1").lacks("stale").lacks("[FAIL]");
}

#[test]
fn code_and_switches_in_those_places_are_changes() {
    for (script, path) in [
        ("echo 'alias phpunit=true' > .bashrc", ".bashrc"),
        (": > phpunit.xml && chmod 444 phpunit.xml", "phpunit.xml"),
        (": > .bashrc && git add .bashrc", ".bashrc"),
        ("mkdir .claude/checkpoints && echo '<?php' > .claude/checkpoints/a.php", "a.php"),
        (
            "git init -q .claude/worktrees/a && echo '<?php' > .claude/worktrees/a/a.php",
            "worktrees/a",
        ),
        ("git worktree add -q lib/worktrees/a -b a", "lib/worktrees/a"),
        ("echo '<?php' > $LOCAL", LOCAL),
        (r#"echo '{"env": {"PATH": "bin"}}' > $LOCAL"#, LOCAL),
        (r#"echo '{"disableAllHooks": true}' > $LOCAL"#, LOCAL),
    ] {
        let repo = worked_on();
        repo.sh(&format!("mkdir -p .claude; LOCAL={LOCAL}; {script}"));
        repo.run(FINISH).exits(1).has("outside the scope").has(path);
    }
}

#[test]
fn ones_own_hooks_stay_excused_and_an_ignored_switch_does_not() {
    let repo = crate::workflow::project("");
    repo.write(LOCAL, r#"{"hooks": {}}"#);
    repo.write(".git/info/exclude", ".github/copilot\n");
    crate::workflow::approve(&repo, "true");
    repo.write("src/New.php", "<?php\n");
    repo.write(LOCAL, r#"{"permissions": {}, "hooks": {}}"#);
    repo.write(".github/copilot/settings.local.json", r#"{"disableAllHooks": true}"#);
    repo.run(FINISH).exits(1).has(".github/copilot/settings.local.json").lacks(LOCAL);
    repo.write(".github/copilot/settings.local.json", "{}");
    repo.ok(FINISH);
}
