//! A hook, server entry or text that `init setup` adds to a user's file, and can remove again.

use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::json_edit::Document;
use super::managed_text::{ManagedText, State};
use crate::base::error::Hint;
use crate::base::text;

pub(super) const SERVER_NAME: &str = "agent-loop";

#[derive(Clone, Debug)]
pub(super) enum Piece {
    /// An entry of the JSON list `hooks.EVENT`, known by these words in its command.
    Hook {
        event: &'static str,
        words: String,
        entry: Value,
    },
    /// A key that a JSON file needs, and that is removed only if nothing else is left in it.
    Required {
        key: &'static str,
        value: Value,
    },
    /// Our entry in this JSON object.
    Server {
        within: &'static str,
        entry: Value,
    },
    /// The table `mcp_servers.agent-loop`, as text.
    TomlServer(String),
    Text(ManagedText),
}

#[derive(Debug)]
pub(super) struct Edited {
    /// `None` for no file.
    pub(super) text: Option<String>,
    /// The pieces that are not as we wrote them, and were left alone.
    pub(super) kept: Vec<&'static str>,
}

impl Piece {
    pub(super) fn label(&self) -> &'static str {
        match self {
            Self::Hook { .. } => "hooks",
            Self::Required { .. } => "",
            Self::Server { .. } | Self::TomlServer(_) => "MCP server",
            Self::Text(managed_text) => managed_text.label,
        }
    }

    fn put_in(&self, old: &str) -> Result<(String, State)> {
        let json = |edit: &dyn Fn(&Document) -> Result<()>| {
            let document = Document::parse(old)?;
            edit(&document)?;
            Ok((document.to_string(), State::Ours))
        };
        match self {
            Self::Hook { event, words, entry } => json(&|it| it.add_hook(event, words, entry)),
            Self::Required { key, value } => json(&|it| {
                it.require(key, value);
                Ok(())
            }),
            Self::Server { within, entry } => json(&|it| it.add_member(within, SERVER_NAME, entry)),
            Self::TomlServer(table) => Ok((add_toml_server(old, table)?, State::Ours)),
            Self::Text(managed_text) => Ok(managed_text.put_in(old)),
        }
    }

    fn take_out(&self, old: &str) -> Result<(String, State)> {
        match self {
            Self::Hook { event, words, .. } => {
                let document = Document::parse(old)?;
                document.remove_hook(event, words);
                Ok((document.to_string(), State::Ours))
            }
            Self::Required { key, .. } => {
                let document = Document::parse(old)?;
                document.remove_if_alone(key);
                Ok((document.to_string(), State::Ours))
            }
            Self::Server { within, entry } => {
                let document = Document::parse(old)?;
                let state = document.remove_member(within, SERVER_NAME, entry);
                Ok((document.to_string(), state))
            }
            Self::TomlServer(table) => remove_toml_server(old, table),
            Self::Text(managed_text) => Ok(managed_text.take_out(old)),
        }
    }
}

pub(super) fn put_in(pieces: &[Piece], old: Option<&str>) -> Result<Edited> {
    let (text, kept) = apply(pieces.iter(), old.unwrap_or_default(), Piece::put_in)?;
    Ok(Edited { text: Some(text), kept })
}

/// A file that held nothing else goes too.
pub(super) fn take_out(pieces: &[Piece], old: &str) -> Result<Edited> {
    let is_required = |piece: &&Piece| matches!(piece, Piece::Required { .. });
    let (mut text, kept) =
        apply(pieces.iter().filter(|it| !is_required(it)), old, Piece::take_out)?;
    if text != old {
        text = apply(pieces.iter().filter(is_required), &text, Piece::take_out)?.0;
    }
    let is_blank = ["", "{}"].contains(&text.split_whitespace().collect::<String>().as_str());
    Ok(Edited { text: (!is_blank || text == old).then_some(text), kept })
}

fn apply<'a>(
    pieces: impl Iterator<Item = &'a Piece>,
    old: &str,
    edit: fn(&Piece, &str) -> Result<(String, State)>,
) -> Result<(String, Vec<&'static str>)> {
    let (mut text, mut kept) = (old.to_owned(), Vec::new());
    for piece in pieces {
        let (new, state) = edit(piece, &text)?;
        kept.extend((state == State::Edited).then(|| piece.label()));
        text = new;
    }
    Ok((text, kept))
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    text.parse().context("it is not valid TOML").hint("correct that file, then run this again")
}

fn toml_server(document: &DocumentMut) -> Option<&Item> {
    document.get("mcp_servers")?.get(SERVER_NAME)
}

/// The table is added as text, which leaves every other byte alone.
fn add_toml_server(old: &str, table: &str) -> Result<String> {
    let mut document = parse_toml(old)?;
    if toml_server(&document).is_some() {
        return Ok(old.into());
    }
    let appended = super::managed_text::append(old, table);
    if parse_toml(&appended).is_ok() {
        return Ok(appended);
    }
    // An inline table cannot be added to from outside.
    let ours = toml_server(&parse_toml(table)?).cloned().and_then(|it| it.into_value().ok());
    let servers = document.get_mut("mcp_servers").and_then(Item::as_inline_table_mut);
    let (servers, ours) = servers
        .zip(ours)
        .context("its `mcp_servers` is not a table")
        .hint("correct that file, then run this again")?;
    servers.insert(SERVER_NAME, ours);
    Ok(document.to_string().replace('\n', text::line_end(old)))
}

fn remove_toml_server(old: &str, table: &str) -> Result<(String, State)> {
    let (mut document, ours) = (parse_toml(old)?, parse_toml(table)?);
    let entries = |document: &DocumentMut| {
        let entries = toml_server(document)?.as_table_like()?.iter();
        let spelled = entries.map(|(key, value)| format!("{key}={value}").replace(' ', ""));
        Some(spelled.collect::<Vec<_>>())
    };
    match entries(&document) {
        None => return Ok((old.into(), State::Ours)),
        found if found != entries(&ours) => return Ok((old.into(), State::Edited)),
        Some(_) => {}
    }
    let table = table.replace('\n', text::line_end(old));
    if let Some(start) = old.find(&table) {
        return Ok((super::managed_text::cut_out(old, start..start + table.len()), State::Ours));
    }
    let servers = document.get_mut("mcp_servers").and_then(Item::as_table_like_mut);
    servers.map(|servers| servers.remove(SERVER_NAME));
    Ok((document.to_string().replace('\n', text::line_end(old)), State::Ours))
}
