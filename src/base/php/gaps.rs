//! Valid PHP that the grammar lacks, spelt anew so that it parses. Every byte keeps its offset.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// What to look for, and what replaces its first group. Spaces fill the rest of the group.
const GAPS: [(&str, &str); 7] = [
    (r"(?:^|[^=\s])\s*\(\s*(void)\s*\)", "bool"),
    (r"\\\{[^{};]*[^{};,\s]\s*(,)\s*\}", ""),
    (r"\b(?:exit|die)\s*\(\s*(status\s*:)", ""),
    (r"\b(r)eadonly\s*\([^&]*?\)", "_"),
    (r"[(,]\s*(n)ew\s*:", "_"),
    (r"\$\w+\[([a-z])\w*\]", "_"),
    (r"\bdeclare\s*\([^,()]*(,[^()]*)\)", ""),
];
/// The modifiers of a constructor's parameter, of which the grammar knows only one order.
const MODIFIERS: &str =
    r"((?:\b(?:final|readonly|public|protected|private)(?:\(set\))?\s+)+)[\w\\?|&()]*\s*&?\$";

fn compile(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("(?i-u){pattern}")).ok()
}

/// `None` if the source has nothing of the kind. A match in a string or comment does no harm.
pub(super) fn filled(source: &[u8]) -> Option<Vec<u8>> {
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        GAPS.iter().filter_map(|&(gap, new)| Some((compile(gap)?, new))).collect()
    });
    static MODIFIED: LazyLock<Option<Regex>> = LazyLock::new(|| compile(MODIFIERS));

    let mut filled = source.to_vec();
    let mut replace = |start: usize, length: usize, new: &str| {
        let spelt = new.bytes().chain(std::iter::repeat(b' '));
        for (byte, new) in filled.iter_mut().skip(start).take(length).zip(spelt) {
            *byte = if *byte == b'\n' { b'\n' } else { new };
        }
    };
    let groups =
        |pattern: &'static Regex| pattern.captures_iter(source).filter_map(|found| found.get(1));
    for (pattern, new) in &*PATTERNS {
        groups(pattern).for_each(|group| replace(group.start(), group.len(), new));
    }
    for group in MODIFIED.iter().flat_map(groups) {
        let words: Vec<_> = group.as_bytes().split(u8::is_ascii_whitespace).collect();
        let is_visibility =
            |word: &&[u8]| word.first().is_some_and(|first| first.eq_ignore_ascii_case(&b'p'));
        let kept = words.iter().position(|word| is_visibility(word) && !word.ends_with(b")"));
        let kept = kept.or_else(|| words.iter().position(|word| word.len() > "final".len()));
        let mut start = group.start();
        for (at, word) in words.iter().enumerate() {
            if Some(at) != kept {
                replace(start, word.len(), "");
            }
            start += word.len() + 1;
        }
    }
    (filled != source).then_some(filled)
}

#[cfg(test)]
mod tests {
    use crate::base::php::parse;

    fn parses(code: &str) -> bool {
        !parse(format!("<?php {code}").as_bytes()).unwrap().root_node().has_error()
    }

    #[test]
    fn valid_php_parses() {
        for code in [
            "(void) f(); for (;; (void) f()) {}",
            "class A { function __construct(final public int $a, readonly private ?B $b, final $c) {} }",
            "class A { function __construct(public readonly protected(set) int $a) {} }",
            r"use A\{B, C,}; use function A\{b,};",
            "exit(status: 1);",
            "function readonly($a) {} readonly(1);",
            "f(new: 1);",
            r#"echo "$a[class]";"#,
            "declare(strict_types=1, ticks=1);",
        ] {
            assert!(parses(code), "{code}");
        }
    }

    #[test]
    fn invalid_php_still_does_not() {
        for code in ["$a = (void) f();", r"use A\{B,,};", "(void) f(;"] {
            assert!(!parses(code), "{code}");
        }
    }
}
