//! `todo/board.md`, which is read and never changed.

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::field::same_label;
use super::outline::Outline;
use super::{Fault, Prefix, config};
use crate::base::store;

pub(super) const METADATA_FILE: &str = "todo/board.md";

#[derive(Clone, Debug, Default)]
pub(super) struct Metadata {
    pub(super) prefix: Option<String>,
    done_count: Option<String>,
}

impl Metadata {
    pub(super) fn read(root: &Utf8Path) -> Result<Self> {
        let text = store::read_text(&root.join(METADATA_FILE)).context(Fault::Configuration)?;
        let text = text.unwrap_or_default();
        let outline = Outline::of(&text);
        let value = |label: &str| {
            let mut bullets = outline.bullets.iter();
            let bullet = bullets.find(|it| same_label(label, outline.text(&it.label)))?;
            let value = outline.text(&bullet.value).trim_matches(['`', '"', '\'', ' ']);
            (!value.is_empty()).then(|| value.to_owned())
        };
        Ok(Self { prefix: value("Project prefix"), done_count: value("Done count") })
    }

    /// The error says why the count is taken for 0.
    pub(super) fn done_count(&self) -> Result<usize, String> {
        let Some(count) = &self.done_count else { return Ok(0) };
        count.parse().map_err(|_| format!("{METADATA_FILE}: Done count {count:?} is not a number"))
    }
}

/// The text of `todo/board.md` for a new board.
pub(crate) fn new_board_text(prefix: &Prefix) -> String {
    let cards = config::CARD_FOLDER;
    format!(
        "# Board Metadata\n\n- **Source:** `{cards}/*.md`\n- **Project prefix:** {prefix}\n- **Done count:** 0\n"
    )
}
