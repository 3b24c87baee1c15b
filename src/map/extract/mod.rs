//! From the bytes of one file to its [`Outline`] and [`Code`]. No other file is consulted.

mod calls;
mod classes;
mod condense;
mod conditions;
mod docblock;
mod expressions;
mod functions;
#[cfg(test)]
mod fuzz;
mod names;
mod position;
mod state;
mod statements;
mod syntax;
mod type_text;

use self::names::Names;
use self::state::Frame;
use self::syntax::Syntax;
use super::code::{Code, Expr, Owner, Routine, Value};
use super::links::{Diagnostic, DiagnosticKind};
use super::model::{Outline, Symbol};
use super::types::Ty;
use crate::base::php;

/// Deeper code is left out. [`STACK_BYTES`] is ample for this many levels.
const MAX_DEPTH: usize = 2_000;
/// What a thread needs to call [`extract`].
pub(super) const STACK_BYTES: usize = 64 << 20;

/// Never fails: what cannot be read is named in the code's diagnostics.
pub(super) fn extract(path: &str, source: &[u8]) -> (Outline, Code) {
    let Some(syntax) = Syntax::parse(source) else {
        let reason = if source.len() > php::MAX_SOURCE_BYTES {
            format!("skipped: its code is larger than {} MB", php::MAX_SOURCE_BYTES >> 20)
        } else {
            "skipped: it does not parse as PHP".into()
        };
        return skipped(path, reason);
    };
    let mut extractor = Extractor { path, ..Extractor::default() };
    extractor.statement(syntax.root());
    let top_level = std::mem::take(&mut extractor.frame);
    extractor.keep(top_level);

    let mut diagnostics = Vec::new();
    if let Some(problem) = &syntax.problem {
        let message = format!("partly read: {}", problem.message);
        let diagnostic = Diagnostic::warning(DiagnosticKind::SyntaxError, path, message);
        diagnostics.push(Diagnostic { line: problem.line, ..diagnostic });
    }
    if extractor.was_too_deep {
        let message = format!("partly read: it nests deeper than {MAX_DEPTH} levels");
        diagnostics.push(Diagnostic::warning(DiagnosticKind::PartlyRead, path, message));
    }
    let symbols = extractor.symbols.into_iter().map(std::sync::Arc::new).collect();
    (Outline { symbols }, Code { routines: extractor.routines, diagnostics })
}

/// What stands in for a file that is not read.
pub(super) fn skipped(path: &str, reason: String) -> (Outline, Code) {
    let diagnostics = vec![Diagnostic::warning(DiagnosticKind::Skipped, path, reason)];
    (Outline::default(), Code { routines: Vec::new(), diagnostics })
}

/// One pass over a file, in source order. Each module here teaches it one family of nodes.
#[derive(Default)]
struct Extractor<'a> {
    path: &'a str,
    names: Names,
    symbols: Vec<Symbol>,
    routines: Vec<Routine>,
    frame: Frame<'a>,
    depth: usize,
    was_too_deep: bool,
}

impl Extractor<'_> {
    /// Runs `read` one level deeper, unless that is too deep.
    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.was_too_deep = true;
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Runs `read` on a routine of its own.
    fn routine(&mut self, owner: Owner, read: impl FnOnce(&mut Self)) {
        let source = match owner.symbol().and_then(|at| self.symbols.get(at)) {
            Some(symbol) if symbol.is_anonymous() => self.frame.routine.source,
            _ => owner,
        };
        let routine = Routine { owner, source, expressions: Vec::new() };
        let outer = std::mem::replace(&mut self.frame, Frame { routine, ..Frame::default() });
        read(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        self.keep(inner);
    }

    fn keep(&mut self, Frame { routine, .. }: Frame) {
        if routine.expressions.iter().any(|expression| matches!(expression, Expr::Call(_))) {
            self.routines.push(routine);
        }
    }

    fn add(&mut self, expression: Expr) -> Value {
        self.frame.add(expression)
    }

    fn known(&mut self, ty: Ty) -> Value {
        match ty {
            Ty::Unknown => Value::Unknown,
            Ty::Plain => Value::Plain,
            ty => self.add(Expr::Known(ty)),
        }
    }
}
