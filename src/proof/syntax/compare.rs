//! Finding what became of each test.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::weakening::{Sign, Weakening};
use super::{Comparison, Fate, History, Kind, Loss, Suite, Test};
use crate::base::order::Order;

/// From this likeness on, a new test is taken for a vanished one, renamed and edited.
const ALIKE: usize = 50;
/// Comparing every vanished test with every new one stops being instant here.
const MAX_PAIRS: usize = 4_000_000;

/// `is_renamed` tells the lower-case names that the change took out of the code.
pub(super) fn suites(
    before: &Suite,
    after: &Suite,
    is_renamed: &dyn Fn(&str) -> bool,
) -> Comparison {
    let pairing = Pairing::find(&before.tests, &after.tests, &after.literals, is_renamed);
    let mut balance = FxHashMap::<u64, isize>::default();
    for (suite, sign) in [(before, -1), (after, 1)] {
        for assertion in suite.tests.iter().flat_map(|test| &test.body.assertions) {
            *balance.entry(*assertion).or_default() += sign;
        }
    }

    let mut comparison = Comparison::default();
    for (old, successor) in before.tests.iter().zip(&pairing.of_old) {
        comparison.tests += usize::from(old.kind != Kind::SetUp);
        let new = successor.and_then(|successor| after.tests.get(successor));
        let assertions = &old.body.assertions;
        let is_absorbed = new.is_none()
            && !assertions.is_empty()
            && assertions.iter().all(|print| balance.get(print) >= Some(&0));
        if old.kind != Kind::SetUp {
            let is_guessed =
                new.is_some_and(|new| new.name != old.name && new.body.print != old.body.print);
            comparison.histories.push(History {
                old: old.source(),
                new: new.map(Test::source),
                is_guessed,
                is_absorbed,
            });
        }
        if let Some(fate) = fate(old, new, after).filter(|_| !is_absorbed) {
            let place = new.unwrap_or(old);
            let (path, line) = (place.path.clone(), new.map(|new| new.line));
            comparison.losses.push(Loss { test: place.title(), path, line, fate });
        } else if let Some(new) = new {
            comparison.fewer_assertions.extend(fewer_assertions(old, new, &balance));
        }
    }
    let continued: FxHashSet<_> = pairing.of_old.iter().flatten().collect();
    let added = after
        .tests
        .iter()
        .enumerate()
        .filter(|(at, new)| !continued.contains(at) && new.kind != Kind::SetUp);
    comparison.added = added.map(|(_, new)| new.source()).collect();

    let was_focused = |new: &Test| before.tests.iter().any(|t| t.is_focused && t.name == new.name);
    for new in after.tests.iter().filter(|new| new.is_focused && !was_focused(new)) {
        let (test, path, line) = (new.title(), new.path.clone(), Some(new.line));
        comparison.losses.push(Loss { test, path, line, fate: Fate::Focused });
    }
    comparison
}

fn fate(old: &Test, new: Option<&Test>, after: &Suite) -> Option<Fate> {
    if old.kind == Kind::SetUp {
        return new.filter(|new| new.skips.exceed(old.skips)).map(|_| Fate::Skipped);
    }
    // What never ran, or did nothing, protected nothing.
    if old.skips.always || !old.body.does_work {
        return None;
    }
    let Some(new) = new else { return Some(Fate::Deleted) };
    let is_shelved =
        new.kind == Kind::Stray || (new.kind == Kind::Inherited && new.path == old.path);
    let lost_its_checks =
        new.body.is_cut_short && new.body.assertions.is_empty() && !old.body.assertions.is_empty();
    if new.skips.exceed(old.skips) {
        Some(Fate::Skipped)
    } else if !new.body.does_work || lost_its_checks {
        Some(Fate::Emptied)
    } else if old.kind == Kind::Collected && is_shelved && !after.extends(&new.group) {
        Some(Fate::NotCollected)
    } else {
        None
    }
}

/// An assertion that has moved to another test is not missed.
fn fewer_assertions(old: &Test, new: &Test, balance: &FxHashMap<u64, isize>) -> Option<Weakening> {
    let (had, has) = (&old.body.assertions, &new.body.assertions);
    let has_moved = |print: &&u64| !has.contains(print) && balance.get(print) >= Some(&0);
    (has.len() + had.iter().filter(has_moved).count() < had.len()).then(|| Weakening {
        sign: Sign::FewerAssertions,
        path: new.path.clone(),
        line: Some(new.line),
        detail: format!("{} has {} of its {} assertions", new.title(), has.len(), had.len()),
    })
}

/// Which new test continues each old one.
struct Pairing<'a> {
    old: &'a [Test],
    new: &'a [Test],
    of_old: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// The surest signs come first.
    fn find(
        old: &'a [Test],
        new: &'a [Test],
        literals: &BTreeSet<String>,
        is_renamed: &dyn Fn(&str) -> bool,
    ) -> Self {
        let mut pairing =
            Self { old, new, of_old: vec![None; old.len()], is_taken: vec![false; new.len()] };
        pairing.pair_by(|test| Some((&test.path, &test.group, &test.name)));
        pairing.pair_by(|test| test.body.does_work.then_some((&test.name, test.body.print)));
        pairing.pair_by(|test| Some((&test.group, &test.name)).filter(|_| !test.group.is_empty()));
        pairing.pair_by(|test| test.body.does_work.then_some(test.body.print));
        // A test that was split lives on in all its parts, and one that gained data in its provider.
        let in_new_tests: HashSet<_> =
            pairing.appeared().into_iter().flat_map(|(_, test)| &test.body.values).collect();
        let has_provider = pairing.appeared().iter().any(|(_, test)| test.has_data);
        pairing.pair_by_likeness(|old| {
            let lives_on = |value: &String| {
                in_new_tests.contains(value)
                    || (has_provider && literals.contains(value))
                    || is_renamed(value)
            };
            old.body.values.iter().all(lives_on)
        });
        pairing.pair_by(|test| test.body.does_work.then_some(&test.name));
        pairing
    }

    fn vanished(&self) -> Vec<(usize, &'a Test)> {
        let both = self.old.iter().enumerate().zip(&self.of_old);
        both.filter(|(_, successor)| successor.is_none()).map(|(test, _)| test).collect()
    }

    fn appeared(&self) -> Vec<(usize, &'a Test)> {
        let both = self.new.iter().enumerate().zip(&self.is_taken);
        both.filter(|(_, is_taken)| !**is_taken).map(|(test, _)| test).collect()
    }

    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&'a Test) -> Option<K>) {
        let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
        for (new, key) in self.appeared().into_iter().filter_map(|(at, t)| Some((at, key(t)?))) {
            waiting.entry(key).or_default().push_back(new);
        }
        for (old, test) in self.vanished() {
            if let Some(new) = key(test).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.pair(old, new);
            }
        }
    }

    /// Tests of one class resemble each other, so likeness counts only for a test that `lives_on`.
    fn pair_by_likeness(&mut self, lives_on: impl Fn(&Test) -> bool) {
        let (mut vanished, appeared) = (self.vanished(), self.appeared());
        vanished.retain(|(_, old)| !appeared.is_empty() && lives_on(old));
        let is_affordable = vanished.len().saturating_mul(appeared.len()) <= MAX_PAIRS;
        let mut pairs = Vec::new();
        for (old, was) in &vanished {
            let near = appeared.iter().filter(|(_, is)| is_affordable || is.group == was.group);
            for (new, is) in near {
                let likeness = was.body.likeness(&is.body);
                if likeness >= ALIKE {
                    pairs.push((Reverse((was.name == is.name, likeness)), *old, *new));
                }
            }
        }
        pairs.order();
        for (_, old, new) in pairs {
            if self.of_old[old].is_none() && !self.is_taken[new] {
                self.pair(old, new);
            }
        }
    }

    /// A test that has gained a data provider may have absorbed several.
    fn pair(&mut self, old: usize, new: usize) {
        self.of_old[old] = Some(new);
        let has_gained_data = self.new[new].has_data && !self.old[old].has_data;
        self.is_taken[new] = !has_gained_data;
    }
}
