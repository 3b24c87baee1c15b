//! The Composer package, installed by Composer.

use serde_json::json;

use crate::support::{Run, TestRepo};

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
/// Stands in for the binary: it runs its argument as a script.
const STAND_IN: &str = r#"#!/bin/sh
[ "$1" != --version ] || { echo agent-loop 1.2.3; exit; }
eval "$1"
"#;
/// The official images of PHP lack `pcntl`.
const WAYS_TO_START: [&str; 2] =
    ["vendor/bin/agent-loop", "php -d disable_functions=pcntl_exec vendor/bin/agent-loop"];

/// A project that has required the package which `.github/package ARGS ../packages` writes.
fn install(repo: &TestRepo, args: &str) {
    repo.sh(&format!("'{SOURCE}/.github/package' {args} ../packages"));
    let sources = json!([{"type": "artifact", "url": "../packages"}, {"packagist.org": false}]);
    repo.write("composer.json", json!({"name": "acme/shop", "repositories": sources}).to_string());
    repo.write(".gitignore", "/vendor\n");
    repo.sh("composer require -q --dev --no-plugins --no-audit agent-loop/agent-loop");
}

fn with_stand_in() -> TestRepo {
    let repo = TestRepo::new();
    repo.write("../built/agent-loop", STAND_IN);
    repo.sh("chmod +x ../built/agent-loop");
    repo
}

fn attempt(repo: &TestRepo, script: &str) -> Run {
    repo.program("sh").args(["-c", script]).output().unwrap().into()
}

#[test]
#[ignore = "needs PHP and Composer"]
fn a_task_goes_through_the_installed_package_with_its_hooks_and_its_ci_job() {
    let repo = TestRepo::new();
    install(&repo, "\"$AGENT_LOOP\"");
    repo.sh(&format!("AGENT_LOOP=$PWD/vendor/bin/agent-loop '{SOURCE}/examples/basic-loop/run'"));

    let set_up = "vendor/bin/agent-loop init project --check true --agent claude,codex --ci github";
    attempt(&repo, set_up).exits(0).lacks("not on PATH").lacks("AGENT_LOOP_URL");
    repo.commit();
    let job = repo.read(".github/workflows/agent-loop.yml");
    assert!(job.contains("vendor/bin/agent-loop verify") && !job.contains("curl"), "{job}");

    // The new worktree has no `vendor/`, and any start of PHP would fail.
    repo.write("../broken/php", "#!/bin/sh\nexit 9\n");
    repo.sh("chmod +x ../broken/php && git worktree add -q ../other && mkdir ../other/src");
    let call = json!({"cwd": repo.path("../other"), "tool_name": "Write", "tool_input": {"file_path": "a.php"}});
    for settings in [".claude/settings.json", ".codex/hooks.json"] {
        let hook =
            repo.read_json(settings)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].clone();
        let start =
            "cd ../other && export CLAUDE_PROJECT_DIR=$PWD PATH=$PWD/../broken:$PATH && cd src";
        let denial = repo.sh(&format!("{start} && echo '{call}' | {}", hook.as_str().unwrap()));
        assert!(denial.contains("Run `.agent-loop/bin/agent-loop workflow plan"), "{denial}");
    }

    let plan = "vendor/bin/agent-loop workflow plan --by ann --goal Add --file a.php";
    attempt(&repo, plan).exits(0).has("vendor/bin/agent-loop workflow approve SHOP-1");
    repo.sh("vendor/bin/agent-loop workflow approve SHOP-1 --by lead && echo '<?php' > a.php");
    repo.sh(".agent-loop/bin/agent-loop workflow finish SHOP-1 --by ann --learning none");

    repo.sh("vendor/bin/agent-loop init setup --agent all --remove");
    assert!([".agent-loop/bin", ".mcp.json", ".codex"].iter().all(|path| !repo.exists(path)));
}

#[test]
#[ignore = "needs PHP, Composer and script"]
fn exit_codes_input_signals_and_the_terminal_are_passed_on() {
    let repo = with_stand_in();
    install(&repo, "../built/agent-loop");
    for start in WAYS_TO_START {
        let run =
            attempt(&repo, &format!("echo in | {start} 'cat; echo \"$2\" >&2; exit 7' 'a  b'"));
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (7, "in\n", "a  b\n"), "{start}");
        attempt(&repo, &format!("{start} 'kill $$'; exit $?")).exits(143);
        repo.sh(&format!(
            "script -qec \"{start} 'test -t 0 && test -t 1 && test -t 2'\" /dev/null"
        ));

        repo.sh("rm -f ready stopped && mkfifo ready stopped");
        let waits = "trap 'echo TERM > stopped; exit' TERM; echo > ready; for n in $(seq 100); do sleep .1; done";
        repo.write("waits.sh", waits);
        let stop =
            format!("{start} '. ./waits.sh' & read _ < ready; kill $!; timeout 20 cat stopped");
        assert_eq!(repo.sh(&stop), "TERM\n", "{start}");
    }
}

#[test]
#[ignore = "needs PHP and Composer"]
fn a_platform_without_a_binary_is_named() {
    let repo = with_stand_in();
    install(&repo, "../built/agent-loop");
    repo.write("../other/uname", "#!/bin/sh\necho FreeBSD amd64\n");
    let run =
        attempt(&repo, "chmod +x ../other/uname && PATH=../other:$PATH vendor/bin/agent-loop");
    run.exits(1).has("this package has no binary for FreeBSD amd64").has("WSL");
}

#[test]
#[ignore = "needs PHP, Composer and curl"]
fn a_download_runs_only_if_it_matches_the_packages_checksum() {
    let repo = with_stand_in();
    let pack = format!(
        ". '{SOURCE}/.github/composer/platform.sh' && cd ../built && tar -czf agent-loop-$platform.tar.gz agent-loop"
    );
    repo.sh(&format!(
        "{pack} && sha256sum *.gz > SHA256SUMS && mkdir ../sound && cp *.gz ../sound"
    ));
    install(&repo, "--download \"file://$PWD/../built\" ../built/SHA256SUMS");
    let start = "vendor/bin/agent-loop 'echo ran'";

    repo.sh("rm ../built/*.gz");
    attempt(&repo, start).exits(1).has("cannot download");
    repo.append("../built/agent-loop", "# altered\n");
    repo.sh(&pack);
    attempt(&repo, start).exits(1).has("does not match the package's checksum").lacks("ran\n");
    assert_eq!(repo.sh("find ../home/.cache/agent-loop -type f"), "");

    repo.sh("cp ../sound/*.gz ../built");
    assert_eq!(attempt(&repo, start).has("downloading").stdout, "ran\n");
    repo.sh("rm ../built/*.gz");
    attempt(&repo, start).exits(0).lacks("downloading");
}
