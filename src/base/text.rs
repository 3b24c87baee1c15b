//! Text as people's editors save it, and text made safe to show.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How many paths a message names before it only counts.
pub(crate) const PATHS_SHOWN: usize = 20;

/// How a file spells its characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    /// Also stands for Latin-1. Every byte sequence decodes, and encodes back unchanged.
    Windows1252,
}

impl Encoding {
    /// Decodes by byte order mark, else as UTF-8, else as Windows-1252. Line ends stay.
    pub(crate) fn decode(bytes: &[u8]) -> (Cow<'_, str>, Self) {
        match bytes {
            [0xEF, 0xBB, 0xBF, rest @ ..] => (String::from_utf8_lossy(rest), Self::Utf8Bom),
            [0xFF, 0xFE, rest @ ..] => {
                (UTF_16LE.decode_without_bom_handling(rest).0, Self::Utf16Le)
            }
            [0xFE, 0xFF, rest @ ..] => {
                (UTF_16BE.decode_without_bom_handling(rest).0, Self::Utf16Be)
            }
            _ => match str::from_utf8(bytes) {
                Ok(text) => (text.into(), Self::Utf8),
                Err(_) => (WINDOWS_1252.decode_without_bom_handling(bytes).0, Self::Windows1252),
            },
        }
    }

    /// The inverse of [`Self::decode`]. Text that Windows-1252 cannot hold becomes UTF-8.
    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let utf16 = || "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8Bom => ["\u{FEFF}", text].concat().into(),
            Self::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => match WINDOWS_1252.encode(text) {
                (bytes, _, false) => bytes.into_owned(),
                (_, _, true) => text.into(),
            },
        }
    }
}

/// Decodes `bytes`, with LF line ends.
pub(crate) fn decode(bytes: &[u8]) -> String {
    with_lf(&Encoding::decode(bytes).0).into_owned()
}

/// Turns CRLF and CR into LF.
pub(crate) fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// The line end that `text` uses first; LF if it has none.
pub(crate) fn line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).and_then(|at| text.get(at..)) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// Spells out what would move a terminal's cursor or reorder its text. LF and tab stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let hides = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(hides) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in with_lf(text).chars() {
        if hides(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// `text` as one printable line: each line break, with the blanks around it, becomes a space.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    const BREAKS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
    if !text.contains(BREAKS) {
        return printable(text);
    }
    let indent = text.strip_suffix(text.trim_start_matches(' ')).unwrap_or_default();
    let parts = text.split(BREAKS).map(str::trim).filter(|part| !part.is_empty());
    let joined = parts.collect::<Vec<_>>().join(" ");
    format!("{indent}{}", printable(&joined)).into()
}

/// The longest start of `text` that has at most `bytes` bytes and splits no character.
pub(crate) fn cut(text: &str, bytes: usize) -> &str {
    text.split_at(text.floor_char_boundary(bytes)).0
}

/// Trims each entry and drops blanks and repeats, keeping the order.
pub(crate) fn tidy_list<S: AsRef<str>>(entries: impl IntoIterator<Item = S>) -> Vec<String> {
    let trimmed = entries.into_iter().map(|entry| entry.as_ref().trim().to_owned());
    let distinct: indexmap::IndexSet<_> = trimmed.filter(|entry| !entry.is_empty()).collect();
    distinct.into_iter().collect()
}

/// Whether `text` still has the lines that git puts around a merge conflict.
pub(crate) fn has_conflict_markers(text: &str) -> bool {
    let mut lines = text.lines();
    ["<<<<<<< ", "=======", ">>>>>>> "].iter().all(|mark| lines.any(|line| line.starts_with(mark)))
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `limit` items, separated by commas, and how many more there are.
pub(crate) fn some_of<S: AsRef<str>>(items: &[S], limit: usize) -> String {
    let shown: Vec<_> = items.iter().take(limit).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `word` quoted so that a POSIX shell reads it as one argument.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_back() {
        use Encoding::*;
        for encoding in [Utf8, Utf8Bom, Utf16Le, Utf16Be, Windows1252] {
            let bytes = encoding.encode("Größe €\r\n");
            assert_eq!(Encoding::decode(&bytes), ("Größe €\r\n".into(), encoding));
        }
    }

    #[test]
    fn text_that_latin1_cannot_hold_is_not_lost() {
        assert_eq!(decode(&Encoding::Windows1252.encode("ö 日本")), "ö 日本");
    }

    #[test]
    fn one_line_has_no_breaks_or_escapes() {
        assert_eq!(one_line("  a\r\n [OK] b\x1b[2J"), "  a [OK] b\\u{1b}[2J");
    }

    #[test]
    fn cut_splits_no_character() {
        assert_eq!(cut("aöb", 2), "a");
        assert_eq!(cut("aöb", 9), "aöb");
    }
}
