//! Tests that are methods: PHPUnit's, and those of Codeception's Cest classes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Body, Skips, children, short_name};
use super::inherited::Class;
use super::{Kind, Suite, Test};
use crate::base::php::{Node, NodeExt};

const SET_UP_METHODS: [&str; 4] = ["setup", "setupbeforeclass", "assertpreconditions", "_before"];

pub(super) fn read(suite: &mut Suite, path: &str, root: Node<'_>, source: &[u8]) {
    let is_class = |node: &Node| matches!(node.kind(), "class_declaration" | "trait_declaration");
    for class in root.descendants().filter(is_class) {
        read_class(suite, path, class, source);
    }
}

struct Method {
    name: String,
    line: usize,
    text: String,
    is_public: bool,
    marks: Marks,
    body: Body,
}

fn read_class(suite: &mut Suite, path: &str, class: Node<'_>, source: &[u8]) {
    let name = class.name(source).unwrap_or_default();
    let parts = children(class);
    let parent = parts.iter().find(|part| part.kind() == "base_clause");
    let parent = parent.and_then(|clause| children(*clause).pop());
    let parent = parent.map(|parent| short_name(&parent.text(source)).to_owned());
    let is_trait = class.kind() == "trait_declaration";
    let is_cest = name.ends_with("Cest");
    // A fixture, such as a controller with a `testAction`, has none of these signs.
    let is_test_case = |parent: &String| parent.contains("Test") || parent == "Unit";
    let is_named_so = name.ends_with("Test") || (path.ends_with("Test.php") && parent.is_some());
    if !(is_trait || is_cest || is_named_so || parent.as_ref().is_some_and(is_test_case)) {
        return;
    }
    let kind = if is_trait || parts.iter().any(|part| part.kind() == "abstract_modifier") {
        Kind::Inherited
    } else if (parent.is_some() && path.ends_with("Test.php")) || path.ends_with("Cest.php") {
        Kind::Collected
    } else {
        Kind::Stray
    };

    let members = class.child_by_field_name("body").map(children).unwrap_or_default();
    let uses = members.iter().filter(|member| member.kind() == "use_declaration");
    let traits = uses.flat_map(|list| children(*list)).filter(|node| node.kind().ends_with("name"));
    let traits = traits.map(|name| short_name(&name.text(source)).to_owned()).collect();
    let methods: Vec<_> = members.into_iter().filter_map(|node| Method::of(node, source)).collect();
    let by_name = methods.iter().map(|method| (method.name.to_ascii_lowercase(), method)).collect();
    let mut shared = Marks::of(class, source).skips();
    let set_ups = methods.iter().filter(|method| method.is_set_up());
    set_ups.for_each(|method| shared += method.with_helpers(&by_name).skips);

    let known = suite.tests.len();
    for method in methods.iter().filter(|method| method.is_test(is_cest)) {
        let mut test =
            Test::new(path, &name, &method.name, method.line, method.with_helpers(&by_name));
        test.text.clone_from(&method.text);
        test.skips += shared;
        test.skips += method.marks.skips();
        test.has_data = method.marks.provide_data();
        suite.tests.push(Test { kind, ..test });
    }
    let has_own_tests = suite.tests.len() > known;
    if !has_own_tests {
        let set_up = Test::new(path, &name, "setUp", class.first_line(), Body::default());
        suite.tests.push(Test { kind: Kind::SetUp, skips: shared, ..set_up });
    }
    suite.classes.push(Class {
        path: path.into(),
        name: name.into_owned(),
        line: class.first_line(),
        parent,
        traits,
        is_collected: kind == Kind::Collected,
        has_own_tests,
    });
}

impl Method {
    fn of(node: Node<'_>, source: &[u8]) -> Option<Self> {
        let body =
            node.child_by_field_name("body").filter(|_| node.kind() == "method_declaration")?;
        let hides = |part: &Node| {
            part.kind() == "visibility_modifier"
                && !part.text(source).eq_ignore_ascii_case("public")
        };
        Some(Self {
            name: node.name(source)?.into_owned(),
            line: node.child_by_field_name("name")?.first_line(),
            text: node.text(source).into_owned(),
            is_public: !children(node).iter().any(hides),
            marks: Marks::of(node, source),
            body: Body::of(body, source),
        })
    }

    fn is_test(&self, in_cest: bool) -> bool {
        let is_named_so =
            if in_cest { !self.name.starts_with('_') } else { self.name.starts_with("test") };
        self.is_public && (is_named_so || self.marks.has(&["test"]))
    }

    fn is_set_up(&self) -> bool {
        SET_UP_METHODS.contains(&self.name.to_ascii_lowercase().as_str())
            || (self.marks.has(&["before", "beforeclass"]) && !self.is_test(false))
    }

    /// The body with those of the class's methods that it calls, at any depth.
    fn with_helpers(&self, methods: &FxHashMap<String, &Self>) -> Body {
        let mut body = self.body.clone();
        let mut seen = FxHashSet::from_iter([self.name.to_ascii_lowercase()]);
        let mut pending = body.own_calls.clone();
        while let Some(name) = pending.pop() {
            if let Some(helper) = methods.get(&name)
                && seen.insert(name)
            {
                body.include(&helper.body);
                pending.extend(helper.body.own_calls.iter().cloned());
            }
        }
        body
    }
}

/// A declaration's attributes and annotations, by their short names in lower case.
struct Marks(Vec<String>);

impl Marks {
    fn of(declaration: Node<'_>, source: &[u8]) -> Self {
        let list = declaration.child_by_field_name("attributes");
        let attributes =
            list.iter().flat_map(Node::descendants).filter(|n| n.kind() == "attribute");
        let names = attributes.filter_map(|attribute| Some(attribute.named_child(0)?.text(source)));
        let mut marks: Vec<_> = names.map(|name| short_name(&name).to_ascii_lowercase()).collect();

        let docblock = declaration.docblock(source).unwrap_or_default();
        let tags = docblock.split([' ', '\t', '\r', '\n', '*']).filter_map(|w| w.strip_prefix('@'));
        marks.extend(tags.map(|tag| tag.split('(').next().unwrap_or(tag).to_ascii_lowercase()));
        Self(marks)
    }

    fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|mark| names.contains(&mark.as_str()))
    }

    fn provide_data(&self) -> bool {
        let starts = ["dataprovider", "testwith", "example"];
        self.0.iter().any(|mark| starts.iter().any(|start| mark.starts_with(start)))
    }

    fn skips(&self) -> Skips {
        Skips {
            always: self.has(&["skip", "incomplete"]),
            conditions: self.0.iter().filter(|mark| mark.starts_with("requires")).count(),
        }
    }
}
