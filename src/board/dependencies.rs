//! `Depends on` between cards.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Card, CardId};

pub(super) struct Dependencies<'a> {
    cards: &'a [Card],
    active: FxHashMap<&'a CardId, &'a Card>,
    archived: &'a BTreeSet<CardId>,
}

impl<'a> Dependencies<'a> {
    pub(super) fn among(cards: &'a [Card], archived: &'a BTreeSet<CardId>) -> Self {
        Self { cards, active: cards.iter().map(|card| (&card.id, card)).collect(), archived }
    }

    /// What `card` depends on that is neither active nor archived.
    pub(super) fn unknown(&self, card: &'a Card) -> impl Iterator<Item = &'a CardId> {
        let known = |id: &CardId| self.active.contains_key(id) || self.archived.contains(id);
        card.depends_on.iter().filter(move |id| !known(id))
    }

    /// What `card` depends on that is neither archived nor finished.
    pub(super) fn unmet(&self, card: &Card, is_finished: impl Fn(&Card) -> bool) -> Vec<CardId> {
        let is_met = |id: &CardId| match self.active.get(id) {
            Some(other) => is_finished(other),
            None => self.archived.contains(id),
        };
        card.depends_on.iter().filter(|id| !is_met(id)).cloned().collect()
    }

    /// Rings of cards that wait for each other. A card that is in several is listed in one.
    pub(super) fn cycles(&self) -> Vec<Vec<&'a Card>> {
        let mut cycles = Vec::new();
        // A card's place on the path while it is being explored; `None` once it is finished.
        let mut places: FxHashMap<&CardId, Option<usize>> = FxHashMap::default();
        for start in self.cards.iter().filter(|card| !card.depends_on.is_empty()) {
            if places.contains_key(&start.id) {
                continue;
            }
            places.insert(&start.id, Some(0));
            let mut path = vec![(start, start.depends_on.iter())];
            while let Some((card, pending)) = path.last_mut() {
                let Some(next) = pending.find_map(|id| self.active.get(id).copied()) else {
                    places.insert(&card.id, None);
                    path.pop();
                    continue;
                };
                match places.get(&next.id) {
                    Some(None) => {}
                    Some(&Some(place)) => {
                        let ring: Vec<_> = path.drain(place..).map(|(card, _)| card).collect();
                        places.extend(ring.iter().map(|card| (&card.id, None)));
                        cycles.push(ring);
                    }
                    None => {
                        places.insert(&next.id, Some(path.len()));
                        path.push((next, next.depends_on.iter()));
                    }
                }
            }
        }
        cycles
    }
}
