//! `scope`: the calls, SQL tables and templates inside one symbol.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::base::error::ErrorKind;
use crate::base::step::Step;
use serde::Serialize;

use super::cut;
use super::relation::{Relation, Resolution};
use super::target::Target;
use crate::base::php::{self, Node, NodeExt};
use crate::map::Index;
use crate::map::code::CallKind;
use crate::map::links::{Link, Links};
use crate::map::model::short_name;

const RENDERERS: [&str; 5] = ["render", "display", "fetch", "load", "view"];

/// A keyword, and then a table or the end of the string.
static TABLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let keyword = r"\b(?:(FROM|JOIN)|(INSERT|REPLACE)\s+(?:IGNORE\s+)?INTO|(DELETE)\s+FROM|((?:KEY\s+|FOR\s+|DO\s+)?UPDATE))";
    Regex::new(&format!(r#"(?i-u){keyword}\s+[`"]?([a-z_][\w.]*|$)"#)).ok()
});

#[derive(Debug)]
pub(crate) enum ScopeAnswer {
    Found(Box<ScopeReport>),
    Ambiguous(Ambiguity),
}

#[derive(Debug, Serialize)]
pub(crate) struct Ambiguity {
    pub(crate) query: String,
    pub(crate) candidates: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ScopeReport {
    pub(crate) target: ScopeTarget,
    pub(crate) calls: Vec<ScopeCall>,
    pub(crate) calls_omitted: usize,
    pub(crate) tables: Vec<TableUse>,
    pub(crate) tables_omitted: usize,
    pub(crate) templates: Vec<TemplateUse>,
    pub(crate) templates_omitted: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct ScopeTarget {
    pub(crate) kind: &'static str,
    pub(crate) label: String,
    pub(crate) file: String,
    pub(crate) line_start: usize,
    pub(crate) line_end: usize,
    source_id: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ScopeCall {
    pub(crate) kind: CallKind,
    pub(crate) label: String,
    pub(crate) line: usize,
    pub(crate) target_ids: Vec<String>,
    pub(crate) resolution: Resolution,
    receiver_type: Option<String>,
    result_type: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct TableUse {
    pub(crate) table: String,
    pub(crate) action: String,
    pub(crate) line: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct TemplateUse {
    pub(crate) path: String,
    pub(crate) line: usize,
}

impl Index {
    pub(crate) fn scope(&self, name: &str, limit: usize) -> Result<ScopeAnswer> {
        let mut candidates = self.candidates(name)?;
        if candidates.len() > 1 {
            let candidates = candidates.iter().map(Target::describe).collect();
            return Ok(ScopeAnswer::Ambiguous(Ambiguity { query: name.into(), candidates }));
        }
        let target = self.only(name, &mut candidates)?;
        let (source, links, bytes) =
            (self.source(target.path())?, self.links(target.file)?, target.bytes());
        let inside = links.calls.iter().filter(|link| {
            bytes.contains(&link.site.subject.start)
                && (link.kind != CallKind::Property || !links.is_unresolved(link))
        });
        let mut calls: Vec<_> = inside.map(|link| ScopeCall::new(&links, link, &source)).collect();

        let (mut tables, mut templates) = (Vec::new(), Vec::new());
        let tree = php::parse(&source);
        let declaration = tree
            .as_ref()
            .and_then(|tree| tree.root_node().descendant_for_byte_range(bytes.start, bytes.end));
        for node in declaration.iter().flat_map(NodeExt::descendants) {
            match node.kind() {
                "string" | "encapsed_string" | "heredoc" | "nowdoc" => {
                    tables.extend(tables_in(node, &source))
                }
                kind if kind.ends_with("call_expression") => {
                    templates.extend(template_of(node, &source))
                }
                _ => {}
            }
        }
        let is_routine = target.method().is_some() || target.symbol.is_function();
        Ok(ScopeAnswer::Found(Box::new(ScopeReport {
            target: ScopeTarget {
                kind: target.method().map_or(target.symbol.kind.as_str(), |_| "method"),
                label: target.label(),
                file: target.path().into(),
                line_start: target.lines().0,
                line_end: target.lines().1,
                source_id: is_routine.then(|| target.id()),
            },
            calls_omitted: cut(&mut calls, limit),
            tables_omitted: cut(&mut tables, limit),
            templates_omitted: cut(&mut templates, limit),
            calls,
            tables,
            templates,
        })))
    }

    /// A file of the map, as it is on disk.
    pub(super) fn source(&self, path: &str) -> Result<Vec<u8>> {
        crate::map::stamp::read_source(&self.place.root.join(path)).map_err(|reason| {
            crate::base::error::refusal(
                ErrorKind::Invalid,
                format!("cannot show {path}: {reason}"),
                format!("run `{}`", Step::RefreshMap),
            )
        })
    }
}

impl ScopeCall {
    fn new(links: &Links, link: &Link, source: &[u8]) -> Self {
        let subject = php::decode(source.get(link.site.subject.clone()).unwrap_or_default());
        let is_simple = subject.chars().all(|c| c.is_alphanumeric() || "$_\\".contains(c));
        let subject = if is_simple { short_name(&subject) } else { "..." };
        let name = links.text(link.name);
        let label = match link.kind {
            CallKind::Function => name.into(),
            CallKind::Method | CallKind::Callable | CallKind::Property | CallKind::Attribute => {
                format!("{subject}->{name}")
            }
            CallKind::Static => format!("{subject}::{name}"),

            CallKind::Framework | CallKind::Note => {
                link.reason.map_or(name, |own| links.text(own)).into()
            }
            CallKind::DynamicMethod => format!("{subject}->..."),
            CallKind::Constructor | CallKind::DynamicConstructor | CallKind::DynamicFunction => {
                subject.into()
            }
        };
        let Relation { target_ids, resolution, receiver_type, line_start, .. } =
            Relation::of_call("", links, link);
        Self {
            kind: link.kind,
            label,
            line: line_start,
            target_ids,
            resolution,
            receiver_type,
            result_type: None,
        }
    }
}

fn tables_in(string: Node, source: &[u8]) -> Vec<TableUse> {
    let text = string.text(source);
    let content = match string.kind() {
        "string" | "encapsed_string" => {
            text.get(..text.len().saturating_sub(1)).unwrap_or_default()
        }
        _ => &text,
    };
    let is_continued = source
        .get(string.end_byte()..)
        .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"."));
    // An interpolation ends a piece of text, as a concatenation does.
    let pieces: Vec<_> = match string.kind() {
        "string" | "nowdoc" => vec![content],
        _ => content.split_inclusive('$').collect(),
    };
    let (mut found, mut line) = (Vec::new(), string.first_line());
    for piece in pieces {
        let (text, goes_on) = piece
            .strip_suffix('$')
            .map_or((piece, is_continued), |text| (text.trim_end_matches('{'), true));
        for captures in TABLE.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let keyword = (1..=4).find_map(|group| captures.get(group));
            let (Some(keyword), Some(table)) = (keyword, captures.get(5)) else { continue };
            let action = match keyword.as_str().to_ascii_uppercase() {
                word if word == "FROM" || word == "JOIN" => "SELECT".into(),
                word if word.contains(char::is_whitespace) => continue,
                word => word,
            };
            let line = line + text.get(..keyword.start()).unwrap_or_default().matches('\n').count();
            match table.as_str() {
                "" if goes_on => {
                    found.push(TableUse { table: "<dynamic table>".into(), action, line })
                }
                "" => {}
                table => found.push(TableUse { table: table.into(), action, line }),
            }
        }
        line += piece.matches('\n').count();
    }
    found
}

fn template_of(call: Node, source: &[u8]) -> Option<TemplateUse> {
    let name = call
        .child_by_field_name("name")
        .or_else(|| call.child_by_field_name("function"))?
        .text(source);
    RENDERERS.iter().find(|renderer| short_name(&name).eq_ignore_ascii_case(renderer))?;
    let argument = call.child_by_field_name("arguments")?.named_child(0)?;
    let value =
        argument.named_child(argument.named_child_count().checked_sub(1)?.try_into().ok()?)?;
    let text = value.text(source);
    let path = match value.kind() {
        "string" => text.trim_matches('\''),
        "encapsed_string" if !text.contains('$') => text.trim_matches('"'),
        _ => "<dynamic>",
    };
    Some(TemplateUse { path: path.into(), line: call.first_line() })
}
