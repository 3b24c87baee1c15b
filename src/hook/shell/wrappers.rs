//! Programs whose arguments are another command.

use super::{Command, Word};

pub(super) enum Inner {
    Command(Vec<Word>),
    Script(String),
}

const SHELLS: [&str; 8] = ["sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "pwsh"];

/// Each with its options that take a value, and the number of operands before the command.
const PREFIXES: [(&str, &[&str], usize); 18] = [
    ("builtin", &[], 0),
    ("busybox", &[], 0),
    ("chrt", &[], 1),
    ("command", &[], 0),
    ("doas", &["-u", "-C"], 0),
    ("env", &["-u", "--unset", "-C", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "--timeout", "-E"], 1),
    ("ionice", &["-c", "-n"], 0),
    ("nice", &["-n", "--adjustment"], 0),
    ("nohup", &[], 0),
    ("php", &["-d", "-c"], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "--user", "-g", "--group", "-D", "--chdir", "-p", "-C"], 0),
    ("time", &["-f", "--format", "-o", "--output"], 0),
    ("timeout", &["-k", "--kill-after", "-s", "--signal"], 1),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"], 0),
];

/// These have too many options to tell where the command starts, so any operand may start it.
const LAUNCHERS: [&str; 31] = [
    "bunx",
    "composer",
    "ddev",
    "devbox",
    "devcontainer",
    "direnv",
    "distrobox",
    "docker",
    "docker-compose",
    "dotenv",
    "fin",
    "herd",
    "kubectl",
    "lando",
    "mise",
    "nerdctl",
    "nix",
    "nix-shell",
    "npx",
    "podman",
    "podman-compose",
    "rtk",
    "sail",
    "ssh",
    "symfony",
    "vagrant",
    "valet",
    "warden",
    "watch",
    "wp-env",
    "wsl",
];
const MAX_LAUNCHER_WORDS: usize = 40;

/// What `command` runs in its turn.
pub(super) fn inner(command: &Command) -> Vec<Inner> {
    let (name, arguments) = (command.name(), command.arguments.as_slice());
    let has = |option: &str| arguments.iter().any(|word| word.text == option);
    let piped = || command.input.clone().map(Inner::Script);
    match name {
        "eval" => vec![Inner::Script(Word::joined(arguments.iter()))],
        "command" if has("-v") || has("-V") => Vec::new(),
        "env" if has("-S") => {
            let rest = arguments.iter().skip_while(|word| word.text != "-S").skip(1);
            vec![Inner::Script(Word::joined(rest))]
        }
        "flock" if has("-c") => quoted_script(arguments).into_iter().collect(),
        "su" | "script" | "runuser" => quoted_script(arguments).into_iter().collect(),
        "find" => found_commands(arguments),
        _ if SHELLS.contains(&name) => match quoted_script(arguments) {
            Some(script) => vec![script],
            None => script_file(arguments).into_iter().chain(piped()).collect(),
        },
        _ if LAUNCHERS.contains(&name) => launched(arguments).into_iter().chain(piped()).collect(),
        _ => after_prefix(name, arguments).into_iter().collect(),
    }
}

/// The first operand after `-c`, which may be one of several letters, as in `-lc`.
fn quoted_script(arguments: &[Word]) -> Option<Inner> {
    let is_flag = |word: &Word| {
        word.text == "--command"
            || (word.is_option() && !word.text.starts_with("--") && word.text.contains(['c', 'C']))
    };
    let script = arguments.iter().skip_while(|word| !is_flag(word)).find(|word| !word.is_option());
    Some(Inner::Script(script?.text.clone()))
}

/// A launcher may be started through a shell, as in `sh vendor/bin/sail shell`.
fn script_file(arguments: &[Word]) -> Option<Inner> {
    let start = arguments.iter().position(|word| !word.is_option())?;
    Some(Inner::Command(arguments.get(start..)?.to_vec()))
}

fn after_prefix(name: &str, mut rest: &[Word]) -> Option<Inner> {
    let (_, with_value, operands) = PREFIXES.iter().find(|(prefix, ..)| *prefix == name)?;
    while let [first, tail @ ..] = rest
        && (first.is_option() || first.text.contains('='))
    {
        rest = if with_value.contains(&first.text.as_str()) { tail.get(1..)? } else { tail };
    }
    let mut words = rest.get(*operands..)?.to_vec();
    if name == "xargs" {
        words.push(Word::unknown("$@"));
    }
    Some(Inner::Command(words))
}

fn found_commands(arguments: &[Word]) -> Vec<Inner> {
    let actions = arguments.split(|word| matches!(&*word.text, "-exec" | "-execdir" | "-ok"));
    let command = |action: &[Word]| {
        let words = action.iter().take_while(|word| !matches!(&*word.text, ";" | "+"));
        Inner::Command(words.cloned().collect())
    };
    actions.skip(1).map(command).collect()
}

fn launched(arguments: &[Word]) -> Vec<Inner> {
    let starts = arguments.iter().enumerate().take(MAX_LAUNCHER_WORDS);
    let inner = |(at, first): (usize, &Word)| match arguments.get(at..)? {
        _ if first.is_option() => Some(Inner::Script(first.text.split_once('=')?.1.into())),
        _ if LAUNCHERS.contains(&first.text.as_str()) => None,
        words if words.len() == 1 || first.text.contains(' ') => {
            Some(Inner::Script(Word::joined(words.iter().take(1))))
        }
        words => Some(Inner::Command(words.iter().filter(|w| w.text != "--").cloned().collect())),
    };
    starts.filter_map(inner).collect()
}
