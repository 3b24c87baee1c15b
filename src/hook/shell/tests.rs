//! `PROPTEST_CASES` makes the generated tests run longer.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::base::seeded::seeded;
use crate::base::text::shell_word;
use crate::hook::payload::patched_files;

fn lines(script: &str) -> Vec<String> {
    let line = |c: &Command| Word::joined(std::iter::once(&c.program).chain(&c.arguments));
    Script::parse(script).unwrap().commands.iter().map(line).collect()
}

#[test]
fn a_command_is_found_however_it_is_spelled() {
    for script in [
        "go on now",
        "a && go on now || b",
        "a | go on now &",
        "if true; then for x in 1; do go on now; done; fi",
        "f() { go on now; }",
        "echo \"$(go on now)\"",
        "x=`go on now`",
        "diff <(go on now) b",
        "A=1 'go' \"o\"n n\\ow",
        "go \\\n  on n\\\now",
        "go $'on' now",
        "go >/dev/null on now",
        "env -u X -i A=1 go on now",
        "env -S 'go on' now",
        "sudo -u ann nice -n 5 timeout -k 1 30 nohup go on now",
        "time command go on now",
        "/bin/bash -o pipefail -lc 'cd x; sh -c \"go on now\"'",
        "eval go 'on now'",
        "sh <<'END'\ngo on now\nEND",
        "cd x && bash <<END\ngo on now\nEND",
        "cat <<END | sh\ngo on now\nEND",
        "cat <<END\n$(go on now)\nEND",
        "bash <<< 'go on now'",
        "echo 'go on now' | bash -s",
        "script -qc 'go on now' /dev/null",
        "docker compose exec -T app go on now",
        "php -d memory_limit=1G go on now",
        "find . -name x -exec go on now \\;",
        "C='go on'; $C now",
        "export C=on; go \"${C}\" now",
        "go on now; fi )",
        "a | b | c\ngo on now > file",
        "a | b | c # one\n# two\n\ngo on now 2>&1",
        "echo ==\ngo on now",
        "a\n\\go on now",
        "a;\n\n\\go on now",
        "A=1 B=2\n{ go on now\n}",
        "cat <<END; a\nb\nEND\ngo on now",
        "# a comment \\\ngo on now",
        "echo a\\\\\ngo on now",
        "cat <<'END'\na \\\nEND\ngo on now",
        "sh -c 'go \\\non now'",
        "echo {\u{10FFFF} {1..\u{31860}}; go on now",
    ] {
        assert!(lines(script).contains(&"go on now".into()), "{script}: {:?}", lines(script));
    }
}

#[test]
fn text_is_not_taken_for_a_command() {
    for script in [
        "echo go on now",
        "git commit -m 'go on now'",
        "grep \"go on now\" a # go on now",
        "cat > a.md <<'END'\ngo on now\n$(go on now)\nEND",
        "echo 'go on now'; sh run.sh",
        "timeout 5 echo go on now",
        "command -v go on now",
    ] {
        assert!(!lines(script).contains(&"go on now".into()), "{script}");
    }
}

#[test]
fn a_folder_change_ends_with_its_subshell() {
    let script = Script::parse("cd a && (cd b; x > one); y < two").unwrap();
    let seen: Vec<_> = (script.redirections.iter())
        .map(|it| (it.folder.join(&it.file.text).into_string(), it.writes))
        .collect();
    assert_eq!(seen, [("a/b/one".into(), true), ("a/two".into(), false)]);
}

#[test]
fn depth_neither_overflows_nor_hides() {
    let deep = format!("{}go on now{}", "( ".repeat(5000), " )".repeat(5000));
    assert_eq!(lines(&deep), ["go on now"]);
    assert!(Script::parse(&format!("{}go", "eval ".repeat(100))).is_err());
    assert!(Script::parse("A='eval $A $A'; eval $A").is_err());
    assert!(Script::parse(&format!("A=xx;{} go $A", "A=$A$A;".repeat(200))).is_ok());
}

#[test]
fn cd_goes_back_and_home() {
    let folder = |text: &str| Script::parse(text).unwrap().redirections.remove(0).folder;
    assert_eq!(folder("cd a; cd /tmp && cd - && x > y"), "a");
    assert_eq!(folder("cd a; pushd b; popd; x > y"), "a");
    assert_eq!(folder("cd a; cd; x > y"), place::expanded("~"));
}

const DEEP: usize = 100_000;

fn nested(open: &str, close: &str) -> String {
    format!("{}go on now{}", open.repeat(DEEP), close.repeat(DEEP))
}

#[test]
fn nested_copies_do_not_fill_the_memory() {
    assert!(Script::parse(&nested("< $(", ")")).is_err());
    assert!(Script::parse(&format!("cd {}; {}", "a".repeat(DEEP), nested("( ", " )"))).is_err());
}

#[test]
fn a_script_that_the_grammar_is_slow_on_is_refused() {
    assert!(Script::parse_within(&nested("cat <<A $(", ""), Duration::from_millis(100)).is_err());
}

/// Each is a whole command, after which the next line starts another.
const NEIGHBOURS: [&str; 18] = [
    "true",
    "x | y | z",
    "x | y | export A=1 # it",
    "x ==",
    "\\x > y",
    "# it's a \"comment \\",
    "echo 'a\\\nb' \"c'\" \\\\",
    "echo größe {日本}",
    "A=(1 2) B=${C:-x}",
    "[[ -n $A ]] && cd src",
    "cat <<'N'\n$( ' \\\nN",
    "cat <<N > /dev/null\n\"$A\nN",
    "case $A in a|b) x;; *) y;; esac",
    "for ((i = 0; i < 2; i++)); do x; done",
    "x 2>&1 | y &",
    "x $((1 << 2)) `y`",
    "f() { x; }",
    "x \\\n  y",
];

/// `{}` stands for a script, `{q}` for that script as one word, and `{e}` for a fresh delimiter.
const WRAPPERS: [&str; 15] = [
    "sh -c {q}",
    "sh -c {q} > log 2>&1",
    "env A=1 timeout 5 bash -lc {q}",
    "eval {q}",
    "echo {q} | sh",
    "bash <<< {q}",
    "bash <<'{e}'\n{}\n{e}",
    "docker compose exec app sh -c {q}",
    "( {}\n)",
    "{ {}\n}",
    "if true; then {}\nfi",
    "while x; do {}\ndone",
    "x \"$( {}\n)\"",
    "A=$( {}\n)",
    "true && {}",
];

const TOKENS: [&str; 56] = [
    "(",
    ")",
    "{",
    "}",
    "$(",
    "${",
    "$((",
    "[[",
    "]]",
    "<(",
    "`",
    "'",
    "\"",
    "$'",
    "\\",
    "\n",
    "\r",
    " ",
    "\t",
    "\0",
    ";",
    ";;",
    "&",
    "|",
    "<",
    ">",
    "<<",
    "<<-",
    "<<<",
    "=",
    "#",
    "*",
    "..",
    "1",
    "A",
    "$A",
    "A=",
    "é",
    "日",
    "\u{10FFFF}",
    "if ",
    "then ",
    "fi",
    "case ",
    " in ",
    "cd ",
    "eval ",
    "sh -c ",
    "env ",
    "-S ",
    "-u ",
    "docker ",
    "find ",
    "-exec ",
    "xargs ",
    "echo ",
];

#[test]
fn a_stray_comparison_sign_hides_no_here_document() {
    let script = "x \"$( x ==\nbash <<'E'\n# it's a \"comment \\\nsh -c 'go on'\nE\n)\"";
    assert!(lines(script).contains(&"go on".into()));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_text_makes_the_reader_fail(tokens in prop::collection::vec(select(&TOKENS[..]), 0..60)) {
        let _ = Script::parse(&tokens.concat());
    }

    #[test]
    fn a_command_is_found_in_any_nest_of_wrappers(
        layers in prop::collection::vec(
            (select(&NEIGHBOURS[..]), select(&WRAPPERS[..]), select(&NEIGHBOURS[..])),
            1..5,
        ),
    ) {
        let mut script = "go on now".to_owned();
        for (level, (before, wrapper, after)) in layers.into_iter().enumerate() {
            let wrapper = wrapper.replace("{e}", &format!("END{level}"));
            let wrapped = if wrapper.contains("{q}") {
                wrapper.replace("{q}", &shell_word(&script))
            } else {
                wrapper.replace("{}", &script)
            };
            script = format!("{before}\n{wrapped}\n{after}");
        }
        prop_assert!(lines(&script).contains(&"go on now".into()), "{script}");
    }

    #[test]
    fn a_patch_names_its_files_whatever_its_lines_hold(
        hunks in prop::collection::vec(
            (
                select(&["Add File", "Update File", "Delete File", "Move to"][..]),
                prop::collection::vec(select(&TOKENS[..]), 0..12),
            ),
            1..5,
        ),
        line_end in select(&["\n", "\r\n"][..]),
        is_here_document: bool,
    ) {
        let files: Vec<_> = (0..hunks.len()).map(|number| format!("src/ä {number}.php")).collect();
        let mut patch = vec!["*** Begin Patch".to_owned()];
        for ((header, tokens), file) in hunks.iter().zip(&files) {
            patch.push(format!("*** {header}: {file}"));
            patch.extend(tokens.concat().replace('\0', "").lines().map(|line| format!("+{line}")));
        }
        let patch = patch.join(line_end) + line_end + "*** End Patch";
        let script = if is_here_document {
            format!("apply_patch <<'END'\n{patch}\nEND")
        } else {
            format!("apply_patch {}", shell_word(&patch))
        };
        let command = Script::parse(&script).unwrap().commands.remove(0);
        let given = command.input.unwrap_or_else(|| Word::joined(command.arguments.iter()));
        prop_assert_eq!(patched_files(&given), files, "{}", script);
    }
}
