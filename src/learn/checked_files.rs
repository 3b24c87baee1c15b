//! Telling whether a constraint's command looks at some PHP files and at nothing else.

/// Programs that read the files that they are given, and run no test.
const CHECKERS: [&str; 7] =
    ["phpstan", "psalm", "phpcs", "php-cs-fixer", "pint", "ecs", "parallel-lint"];
const SUBCOMMANDS: [&str; 4] = ["analyse", "analyze", "check", "fix"];
/// Options whose value is the next word, and is no file to check.
const WITH_VALUE: [&str; 9] = [
    "-c",
    "--config",
    "--configuration",
    "-a",
    "--autoload-file",
    "-l",
    "--level",
    "--memory-limit",
    "--error-format",
];

/// The PHP files that are all that `command` checks. `None` wherever that is not certain: for a
/// test runner, a script, several commands, a glob or a folder.
pub(crate) fn only_checked_files(command: &str) -> Option<Vec<String>> {
    if command.contains(|c| "&|;\n$`*?[{<>(".contains(c)) {
        return None;
    }
    let words = shlex::split(command)?;
    let name = |word: &str| word.rsplit('/').next().unwrap_or_default().replace(".phar", "");
    let is_php =
        |word| name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "php";
    let arguments = match words.as_slice() {
        [php, lint, rest @ ..] if is_php(php) && lint == "-l" => rest,
        [php, tool, rest @ ..] if is_php(php) && CHECKERS.contains(&&*name(tool)) => rest,
        [tool, rest @ ..] if CHECKERS.contains(&&*name(tool)) => rest,
        _ => return None,
    };
    let (mut files, mut words) = (Vec::new(), arguments.iter().enumerate());
    while let Some((place, word)) = words.next() {
        if WITH_VALUE.contains(&word.as_str()) {
            words.next();
        } else if word.starts_with("--file") || word.starts_with("--path") {
            return None;
        } else if !(word.starts_with('-') || (place == 0 && SUBCOMMANDS.contains(&word.as_str()))) {
            let is_file = camino::Utf8Path::new(word).extension() == Some("php");
            files.push(
                crate::base::scope::normalize(word)
                    .filter(|_| is_file && !word.starts_with('/'))?,
            );
        }
    }
    (!files.is_empty()).then_some(files)
}
