//! Short ways to read a syntax node.

use std::borrow::Cow;

use tree_sitter::Node;

pub(crate) trait NodeExt<'tree> {
    /// The node's source text.
    fn text<'s>(&self, source: &'s [u8]) -> Cow<'s, str>;

    /// The text of its `name` field: what a class, function or method is called, or a call calls.
    fn name<'s>(&self, source: &'s [u8]) -> Option<Cow<'s, str>>;

    /// From 1.
    fn first_line(&self) -> usize;

    /// The node and all beneath it, in source order. Any depth is safe.
    fn descendants(&self) -> impl Iterator<Item = Node<'tree>> + use<'tree, Self>;

    /// The `/** … */` comment right before a declaration.
    fn docblock<'s>(&self, source: &'s [u8]) -> Option<Cow<'s, str>>;
}

impl<'tree> NodeExt<'tree> for Node<'tree> {
    fn text<'s>(&self, source: &'s [u8]) -> Cow<'s, str> {
        super::decode(source.get(self.byte_range()).unwrap_or_default())
    }

    fn name<'s>(&self, source: &'s [u8]) -> Option<Cow<'s, str>> {
        Some(self.child_by_field_name("name")?.text(source))
    }

    fn first_line(&self) -> usize {
        self.start_position().row + 1
    }

    fn descendants(&self) -> impl Iterator<Item = Node<'tree>> + use<'tree> {
        let mut cursor = self.walk();
        std::iter::successors(Some(*self), move |_| {
            if !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    cursor.goto_parent().then_some(())?;
                }
            }
            Some(cursor.node())
        })
    }

    fn docblock<'s>(&self, source: &'s [u8]) -> Option<Cow<'s, str>> {
        std::iter::successors(self.prev_sibling(), Node::prev_sibling)
            .take_while(|node| node.kind() == "comment")
            .map(|comment| comment.text(source))
            .find(|text| text.starts_with("/**"))
    }
}
