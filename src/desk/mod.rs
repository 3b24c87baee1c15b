//! What a lead sees: all that waits for a person, and one task as a reviewer reads it. Nothing here writes.

mod board;
mod checked;
mod files;
mod inbox;
mod show;

pub(crate) use self::board::{CardElsewhere, board, cards_elsewhere};
pub(crate) use self::checked::show_checked;
pub(crate) use self::files::{Anchored, File, Window};
pub(crate) use self::inbox::{Inbox, Item, Kind, inbox};
pub(crate) use self::show::{Shown, ShownWork, State, show};
use crate::base::clock::Time;
use crate::base::text::count;

/// `3 hours ago`, or the time as it was written if it is none.
pub(crate) fn age(then: &Time, now: &Time) -> String {
    let Some((then, now)) = then.instant().zip(now.instant()) else { return then.to_string() };
    let seconds = usize::try_from(now.as_second() - then.as_second()).unwrap_or(0);
    let units = [("day", 86_400), ("hour", 3600), ("minute", 60)];
    let unit = units.into_iter().find(|(_, length)| seconds >= *length);
    unit.map_or_else(|| "just now".into(), |(name, length)| count(seconds / length, name) + " ago")
}
