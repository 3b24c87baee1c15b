//! What a build covers, and where it is kept.

use super::{callers, indexed_paths, library};
use crate::support::TestRepo;

#[test]
fn a_question_without_a_map_says_how_to_make_one() {
    let repo = TestRepo::from_fixture("map/library");
    repo.refused(1, "map summary").has("agent-loop map build");
    assert_eq!(repo.refused(1, "map query x --format json").json()["ok"], false);
}

#[test]
fn the_map_stays_out_of_git_and_out_of_itself() {
    let repo = library();
    let before = indexed_paths(&repo);
    repo.write(".agent-map/cache/Cached.php", "<?php class Cached {}");
    repo.write("vendor/a/use.php", r"<?php (new Library\Catalog\Book(''))->label();");
    repo.ok("map build");
    assert_eq!(indexed_paths(&repo), before);
    assert_eq!(callers(&repo, "Book::label"), [r"method:Library\Lending\Desk::lend"]);
    assert_eq!(repo.sh("git status --porcelain"), "?? vendor/\n");
}

#[test]
fn a_mistyped_path_or_pattern_is_refused() {
    let repo = TestRepo::from_fixture("map/library");
    repo.refused(1, "map build --paths src,tset").has("`tset` does not exist");
    repo.refused(1, "map build --paths ..").has("outside the project");
    repo.refused(1, "map build --exclude Legacy").has("no delimiters");
    repo.refused(1, "map build --exclude '~a~q'").has("`q` is not a flag");
    repo.refused(2, "map build --phpstan-memory-limit lots");
}

#[test]
fn a_project_below_a_vendor_folder_is_indexed() {
    let repo = TestRepo::without_git();
    repo.write("vendor/acme/src/A.php", "<?php class A {}");
    repo.ok("map build --root vendor/acme").has("1 file,");
}

#[test]
fn the_scope_is_remembered() {
    let repo = TestRepo::from_fixture("map/library");
    repo.ok("map build --paths src --exclude '~^src/(?!catalog)~i'");
    repo.sh("rm src/Catalog/Format.php");
    repo.write("src/Catalog/Shelf.php", "<?php class Shelf {}");
    repo.write("src/Lending/Fine.php", "<?php class Fine {}");
    repo.ok("map refresh").has("Refreshed 2 files");
    assert_eq!(indexed_paths(&repo), ["src/Catalog/Book.php", "src/Catalog/Shelf.php"]);
}

#[test]
fn merging_keeps_what_lies_outside_the_new_paths() {
    let repo = TestRepo::from_fixture("map/library");
    repo.ok("map build --paths src/Catalog --exclude '~Format~'");
    repo.ok("map build --paths legacy --merge");
    assert_eq!(indexed_paths(&repo), ["legacy/report.php", "src/Catalog/Book.php"]);
}

#[test]
fn scanned_folders_give_types_but_are_not_listed() {
    let repo = TestRepo::from_fixture("map/library");
    repo.ok("map build --paths tests --scan src");
    assert_eq!(indexed_paths(&repo), ["tests/DeskTest.php"]);
    repo.replace("tests/DeskTest.php", "$desk->lend(", "$desk->log(");
    repo.ok("map callees DeskTest::testLendsForAWeek").has(r"method:Library\Support\Logs::log");
}

#[test]
fn a_named_index_is_refreshed_where_it_is() {
    let repo = TestRepo::from_fixture("map/library");
    repo.ok("map build --out build/map.json");
    repo.write("src/New.php", "<?php class Novel {}");
    repo.ok("map refresh --index build/map.json");
    repo.ok("map stale --index build/map.json");
    assert!(!repo.exists(".agent-map"));
}

#[test]
fn only_a_toon_file_holds_toon() {
    let repo = TestRepo::from_fixture("map/library");
    repo.ok("map build --format toon");
    assert_eq!(repo.read_json(".agent-map/php-symbols.json")["files"], 8);
    repo.ok("map build --paths legacy --out map.toon");
    assert!(repo.read("map.toon").contains("backend: tree-sitter"));
    repo.ok("map summary --index map.toon").has("Files indexed: 1");
}

#[test]
fn a_copied_checkout_answers_for_itself() {
    let repo = library();
    repo.sh("cp -a . ../copy && echo 'class Copied {}' >> ../copy/legacy/report.php");
    repo.run_in("../copy", "map stale").exits(1).has("STALE legacy/report.php hash");
    repo.run_in("../copy", "map query Copied").has("class Copied");
    repo.ok("map stale");
}

#[test]
fn a_new_worktree_starts_from_its_siblings_map() {
    let repo = library();
    repo.sh("git worktree add -q ../topic && echo 'class Topic {}' >> ../topic/legacy/report.php");
    let seeded = repo.run_in("../topic", "map build --format json").json();
    let full = repo.run_in("../topic", "map build --format json").json();
    assert_eq!((&seeded["updated"], &full["updated"]), (&1.into(), &8.into()));
    assert_eq!(seeded["map_digest"], full["map_digest"]);
    repo.run_in("../topic", "map changed").exits(0).has("class Topic");
}

#[test]
fn another_format_or_a_damaged_database_is_rebuilt() {
    let repo = TestRepo::from_fixture("map/library");
    repo.write(".agent-map/php-symbols.json", r#"{"schema_version": "2.0", "files": []}"#);
    repo.ok("map query lend").has("Desk.php");
    repo.write(".agent-map/php-symbols.json.sqlite", "not a database, and long enough to show it");
    repo.ok("map query lend").has("Desk.php");
    repo.write(".agent-map/php-symbols.json", "{ torn");
    repo.refused(1, "map query lend").has("is not a map index");
    repo.ok("map build");
}

#[test]
fn a_file_that_is_not_a_map_is_never_overwritten() {
    let repo = library();
    repo.write("package.json", r#"{"name": "shop", "files": ["dist"]}"#);
    repo.write("state.json", r#"{"schema_version": "1.0", "files": []}"#);
    repo.write("app.sqlite", "someone's data, long enough to be no empty database");
    for file in ["package.json", "state.json", "legacy/report.php"] {
        for command in ["build --out", "build --index", "refresh --out", "query a --index"] {
            repo.refused(1, &format!("map {command} {file}")).has("is not a map index");
        }
    }
    repo.refused(1, "map build --out app").has("app.sqlite is not a map's database");
    repo.write("empty.json", "");
    repo.ok("map build --out empty.json");
    repo.ok("map build --out empty.json");
}

/// A map whose database has many pages, and the bytes of that database.
fn large_map() -> (TestRepo, Vec<u8>) {
    let repo = TestRepo::without_git();
    for n in 0..200 {
        let class = format!("<?php class G{n} {{ function f() {{ G1::g(); }} function g() {{}} }}");
        repo.write(&format!("G{n}.php"), class);
    }
    repo.ok("map build");
    let database = std::fs::read(repo.path(DATABASE)).unwrap();
    (repo, database)
}

const DATABASE: &str = ".agent-map/php-symbols.json.sqlite";

#[test]
fn damage_inside_the_database_is_found_and_mended() {
    let (repo, sound) = large_map();
    let mut zeroed = sound.clone();
    zeroed[sound.len() / 2..].fill(0);
    // SQLite itself sees nothing wrong with this one.
    let mut misspelt = sound.clone();
    for at in memchr::memmem::find_iter(&sound, b"method:G1::g") {
        misspelt[at] = b'n';
    }
    for damaged in [zeroed, misspelt] {
        repo.write(DATABASE, &damaged);
        repo.ok("map callers G1::g --limit 1").has("199 more");
        repo.write(DATABASE, &damaged);
        repo.ok("map refresh").has("Refreshed 200 files");
    }
}

#[test]
fn only_one_of_many_processes_rebuilds_a_truncated_database() {
    let (repo, sound) = large_map();
    repo.write(DATABASE, &sound[..sound.len() / 2]);
    let rebuilds = std::thread::scope(|threads| {
        let runs: Vec<_> = (0..16).map(|_| threads.spawn(|| repo.ok("map refresh"))).collect();
        let said = runs.into_iter().map(|run| run.join().unwrap().stdout);
        said.filter(|said| said.contains("Refreshed 200 files")).count()
    });
    assert_eq!(rebuilds, 1);
}
