//! What a change renamed in the code, and an old test with nothing but that applied to it.

use std::collections::{BTreeMap, BTreeSet};

use super::body::short_name;
use super::{Contents, may_hold_tests};
use crate::base::diff;
use crate::base::git::Change;
use crate::base::php::{self, NodeExt};

const MEMBERS: [&str; 4] =
    ["method_declaration", "function_definition", "const_element", "enum_case"];
const VARIABLES: [&str; 3] =
    ["property_element", "simple_parameter", "property_promotion_parameter"];
const CLASSES: [&str; 4] =
    ["class_declaration", "interface_declaration", "trait_declaration", "enum_declaration"];

/// The names that a changed source file no longer declares, and those that one newly does.
/// A class is there by its short name and by its full one.
#[derive(Debug, Default)]
pub(in crate::proof) struct Renames {
    gone: BTreeSet<String>,
    came: BTreeSet<String>,
    /// Old and new name, where a file lost just one member and gained one.
    members: BTreeMap<String, String>,
}

/// Names of different kinds do not collide: a method `count` can go while a `$count` stays.
#[derive(Default)]
struct Declared {
    classes: BTreeSet<String>,
    members: BTreeSet<String>,
    variables: BTreeSet<String>,
}

impl Renames {
    pub(in crate::proof) fn of(changes: &[Change], contents: Contents<'_>) -> Self {
        let mut renames = Self::default();
        let is_code =
            |change: &&Change| php::is_source_path(&change.path) && !may_hold_tests(&change.path);
        for change in changes.iter().filter(is_code) {
            let [before, after] =
                contents(change).map(|source| declared(&source.unwrap_or_default()));
            renames.add(&before, &after);
        }
        renames
    }

    fn add(&mut self, before: &Declared, after: &Declared) {
        let (gone, came) = (&before.members - &after.members, &after.members - &before.members);
        if gone.len() == 1 && came.len() == 1 {
            self.members.extend(gone.iter().cloned().zip(came.iter().cloned()));
        }
        self.gone.extend(
            [gone, &before.classes - &after.classes, &before.variables - &after.variables]
                .into_iter()
                .flatten(),
        );
        self.came.extend(
            [came, &after.classes - &before.classes, &after.variables - &before.variables]
                .into_iter()
                .flatten(),
        );
    }

    /// Whether the code had this name, in any case, and may now have another in its place.
    pub(super) fn took_away(&self, name: &str) -> bool {
        !self.came.is_empty() && self.gone.iter().any(|gone| gone.eq_ignore_ascii_case(name))
    }

    /// `old`, with each word replaced where `new` has that word's new name. All else stays.
    pub(in crate::proof) fn apply(&self, old: &str, new: &str) -> String {
        if self.gone.is_empty() || self.came.is_empty() {
            return old.to_owned();
        }
        let (mut words, new_words) = (words_of(old), words_of(new));
        for change in diff::replacements(&words, &new_words) {
            for (word, renamed) in words[change.old].iter_mut().zip(&new_words[change.new]) {
                if names(&self.gone, word) && names(&self.came, renamed) {
                    *word = renamed;
                }
            }
        }
        // A test that has also moved has no place in `new` to compare with.
        let is_access = |pair: &[&str]| matches!(pair, [">" | ":", _]);
        let still_used: BTreeSet<_> =
            new_words.windows(2).filter(|pair| is_access(pair)).map(|pair| pair[1]).collect();
        for at in 1..words.len() {
            let is_stale = is_access(&words[at - 1..=at]) && !still_used.contains(words[at]);
            if let Some(renamed) = self.members.get(words[at]).filter(|_| is_stale) {
                words[at] = renamed;
            }
        }
        self.with_imports_of(&words.concat(), new)
    }

    /// A moved class's import seldom stays on its line.
    fn with_imports_of(&self, old: &str, new: &str) -> String {
        let imports = |line: &str, classes: &BTreeSet<String>| {
            let class = line.strip_prefix("use ").and_then(|rest| rest.split([' ', ';']).next());
            class.is_some_and(|class| {
                class.contains('\\') && classes.contains(class.trim_start_matches('\\'))
            })
        };
        let mut lines: Vec<_> = old.split_inclusive('\n').collect();
        lines.retain(|line| !imports(line, &self.gone) || imports(line, &self.came));
        let added = new
            .split_inclusive('\n')
            .filter(|line| imports(line, &self.came) && !lines.contains(line));
        let mut added: Vec<_> = added.collect();
        let of_neighbours = self.imports_of_neighbours(old, &[&lines[..], &added].concat());
        added.extend(of_neighbours.iter().map(String::as_str));
        let after = |start: &str| lines.iter().position(|line| line.starts_with(start));
        if let Some(at) = ["namespace ", "declare", "<?php"].into_iter().find_map(after) {
            let rest = lines.split_off(at + 1);
            lines.extend(added.into_iter().chain(rest));
        }
        lines.concat()
    }

    /// A class that has left the test's own namespace now needs an import.
    fn imports_of_neighbours(&self, test: &str, lines: &[&str]) -> Vec<String> {
        let namespace = test
            .lines()
            .find_map(|line| line.strip_prefix("namespace ")?.trim_end().strip_suffix(';'));
        let Some(namespace) = namespace else { return Vec::new() };
        let needs_import = |class: &&String| {
            let name = short_name(class);
            let is_imported = |line: &&str| {
                line.starts_with("use ")
                    && words_of(line).iter().any(|word| short_name(word) == name)
            };
            name != *class
                && self.gone.contains(&format!("{namespace}\\{name}"))
                && !lines.iter().any(is_imported)
        };
        self.came.iter().filter(needs_import).map(|class| format!("use {class};\n")).collect()
    }
}

/// Whether `word` is one of `declared`, or a class among them with a part of its namespace.
fn names(declared: &BTreeSet<String>, word: &str) -> bool {
    let word = word.replace("\\\\", "\\");
    let word = word.trim_start_matches('\\');
    declared.contains(word)
        || (word != short_name(word)
            && declared.iter().any(|class| class.ends_with(&format!("\\{word}"))))
}

/// Names, and each character between them.
fn words_of(text: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '\\';
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let (word, after) = rest.split_at(length);
        words.push(word);
        rest = after;
    }
    words
}

fn declared(source: &[u8]) -> Declared {
    let (mut names, mut namespace) = (Declared::default(), String::new());
    let Some(tree) = php::parse(source) else { return names };
    for node in tree.root_node().descendants() {
        let name = || {
            node.name(source)
                .or_else(|| Some(node.named_child(0)?.text(source)))
                .unwrap_or_default()
        };
        match node.kind() {
            "namespace_definition" => namespace = format!("{}\\", name()),
            kind if CLASSES.contains(&kind) => {
                names.classes.extend([name().into(), format!("{namespace}{}", name())])
            }
            kind if MEMBERS.contains(&kind) => names.members.extend([name().into()]),
            kind if VARIABLES.contains(&kind) => {
                names.variables.extend([name().trim_start_matches('$').into()])
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_code_renamed_is_carried_into_the_old_test() {
        let code = |place: &str, method: &str| {
            declared(
                format!("<?php namespace {place}; class Cart {{ function {method}() {{}} }}")
                    .as_bytes(),
            )
        };
        let (before, after) = (code("Shop", "total"), code("Shop\\Sale", "gross"));
        let mut renames = Renames::default();
        renames.add(&before, &after);
        let old = "<?php\nuse Shop\\Cart;\nuse Shop\\Money;\nsame(5, $a->total()); same('total', $b->net());";
        let new = "<?php\nuse Shop\\Money;\nuse Shop\\Sale\\Cart;\nsame(6, $a->gross()); same('total', $b->tax());";
        assert_eq!(
            renames.apply(old, new),
            "<?php\nuse Shop\\Sale\\Cart;\nuse Shop\\Money;\nsame(5, $a->gross()); same('total', $b->net());"
        );
    }

    #[test]
    fn a_test_that_moved_with_its_class_gets_the_new_names() {
        let mut renames = Renames::default();
        renames.add(
            &declared(b"<?php namespace Shop; class Cart { function count($size) {} }"),
            &declared(b"<?php namespace Shop\\Sale; class Cart { function size($size) {} }"),
        );
        assert_eq!(
            renames.apply("<?php\nnamespace Shop;\nsame('count', (new Cart())->count());", ""),
            "<?php\nnamespace Shop;\nuse Shop\\Sale\\Cart;\nsame('count', (new Cart())->size());"
        );
    }
}
