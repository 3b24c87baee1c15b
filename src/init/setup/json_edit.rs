//! Edits to a host's JSON settings that keep the user's order, comments and indentation.

use std::fmt;

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::managed_text::State;
use crate::base::error::Hint;

const HINT: &str = "correct that file, then run this again";
const TIME_LIMIT: &str = "timeout";

pub(super) struct Document {
    root: CstRootNode,
}

impl Document {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(text, &options).context("it is not valid JSON").hint(HINT)?;
        if root.value().is_some() {
            root.object_value().context("it is no JSON object").hint(HINT)?;
        }
        Ok(Self { root })
    }

    /// A hook that has `words` already stays as it is: the user may have given it a path.
    pub(super) fn add_hook(&self, event: &str, words: &str, entry: &Value) -> Result<()> {
        let list = self.object("hooks")?.array_value_or_create(event);
        let list = list.with_context(|| format!("its `hooks.{event}` is not a list")).hint(HINT)?;
        let runs = |group: &CstNode| handlers(group).iter().any(|it| has_words(it, words));
        if !list.elements().iter().any(runs) {
            list.append(input(entry));
        }
        Ok(())
    }

    pub(super) fn remove_hook(&self, event: &str, words: &str) {
        let Some(top) = self.root.object_value() else { return };
        let Some(hooks) = top.object_value("hooks") else { return };
        let mut has_removed = false;
        for group in hooks.array_value(event).iter().flat_map(CstArray::elements) {
            let (ours, others): (Vec<_>, Vec<_>) =
                handlers(&group).into_iter().partition(|handler| has_words(handler, words));
            has_removed |= !ours.is_empty();
            if others.is_empty() && !ours.is_empty() {
                group.remove();
            } else {
                ours.into_iter().for_each(CstNode::remove);
            }
        }
        if has_removed {
            remove_if_empty(&hooks, event);
            remove_if_empty(&top, "hooks");
        }
    }

    /// An entry of ours without a time limit gets one. Any other stays as it is.
    pub(super) fn add_member(&self, within: &str, name: &str, value: &Value) -> Result<()> {
        let object = self.object(within)?;
        if object.get(name).is_none() {
            object.append(name, input(value));
        } else if let Some((entry, limit)) = object.object_value(name).zip(value.get(TIME_LIMIT))
            && entry.get(TIME_LIMIT).is_none()
            && is_ours(&entry.to_string(), value)
        {
            entry.append(TIME_LIMIT, input(limit));
        }
        Ok(())
    }

    /// Only a member that still has `value` is ours to remove.
    pub(super) fn remove_member(&self, within: &str, name: &str, value: &Value) -> State {
        let top = self.root.object_value();
        let member = top.as_ref().and_then(|top| top.object_value(within)?.get(name));
        let Some((top, member)) = top.zip(member) else { return State::Ours };
        if !member.value().is_some_and(|found| is_ours(&found.to_string(), value)) {
            return State::Edited;
        }
        member.remove();
        remove_if_empty(&top, within);
        State::Ours
    }

    pub(super) fn require(&self, key: &str, value: &Value) {
        let top = self.root.object_value_or_set();
        if top.get(key).is_none() {
            top.append(key, input(value));
        }
    }

    pub(super) fn remove_if_alone(&self, key: &str) {
        let top = self.root.object_value().filter(|top| top.properties().len() == 1);
        if let Some(member) = top.and_then(|top| top.get(key)) {
            member.remove();
        }
    }

    fn object(&self, key: &str) -> Result<CstObject> {
        let object = self.root.object_value_or_set().object_value_or_create(key);
        object.with_context(|| format!("its `{key}` is not an object")).hint(HINT)
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}

/// Whether the JSON text `found` is `ours`, with or without its time limit.
fn is_ours(found: &str, ours: &Value) -> bool {
    let mut unlimited = ours.clone();
    unlimited.as_object_mut().map(|entry| entry.shift_remove(TIME_LIMIT));
    serde_json::from_str::<Value>(found).is_ok_and(|found| found == *ours || found == unlimited)
}

/// An event's entry is a group of handlers, or for Copilot and Cursor one handler.
fn handlers(entry: &CstNode) -> Vec<CstNode> {
    let group = entry.as_object().and_then(|entry| entry.array_value("hooks"));
    group.map_or_else(|| vec![entry.clone()], |handlers| handlers.elements())
}

fn has_words(handler: &CstNode, words: &str) -> bool {
    let command = handler.as_object().and_then(|handler| handler.get("command")?.value());
    command.is_some_and(|command| command.to_string().contains(words))
}

/// One that holds a comment is not empty.
fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty = |value: CstNode| value.to_string().chars().all(|c| "[]{}, \t\r\n".contains(c));
    if let Some(member) = object.get(key).filter(|member| member.value().is_some_and(is_empty)) {
        member.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(k, v)| (k.clone(), input(v))).collect())
        }
    }
}
