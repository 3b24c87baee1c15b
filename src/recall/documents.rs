//! Skills and decision records that a manifest registers for briefings.

use std::collections::HashSet;

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde::Deserialize;
use serde_json::{Value, json};

use super::facts::{Excerpt, Fact, Payload, Provider, ProviderManifest};
use super::kanban::excerpt;
use super::reach::Reach;
use super::stored_path;
use crate::base::error::{Hint, refuse};
use crate::base::json::{self, Unknown, or_default};
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::{digest, store};
use crate::learn::VERSION;

const DEFAULT_CHARS: usize = 4000;
const MAX_CHARS: usize = 12_000;

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct DocumentManifest {
    schema_version: Option<String>,
    documents: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(default, deserialize_with = "or_default")]
    scope: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    tags: Vec<String>,
    /// Read as [`Details`], but only for a document in scope.
    #[serde(flatten)]
    details: Unknown,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Adr,
    Skill,
}

#[derive(Deserialize)]
struct Details {
    source: String,
    max_chars: Option<usize>,
    authority: Option<String>,
    priority: Option<i64>,
    conflict_key: Option<String>,
}

/// The documents of the manifest at `path` that concern the task.
pub(super) fn provider(project: &Project, path: &Utf8Path, reach: &Reach) -> Result<Provider> {
    let Some(text) = store::read_text(path)? else {
        refuse!(NotFound, "the document manifest {path} does not exist"; "name an existing file, or leave the option out");
    };
    let manifest: DocumentManifest = json::parse_versioned(&text, path.as_str(), &[VERSION])?;
    if manifest.schema_version.is_none() {
        refuse!(Invalid, "{path} has no `schema_version`"; "add \"schema_version\": \"{VERSION}\"");
    }
    let mut ids = HashSet::new();
    let mut facts = Vec::new();
    for entry in manifest.documents {
        let id = entry.id.trim().to_owned();
        if id.is_empty() || !ids.insert(id.clone()) {
            refuse!(Invalid, "{path}: the document id {id:?} is blank or used twice"; "give each document its own id");
        }
        if reach.matches(&entry.scope, &entry.tags).is_some() {
            let folder = path.parent().unwrap_or(path);
            facts.push(fact(folder, &id, entry).with_context(|| format!("{path}: document {id}"))?);
        }
    }
    facts.order_by(|a, b| a.id.cmp(&b.id));

    let hash = digest::sha256(&text);
    let id = format!("project-documents.{hash:.16}");
    let manifest = ProviderManifest::optional(&id, &[&stored_path(project, path)]);
    let source = json!({"manifest_sha256": hash, "provider": id, "facts": facts});
    Ok(Provider { manifest, source_digest: digest::of_json(&source)?, facts })
}

fn fact(folder: &Utf8Path, id: &str, entry: Entry) -> Result<Fact> {
    let Details { source, max_chars, authority, priority, conflict_key } =
        serde_json::from_value(Value::Object(entry.details))
            .hint("`source`, `authority` and `conflict_key` are text; `max_chars` and `priority` are whole numbers")?;
    let limit = max_chars.unwrap_or(DEFAULT_CHARS);
    if !(1..=MAX_CHARS).contains(&limit) {
        refuse!(Invalid, "`max_chars` is {limit}"; "use 1 to {MAX_CHARS}");
    }
    if [&authority, &conflict_key].into_iter().flatten().any(|text| text.trim().is_empty()) {
        refuse!(Invalid, "`authority` or `conflict_key` is blank"; "fill it in, or remove the key");
    }
    let relative = source.trim().replace('\\', "/");
    if relative.is_empty() || Utf8Path::new(&relative).has_root() {
        refuse!(Invalid, "`source` is {source:?}"; "give a path relative to the manifest");
    }
    let Some(text) = store::read_text(&folder.join(&relative))? else {
        refuse!(NotFound, "{source} does not exist"; "correct `source`, which is relative to the manifest");
    };

    let text = text.trim_end();
    let (content, truncated) = excerpt(text, limit);
    let excerpt = Excerpt {
        document_id: id.to_owned(),
        content,
        content_sha256: digest::sha256(text),
        truncated,
        tags: entry.tags,
    };
    let (usual_authority, payload) = match entry.kind {
        Kind::Adr => ("project_adr", Payload::Adr(excerpt)),
        Kind::Skill => ("project_skill", Payload::Skill(excerpt)),
    };
    let authority = authority.as_deref().unwrap_or(usual_authority);
    Ok(Fact {
        scope: entry.scope,
        conflict_key,
        priority: priority.unwrap_or(0),
        ..Fact::new(format!("document.{id}"), authority, &relative, payload)
    })
}
