use super::*;

#[test]
fn the_default_runner_writes_a_bundle_and_leaves_the_work_tree_clean() {
    let repo = library();
    repo.ok(PREPARE).has("[OK] prepared").has(r"method:Library\Loan::fee").lacks("max(0");
    let prompt = repo.read(&in_bundle("prompt.md"));
    for part in
        ["Raise the fee.", "max(0, $this->days - 14)", "function takeBack", "function testFee"]
    {
        assert!(prompt.contains(part), "no {part:?} in:\n{prompt}");
    }
    assert_eq!(repo.sh("git status --porcelain"), "");
    assert_eq!(repo.sh(&format!("grep -rlF \"$(pwd -P)\" {BUNDLE} || true")), "");
}

#[test]
fn a_printed_prompt_is_all_of_standard_output() {
    let repo = library();
    let run = repo.ok("edit Loan::fee --task T-1 --print-prompt -- Raise the fee.");
    assert_eq!(run.stdout, repo.read(&in_bundle("prompt.md")));
    assert!(run.stderr.contains("prepared"));
}

#[test]
fn results_and_errors_come_as_json() {
    let repo = library();
    let result = repo.ok("edit Loan::fee --format json --task T-1 -- x").json();
    assert_eq!((&result["status"], &result["bundle"]), (&json!("prepared"), &json!(BUNDLE)));
    assert_eq!(repo.run("edit Loan::nope --format json -- x").exits(1).json()["ok"], false);
    assert_eq!(repo.run("edit verify T-1 --format json").exits(1).json()["status"], "failed");
    assert_eq!(repo.run("verify-edit T-9 --format json").exits(2).json()["ok"], false);
}

#[test]
fn functions_trait_methods_and_inherited_methods_are_targets() {
    let repo = library();
    for (typed, id) in [
        ("shout", r"function:Library\shout"),
        ("Logs::log", r"method:Library\Logs::log"),
        ("MailNotifier::log", r"method:Library\Logs::log"),
        (r"'\Library\ShortLoan::fee'", r"method:Library\Loan::fee"),
    ] {
        assert_eq!(repo.ok(&format!("edit {typed} --format json -- x")).json()["target"], id);
    }
}

#[test]
fn a_wrong_target_gets_the_nearest_names_and_no_bundle() {
    let repo = library();
    repo.refused(1, "edit Loan -- x").has(r"Library\Loan::fee");
    repo.ok("map build");
    repo.refused(1, "edit Loan::isLat -- x").has(r"Library\Loan::isLate");
}

#[test]
fn a_malformed_request_changes_nothing() {
    let repo = library();
    for (code, options) in [
        (2, "--runner command"),
        (2, "--runner mechanical"),
        (2, "--runner none"),
        (2, "--task="),
        (2, "--task A --task B"),
        (2, "--output-dir="),
        (2, "--runner-timeout 86401"),
        (2, "--phpstan-memory-limit lots"),
        (1, "--replace-old a --replace-new b"),
        (1, "--runner auto --replace-old ' ' --replace-new b"),
        (1, "--map-root nowhere"),
        (1, "--map-paths nowhere"),
        (1, "--no-rebuild-map"),
    ] {
        repo.refused(code, &format!("edit Loan::fee {options} -- x"));
    }
    repo.refused(1, "edit Loan::fee -- ' '");
}

#[test]
fn an_instruction_may_start_with_dashes() {
    let repo = library();
    repo.ok("edit Loan::fee --task T-1 -- --force must go -- now");
    assert_eq!(bundled(&repo, "request.json")["instruction"], "--force must go -- now");
}

#[test]
fn a_second_edit_drops_the_old_verdict_map_and_evidence() {
    let repo = library();
    repo.ok(REPLACE);
    repo.run(VERIFY).exits(1);
    let left = ["verification-result.json", "post-edit-map.json", "evidence"];
    assert!(left.iter().all(|name| repo.exists(&in_bundle(name))));
    repo.write(&in_bundle("evidence/old.log"), "ok");
    repo.ok("edit Loan::fee --task T-1 --runner auto --replace-old 25 --replace-new 30 -- x");
    assert!(!repo.exists(&in_bundle("evidence/old.log")) && !repo.exists(&in_bundle(left[0])));
    repo.ok(PREPARE);
    assert!(!left.iter().any(|name| repo.exists(&in_bundle(name))));
}

#[test]
fn a_folder_that_is_no_bundle_loses_nothing() {
    let repo = library();
    repo.ok("map build");
    repo.write("notes/evidence/photo.txt", "mine");
    repo.refused(1, "edit Loan::fee --output-dir notes -- x").has("notes/evidence is in the way");
}

#[test]
fn a_rebuild_keeps_the_maps_scope_and_sees_a_new_file() {
    let repo = library();
    repo.ok("map build --paths src");
    repo.write("src/Shelf.php", "<?php class Shelf { function count() {} }");
    repo.refused(1, "edit Shelf::count --no-rebuild-map -- x").has("src/Shelf.php");
    repo.ok("edit Shelf::count -- x");
    repo.ok("edit Shelf::count --rebuild-map -- x");
    repo.ok("map stale");
    repo.run("edit LoanTest::testFee -- x").exits(1);
    repo.ok("edit LoanTest::testFee --rebuild-map --map-paths src,tests -- x");
}

#[test]
fn a_map_may_lie_elsewhere_and_describe_a_subfolder() {
    let repo = library();
    let map = "--map-index build/map.json --map-root src";
    repo.ok(&REPLACE.replace(" -- ", &format!(" {map} -- ")));
    assert!(repo.read(LOAN).contains("* 25") && !repo.exists(".agent-map"));
    let verdict = repo.run("edit verify T-1 --format json").json();
    assert_eq!(verdict["changed_files"], json!([LOAN]));
    assert_eq!(verdict["gates"]["target_resolvable"], "passed");
}

#[test]
fn typed_paths_start_in_the_working_directory() {
    let repo = library();
    repo.run_in("src", PREPARE).exits(0).has("edit verify ../.agent-loop/edit/T-1");
    repo.run_in("src", "edit verify ../.agent-loop/edit/T-1").exits(1).has("Task:      T-1");
}

fn with_long_method(lines: usize) -> TestRepo {
    let repo = library();
    let body: Vec<_> = (1..=lines).map(|n| format!("    step_{n}_of({});\n", n % 30)).collect();
    repo.write("src/long.php", format!("<?php\nfunction long() {{\n{}}}\n", body.concat()));
    repo
}

#[test]
fn every_focus_gets_its_windows_and_what_is_dropped_is_said() {
    let repo = with_long_method(200);
    repo.ok("edit long --task T-1 --focus '(7)' --focus step_190_ --focus absent -- x")
        .has("`(7)` occurs 7 times")
        .has("`absent` does not occur");
    let prompt = repo.read(&in_bundle("prompt.md"));
    let shown: Vec<_> = (1..=200).filter(|n| prompt.contains(&format!(" step_{n}_of"))).collect();
    let windows = [1..=19, 25..=49, 55..=79, 178..=200];
    assert_eq!(shown, windows.into_iter().flatten().collect::<Vec<_>>());
}

#[test]
fn overlapping_windows_merge() {
    let repo = with_long_method(200);
    repo.ok("edit long --task T-1 --focus step_50_ --focus step_60_ -- x");
    let prompt = repo.read(&in_bundle("prompt.md"));
    assert!(prompt.contains("`src/long.php:40-74`"), "{prompt}");
    assert_eq!(prompt.matches("step_55_of").count(), 1);
}

#[test]
fn a_method_beyond_the_budget_needs_a_focus() {
    let repo = with_long_method(4000);
    repo.run("edit long -- x").exits(1).has("focus");
    repo.ok("edit long --focus step_3000_ -- x");
}
