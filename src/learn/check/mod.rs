//! The rules that a record of the right shape must also keep. A check notes every fault.

mod finding;
mod proposal;

pub(super) use self::finding::{check_finding, is_task_id};
pub(super) use self::proposal::check_proposal;
