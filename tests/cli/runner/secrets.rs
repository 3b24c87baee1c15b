//! What a run keeps from the model, and what it keeps for the user. Every secret here is made up.

use std::os::unix::fs::PermissionsExt;

use super::mock::together;
use super::tools::{SANDBOXED, results, sandboxed};
use super::*;

const PRIVATE: [&str; 6] = [
    ".env",
    "config/parameters.yml",
    "app/etc/env.php",
    "a/b/c/d/e/.env.local",
    "../home/.ssh/id_rsa",
    "../home/other-project/settings.php",
];

fn with_private_files(check: &str) -> Bench {
    Bench::with([], check, |repo| {
        repo.write(".gitignore", ".env*\nparameters.yml\nenv.php\n/var\n/phpunit.xml\n");
        for (path, number) in PRIVATE.iter().zip(1..) {
            repo.write(path, format!("PRIVATE\nDB_PASSWORD=made-up-{number}\n"));
        }
        repo.write("var/cache/config.php", "<?php // generated\n");
        repo.write("phpunit.xml", "<phpunit/>\n");
    })
}

/// What the failed gates told the worker; `None` where there is no sandbox.
fn gate_output(bench: &Bench, env: &[(&str, &str)]) -> Option<String> {
    bench.model.then([fix(), done()]);
    let run = bench.run_with(SANDBOXED, env);
    run.exits(1);
    (!run.stdout.contains("without a sandbox?")).then(|| bench.model.seen()[2].last().to_owned())
}

#[test]
fn the_file_tools_and_the_sandbox_refuse_the_same_files() {
    let bench = with_private_files(CHECK);
    let open = ["phpunit.xml", "var/cache/config.php"];
    let both = |path: &&str| [read(path), bash(&format!("cat {path}"))];
    let calls: Vec<_> = open.iter().chain(&PRIVATE).flat_map(both).collect();
    let Some(results) = sandboxed(&bench, &calls) else { return };
    assert!(results[..4].iter().all(|result| result.contains('<')), "{results:?}");
    assert!(results[4..].iter().all(|result| result.contains("enied")), "{results:?}");
}

#[test]
fn a_check_reads_no_private_file_or_variable_but_those_let_through() {
    let files = PRIVATE.join(" ");
    let bench = with_private_files(&format!(
        "ln .env var/linked; mv app/etc/env.php app/etc/moved; (: > config/parameters.yml); \
         cat {files} var/linked app/etc/moved /proc/$PPID/environ; env; false"
    ));
    let env = [
        ("UNLISTED", "inherited"),
        ("DB_HOST", "localhost"),
        ("AGENT_LOOP_PASS_ENV", "DB_HOST,AGENT_LOOP_API_KEY"),
        ("AGENT_LOOP_PASS_FILES", PRIVATE[3]),
    ];
    let Some(told) = gate_output(&bench, &env) else { return };
    assert_eq!(told.matches("PRIVATE").count(), 1, "{told}");
    assert!(told.contains("DB_PASSWORD=[key withheld]\n") && told.contains("DB_HOST=localhost"));
    assert!(!told.contains("inherited") && !told.contains("API_KEY="), "{told}");
    assert!(bench.repo.read(PRIVATE[1]).contains("PRIVATE"));
    bench.repo.ok("workflow log -v").has("AGENT_LOOP_PASS_FILES");
}

#[test]
fn a_solvers_check_is_confined_like_the_gates() {
    let check = format!("! cat .env && test -z \"$UNLISTED\" && touch var/ran && {CHECK}");
    let bench = with_private_files(&check);
    let steps = [ai("fix"), json!({"name": "test", "kind": "check", "command": check})];
    bench.model.then(drafted(&steps, [fix(), done()]));
    let run = bench.run_with("workflow run T-1 --auto-approve", &[("UNLISTED", "1")]);
    if !run.stdout.contains("without a sandbox?") {
        run.exits(0).has("check ok");
    }
}

#[test]
fn secret_values_are_masked_also_without_a_sandbox() {
    let bench = with_private_files(CHECK);
    bench.repo.append(".env", "APP_KEY=base64:bWFkZS/11cA==\nMAIL_PASSWORD=percent\n");
    bench
        .repo
        .write("../notes", "made-up-2 made-up-7 made-up-8 base64:bWFkZS\\/11cA== TOKEN=made-up-9");
    bench.model.then([together(&[bash("cat ../notes"), read("src/Price.php")]), fix(), done()]);
    let env = [("STRIPE_SECRET", "made-up-7"), ("DATABASE_URL", "mysql://shop:made-up-8@db/shop")];
    bench.run_with(DIRECT, &env).exits(0);
    let seen = bench.model.seen();
    assert_eq!(seen[1].results()[0].matches("withheld]").count(), 5, "{}", seen[1].results()[0]);
    assert!(seen[1].results()[1].contains("$percent"), "a word of the code is no secret");
}

#[test]
fn a_mask_is_never_written_over_the_value() {
    let config = "<?php\nconst TOKEN = 'made-up-1';\n";
    let bench = with_private_files(CHECK);
    bench.repo.write("src/Config.php", config);
    let masked = write("src/Config.php", &config.replace("made-up-1", "[key withheld]"));
    let results = results(&bench, DIRECT, &[read("src/Config.php"), masked]);
    assert!(results[0].contains("'[key withheld]'") && results[1].contains("edit around it"));
    assert_eq!(bench.repo.read("src/Config.php"), config);
}

#[test]
fn laravel_gets_a_key_in_place_of_its_hidden_settings() {
    let bench = with_private_files(&format!("test ${{#APP_KEY}} = 32 && {CHECK}"));
    bench.repo.write("artisan", "");
    bench.repo.ok("workflow amend T-1 --add-scope artisan");
    bench.repo.ok("workflow approve T-1 --by lead");
    results(&bench, DIRECT, &[read("artisan")]);
}

#[test]
fn uncommitted_work_is_saved_before_each_start_and_the_records_are_private() {
    let bench = Bench::new([write("src/Draft.php", "<?php\n")]);
    bench.repo.write("src/Draft.php", "<?php // an afternoon\n");
    bench.repo.append("src/Price.php", "// edited\n");
    bench.repo.write("src/.gitignore", "notes.md\nlocal/\n");
    bench.repo.write("src/local/deep/idea.md", "Cents.\n");
    bench.repo.write("src/notes.md", "Ask about rounding.\n");
    let run = bench.run(DIRECT);
    let saved = bench.run_file("saved");
    run.exits(1).has(&format!("uncommitted work is saved in {saved}/1"));
    assert_eq!(bench.repo.read(&format!("{saved}/1/src/Draft.php")), "<?php // an afternoon\n");
    assert!(bench.repo.read(&format!("{saved}/1/src/Price.php")).ends_with("// edited\n"));
    assert!(bench.repo.exists(&format!("{saved}/1/src/notes.md")));
    assert!(bench.repo.exists(&format!("{saved}/1/src/local/deep/idea.md")));

    bench.repo.write("src/Draft.php", "<?php // an evening\n");
    bench.model.then([fix(), done()]);
    bench.run(DIRECT).exits(0);
    assert_eq!(bench.log()["saved"], json!([format!("{saved}/1"), format!("{saved}/2")]));
    assert_eq!(bench.repo.sh(&format!("cd {saved}/2 && cat src/*")), "<?php // an evening\n");
    for name in ["", "trace.jsonl", "journal.jsonl", "state.json"] {
        let mode = bench.repo.path(&bench.run_file(name)).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
    assert_eq!(bench.repo.sh("find .agent-loop/logs -name '*.log' -perm /077"), "");
}

#[test]
fn the_sandbox_changes_no_mode_by_name_and_sed_keeps_one() {
    let bench = Bench::new([]);
    let calls =
        [bash("chmod 777 tests/PriceTest.php"), bash("sed -i s/Price/Price/ src/Price.php")];
    let Some(results) = sandboxed(&bench, &calls) else { return };
    assert!(
        results[0].contains("Permission denied") && results[1] == "exit code 0\n",
        "{results:?}"
    );
    let mode = |path| bench.repo.path(path).metadata().unwrap().permissions().mode();
    assert_eq!(mode("src/Price.php"), mode("tests/PriceTest.php"));
}

#[test]
#[ignore = "needs python3"]
fn the_sandbox_opens_no_socket_of_any_protocol() {
    let open = |kind: &str| bash(&format!("python3 -c 'import socket; socket.socket({kind})'"));
    // MPTCP, UDP, and a local socket such as Docker's. None of them is connected.
    let calls = ["2, 1, 262", "2, 2", "1, 1"].map(open);
    let Some(results) = sandboxed(&Bench::new([]), &calls) else { return };
    assert!(results.iter().all(|result| result.contains("PermissionError")), "{results:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn where_checks_cannot_be_confined_the_person_is_asked() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let bench = Bench::with([fix(), done()], &format!("touch ../ran; {CHECK}"), |_| {});
    // To this thread's children, the kernel has no Landlock.
    let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let (missing, arch) = (
        SeccompAction::Errno(libc::ENOSYS.unsigned_abs()),
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, missing, arch).unwrap();
    let without_landlock = || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
        bench.run(SANDBOXED).exits(1).has("without a sandbox?").has("touch ../ran");
        assert!(!bench.repo.exists("../ran"));
        bench.repo.ok("workflow answer T-1 yes");
        bench.run(SANDBOXED).exits(0);
    };
    std::thread::scope(|scope| scope.spawn(without_landlock).join().unwrap());
}
