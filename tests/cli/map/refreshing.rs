//! A refreshed map is the one that a full build gives.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{callers, library, mapped};
use crate::support::TestRepo;

#[test]
fn a_new_file_in_a_new_folder_makes_the_map_stale() {
    let repo = library();
    repo.write("new/deep/Shelf.php", "<?php class Shelf {}");
    repo.refused(1, "map stale").has("STALE new/deep/Shelf.php new");
    repo.ok("map query Shelf").has("new/deep/Shelf.php");
    repo.ok("map stale").has("OK");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_noticed() {
    let repo = library();
    repo.sh("cp -p legacy/report.php ../old && sed s/overdue_/renewed_/ ../old > legacy/report.php
             touch -r ../old legacy/report.php");
    repo.ok("map query renewed").has("renewed_report");
}

#[test]
fn a_touched_file_is_not_stale_and_nothing_is_written() {
    let repo = library();
    repo.sh("touch legacy/report.php");
    repo.refused(0, "map stale");
    repo.refused(0, "map refresh").has("up to date");
}

#[test]
fn without_refreshing_answers_warn_and_slices_fail() {
    let repo = library();
    repo.replace("src/Catalog/Book.php", "label", "caption");
    repo.refused(0, "map query label --no-refresh").has("label()").has("the map is stale");
    repo.refused(1, "map context Book::label --no-refresh").has("src/Catalog/Book.php changed");
    repo.refused(1, "map scope Book::label --no-refresh");
}

#[test]
fn a_changed_return_type_moves_calls_in_unchanged_files() {
    let repo = mapped(&[
        ("make.php", "<?php function make(): A {}"),
        ("types.php", "<?php class A { function m() {} } class B { function m() {} }"),
        ("use.php", "<?php make()->m();"),
    ]);
    repo.replace("make.php", ": A", ": B");
    assert_eq!(callers(&repo, "B::m"), ["file:use.php"]);
    assert!(callers(&repo, "A::m").is_empty());
}

#[test]
fn refreshing_equals_rebuilding_after_random_changes() {
    for seed in 0..6 {
        let (repo, mut random) =
            (TestRepo::without_git(), Generator(fastrand::Rng::with_seed(seed)));
        let mut files: Vec<_> =
            (0..12).map(|n| (format!("d{}/f{n}.php", n % 3), random.file())).collect();
        for (path, lines) in &files {
            repo.write(path, lines.join("\n"));
        }
        repo.ok("map build");
        for step in 0..20 {
            for change in 0..random.0.usize(1..3) {
                let (at, new_path) = (
                    random.0.usize(..files.len()),
                    format!("d{}/n{step}_{change}.php", random.0.u8(..5)),
                );
                let (mut path, mut lines) = files.swap_remove(at);
                match random.0.u8(..10) {
                    0 if files.len() > 6 => {
                        std::fs::remove_file(repo.path(&path)).unwrap();
                        continue;
                    }
                    1 => std::fs::remove_file(repo.path(&std::mem::replace(&mut path, new_path)))
                        .unwrap(),
                    2 => files.push((
                        std::mem::replace(&mut path, new_path),
                        std::mem::replace(&mut lines, random.file()),
                    )),
                    _ => {
                        let line = random.0.usize(1..lines.len());
                        lines[line] = random.file().swap_remove(line);
                    }
                }
                repo.write(&path, lines.join("\n"));
                files.push((path, lines));
            }
            repo.ok("map build --out ../full.json");
            let (refreshed, full) =
                (repo.ok("map export"), repo.ok("map export --index ../full.json"));
            assert!(refreshed.stdout == full.stdout, "seed {seed}, step {step}: {files:#?}");
        }
    }
}

/// Writes files from so few names that they keep meeting. Any line can replace its counterpart.
struct Generator(fastrand::Rng);

impl Generator {
    fn file(&mut self) -> Vec<String> {
        let head = [
            "class @C extends @C implements @I {",
            "class @C {",
            "trait @T {",
            "interface @I extends @I {",
        ];
        let member = [
            "function @m(@C $p): @C { $p->@m()->@m(); }",
            "/** @return static */ function @m($p) { $this->@m($p)->@m(); parent::@m(); }",
            "/** @return X */ function @m() { foreach ($this->@p as $e) { $e->@m(); } }",
            "/** @param @I $p */ abstract function @m($p);",
            "function __construct() { $this->@p = new @C; }",
            "/** @var @C[] */ public $@p;",
            "use @T { @m as @m; }",
            "",
        ];
        let doc = [
            "/** @template X\n * @extends @C<@C> */",
            "/** @mixin @C */",
            "/** @method @C @m() */",
            "",
        ];
        let tail = [
            "function @f(): @C {}",
            "@f()->@m()->@p->@m();",
            "(new @C)->@m()->@m();",
            "@C::@m(); broken(",
        ];
        let lines: [&[&str]; 9] =
            [&["<?php"], &doc, &head, &member, &member, &member, &["}"], &tail[..3], &tail];
        lines.iter().map(|choices| self.line(choices)).collect()
    }

    fn line(&mut self, choices: &[&str]) -> String {
        let mut line = choices[self.0.usize(..choices.len())].to_owned();
        for (mark, count) in [
            ("@C", 5),
            ("@I", 2),
            ("@T", 2),
            ("@m(", 3),
            ("@m ", 3),
            ("@m;", 3),
            ("@f", 2),
            ("@p ", 2),
            ("@p;", 2),
            ("@p-", 2),
        ] {
            while line.contains(mark) {
                line = line.replacen(
                    mark,
                    &format!("{}{}{}", &mark[1..2], self.0.u8(..count), &mark[2..]),
                    1,
                );
            }
        }
        line
    }
}

#[test]
fn questions_during_refreshes_get_whole_answers() {
    let version = |class: &str| format!("<?php function make(): {class} {{}}");
    let repo = mapped(&[
        ("make.php", &version("A")),
        ("types.php", "<?php class A { function m() {} } class B { function m() {} }"),
    ]);
    (0..30).for_each(|n| repo.write(&format!("use{n}.php"), "<?php make()->m();"));
    repo.ok("map refresh");
    let done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        for flags in ["", "--no-refresh"] {
            let (repo, done) = (&repo, &done);
            threads.spawn(move || {
                while !done.load(Ordering::Relaxed) {
                    let answer = repo
                        .run(&format!("map callers A::m --limit 99 --format json {flags}"))
                        .json();
                    assert!(
                        matches!(answer["relations"].as_array().unwrap().len(), 0 | 30),
                        "{answer}"
                    );
                }
            });
        }
        let runs: Vec<_> = (0..16)
            .map(|round| {
                repo.write("next", version(["B", "A"][round % 2]));
                std::fs::rename(repo.path("next"), repo.path("make.php")).unwrap();
                repo.run(if round % 5 == 0 { "map build" } else { "map refresh" })
            })
            .collect();
        done.store(true, Ordering::Relaxed);
        assert!(runs.iter().all(|run| run.code == 0), "{runs:?}");
    });
    assert_eq!(callers(&repo, "A::m").len(), 30);
}
