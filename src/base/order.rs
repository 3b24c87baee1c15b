//! Sorting that is compiled once.
//!
//! The sorts of `std` are compiled anew for each closure, some 7 kB a time. Here one of them sorts
//! positions for all callers, and the items then change places.

use std::cmp::Ordering;

/// Stable sorts.
pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    /// For a key that is costly to make.
    fn order_by_cached_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let sources = sorted_positions(self.len(), &|a, b| compare(&self[a], &self[b]));
        arrange(sources, &mut |a, b| self.swap(a, b));
    }

    fn order_by_cached_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let sources = sorted_positions(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
        arrange(sources, &mut |a, b| self.swap(a, b));
    }
}

/// The entries of a map, or any pairs, in the order of their keys.
pub(crate) fn by_key<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> Vec<(K, V)> {
    let mut entries = Vec::from_iter(entries);
    entries.order_by(|a, b| a.0.cmp(&b.0));
    entries
}

/// The values of a map, in the order of their keys.
pub(crate) fn values<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> Vec<V> {
    by_key(entries).into_iter().map(|(_, value)| value).collect()
}

/// The values of each key as they came, in the order of the keys.
pub(crate) fn groups<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = Vec::<(K, Vec<V>)>::new();
    for (key, value) in by_key(entries) {
        match groups.last_mut() {
            Some((last, values)) if *last == key => values.push(value),
            _ => groups.push((key, vec![value])),
        }
    }
    groups
}

/// Each item once, in order.
pub(crate) fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.order();
    items.dedup();
    items
}

#[expect(clippy::disallowed_methods, reason = "this is the one sort")]
fn sorted_positions(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..len).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// Brings the item from `sources[place]` to each place, one cycle after the other.
fn arrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded::seeded(256))]

        #[test]
        #[expect(clippy::disallowed_methods, reason = "the sort of std is the model")]
        fn all_agree_with_std(pairs in vec((0..8u8, any::<u8>()), 0..60)) {
            let (mut model, mut plain, mut cached) = (pairs.clone(), pairs.clone(), pairs.clone());
            model.sort_by_key(|pair| pair.0);
            plain.order_by_key(|pair| pair.0);
            cached.order_by_cached_key(|pair| pair.0);
            prop_assert_eq!(&plain, &model);
            prop_assert_eq!(&cached, &model);

            let mut grouped = BTreeMap::<_, Vec<_>>::new();
            for &(key, value) in &pairs {
                grouped.entry(key).or_default().push(value);
            }
            prop_assert_eq!(groups(pairs.clone()), Vec::from_iter(grouped));
            prop_assert_eq!(distinct(pairs.clone()), Vec::from_iter(BTreeSet::from_iter(pairs)));
        }
    }
}
