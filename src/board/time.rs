//! Times as cards spell them.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::ids::InvalidName;
use crate::base::project::Project;

/// An instant, to the second, that is shown with the offset that it was written with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct CardTime {
    pub(super) instant: Timestamp,
    offset_seconds: i32,
}

impl CardTime {
    pub(super) fn now(project: &Project) -> Self {
        Self { instant: project.now().instant().unwrap_or_default(), offset_seconds: 0 }
    }

    fn read(text: &str) -> Option<Self> {
        let (day, rest) = text.split_at(text.find([' ', 'T']).unwrap_or(text.len()));
        let date = match day.split('.').collect::<Vec<_>>()[..] {
            [day, month, year] if year.len() == 4 => {
                Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()?
            }
            [iso] if iso.len() == "YYYY-MM-DD".len() => iso.parse().ok()?,
            _ => return None,
        };
        let iso = format!("{date}{rest}");
        let pieces = Pieces::parse(&iso).ok()?;
        let time = pieces.time().unwrap_or(Time::midnight());
        let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
        let second = offset.to_timestamp(date.to_datetime(time)).ok()?.as_second();
        Some(Self {
            instant: Timestamp::from_second(second).ok()?,
            offset_seconds: offset.seconds(),
        })
    }
}

impl FromStr for CardTime {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        Self::read(text.trim()).ok_or_else(|| {
            InvalidName(format!(
                "{text:?} is not a time: write it like 2026-01-31, 31.01.2026 18:00:00 or 2026-01-31T18:00:00+01:00"
            ))
        })
    }
}

impl TryFrom<String> for CardTime {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        text.parse()
    }
}

impl From<CardTime> for String {
    fn from(moment: CardTime) -> Self {
        moment.to_string()
    }
}

impl fmt::Display for CardTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = Offset::from_seconds(self.offset_seconds).unwrap_or(Offset::UTC);
        self.instant.display_with_offset(offset).fmt(f)
    }
}

/// A time, or a span from now such as `2h` or `1 day`.
#[derive(Clone, Debug)]
pub(crate) enum Deadline {
    At(CardTime),
    After(Span),
}

impl Deadline {
    /// `None` beyond the calendar's end.
    pub(super) fn counted_from(&self, now: CardTime) -> Option<CardTime> {
        match self {
            Self::At(moment) => Some(*moment),
            Self::After(span) => {
                let end = now.instant.to_zoned_datetime(TimeZone::UTC).checked_add(*span).ok()?;
                let instant = Timestamp::from_second(end.timestamp().as_second()).ok()?;
                Some(CardTime { instant, offset_seconds: 0 })
            }
        }
    }
}

impl FromStr for Deadline {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        text.parse().map(Self::At).or_else(|InvalidName(reason)| {
            let span = text.trim().parse().map(Self::After);
            span.map_err(|_| InvalidName(format!("{reason}, or give a span like 2h")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_shown_in_one_form() {
        for (written, shown) in [
            ("2025-03-02T09:00:00+01:00", Some("2025-03-02T09:00:00+01:00")),
            ("2025-03-02T09:00:00.25Z", Some("2025-03-02T09:00:00+00:00")),
            ("2025-03-02", Some("2025-03-02T00:00:00+00:00")),
            ("2025-03-02 09:15:00", Some("2025-03-02T09:15:00+00:00")),
            ("2.3.2025 09:15", Some("2025-03-02T09:15:00+00:00")),
            ("02.03.25", None),
            ("02/03/2025", None),
            ("2025-02-30", None),
            ("last week", None),
        ] {
            let moment = written.parse::<CardTime>().ok();
            assert_eq!(moment.map(String::from).as_deref(), shown, "{written}");
        }
    }
}
