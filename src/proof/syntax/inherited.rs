//! Classes that declare no test, and exist to run those of a base class or a trait.
//!
//! The base's file is unchanged, and so not read: the class's shape has to tell.

use super::{Fate, Loss, Suite};

/// The frameworks' own base classes, which hold no tests.
const PLAIN_BASES: [&str; 4] = ["TestCase", "KernelTestCase", "WebTestCase", "Unit"];

#[derive(Debug)]
pub(super) struct Class {
    pub(super) path: String,
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) parent: Option<String>,
    pub(super) traits: Vec<String>,
    pub(super) is_collected: bool,
    pub(super) has_own_tests: bool,
}

impl Class {
    /// Where it may get tests from.
    fn sources(&self) -> impl Iterator<Item = &String> {
        let parent = self.parent.iter().filter(|parent| !PLAIN_BASES.contains(&parent.as_str()));
        parent.chain(&self.traits)
    }

    /// A runner loads the class that is named like its file. Others in there are fixtures.
    fn only_inherits(&self) -> bool {
        let is_namesake = camino::Utf8Path::new(&self.path).file_stem() == Some(&self.name);
        is_namesake && self.is_collected && !self.has_own_tests && self.sources().next().is_some()
    }

    fn counterpart_in<'a>(&self, suite: &'a Suite) -> Option<&'a Self> {
        suite.classes.iter().find(|other| other.path == self.path && other.name == self.name)
    }

    /// This class after a move, or else after a rename.
    fn take_successor<'a>(&self, newcomers: &mut Vec<&'a Self>) -> Option<&'a Self> {
        let shares_a_source = |new: &&Self| new.sources().any(|a| self.sources().any(|b| a == b));
        let moved = newcomers.iter().position(|new| new.name == self.name);
        Some(newcomers.remove(moved.or_else(|| newcomers.iter().position(shares_a_source))?))
    }
}

pub(super) fn losses(before: &Suite, after: &Suite) -> Vec<Loss> {
    // The tests of a base that went too are followed one by one.
    let is_gone = |name: &String| before.declares(name) && !after.declares(name);
    let mut newcomers: Vec<_> =
        after.classes.iter().filter(|new| new.counterpart_in(before).is_none()).collect();

    let mut losses = Vec::new();
    for old in &before.classes {
        if !old.only_inherits() || old.sources().any(is_gone) {
            continue;
        }
        let new = old.counterpart_in(after).or_else(|| old.take_successor(&mut newcomers));
        let fate = match new {
            None => Fate::Deleted,
            Some(new) if !new.is_collected && !after.extends(&new.name) => Fate::NotCollected,
            Some(new) if !new.has_own_tests && new.sources().next().is_none() => Fate::Emptied,
            Some(_) => continue,
        };
        let (path, line) = (new.unwrap_or(old).path.clone(), new.map(|new| new.line));
        let test = format!("{}, with the tests that it inherits,", old.name);
        losses.push(Loss { test, path, line, fate });
    }
    losses
}
