//! A quick parser for valid PHP, once it is condensed. It gives the nodes that tree-sitter would.
//!
//! It gives up at the first thing that it does not know, and tree-sitter then reads the file.

mod declarations;
mod expressions;
mod statements;
mod strings;
mod tokens;

use self::tokens::{Sort, Token};
use super::kinds::{Entry, Kind, Role};

/// Deeper code is left to tree-sitter, which needs no stack for it.
const MAX_DEPTH: usize = 200;

pub(super) fn parse(text: &[u8]) -> Option<Vec<Entry>> {
    let nodes = Vec::with_capacity(text.len() / 3);
    let mut parser = Parser { text, token: Token::default(), last_end: 0, nodes, depth: 0 };
    parser.advance();
    let start = Mark { node: 0, byte: 0 };
    parser.statements(&[])?;
    (parser.token.sort == Sort::End).then_some(())?;
    parser.close(start, Kind::Block);
    Some(parents_first(&parser.nodes))
}

/// Each method reads one construct and adds its node. `None` gives up.
struct Parser<'t> {
    text: &'t [u8],
    token: Token,
    /// Where the token before that one ends.
    last_end: usize,
    /// Each node comes after its descendants, and its `end` is the position of the first of them.
    nodes: Vec<Entry>,
    depth: usize,
}

/// Where a node starts.
#[derive(Clone, Copy)]
struct Mark {
    node: usize,
    byte: usize,
}

impl Parser<'_> {
    fn mark(&self) -> Mark {
        Mark { node: self.nodes.len(), byte: self.token.start }
    }

    /// Makes a node of all that was read since `start`.
    fn close(&mut self, start: Mark, kind: Kind) {
        let bytes = start.byte..self.last_end.max(start.byte);
        self.nodes.push(Entry { kind, role: Role::Other, bytes, end: start.node });
    }

    fn node(&mut self, kind: Kind, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let start = self.mark();
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())?;
        read(self)?;
        self.depth -= 1;
        self.close(start, kind);
        Some(())
    }

    /// Makes a node of the token.
    fn leaf(&mut self, kind: Kind) {
        let start = self.mark();
        self.advance();
        self.close(start, kind);
    }

    fn leaf_if(&mut self, sort: Sort, kind: Kind) -> Option<()> {
        (self.token.sort == sort).then(|| self.leaf(kind))
    }

    fn name(&mut self) -> Option<()> {
        self.leaf_if(Sort::Word, Kind::Name)
    }

    fn variable(&mut self) -> Option<()> {
        self.leaf_if(Sort::Variable, Kind::Variable)
    }

    /// Gives a role to the node that `read` adds.
    fn with_role(&mut self, role: Role, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        read(self)?;
        self.nodes.last_mut()?.role = role;
        Some(())
    }

    /// A token that only counts by its role.
    fn sign(&mut self, role: Role) -> Option<()> {
        self.leaf(Kind::Other);
        self.with_role(role, |_| Some(()))
    }

    /// Items with commas between them.
    fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        item(self)?;
        while self.eat(b",") {
            item(self)?;
        }
        Some(())
    }

    /// Items up to and including `end`, which a comma may precede.
    fn list(&mut self, end: &[u8], mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while !self.eat(end) {
            item(self)?;
            (self.is(end) || self.eat(b",")).then_some(())?;
        }
        Some(())
    }
}

/// Puts each node before its descendants, by moving it left past them and right for each ancestor.
fn parents_first(nodes: &[Entry]) -> Vec<Entry> {
    let (mut ordered, mut ancestors) = (nodes.to_vec(), Vec::new());
    for (at, node) in nodes.iter().enumerate().rev() {
        while ancestors.last().is_some_and(|&first| first > at) {
            ancestors.pop();
        }
        if let Some(place) = ordered.get_mut(node.end + ancestors.len()) {
            *place = Entry { end: at + 1 + ancestors.len(), ..node.clone() };
        }
        ancestors.push(node.end);
    }
    ordered
}
