use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::base::seeded::seeded;

const FILE: &str = "todo/cards/A-1.md";

/// Each part is a field's text before its value, the value, and the text after it.
const PARTS: [(Option<Field>, &str, &str, &str); 16] = [
    (Some(Field::Title), "# A-1: ", "Größe prüfen", "\n\n"),
    (None, "A note from support.\n\n", "", ""),
    (None, "```\n- **Wave:** fenced\n```\n\n", "", ""),
    (Some(Field::Lane), "- **Lane:** ", "READY", "\n"),
    (Some(Field::Status), "- **status**: ", "Open", "  \n"),
    (None, "- a plain bullet\n  - **Domain:** nested\n", "", ""),
    (Some(Field::Summary), "* __Summary:__   ", "Short", "\n"),
    (Some(Field::Next), "- **Next:**", "", "\n"),
    (None, "- **Customer:** ACME\n", "", ""),
    (Some(Field::Assignee), "- **Assignee:** ", "ann", "\n"),
    (None, "\n> quoted prose\n", "", ""),
    (Some(Field::Handoff), "\n## Handoff / Context\n\n", "One.\n\n### Two", "\n"),
    (None, "\n## Links\n<!--\n## Agent Task Brief\n-->\n", "", ""),
    (Some(Field::Brief), "\n## agent task brief\n", "Do it.\n```\n## No\n```", "\n\n"),
    (None, "## Notes\nUnderlined\n---\n", "", ""),
    (None, "\n## Last\nNo line end", "", ""),
];

const FREE_TEXT: [Field; 10] = [
    Field::Title,
    Field::Status,
    Field::Domain,
    Field::Assignee,
    Field::Summary,
    Field::Next,
    Field::Validation,
    Field::Wave,
    Field::Handoff,
    Field::Brief,
];

fn any_value() -> impl Strategy<Value = String> {
    let tokens = vec![
        "word",
        "Ü",
        "\u{A0}",
        "日本",
        " ",
        "    ",
        "\t",
        "\n",
        "\n\n",
        "\r\n",
        "\0",
        "\x1b",
        "\u{2028}",
        "#",
        "## ",
        "#### A-1: ",
        "A-1: ",
        "```",
        "~~~",
        "<!--",
        "<pre>",
        "---",
        "- ",
        "**",
        "|",
        "\\",
        "- **Lane:** DOING",
        "## Agent Task Brief",
        "<<<<<<< ",
        "Ã¶",
    ];
    prop::collection::vec(select(tokens), 0..6).prop_map(|tokens| tokens.concat())
}

fn any_encoding() -> impl Strategy<Value = Encoding> {
    use Encoding::{Utf8, Utf8Bom, Utf16Be, Utf16Le, Windows1252};
    select(vec![Utf8, Utf8Bom, Utf16Le, Utf16Be, Windows1252])
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_value_reads_back_or_is_refused_and_all_other_bytes_stay(
        kept in prop::array::uniform16(any::<bool>()),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        encoding in any_encoding(),
        field in select(FREE_TEXT.to_vec()),
        value in any_value(),
    ) {
        let parts = PARTS.iter().zip(kept).filter(|(part, kept)| *kept || part.0 == Some(Field::Lane));
        let (mut old, mut own) = (String::new(), None);
        for ((owner, lead, content, tail), _) in parts {
            let [lead, content, tail] = [lead, content, tail].map(|it| it.replace('\n', line_end));
            if *owner == Some(field) {
                let start = old.len() + lead.len();
                own = Some((old.len()..start + content.len() + tail.len(), start..start + content.len()));
            }
            old.extend([lead, content, tail]);
        }
        let bytes = encoding.encode(&old);
        let mut document = Document::parse(bytes.clone(), FILE).unwrap();

        if document.set(field, &value).is_err() {
            prop_assert_eq!(&document.bytes, &bytes);
            prop_assert!(value.contains(['\n', '\t', '\0', '\x1b', '#', '`', '~', '<', ':', 'Ã']));
            return Ok(());
        }
        let written = value.replace("\r\n", "\n");
        let written = written.trim();
        let read = Document::parse(document.bytes.clone(), FILE).unwrap().card.value(field);
        prop_assert_eq!(read, if written.is_empty() && field == Field::Title { "A-1" } else { written });

        let (new, new_encoding) = Encoding::decode(&document.bytes);
        prop_assert!(new_encoding == Encoding::decode(&bytes).1 || encoding == Encoding::Windows1252);
        match own {
            Some((whole, _)) if written.is_empty() && field != Field::Title => {
                let (before, after) = (&old[..whole.start], &old[whole.end..]);
                let lines = |text: &str| text.split(line_end).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
                prop_assert!(new == old || lines(&new) == lines(&[before, after].concat()), "{new:?}");
            }
            Some((_, content)) => {
                let between = new.strip_prefix(&old[..content.start]).and_then(|it| it.strip_suffix(&old[content.end..]));
                let expected = document.card.value(field).replace('\n', line_end);
                prop_assert_eq!(between.map(str::trim), Some(expected.as_str()));
            }
            None => {
                let same = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
                prop_assert!(new.len() >= old.len() && new.as_bytes().ends_with(&old.as_bytes()[same..]), "{new:?}");
            }
        }
    }
}

#[track_caller]
fn check(old: &str, field: Field, value: &str, new: &str) {
    let mut document = Document::parse(old.into(), FILE).unwrap();
    document.set(field, value).unwrap();
    assert_eq!(String::from_utf8(document.bytes).unwrap(), new);
}

#[test]
fn a_new_bullet_looks_like_its_neighbour_and_leaves_it_its_notes() {
    let old = "* **Lane:** READY\n  a note\n* **Wave:** 1";
    check(
        old,
        Field::Domain,
        "Tax",
        "* **Lane:** READY\n  a note\n* **Domain:** Tax\n* **Wave:** 1",
    );
}

#[test]
fn a_cleared_bullet_with_notes_stays_empty() {
    let old = "- **Lane:** READY\n- **Wave:** 1\n  - why\n";
    check(old, Field::Wave, "", "- **Lane:** READY\n- **Wave:** \n  - why\n");
}

#[test]
fn the_older_label_of_the_priority_gives_way() {
    let old = "- **Lane:** READY\n- **Next pull rank:** 3\n";
    check(old, Field::Priority, "1", "- **Lane:** READY\n- **Priority:** 1\n");
    check(old, Field::Priority, "", "- **Lane:** READY\n");
    check(&format!("{old}- **Priority:** 2\n"), Field::Priority, "", "- **Lane:** READY\n");
}

#[test]
fn an_inline_brief_is_outranked_and_kept() {
    let old = "- **Lane:** READY\n\n#### A-1: Old\nText\n";
    check(old, Field::Brief, "New", &format!("{old}\n## Agent Task Brief\nNew\n"));
    check(old, Field::Brief, "", &format!("{old}\n## Agent Task Brief\n"));
}

#[test]
fn a_title_goes_below_front_matter() {
    let old = "---\ntags: x\n---\n- **Lane:** READY\n";
    check(old, Field::Title, "New", "---\ntags: x\n---\n# A-1: New\n\n- **Lane:** READY\n");
}

#[test]
fn a_file_that_cannot_be_written_back_is_left_alone() {
    let bytes = b"\xEF\xBB\xBF- **Lane:** READY\n\nGr\xF6\xDFe\n";
    let error = Document::parse(bytes.into(), FILE).unwrap().set(Field::Wave, "1").unwrap_err();
    assert!(format!("{error:#}").contains("mixes encodings"), "{error:#}");
}

#[test]
fn many_quoted_conflict_markers_take_no_long_time() {
    let quoted = format!("- **Lane:** READY\n\n{}", "```\n<<<<<<< a\n```\n".repeat(30_000));
    assert!(Document::parse(quoted.clone().into(), FILE).is_ok());
    assert!(Document::parse((quoted + "<<<<<<< b\n").into(), FILE).is_err());
}

#[test]
fn a_card_whose_inline_brief_starts_above_its_bullets_can_move() {
    let old = "#### A-1: Old\n\n- **Lane:** READY\n\nText\n";
    check(old, Field::Lane, "DOING", &old.replace("READY", "DOING"));
}

#[test]
fn dependencies_count_however_they_are_typed_and_can_be_replaced() {
    for typed in [
        "- **Depends on:**\n  - A-2\n  - A-3\n",
        "- **Depends on:**\r\n  1. [x] A-2: reads UTF-8\r\n  2. the column (A-3)\r\n",
        "- **Depends on:**\n- A-2\n- A-3\n",
        "- **Depends on:** A-2\n  - A-3\n  - needed before A-9\n",
        "- **Depends on:** [A-2](A-2.md), [Add the column](../cards/A-3.md#brief)\n",
        "- **Depends on:** [[A-2]] and #a-3.\n",
        "- Depends on: **A-2**; `A-3`\n",
        "\nDepends on: A-2, A-3\n",
        "\n**Depends on:**\n\n* A-2\n* A-3\n",
        "- Depends on: A-9\n- **Depends on:** A-2 A-3\n",
    ] {
        let text = format!("- **Lane:** READY\n{typed}\n## Agent Task Brief\nAfter A-8.\n");
        let mut document = Document::parse(text.into(), FILE).unwrap();
        assert_eq!(document.card.value(Field::DependsOn), "A-2, A-3", "{typed}");
        assert_eq!(document.card.unclear, [], "{typed}");
        document.set(Field::ExternalIssue, "github:1").unwrap();
        assert_eq!(document.card.value(Field::DependsOn), "A-2, A-3", "{typed}");
        document.set(Field::DependsOn, "A-4").unwrap();
        assert_eq!(document.card.value(Field::DependsOn), "A-4", "{typed}");
    }
}

#[test]
fn a_dependency_below_the_first_section_is_remarked_on() {
    for typed in ["## Depends on\n- A-2\n", "## Notes\n- **Depends on:** A-2\n"] {
        let card = Card::parse(format!("- **Lane:** READY\n\n{typed}").as_bytes(), FILE).unwrap();
        assert!(card.unclear[0].1.starts_with("A-2 does not count"), "{typed}");
    }
}

#[test]
fn labels_need_no_bold_unless_the_line_is_a_sentence() {
    let card = Card::parse(b"- Lane: ready\n- Priority: 2\n- Ticket: JIRA-7\n", FILE).unwrap();
    assert_eq!((card.id.as_str(), card.lane.as_str(), card.priority), ("A-1", "READY", Some(2)));
    let card = Card::parse(b"- **Lane:** READY\n- Priority: high\n- Lane: any\n", FILE).unwrap();
    assert_eq!((card.lane.as_str(), card.priority), ("READY", None));
}
