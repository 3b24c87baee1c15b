//! Cards and the configuration, as people's editors save them.

use super::{CONFIG, card, library, library_with};

const FIRST: &str = "todo/cards/LIB-1.md";

type Save = fn(&str) -> Vec<u8>;

const ENCODINGS: [(&str, Save); 7] = [
    ("BOM", |text| format!("\u{FEFF}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("UTF-16LE", |text| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("UTF-16BE", |text| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()
    }),
    ("Latin-1", |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect()),
    ("no final line end", |text| text.trim_end().into()),
];

const STYLES: [(&str, Save); 7] = [
    ("trailing spaces", |text| text.replace("\n- ", "  \n- ").replace("nen\n", "nen \t\n").into()),
    ("label case", |text| {
        text.replace("Lane:", "LANE:").replace("Task Brief", "task brief").into()
    }),
    ("* bullets", |text| text.replace("\n- ", "\n* ").into()),
    ("loose, indented bullets", |text| text.replace("\n- ", "\n\n  -   ").into()),
    ("no-break spaces", |text| {
        let text = text.replace("# ", "#\u{A0}").replace("Project p", "Project\u{A0}p");
        text.replace("\n- ", "\n-\u{A0}")
            .replace("#\u{A0}Handoff / Context\n```", "# Handoff / Context\n```")
            .into()
    }),
    ("colon outside", |text| text.replace(":**", "**:").into()),
    ("front matter", |text| format!("---\ntags: fees\n---\n\n{text}").into()),
];

#[test]
fn a_card_reads_the_same_and_keeps_its_form_when_updated() {
    let repo = library();
    let fields = || {
        let mut card = card(&repo, "LIB-1");
        card["revision"].take();
        card
    };
    let update = "board card update LIB-1 --assignee Jürgen --brief 'One\nTwo'";
    let (clean, expected) = (repo.read(FIRST), fields());
    repo.ok(update);
    let updated = repo.read(FIRST);
    for (name, save) in ENCODINGS.into_iter().chain(STYLES) {
        repo.write(FIRST, save(&clean));
        assert_eq!(fields(), expected, "{name}");
        repo.ok(update);
        assert_eq!(repo.read_bytes(FIRST), save(&updated), "{name}");
    }
}

#[test]
fn a_revision_survives_a_clone_that_changes_line_ends() {
    let repo = library();
    let revision = card(&repo, "LIB-1")["revision"].take();
    repo.replace(FIRST, "\n", "\r\n");
    assert_eq!(card(&repo, "LIB-1")["revision"], revision);
}

#[test]
fn the_settings_read_the_same() {
    let repo = library_with("\n\"statusToLane\": {\"DOING\": [\"Geprüft\"]}\n");
    let answers =
        || [repo.run("board verify").has("Geprüft").to_string(), repo.ok("board summary").stdout];
    let expected = answers();
    let files = [CONFIG, "todo/board.md"].map(|file| (file, repo.read(file)));
    for (name, save) in ENCODINGS.into_iter().chain(STYLES.into_iter().take(6)) {
        for (file, clean) in &files {
            repo.write(file, save(clean));
        }
        assert_eq!(answers(), expected, "{name}");
    }
}

#[test]
fn what_cannot_be_read_names_its_cause() {
    let repo = library();
    let clean = repo.read(FIRST);
    repo.write(FIRST, clean.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    repo.refused(1, "board card update LIB-1 --wave 1").has(FIRST).has("save it as UTF-8");
    repo.write(
        FIRST,
        clean.replace("- **Status", "<<<<<<< HEAD\n=======\n>>>>>>> other\n- **Status"),
    );
    repo.refused(1, "board card show LIB-1").has("LIB-1.md:7: it has merge conflict markers");
    repo.write(CONFIG, "{\"projectPrefix\": \"LIB\",\n}");
    repo.refused(5, "board summary").has("trailing comma at line 2");
}
