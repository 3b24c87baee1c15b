//! Reading the fields of records that people and other tools write.

pub(crate) use crate::json::{if_fits, or_default};

/// The trimmed text, unless there is none.
pub(super) fn text(field: Option<&String>) -> Option<&str> {
    field.map(|text| text.trim()).filter(|text| !text.is_empty())
}
