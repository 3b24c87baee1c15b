//! A person's refusal of a revision.

use std::fmt;

use serde::Serialize;

use super::{Contract, Status};
use crate::base::clock::Time;
use crate::base::ids::Actor;

#[derive(Debug, Serialize)]
pub(crate) struct Rejection {
    pub(crate) revision: u32,
    pub(crate) by: Option<String>,
    pub(crate) reason: Option<String>,
}

impl Contract {
    pub(crate) fn reject(&mut self, by: &Actor, reason: &str, now: Time) {
        self.status = Status::Rejected;
        self.rejected_by = Some(by.to_string());
        self.rejected_at = Some(now.clone());
        self.rejection_reason = Some(reason.to_owned());
        self.updated_at = now;
    }

    /// Also of a revision that has been superseded since.
    pub(crate) fn rejection(&self) -> Option<Rejection> {
        let was_rejected = self.status == Status::Rejected || self.rejected_by.is_some();
        (was_rejected && self.approved_by.is_none()).then(|| Rejection {
            revision: self.revision,
            by: self.rejected_by.clone(),
            reason: self.rejection_reason.clone(),
        })
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "revision {} was rejected", self.revision)?;
        self.by.iter().try_for_each(|by| write!(f, " by {by}"))?;
        self.reason.iter().try_for_each(|reason| write!(f, ": {reason}"))
    }
}
