//! The relations that follow from declarations alone, such as `extends`.

use super::links::Links;
use super::model::{Outline, Span};

/// One end of a relation that a declaration states.
pub(super) enum End<'a> {
    Id(String),
    /// A class-like by name. Its id depends on what it is, and on whether it is indexed.
    Class(&'a str),
}

/// How many relations the export has for one file.
pub(super) fn count_relations(outline: &Outline, links: &Links) -> usize {
    let mut declared = 0;
    each_declared("", outline, &mut |_, _, _, _| declared += 1);
    declared + links.overrides.len() + links.distinct_calls().count()
}

/// Shows each relation's kind, source, target and place to `see`.
pub(super) fn each_declared(
    path: &str,
    outline: &Outline,
    see: &mut impl FnMut(&'static str, &str, End, &Span),
) {
    let file = format!("file:{path}");
    for symbol in outline.listed() {
        let (id, inheritance) = (symbol.id(), &symbol.inheritance);
        see("defines", &file, End::Id(id.clone()), &symbol.span);
        for (kind, classes) in [
            ("extends", &inheritance.extends),
            ("implements", &inheritance.implements),
            ("uses_trait", &inheritance.uses),
        ] {
            for class in classes {
                see(kind, &id, End::Class(class), &symbol.span);
            }
        }
        for class in symbol.signature.classes() {
            see("references_type", &id, End::Class(class), &symbol.span);
        }
        for method in &symbol.methods {
            let method_id = symbol.method_id(method);
            for class in method.signature.classes() {
                see("references_type", &method_id, End::Class(class), &method.span);
            }
            see("declares_method", &id, End::Id(method_id), &method.span);
        }
    }
}
