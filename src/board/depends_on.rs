//! Reading the ids of a card's `Depends on`, in the ways that people type them.

use std::ops::Range;

use indexmap::IndexSet;

use super::outline::{Bullet, Outline};
use super::{CardId, Field};

/// The ids, and a remark if the card says more about its dependencies than was understood.
pub(super) fn read(outline: &Outline, own: &CardId) -> (Vec<CardId>, Option<String>) {
    let (mut ids, mut remark) = (IndexSet::new(), None);
    if let Some(bullet) = outline.bullet(Field::DependsOn) {
        let value = outline.text(&bullet.value);
        ids.extend(words(value).filter_map(id_of));
        ids.extend(lines_below(outline, bullet, own).into_iter().flat_map(|(_, ids)| ids));
        let says_none = value.eq_ignore_ascii_case("none");
        if !says_none && words(value).any(|word| id_of(word).is_none() && word != "and") {
            remark = Some(format!("only the card ids in {value:?} count"));
        }
    }
    let mut mentioned = outline.dependency_prose().flat_map(|text| words(text).filter_map(id_of));
    if let Some(id) = mentioned.find(|id| id.prefix() == own.prefix() && !ids.contains(id)) {
        remark =
            Some(format!("{id} does not count where it stands; name it above the first section"));
    }
    (ids.into_iter().collect(), remark)
}

/// The lines below the label that name dependencies, each with its ids. Where the label's own line
/// has a value, only a line that starts with an id does: the others are notes.
pub(super) fn lines_below(
    outline: &Outline,
    bullet: &Bullet,
    own: &CardId,
) -> Vec<(Range<usize>, Vec<CardId>)> {
    let is_list = bullet.value.is_empty();
    let ids_of = |line: Range<usize>| {
        let is_marker = |word: &&str| *word == "x" || word.bytes().all(|c| c.is_ascii_digit());
        let mut words = words(outline.text(&line)).skip_while(is_marker);
        let first = words.next().and_then(id_of);
        // A description may hold a word such as `UTF-8`.
        let later = words.filter_map(id_of).filter(|id| id.prefix() == own.prefix());
        let counts = is_list || first.is_some();
        let ids: Vec<_> = first.into_iter().chain(later).filter(|_| counts).collect();
        (!ids.is_empty()).then_some((line, ids))
    };
    outline.lines_below(bullet).filter_map(ids_of).collect()
}

/// The words without their markup. A link stands for one word: its text, or else its address.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("](") {
        let (before, label) = before.rsplit_once('[').unwrap_or(("", before));
        let (address, after) = after.split_once(')').unwrap_or((after, ""));
        let named = plain_words(label).next().filter(|word| id_of(word).is_some());
        parts.extend(plain_words(before).chain([named.unwrap_or(address)]));
        rest = after;
    }
    parts.into_iter().chain(plain_words(rest))
}

fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ",;`[]()|&+".contains(c));
    words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).filter(|it| !it.is_empty())
}

/// The id that a word is, or that ends it as a file's name.
fn id_of(word: &str) -> Option<CardId> {
    word.rsplit('/').next()?.split(['.', '#']).next()?.parse().ok()
}
