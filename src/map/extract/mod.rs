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
mod kinds;
mod literals;
mod names;
mod notes;
mod parser;
mod references;
mod state;
mod statements;
mod syntax;
mod type_text;
pub(super) mod wanted;

use self::names::Names;
pub(super) use self::references::{class_names, words};
use self::state::Frame;
use self::syntax::Syntax;
use self::wanted::AllWanted;
use super::code::{Code, Expr, Owner, Routine, Value};
use super::model::{Outline, Symbol};
use super::problems::{self, PARTLY_READ, SYNTAX_ERROR};
use super::types::Ty;
use crate::base::php;

/// Deeper code is left out. [`STACK_BYTES`] is ample for this many levels.
const MAX_DEPTH: usize = 2_000;
/// What a thread needs to call [`extract`].
const STACK_BYTES: usize = 64 << 20;

/// Never fails: what cannot be read is named in the code's diagnostics.
pub(super) fn extract(path: &str, source: &[u8], wanted: &AllWanted) -> (Outline, Code) {
    let Some(syntax) = Syntax::parse(source) else {
        let reason = if source.len() > php::MAX_SOURCE_BYTES {
            format!("its code is larger than {} MB", php::MAX_SOURCE_BYTES >> 20)
        } else {
            "it does not parse as PHP".into()
        };
        return skipped(path, &reason);
    };
    let mut extractor = Extractor {
        path,
        wanted,
        is_test: php::is_test_path(path),
        markers: rustc_hash::FxHashMap::default(),
        names: Names::default(),
        symbols: Vec::new(),
        aliases: Vec::new(),
        code: Code::default(),
        frame: Frame::default(),
        depth: 0,
        was_too_deep: false,
    };
    extractor.statement(syntax.root());
    let top_level = std::mem::take(&mut extractor.frame);
    extractor.keep(top_level);

    let mut diagnostics = Vec::new();
    if let Some(problem) = &syntax.problem {
        let diagnostic = problems::partly_read(SYNTAX_ERROR, path, &problem.message);
        diagnostics.push(diagnostic.on_line(problem.line));
    }
    if extractor.was_too_deep {
        let reason = format!("it nests deeper than {MAX_DEPTH} levels");
        diagnostics.push(problems::partly_read(PARTLY_READ, path, &reason));
    }
    let symbols =
        extractor.symbols.into_iter().chain(extractor.aliases).map(std::sync::Arc::new).collect();
    (Outline { symbols }, Code { diagnostics, ..extractor.code })
}

/// Runs `work` where it, and whatever it hands to rayon, has the stack for deeply nested code.
pub(super) fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> anyhow::Result<T> {
    Ok(rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?.install(work))
}

/// What stands in for a file that is not read.
pub(super) fn skipped(path: &str, reason: &str) -> (Outline, Code) {
    let diagnostics = vec![problems::skipped(path, reason)];
    (Outline::default(), Code { diagnostics, ..Code::default() })
}

/// One pass over a file, in source order. Each module here teaches it one family of nodes.
struct Extractor<'a> {
    path: &'a str,
    wanted: &'a AllWanted,
    is_test: bool,
    /// Whether the file holds each text that makes a framework want a call's arguments.
    markers: rustc_hash::FxHashMap<&'static str, bool>,
    names: Names,
    symbols: Vec<Symbol>,
    aliases: Vec<Symbol>,
    code: Code,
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
        if routine
            .expressions
            .iter()
            .any(|expression| matches!(expression, Expr::Call(_) | Expr::Property(_)))
        {
            self.code.routines.push(routine);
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
