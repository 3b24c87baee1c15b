//! Where a file names a class. Only `map references` asks, so nothing of this is stored.

use std::ops::Range;

use super::names::Names;
use super::syntax::{Kind, Node, Role, Syntax};

/// Each full class name that code or a docblock spells, with its bytes and what names it there.
pub(in crate::map) fn class_names(source: &[u8]) -> Vec<(String, Range<usize>, &'static str)> {
    let Some(syntax) = Syntax::parse_whole(source) else { return Vec::new() };
    let (mut names, mut found) = (Names::default(), Vec::new());
    let mut docblocks = syntax.docblock_ranges().peekable();
    for node in syntax.root().descendants() {
        while let Some(bytes) = docblocks.next_if(|bytes| bytes.start < node.range().start) {
            let resolve = |(word, bytes): (String, _)| (names.class(&word), bytes, "docblock");
            found.extend(words(source, bytes).map(resolve));
        }
        let name = node.child(Role::Name);
        let (kind, written): (_, Vec<_>) = match node.kind() {
            Kind::Namespace => {
                names.enter_namespace(&name.map(Node::text).unwrap_or_default());
                continue;
            }
            Kind::Import => {
                let imported = names.import(node).into_iter();
                found.extend(imported.map(|(class, bytes)| (class, bytes, "import")));
                continue;
            }
            Kind::Class | Kind::Interface | Kind::Trait | Kind::Enum => {
                found.extend(name.map(|n| (names.declared(&n.text()), n.range(), "declaration")));
                continue;
            }
            Kind::Type => ("type", vec![node]),
            Kind::BaseClause => ("extends", node.children().collect()),
            Kind::InterfaceClause => ("implements", node.children().collect()),
            Kind::UseTraits => ("trait", node.children().collect()),
            Kind::InsteadOf => ("trait", node.last().into_iter().collect()),
            Kind::New => ("new", node.first().into_iter().collect()),
            Kind::Attribute => ("attribute", node.first().into_iter().collect()),
            Kind::StaticCall | Kind::StaticProperty | Kind::ClassConstant => {
                ("static", node.first().into_iter().collect())
            }
            Kind::Binary if node.child(Role::Operator).is_some_and(|o| o.is("instanceof")) => {
                ("instanceof", node.last().into_iter().collect())
            }
            _ => continue,
        };
        for node in written.into_iter().filter(|n| matches!(n.kind(), Kind::Name | Kind::Type)) {
            let resolve = |(word, bytes): (String, _)| (names.class(&word), bytes, kind);
            found.extend(words(source, node.range()).map(resolve));
        }
    }
    found
}

/// The runs of letters, digits, `_` and `\` within `bytes`, less the names of variables.
pub(in crate::map) fn words(
    source: &[u8],
    bytes: Range<usize>,
) -> impl Iterator<Item = (String, Range<usize>)> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_\\$".contains(byte) || *byte > 127;
    let mut start = bytes.start;
    source.get(bytes).unwrap_or_default().split(move |byte| !is_part(byte)).filter_map(
        move |word| {
            let bytes = start..start + word.len();
            start = bytes.end + 1;
            (*word.first()? != b'$').then(|| (crate::base::php::decode(word).into_owned(), bytes))
        },
    )
}
