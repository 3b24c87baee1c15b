//! Cards that are damaged at random. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make it a long run.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::base::seeded::seeded;

const FILE: &str = "todo/cards/A-1.md";
const CARD: &str = "# A-1: Größe

A note.

- **Lane:** READY
- **Created:** 2026-01-05T10:00:00+01:00
- **Summary:** Short
  more
- **Next pull rank:** 3
- **Depends on:** A-2, A-3
- **Customer:** ACME

## Handoff / Context
One.

## Agent Task Brief
Two.

## Links
Three.
";

/// What is put into the card and into values, separated by `¦`.
const SCRAPS: &str = "\n¦\n¦\n\n¦\r¦\r\n¦ ¦  ¦    ¦\t¦\u{A0}¦\u{B}¦\u{C}¦\u{85}¦\u{2028}¦\u{3000}¦\u{FEFF}¦日¦\
    - ¦* ¦+ ¦-¦1. ¦> ¦**¦__¦:¦#¦# ¦## ¦#### A-1: ¦A-1:¦```¦~~~¦`¦---¦---\n¦...¦===¦<!--¦-->¦<div>¦<pre>¦\
    [a]: b¦\\¦|¦9¦<<<<<<< ¦- **Wave:** 1\n¦- **Priority:**¦- **Updated:** 31.12.9999 23:59:59-25:59\n¦\
    - **Claim:** a|claimed=2026-01-05|rev=¦## Agent Task Brief\n¦## Handoff / Context";

fn any_scrap() -> impl Strategy<Value = &'static str> {
    select(SCRAPS.split('¦').collect::<Vec<_>>())
}

/// Each mutation puts a scrap at a character or at the start of its line, and deletes some after it.
fn any_card() -> impl Strategy<Value = String> {
    let deleted = prop_oneof![4 => Just(0_usize), 1 => 1_usize..60];
    let mutation = (any::<Index>(), any::<bool>(), deleted, any_scrap());
    prop::collection::vec(mutation, 1..8).prop_map(|mutations| {
        let mut text = CARD.to_owned();
        for (place, at_line_start, deleted, scrap) in mutations {
            let mut at = text.floor_char_boundary(place.index(text.len() + 1));
            if at_line_start {
                at = text[..at].rfind('\n').map_or(0, |end| end + 1);
            }
            text.replace_range(at..text.floor_char_boundary(at + deleted), scrap);
        }
        text
    })
}

fn any_change() -> impl Strategy<Value = (Field, String)> {
    use Field::{Brief, DependsOn, Handoff, Lane, Priority, Status, Summary, Title, Updated, Wave};
    let plain = vec![
        (Lane, "DOING"),
        (Updated, "2026-01-06T10:00:00+00:00"),
        (Priority, "1"),
        (Priority, ""),
        (DependsOn, "A-4"),
    ];
    let text = prop::collection::vec(prop_oneof![Just("word"), any_scrap()], 0..4);
    prop_oneof![
        select(plain).prop_map(|(field, value)| (field, value.to_owned())),
        (
            select(vec![Title, Status, Summary, Wave, Handoff, Brief]),
            text.prop_map(|it| it.concat())
        ),
    ]
}

/// The lines of `old` that are not blank, and that `new` lacks.
fn lost_lines<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    let mut kept: Vec<_> = new.lines().map(str::trim).collect();
    let lines = old.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .filter(|line| {
            kept.iter().position(|it| it == line).map(|at| kept.swap_remove(at)).is_none()
        })
        .collect()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn an_edit_of_any_card_loses_nothing_else(card in any_card(), (field, value) in any_change()) {
        let Ok(mut document) = Document::parse(card.clone().into(), FILE) else { return Ok(()) };
        let old_value = document.card.value(field);
        if let Err(error) = document.set(field, &value) {
            prop_assert_eq!(&document.bytes, card.as_bytes());
            // A card that cannot take these could be neither moved nor touched.
            prop_assert!(!matches!(field, Field::Lane | Field::Updated), "{error:#}");
            return Ok(());
        }
        let (old, new) = (text::decode(card.as_bytes()), text::decode(&document.bytes));
        let lost = lost_lines(&old, &new).join("\n");
        // Dependencies may be listed on lines of their own.
let is_listed = |line: &&str| field == Field::DependsOn && old_value.split(", ").any(|id| !id.is_empty() && line.contains(id));
let own_lines = if field == Field::Priority { 2 } else { 1 } + lost.lines().filter(is_listed).filter(|line| !line.contains("Depends on")).count();
        prop_assert!(lost_lines(&lost, &old_value).len() <= own_lines, "{lost:?} from {new:?}");
        prop_assert!(!document.set(field, &value).unwrap(), "a second time changes {new:?}");
    }
}
