//! Tests that are calls: Pest's `test`, `it` and `arch`, in `describe` blocks or not.

use super::body::{Body, Skips, arguments, called_name, children};
use super::{Kind, Suite, Test};
use crate::base::php::{Node, NodeExt};

/// Chained methods that say how a test runs. Any other one is part of a higher-order test.
const SETTINGS: [&str; 9] =
    ["with", "group", "depends", "covers", "repeat", "note", "issue", "todo", "only"];

/// A file's top level, or the inside of a `describe`.
struct Block<'tree> {
    code: Node<'tree>,
    group: String,
    skips: Skips,
}

pub(super) fn read(suite: &mut Suite, path: &str, root: Node<'_>, source: &[u8]) {
    let mut pending = vec![Block { code: root, group: String::new(), skips: Skips::default() }];
    while let Some(Block { code, group, mut skips }) = pending.pop() {
        let chains = chains_in(code, source);
        for set_up in chains.iter().filter(|chain| chain.is_set_up()) {
            skips += set_up.skips(source);
            skips += Body::of(set_up.whole, source).skips;
        }
        if code == root && path.ends_with("/Pest.php") {
            let set_up = Test::new(path, "", "beforeEach", 1, Body::default());
            suite.tests.push(Test { kind: Kind::SetUp, skips, ..set_up });
        }
        let exits = exits_in(code, source);
        for chain in &chains {
            let mut skips = skips;
            skips += chain.skips(source);
            for (_, skip) in exits.iter().filter(|(at, _)| *at < chain.whole.start_byte()) {
                skips += *skip;
            }
            match (chain.function.as_str(), chain.closure()) {
                ("describe", Some(code)) if !chain.calls("only") => {
                    let name = chain.description(source);
                    let group = if group.is_empty() { name } else { format!("{group} > {name}") };
                    pending.push(Block { code, group, skips });
                }
                ("pest" | "uses" | "describe" | "beforeeach", _) if chain.calls("only") => {
                    let whole_file = Test::new(
                        path,
                        "",
                        &format!("{}()", chain.function),
                        chain.start.first_line(),
                        Body::default(),
                    );
                    suite.tests.push(Test { kind: Kind::SetUp, is_focused: true, ..whole_file });
                }
                ("test" | "it" | "arch" | "todo", _) => {
                    let mut test = chain.test(path, &group, source);
                    test.skips += skips;
                    suite.tests.push(test);
                }
                _ => {}
            }
        }
    }
}

/// Where `code` may end before its last statement. No test after that is collected.
fn exits_in(code: Node<'_>, source: &[u8]) -> Vec<(usize, Skips)> {
    let mut exits = Vec::new();
    let mut pending: Vec<_> =
        children(code).into_iter().map(|node| (node, Skips::ALWAYS)).collect();
    while let Some((node, skips)) = pending.pop() {
        let kind = node.kind();
        if matches!(kind, "return_statement" | "exit_statement" | "goto_statement")
            || (kind == "expression_statement" && node.text(source).starts_with("die"))
        {
            exits.push((node.start_byte(), skips));
        } else if !kind.contains("function") && !kind.ends_with("_declaration") {
            pending.extend(children(node).into_iter().map(|inner| (inner, Skips::SOMETIMES)));
        }
    }
    exits
}

/// The chains that are statements of `code`, also within namespaces, loops and conditions.
fn chains_in<'tree>(code: Node<'tree>, source: &[u8]) -> Vec<Chain<'tree>> {
    let mut chains = Vec::new();
    let mut pending = vec![code];
    while let Some(node) = pending.pop() {
        match Chain::of(node, source) {
            Some(chain) => chains.push(chain),
            None if node.kind().ends_with("_declaration") => {}
            None if node.kind() == "function_definition" => {}
            None => pending.extend(children(node).into_iter().rev()),
        }
    }
    chains
}

/// `function(…)->method(…)->…`
struct Chain<'tree> {
    whole: Node<'tree>,
    start: Node<'tree>,
    function: String,
    methods: Vec<(String, Node<'tree>)>,
}

impl<'tree> Chain<'tree> {
    fn of(whole: Node<'tree>, source: &[u8]) -> Option<Self> {
        let (mut start, mut methods) = (whole, Vec::new());
        while let Some(object) = start.child_by_field_name("object") {
            methods.extend(called_name(start, source).map(|name| (name, start)));
            start = object;
        }
        let function =
            called_name(start, source).filter(|_| start.kind().starts_with("function"))?;
        Some(Self { whole, start, function, methods })
    }

    fn calls(&self, method: &str) -> bool {
        self.methods.iter().any(|(name, _)| name == method)
    }

    fn is_set_up(&self) -> bool {
        matches!(self.function.as_str(), "beforeeach" | "beforeall") || self.calls("beforeeach")
    }

    fn description(&self, source: &[u8]) -> String {
        let first = arguments(self.start).first().map(|first| first.text(source));
        first.unwrap_or_default().trim_matches(['\'', '"']).to_owned()
    }

    fn closure(&self) -> Option<Node<'tree>> {
        arguments(self.start).last()?.child_by_field_name("body")
    }

    fn skips(&self, source: &[u8]) -> Skips {
        let mut skips = Skips { always: self.function == "todo", conditions: 0 };
        for (name, call) in &self.methods {
            let is_certain = |first: &Node| {
                first.kind().ends_with("string") || first.text(source).eq_ignore_ascii_case("true")
            };
            skips += match name.as_str() {
                // `fails()` turns the verdict around.
                "todo" | "fails" => Skips::ALWAYS,
                "skip" if arguments(*call).first().is_none_or(is_certain) => Skips::ALWAYS,
                "only" => continue,
                _ if name.starts_with("skip") || name.starts_with("only") => Skips::SOMETIMES,
                _ => continue,
            };
        }
        skips
    }

    fn test(&self, path: &str, group: &str, source: &[u8]) -> Test {
        let is_step = |name: &str| !SETTINGS.contains(&name) && !name.starts_with("skip");
        let is_higher_order = self.methods.iter().any(|(name, _)| is_step(name));
        let mut body = match self.closure() {
            Some(code) => Body::of(code, source),
            None if is_higher_order => Body::of(self.whole, source),
            None => Body::default(),
        };
        let throws = self.methods.iter().filter(|(name, _)| name.starts_with("throws"));
        body.assertions.extend(throws.map(|_| 0));
        let name = format!("{}('{}')", self.function, self.description(source));
        let is_collected = path.ends_with("Test.php");
        Test {
            kind: if is_collected { Kind::Collected } else { Kind::Stray },
            is_focused: self.calls("only"),
            has_data: self.calls("with"),
            text: self.whole.text(source).into_owned(),
            ..Test::new(path, group, &name, self.start.first_line(), body)
        }
    }
}
