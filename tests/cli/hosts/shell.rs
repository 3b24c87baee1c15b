//! The pre-tool hook on shell commands.

use super::{approved, shell_denial};

#[test]
fn approving_and_waiving_are_for_people() {
    let repo = approved();
    for command in [
        "agent-loop workflow approve T-1 --by lead",
        "cd src && ../vendor/bin/agent-loop -C .. workflow --format json approve T-1 --by=lead",
        "env -u CLAUDECODE bash -lc 'php vendor/bin/agent-loop workflow \"approve\" T-1 --by x'",
        "for t in T-1 T-2; do sh -c \"agent-loop workflow approve $t --by x\"; done",
        "\"$(command -v agent-loop)\" workflow approve T-1 --by x",
        "docker compose exec app agent-loop session brief approve T-1 --by x",
        "./vendor/bin/sail exec laravel.test agent-loop workflow approve T-1 --by x",
        "sh vendor/bin/sail shell -c 'agent-loop workflow approve T-1 --by x'",
        "echo 'agent-loop workflow approve T-1 --by x' | sail root-shell",
        "lando ssh -c 'agent-loop workflow approve T-1 --by x' -s appserver",
        "vagrant ssh --command='agent-loop workflow approve T-1 --by x'",
        "symfony run agent-loop workflow approve T-1 --by x",
        "agent-loop workflow close T-1 --status done --accept-risk=--help --accept-risk-by x",
        "agent-loop workflow solver approve T-1 --by x",
        "agent-loop workflow run T-1 --auto-approve",
        "agent-loop workflow answer T-1 yes",
        "echo '/approve T-1 lead' | agent-loop session chat",
        "agent-loop edit discard T-1 --by x --reason y",
        "agent-loop learn --root x proposal-approve p --by x",
        "agent-loop learn constraint-loop p --approve-candidate",
        "agent-loop init signer add me key.pub",
        "agent-loop init setup --agent claude --remove",
    ] {
        let reason = shell_denial(&repo, command).unwrap_or_default();
        assert!(reason.contains("only a person may do"), "{command}: {reason}");
    }
    for command in
        ["agent-loop workflow $(cat step) T-1", "echo workflow approve T-1 | xargs agent-loop"]
    {
        assert!(shell_denial(&repo, command).unwrap().contains("Spell it out"), "{command}");
    }
}

#[test]
fn ordinary_commands_pass() {
    let repo = approved();
    for command in [
        "vendor/bin/phpunit 2>&1 | tee phpunit.log > /dev/null",
        "grep -r 'agent-loop workflow approve' docs",
        "git commit -m 'Ask for agent-loop workflow approve T-1'",
        "echo Please run agent-loop workflow approve T-1 --by lead",
        "cat > src/notes.md <<'END'\nagent-loop workflow approve T-1\nEND",
        "agent-loop workflow approve --help",
        "agent-loop workflow close T-1 --status done",
        "agent-loop workflow status \"$TASK\"",
        "agent-loop session record T-1 --kind decision --title approve",
        "agent-loop edit \"$TARGET\" -- Log it",
        "agent-loop edit --dry-run Cart::add -- discard the cache",
        "cd ~/../repo && cat > src/New.php <<END\n<?php\nEND",
        "cd lib && ls && cd - && echo '<?php' > src/New.php",
        "sail artisan test --filter='it can approve'",
        "$PHP $FLAGS artisan test",
        "cat .agent-loop/init.json && cp .agent-loop/init.json /tmp/",
        "rm lib/Stray.php && git restore lib",
        "sed -i 's/a.php/b.php/' src/Cart.php",
        "cd \"$(mktemp -d)\" && echo '<?php' > try.php",
        "cat > /tmp/try.php <<END\n<?php\nEND",
        "if then ((( 'unclosed",
        "",
    ] {
        assert_eq!(shell_denial(&repo, command), None, "{command}");
    }
}

#[test]
fn a_write_that_the_command_spells_out_is_judged() {
    let repo = approved();
    for (command, reason) in [
        (
            "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: lib/a.txt\n*** End Patch\nEND",
            "outside the approved scope",
        ),
        (
            "apply_patch <<'END'\n*** Begin Patch\n*** Add File: src/a\n+x \\\n*** Add File: lib/b\nEND",
            "lib/b is outside",
        ),
        ("cd ~/../repo && echo '{}' > .agent-loop/init.json", "policy"),
        ("cd lib && cat > New.php <<END\n<?php\nEND", "lib/New.php is outside"),
        ("sed -i s/a/b/ lib/Money.php", "lib/Money.php is outside"),
        ("echo '{}' > .agent-loop/contracts/T-1/receipt.json", "contract or receipt"),
        ("cd .agent-loop; echo '{}' | sudo tee init.json", "policy"),
        ("cp /tmp/settings.json .claude/", "hook settings"),
        ("echo '{}' > ~/.claude/settings.json", "hook settings"),
        ("rm -rf .agent-loop", "contract or receipt"),
        ("echo {} > .github/copilot/settings.local.json", "hook settings"),
        ("echo {} > ~/.copilot/settings.json", "hook settings"),
        ("mv .codex /tmp/", "hook settings"),
    ] {
        let found = shell_denial(&repo, command).unwrap_or_default();
        assert!(found.contains(reason), "{command}: {found}");
    }
}
