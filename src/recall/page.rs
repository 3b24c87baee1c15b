//! The Markdown that a briefing and its validation plan are made of.

use crate::base::text::one_line;

/// Markdown blocks, a blank line apart.
#[derive(Default)]
pub(super) struct Document(Vec<String>);

impl Document {
    pub(super) fn add(&mut self, block: impl AsRef<str>) -> &mut Self {
        let block = block.as_ref().trim_end_matches('\n');
        if !block.is_empty() {
            self.0.push(block.to_owned());
        }
        self
    }

    /// A bullet for each item, which stays on its line.
    pub(super) fn list(&mut self, items: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        let bullets = items.into_iter().map(|item| format!("- {}", one_line(item.as_ref())));
        self.add(bullets.collect::<Vec<_>>().join("\n"))
    }

    /// A bullet for each field that has a value.
    pub(super) fn fields(&mut self, fields: &[(&str, &str)]) -> &mut Self {
        let filled = fields.iter().filter(|(_, value)| !value.is_empty());
        self.list(filled.map(|(name, value)| format!("{name}: {value}")))
    }

    pub(super) fn finish(self) -> String {
        self.0.join("\n\n") + "\n"
    }
}
