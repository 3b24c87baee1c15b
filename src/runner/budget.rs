//! What a run has spent, over all of its starts, and what it may spend.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::base::text::count;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Amount {
    /// In and out.
    pub(crate) tokens: u64,
    pub(crate) ms: u64,
    /// Replies of a model.
    pub(crate) turns: u64,
}

impl Amount {
    pub(super) const DEFAULT_LIMIT: Self = Self { tokens: 2_000_000, ms: 3_600_000, turns: 200 };

    pub(crate) fn add(&mut self, other: Self) {
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.ms = self.ms.saturating_add(other.ms);
        self.turns = self.turns.saturating_add(other.turns);
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |number: u64, noun| count(number.try_into().unwrap_or(usize::MAX), noun);
        if self.turns > 1 {
            write!(f, "{}, ", counted(self.turns, "turn"))?;
        }
        if self.tokens > 0 {
            write!(f, "{}, ", counted(self.tokens, "token"))?;
        }
        write!(f, "{:.1} s", Duration::from_millis(self.ms).as_secs_f64())
    }
}

/// A limit that has been reached.
#[derive(Debug)]
pub(super) struct Exhausted {
    pub(super) unit: &'static str,
    pub(super) limit: u64,
}

pub(super) struct Meter {
    limit: Amount,
    /// Without the time since `since`.
    booked: Cell<Amount>,
    since: Cell<Instant>,
}

impl Meter {
    pub(super) fn new(limit: Amount, spent: Amount) -> Self {
        Self { limit, booked: spent.into(), since: Instant::now().into() }
    }

    pub(super) fn spent(&self) -> Amount {
        let mut spent = self.booked.get();
        spent.add(Amount { ms: millis_since(self.since.get()), ..Amount::default() });
        spent
    }

    pub(super) fn book_turn(&self, tokens: u64) {
        let mut booked = self.booked.get();
        booked.add(Amount { tokens, ms: 0, turns: 1 });
        self.booked.set(booked);
    }

    /// Runs `wait` with the clock stopped: a person's time to think costs nothing.
    pub(super) fn pause<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.booked.set(self.spent());
        let result = wait();
        self.since.set(Instant::now());
        result
    }

    pub(super) fn time_left(&self) -> Duration {
        Duration::from_millis(self.limit.ms.saturating_sub(self.spent().ms))
    }

    pub(super) fn exhausted(&self) -> Option<Exhausted> {
        let (spent, limit) = (self.spent(), self.limit);
        [
            (spent.tokens >= limit.tokens, "tokens", limit.tokens),
            (spent.turns >= limit.turns, "turns", limit.turns),
            (spent.ms >= limit.ms, "seconds", limit.ms / 1000),
        ]
        .into_iter()
        .find_map(|(reached, unit, limit)| reached.then_some(Exhausted { unit, limit }))
    }
}

pub(super) fn millis_since(start: Instant) -> u64 {
    start.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}
