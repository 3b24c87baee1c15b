//! What the permission chain lets through.

use super::mock::together;
use super::*;

pub(super) const SANDBOXED: &str = "workflow run T-1 --solver direct";

/// What the model is told about `calls`, made in one turn before the fix.
pub(super) fn results(bench: &Bench, run: &str, calls: &[Say]) -> Vec<String> {
    bench.model.then([together(calls), fix(), done()]);
    bench.run(run).exits(0);
    bench.model.seen()[1].results().into_iter().map(String::from).collect()
}

#[test]
fn the_file_tools_write_only_in_the_scope() {
    let bench = Bench::with([], CHECK, |repo| drop(repo.sh("ln -s ../tests src/link")));
    let beside = bench.repo.path("../beside");
    let paths = [
        "tests/A.php",
        "src/../A.php",
        "../beside",
        beside.to_str().unwrap(),
        "src/link/A.php",
        "src/.git/x",
    ];
    let mut calls = paths.map(|path| write(path, "x")).to_vec();
    calls.push(call(
        "edit_file",
        json!({"path": "tests/PriceTest.php", "old": "exit(1)", "new": "exit(0)"}),
    ));
    for result in results(&bench, DIRECT, &calls) {
        assert!(result.starts_with("Denied") || result.contains("symbolic link"), "{result}");
    }
    assert!(!beside.exists() && !bench.repo.exists("src/.git"));
    assert_eq!(bench.repo.sh("git status --porcelain tests A.php"), "");
    assert!(bench.log()["events"].as_array().unwrap().iter().any(|row| row["outcome"] == "denied"));
}

#[test]
fn even_the_widest_scope_leaves_out_the_workflow_and_git() {
    let bench = Bench::new([]);
    bench.repo.ok("workflow amend T-1 --add-scope .");
    bench.repo.ok("workflow approve T-1 --by lead");
    let calls = [RECEIPT, ".agent-loop/init.json", ".git/hooks/pre-commit", "tasks/T-1.md"]
        .map(|p| write(p, "x"));
    assert!(results(&bench, DIRECT, &calls).iter().all(|result| result.starts_with("Denied")));
}

#[test]
fn credentials_and_files_outside_cannot_be_read() {
    let bench = Bench::with([], CHECK, |repo| {
        for name in [".env.local", "auth.json", "../outside", ".env.example"] {
            repo.write(name, "CONTENT");
        }
        repo.sh("ln -s ../outside out && ln -s .env.local harmless");
    });
    let calls =
        [".env.example", ".env.local", "auth.json", "../outside", "out", "harmless", ".git/config"]
            .map(read);
    let results = results(&bench, DIRECT, &calls);
    assert_eq!(results[0], "CONTENT");
    assert!(results[1..].iter().all(|result| result.starts_with("Denied")), "{results:?}");
}

#[test]
fn the_key_reaches_no_child_prompt_or_file() {
    let check = format!("env > ../check-env; {CHECK}");
    let bench = Bench::with([], &check, |repo| repo.write("../leak", format!("key={KEY}")));
    let results = results(&bench, DIRECT, &[bash("env"), bash("cat ../leak")]);
    assert!(!results[0].contains("AGENT_LOOP") && results[1].contains("key=[key withheld]"));
    assert!(!bench.repo.read("../check-env").contains(KEY));
    assert!(bench.model.seen().iter().all(|seen| !seen.mentions(KEY)));
    assert!(bench.repo.files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains(KEY)));
}

#[test]
fn an_edit_keeps_the_file_as_it_was_saved() {
    let bench = Bench::with([], CHECK, |repo| {
        repo.write("src/Old.php", b"<?php\r\n// Gr\xF6\xDFe\r\n$a;\r\n$a;\n")
    });
    let edit = |old: &str| {
        call("edit_file", json!({"path": "src/Old.php", "old": old, "new": "// Maß\n$b"}))
    };
    let results = results(&bench, DIRECT, &[edit("$a"), edit("$c"), edit("// Größe\n$a")]);
    assert!(results[0].contains("2 times") && results[1].contains("does not occur"));
    assert_eq!(bench.repo.read_bytes("src/Old.php"), b"<?php\r\n// Ma\xDF\r\n$b;\r\n$a;\n");
}

#[test]
fn a_namespaced_name_is_understood_and_an_unknown_one_lists_the_tools() {
    let calls =
        [call("functions.list_files", json!({"path": "src"})), call("run_tests", json!({}))];
    let results = results(&Bench::new([]), DIRECT, &calls);
    assert!(
        results[0].starts_with("Price.php (") && results[1].contains("use read_file, list_files")
    );
}

#[test]
fn a_command_is_bounded_in_time_and_output() {
    let bench =
        Bench::with([], CHECK, |repo| configure(repo, |s| s["run"] = json!({"tool_seconds": 1})));
    let results = results(&bench, DIRECT, &[bash("yes ä"), bash("echo no >&2; exit 3")]);
    assert!(results[0].starts_with("stopped at the time limit") && results[0].len() < 31_000);
    assert_eq!(results[1], "exit code 3\nno\n");
}

#[test]
fn the_reads_of_a_turn_overlap_and_a_write_waits_for_them() {
    let bench = Bench::new([]);
    let calls = [
        read("src/Price.php"),
        read("tests/PriceTest.php"),
        write("src/A.php", "new"),
        read("src/A.php"),
    ];
    assert_eq!(results(&bench, DIRECT, &calls)[3], "new");
    let log = bench.log();
    let events: Vec<_> =
        log["events"].as_array().unwrap().iter().map(|row| &row["event"]).collect();
    assert_eq!(events[2..7], ["tool_call", "tool_call", "tool_result", "tool_result", "tool_call"]);
}

#[test]
fn recall_looks_up_the_task_and_the_run() {
    let recall = |what: &str| call("recall", json!({"what": what}));
    let calls =
        [bash("echo earlier"), recall("task"), recall("tool"), recall("workflow"), recall("step")];
    let results = results(&Bench::new([]), DIRECT, &calls);
    for (result, part) in
        results[1..].iter().zip(["Round the tax", "\nearlier", "Carry out", "bash echo"])
    {
        assert!(result.contains(part), "{result}");
    }
}

#[test]
fn without_a_sandbox_each_command_needs_consent() {
    let bench =
        Bench::new([together(&[bash("touch src/one"), bash("touch src/two")]), fix(), done()]);
    let run = format!("{SANDBOXED} --confirm-commands");
    for (command, answer) in [("touch src/one", "yes"), ("touch src/two", "no")] {
        bench.run(&run).exits(1).has("without a sandbox").has(command);
        bench.repo.ok(&format!("workflow answer T-1 {answer}"));
    }
    // On a system without a sandbox, the checks need consent too.
    if bench.run(&run).stdout.contains("grep -q") {
        bench.repo.ok("workflow answer T-1 yes");
    }
    bench.run(&run).exits(0);
    assert!(bench.repo.exists("src/one") && !bench.repo.exists("src/two"));
}

/// Where Landlock is missing, the run has to ask instead, and nothing may have run.
pub(super) fn sandboxed(bench: &Bench, calls: &[Say]) -> Option<Vec<String>> {
    bench.model.then([together(calls), fix(), done()]);
    let run = bench.run(SANDBOXED);
    if run.code != 0 {
        run.has("May this command run without a sandbox?");
        assert_eq!(bench.model.requests(), 1);
        return None;
    }
    Some(bench.model.seen()[1].results().into_iter().map(String::from).collect())
}

#[test]
fn the_sandbox_writes_only_to_the_scope_and_has_no_network_or_credentials() {
    let bench = Bench::with([], CHECK, |repo| {
        repo.write(".gitignore", ".env.local\n");
        repo.write(".env.local", "SECRET");
        repo.write(".env", "COMMITTED");
        repo.sh("ln -s ../tests src/link");
    });
    let port = bench.model.url.trim_end_matches("/v1").rsplit(':').next().unwrap();
    let allowed =
        "mkdir src/new && echo a > src/new/A.php && echo b > $TMPDIR/b && cat .env > /dev/null";
    let refused = [
        "touch tests/new".to_owned(),
        "echo x >> tests/PriceTest.php".into(),
        "rm tests/PriceTest.php".into(),
        "touch ../beside".into(),
        "touch src/link/new".into(),
        "cat .env.local".into(),
        format!("echo > /dev/tcp/127.0.0.1/{port}"),
    ];
    let calls: Vec<_> =
        [bash(allowed)].into_iter().chain(refused.iter().map(|line| bash(line))).collect();
    let Some(results) = sandboxed(&bench, &calls) else { return };
    assert_eq!(results[0], "exit code 0\n");
    assert!(results[1..].iter().all(|result| result.contains("Permission denied")), "{results:?}");
    assert_eq!(bench.repo.sh("git status --porcelain tests"), "");
}

#[test]
fn the_sandbox_follows_globs_and_keeps_the_workflow_safe() {
    for (scope, allowed, refused) in [
        ("tests/*Test.php", "echo >> tests/PriceTest.php", "touch tests/helper.php"),
        (
            ".",
            "touch tests/helper.php",
            "touch .agent-loop/contracts/T-1/receipt.json .git/hooks/x",
        ),
    ] {
        let bench = Bench::new([]);
        bench.repo.ok(&format!("workflow amend T-1 --add-scope '{scope}'"));
        bench.repo.ok("workflow approve T-1 --by lead");
        let Some(results) = sandboxed(&bench, &[bash(allowed), bash(refused)]) else { return };
        assert_eq!(results[0], "exit code 0\n");
        assert!(results[1].contains("Permission denied") && !bench.repo.exists(".git/hooks/x"));
    }
}

#[test]
fn the_map_is_built_on_demand_and_follows_the_edits() {
    let map = |what: &str, query: &str| call("map", json!({"what": what, "query": query}));
    let caller =
        write("src/Bill.php", "<?php\nfunction bill(): int { return Price::withTax(1, 2); }\n");
    let calls =
        [map("symbol", "Price"), map("search", "tax"), caller, map("callers", "Price::withTax")];
    let results = results(&Bench::new([]), DIRECT, &calls);
    assert!(results[..2].iter().all(|result| result.contains("withTax")), "{results:?}");
    assert!(results[3].contains("src/Bill.php"));
}
