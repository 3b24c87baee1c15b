//! The start and the end of output that may be of any length.

use std::collections::VecDeque;

use crate::base::text;

pub(super) struct Excerpt {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Excerpt {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { half: max_bytes / 2, head: Vec::new(), tail: VecDeque::new(), dropped: 0 }
    }

    pub(super) fn of(text: &str, max_bytes: usize) -> String {
        let mut excerpt = Self::new(max_bytes);
        excerpt.push(text.as_bytes());
        excerpt.into_text()
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let surplus = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..surplus);
        self.dropped += surplus;
    }

    pub(super) fn into_text(mut self) -> String {
        if self.dropped == 0 {
            self.head.extend(self.tail);
            return text::decode(&self.head);
        }
        // The cut may have gone through a letter on either side.
        let whole =
            |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_matches('\u{FFFD}').to_owned();
        let (head, tail) = (whole(&self.head), whole(self.tail.make_contiguous()));
        format!("{head}\n[{} bytes left out]\n{tail}", self.dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_splits_no_letter() {
        assert_eq!(Excerpt::of("äöüäöü", 6), "ä\n[6 bytes left out]\nü");
        assert_eq!(Excerpt::of("äöü", 6), "äöü");
    }
}
