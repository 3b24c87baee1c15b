//! What the map can have to say about a file. Each constant is a diagnostic's rule.

use crate::base::diagnostic::Diagnostic;
use crate::base::digest;

pub(super) const SYNTAX_ERROR: &str = "syntax_error";
pub(super) const PARTLY_READ: &str = "partly_read";
pub(super) const SYMBOL_CONFLICT: &str = "symbol_conflict";

pub(super) fn skipped(path: &str, reason: &str) -> Diagnostic {
    Diagnostic::warn("skipped", format_args!("skipped: {reason}")).at(path)
}

pub(super) fn partly_read(rule: &str, path: &str, reason: &str) -> Diagnostic {
    Diagnostic::warn(rule, format_args!("partly read: {reason}")).at(path)
}

/// The id by which the export and a context's blind spots cite a diagnostic.
pub(super) fn id_of(Diagnostic { path, line, message, .. }: &Diagnostic) -> String {
    let fields = format!("{}\0{line:?}\0{message}", path.as_deref().unwrap_or_default());
    format!("diagnostic:{}", digest::sha256(fields))
}
