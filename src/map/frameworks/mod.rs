//! The rules by which frameworks call an application's code. A new one is a module and a line here.

mod common;
mod laravel;
mod symfony;
mod testing;
mod wordpress;

use std::sync::LazyLock;

use super::code::{CallKind, Code};
use super::extract::wanted::AllWanted;
use super::extract::{extract, skipped};
use super::model::Outline;
use super::resolve::Resolver;
use super::resolve::framework::{FileReader, Framework};
use crate::base::php;

pub(super) const ALL: &[&dyn Framework] =
    &[&laravel::Laravel, &symfony::Symfony, &wordpress::WordPress, &testing::Testing];

static WANTED: LazyLock<AllWanted> = LazyLock::new(|| ALL.iter().map(|own| own.wanted()).collect());

/// Whether the map reads such a file: PHP, a template, or a framework's settings.
pub(super) fn is_readable(path: &str) -> bool {
    php::is_source_path(path) || reader_of(path).is_some()
}

pub(super) fn is_plain_php(path: &str) -> bool {
    php::is_source_path(path) && reader_of(path).is_none()
}

/// Never fails: what cannot be read is named in the code's diagnostics.
pub(super) fn read(path: &str, source: &[u8]) -> (Outline, Code) {
    match reader_of(path) {
        Some(_) if source.len() > php::MAX_SOURCE_BYTES => {
            skipped(path, &format!("it is larger than {} MB", php::MAX_SOURCE_BYTES >> 20))
        }
        reader => reader.unwrap_or(extract)(path, source, &WANTED),
    }
}

/// Each name by which a call on an unknown receiver may mean this method, with the kind of call.
pub(super) fn names_of(
    resolver: &mut Resolver,
    class: &str,
    method: &str,
) -> Vec<(CallKind, String)> {
    let others = ALL.iter().flat_map(|framework| framework.other_names(resolver, class, method));
    let mut names: Vec<_> = [(CallKind::Method, method.into())].into_iter().chain(others).collect();
    names.dedup();
    names
}

fn reader_of(path: &str) -> Option<FileReader> {
    ALL.iter().find_map(|framework| framework.reader_of(path))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::base::seeded::seeded;
    use crate::map::code::Expr;

    const TOKENS: &str = r#"{{ }} {{-- --}} {!! !!} {% %} {# #} #{ { } @ @@ @if @foreach @php @endphp
        @verbatim @use @inject verbatim <x-a <twig:a :a=" :: > ( ) ' " \ <?php ?> $a ->b . | ~ is é
        a.twig : - [ ] &a *a"#;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn any_text_is_read_and_keeps_to_its_lines(
            tokens in vec(select(TOKENS.split_whitespace().chain([" ", "\n"]).collect::<Vec<_>>()), 0..40)
        ) {
            let source = tokens.concat();
            for path in ["a.blade.php", "a.twig", "config/routes.yaml"] {
                let (_, code) = super::read(path, source.as_bytes());
                for expression in code.routines.iter().flat_map(|routine| &routine.expressions) {
                    if let Expr::Call(call) = expression {
                        prop_assert!(call.site.line_start <= source.split('\n').count());
                    }
                }
            }
        }
    }
}
