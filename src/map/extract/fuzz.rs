//! The readers here that tree-sitter does not provide, on made-up input.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::condense::{Condensed, Cuts};
use super::names::Names;
use super::{AllWanted, extract, type_text};
use crate::base::seeded::seeded;

/// Any of the space-separated `tokens`, or white space, in any order.
fn soup(tokens: &'static str, most: usize) -> impl Strategy<Value = String> {
    let tokens: Vec<_> = tokens.split_whitespace().chain([" ", "\n", "\r\n"]).collect();
    vec(select(tokens), 0..most).prop_map(|tokens| tokens.concat())
}

const TYPE_TOKENS: &str = r#"A \B é array list callable Closure class-string static $this $a is not
    < > { } ( ) [] [ ] , : :: ? | & * = ... ' " - 1 @"#;
const PHP_TOKENS: &str = r#"<?php <?= <? ?> /* /** */ // # #[ ' " ` \ {$ ${ { } [ ] ( ) array( , ; =>
    -> :: = <<<A <<<'A' A A; $a $this é \B 1 - function class new fn __halt_compiler();"#;

fn well_formed_type() -> impl Strategy<Value = String> {
    let leaves =
        select(&["A", "A\\B", "int", "?A", "static", "$this", "'a b'", "-1", "A::B_*"][..]);
    leaves.prop_map(String::from).prop_recursive(4, 16, 2, |inner| {
        let shapes = [
            "%|#",
            "(%)&A",
            "(%)[]",
            "array<%, #>",
            "A<%>",
            "array{a?: %, #}",
            "(callable(%, # ...$rest): void)",
            "($a is int ? % : #)",
        ];
        (select(shapes.to_vec()), inner.clone(), inner)
            .prop_map(|(shape, first, second)| shape.replace('%', &first).replace('#', &second))
    })
}

/// Valid PHP that declares nothing, although the text inside it looks as if it did.
fn decoy() -> impl Strategy<Value = String> {
    (soup(PHP_TOKENS, 12), 0..6).prop_map(|(noise, kind)| {
        let text = noise + "function decoy() {}";
        let quoted = |specials: &str| {
            let escaped = |c| specials.contains(c).then_some('\\').into_iter().chain([c]);
            text.chars().flat_map(escaped).collect::<String>()
        };
        match kind {
            0 => format!("/* {} */", text.replace("*/", "* /")),
            1 => format!("// {}\n", text.replace(['\r', '\n', '?'], " ")),
            2 => format!("$a = ['{}' => [1]];", quoted("\\'")),
            3 => format!("f(\"{}\");", quoted("\\\"$")),
            4 => format!("$a = <<<'END'\n{text}\nEND;"),
            _ => format!("?>{}<?php ", text.replace("<?", "< ?")),
        }
    })
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_text_is_no_type_or_starts_with_one(text in soup(TYPE_TOKENS, 30)) {
        if let Some((_, rest)) = type_text::parse(&text, &Names::default()) {
            prop_assert!(text.ends_with(rest) && rest.len() < text.len());
        }
    }

    #[test]
    fn a_well_formed_type_is_read_whole(written in well_formed_type()) {
        let text = format!("{written} the things");
        let parsed = type_text::parse(&text, &Names::default());
        let parsed = parsed.map(|(parsed, rest)| (parsed.text, rest));
        prop_assert_eq!(parsed, Some((written, " the things")));
    }

    #[test]
    fn any_text_is_condensed_within_its_bounds(code in soup(PHP_TOKENS, 40), cuts_data: bool) {
        let source = format!("<?php {code}");
        let condensed = Condensed::of(source.as_bytes(), if cuts_data { Cuts::Data } else { Cuts::Text });
        for at in 0..condensed.text.len() {
            prop_assert!(source.as_bytes().get(condensed.original(at..at + 1)).is_some());
        }
        extract("a.php", source.as_bytes(), &AllWanted::default());
    }

    #[test]
    fn what_is_cut_hides_and_moves_no_declaration(decoys in vec(decoy(), 1..5)) {
        let (mut source, mut expected) = ("<?php ".to_owned(), Vec::new());
        for (number, decoy) in decoys.iter().enumerate() {
            source = format!("{source}{decoy} function f{number}() {{}} ");
            expected.push((format!("f{number}"), source.lines().count()));
        }
        let (outline, code) = extract("a.php", source.as_bytes(), &AllWanted::default());
        let found = outline.symbols.iter().map(|one| (one.fqn.clone(), one.span.line_start));
        prop_assert_eq!(found.collect::<Vec<_>>(), expected);
        prop_assert!(code.diagnostics.is_empty());
    }
}
