//! Source trees as they really are.

use super::{callers, indexed_paths, mapped};
use crate::support::TestRepo;

#[test]
fn a_broken_file_is_named_and_read_as_far_as_it_goes() {
    let repo = mapped(&[("good.php", "<?php function good() {}")]);
    repo.write("bad.php", "<?php\nfunction early() { good(); }\nclass Bad { function f( {\n");
    repo.ok("map build").has("[WARN] bad.php:3: partly read");
    assert_eq!(callers(&repo, "good"), ["function:early"]);
}

#[test]
fn ignore_rules_hold_and_may_change() {
    let repo = mapped(&[
        (".gitignore", "/build/\n*.gen.php\n"),
        ("a/.gitignore", "!keep.gen.php\n"),
        ("a/keep.gen.php", ""),
        ("a/b/drop.gen.php", ""),
        ("build/out.php", ""),
    ]);
    assert_eq!(indexed_paths(&repo), ["a/keep.gen.php"]);
    repo.write(".gitignore", "/build/\n");
    assert_eq!(indexed_paths(&repo), ["a/b/drop.gen.php", "a/keep.gen.php"]);
    repo.ok("map build --paths build");
    assert_eq!(indexed_paths(&repo), ["build/out.php"]);
}

#[test]
fn every_php_extension_is_read() {
    let paths = ["a.inc", "a.install", "a.module", "a.php", "a.phtml", "a.theme"];
    let repo = mapped(&paths.map(|path| (path, "<p><?= shown() ?></p>")));
    repo.write("a.txt", "<?php function hidden() {}");
    repo.write("lib.php", "<?php function shown() {}");
    assert_eq!(callers(&repo, "shown"), paths.map(|path| format!("file:{path}")));
    repo.run("map callers hidden").exits(1).has("has no `hidden`");
}

#[test]
fn latin1_crlf_and_a_bom_keep_names_and_lines() {
    let repo = TestRepo::without_git();
    repo.write("a.php", b"<?php\r\n// \xe4\r\nclass Gr\xf6\xdfe {\r\n  function a() {}\r\n}\r\n");
    repo.write("b.php", "\u{feff}<?php\nnamespace B;\nfunction b() { (new \\Größe)->a(); }");
    repo.ok("map build").has("0 diagnostics");
    repo.ok("map file a.php").has("class Größe #L3-5").has("a() #L4-4");
    assert_eq!(callers(&repo, "Größe::a"), [r"function:B\b"]);
}

#[test]
fn links_pipes_and_nested_worktrees_are_named_and_passed_over() {
    let repo = TestRepo::new();
    repo.write("src/A.php", "<?php class A {}");
    repo.write("../outside.php", "<?php class Outside {}");
    repo.commit();
    repo.sh("ln -s . src/loop; ln -s gone src/Gone.php; ln -s ../../outside.php src/Out.php
             ln -s A.php src/Twin.php; mkfifo src/pipe.php; git worktree add -q trees/topic");
    let build = repo.ok("map build");
    for path in
        ["src/loop", "src/Gone.php", "src/Out.php", "src/Twin.php", "src/pipe.php", "trees/topic"]
    {
        build.has(&format!("{path}: skipped"));
    }
    assert_eq!(repo.ok("map summary --format json").json()["symbols"], 1);
}

#[test]
fn huge_data_is_read_and_huge_code_is_named() {
    let rows = "'key' => [1, 'some generated text'],\n".repeat(100_000);
    let data = format!("<?php class Table {{ const ROWS = [{rows}]; function after() {{}} }}");
    let code = format!("<?php class Generated {{}} {}", "f($a);".repeat(400_000));
    let repo = mapped(&[("data.php", &data), ("code.php", &code)]);
    repo.ok("map build").has("code.php: skipped: its code is larger than 2 MB").lacks("data.php");
    repo.ok("map file data.php").has("after() #L100001-100001");
}

#[test]
fn no_depth_of_nesting_stops_a_build() {
    let deep = |open: &str, close: &str| {
        format!("<?php {}$a{};", open.repeat(20_000), close.repeat(20_000))
    };
    let chain = format!("<?php function last() {{}} echo {}last();", "$a . ".repeat(20_000));
    let repo = mapped(&[
        ("calls.php", &deep("f(", ")")),
        ("closures.php", &deep("fn() => ", "")),
        ("conditions.php", &deep("$a && !(", ")")),
        ("growth.php", &format!("<?php $a = new A; {}$a->m();", "$a = [$a, $a];".repeat(200))),
        (
            "cycle.php",
            "<?php class A extends B { use T; } class B extends A {} trait T { use T; function t() { $this->u(); } }",
        ),
        ("chain.php", &chain),
    ]);
    repo.ok("map build").has("calls.php: partly read: it nests deeper").lacks("chain.php");
    assert_eq!(callers(&repo, "last"), ["file:chain.php"]);
}

#[test]
fn a_class_in_two_files_is_a_conflict() {
    let repo = mapped(&[
        ("a.php", "<?php class A { function both() {} function own() {} }"),
        ("b.php", "<?php class A { function both() {} }"),
    ]);
    repo.ok("map build").has("a.php:1: A is also declared in b.php");
    repo.run("map context A::both").exits(1).has("declared more than once");
    repo.ok("map context A::own").has("map_conflict");
}

#[test]
fn lint_without_php_excuses_only_what_the_last_commit_had() {
    let repo = TestRepo::new();
    repo.write("old.php", "<?php use A\\{B,,};\n");
    repo.commit();
    let lint = || repo.run_with("map lint", &[("PATH", "/nonexistent")]);
    lint().exits(0).has("already so in HEAD").has("tree-sitter").lacks("php -l");
    repo.append("old.php", "f(1;\n");
    lint().exits(1).has("[FAIL] old.php:2");
}

#[test]
fn lint_runs_the_configured_php() {
    let repo = TestRepo::without_git();
    repo.write("a.php", "<?php");
    repo.write("php.sh", "echo \"PHP Parse error:  oops in $2 on line 7\"; exit 255");
    repo.write(".agent-loop/init.json", r#"{"php": ["sh", "php.sh"]}"#);
    repo.run("map lint a.php").exits(1).has("[FAIL] a.php:7: oops").has("php -l");
    repo.write("php.sh", "echo 'container is down'; exit 1");
    repo.refused(1, "map lint a.php").has("could not check a.php").has("container is down");
}

#[test]
#[ignore = "needs php"]
fn php_finds_what_the_grammar_accepts() {
    let repo = TestRepo::without_git();
    repo.write("a.php", "<?php class A { function a() {} function a() {} }");
    repo.run("map lint").exits(1).has("Cannot redeclare");
}

#[cfg(unix)]
#[test]
fn the_map_is_never_written_through_a_link() {
    use std::os::unix::fs::symlink;

    for linked in [".agent-map", ".agent-map/php-symbols.json.sqlite"] {
        let (repo, elsewhere) =
            (mapped(&[("a.php", "<?php function a() {}")]), TestRepo::without_git());
        let target = elsewhere.path(linked);
        std::fs::create_dir_all(target.parent().unwrap()).unwrap();
        std::fs::rename(repo.path(linked), &target).unwrap();
        symlink(&target, repo.path(linked)).unwrap();
        let database =
            || std::fs::read(elsewhere.path(".agent-map/php-symbols.json.sqlite")).unwrap();
        let before = database();

        repo.write("b.php", "<?php function b() { a(); }");
        repo.run("map build").exits(1).has(&format!("{linked} is a symbolic link"));
        assert_eq!(callers(&repo, "a"), ["function:b"]);
        assert!(database() == before, "written through {linked}");
    }

    let (repo, elsewhere) = (mapped(&[("a.php", "<?php")]), TestRepo::without_git());
    std::fs::remove_file(repo.path(".agent-map/.gitignore")).unwrap();
    symlink(elsewhere.path("ignore"), repo.path(".agent-map/.gitignore")).unwrap();
    repo.ok("map build");
    assert!(!elsewhere.path("ignore").exists());
}
