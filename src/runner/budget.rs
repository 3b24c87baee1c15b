//! What a run has spent, over all of its starts, and what it may spend.

use std::fmt;
use std::io::{Seek, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::base::text::count;

/// How much working time a kill can keep off the record.
const SAVE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Amount {
    /// Input and output tokens together.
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

    /// The larger of each part.
    pub(super) fn max(self, other: Self) -> Self {
        let (tokens, turns) = (self.tokens.max(other.tokens), self.turns.max(other.turns));
        Self { tokens, ms: self.ms.max(other.ms), turns }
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
    account: Arc<Mutex<Account>>,
}

struct Account {
    /// Without the time since `since`, and without `pending_tokens`.
    booked: Amount,
    /// `None` while the clock is stopped.
    since: Option<Instant>,
    /// The cost so far of the request that is under way.
    pending_tokens: u64,
    file: Option<fs_err::File>,
}

impl Account {
    fn spent(&self) -> Amount {
        let mut spent = self.booked;
        let ms = self.since.map_or(0, millis_since);
        spent.add(Amount { tokens: self.pending_tokens, ms, turns: 0 });
        spent
    }

    /// One write of a fixed length, so that a kill cannot tear it. The journal has the sum too.
    fn save(&mut self) {
        let line = format!("{:<99}\n", serde_json::to_string(&self.spent()).unwrap_or_default());
        if let Some(file) = &mut self.file {
            let _ = file.rewind().and_then(|()| file.write_all(line.as_bytes()));
        }
    }
}

fn lock(account: &Mutex<Account>) -> MutexGuard<'_, Account> {
    account.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Meter {
    pub(super) fn new(limit: Amount, booked: Amount) -> Self {
        let account =
            Account { booked, since: Some(Instant::now()), pending_tokens: 0, file: None };
        Self { limit, account: Arc::new(account.into()) }
    }

    /// Keeps `file` up to date for as long as the meter lives, so that a kill refunds nothing.
    pub(super) fn save_to(&self, file: fs_err::File) {
        lock(&self.account).file = Some(file);
        let account = Arc::downgrade(&self.account);
        std::thread::spawn(move || {
            while account.upgrade().map(|account| lock(&account).save()).is_some() {
                std::thread::sleep(SAVE_INTERVAL);
            }
        });
    }

    pub(super) fn spent(&self) -> Amount {
        lock(&self.account).spent()
    }

    /// Notes what the request that is under way has cost so far.
    pub(super) fn set_pending(&self, tokens: u64) {
        let mut account = lock(&self.account);
        account.pending_tokens = tokens;
        account.save();
    }

    /// Ends a request. Without a reply it is no turn, and costs what was pending.
    pub(super) fn book_request(&self, reply_tokens: Option<u64>) {
        let mut account = lock(&self.account);
        let pending = std::mem::take(&mut account.pending_tokens);
        let (tokens, turns) = reply_tokens.map_or((pending, 0), |tokens| (tokens, 1));
        account.booked.add(Amount { tokens, ms: 0, turns });
        account.save();
    }

    /// Runs `wait` with the clock stopped: a person's time to think costs nothing.
    pub(super) fn pause<T>(&self, wait: impl FnOnce() -> T) -> T {
        {
            let mut account = lock(&self.account);
            let ms = account.since.take().map_or(0, millis_since);
            account.booked.add(Amount { ms, ..Amount::default() });
        }
        let result = wait();
        lock(&self.account).since = Some(Instant::now());
        result
    }

    pub(super) fn time_left(&self) -> Duration {
        Duration::from_millis(self.limit.ms.saturating_sub(self.spent().ms))
    }

    pub(super) fn out_of_time(&self) -> Option<Exhausted> {
        let limit = self.limit.ms / 1000;
        self.time_left().is_zero().then_some(Exhausted { unit: "seconds", limit })
    }

    pub(super) fn exhausted(&self) -> Option<Exhausted> {
        let (spent, limit) = (self.spent(), self.limit);
        [("tokens", spent.tokens, limit.tokens), ("turns", spent.turns, limit.turns)]
            .into_iter()
            .find_map(|(unit, spent, limit)| (spent >= limit).then_some(Exhausted { unit, limit }))
            .or_else(|| self.out_of_time())
    }
}

pub(super) fn millis_since(start: Instant) -> u64 {
    start.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}
