//! What makes a type a tool: its fields are the arguments, and their comments describe them.
//!
//! An agent pays for the list in every session. So only an argument whose name says too little has a comment.

use anyhow::{Context, Result};
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

use crate::base::project::Project;
use crate::base::text;
use crate::ui::{Page, Render};

/// About 4,000 tokens.
const MAX_REPLY_BYTES: usize = 16_000;

/// The type's own comment is the tool's description.
pub(super) trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// It changes nothing but caches.
    const READS_ONLY: bool = false;

    fn call(self, project: &Project) -> Result<Reply>;
}

pub(super) struct Entry {
    pub(super) listed: rmcp::model::Tool,
    pub(super) call: fn(&Project, JsonObject) -> Result<Reply>,
}

impl Entry {
    pub(super) fn of<T: Tool>() -> Self {
        Self {
            listed: Self::listing(
                T::NAME,
                T::READS_ONLY,
                SchemaGenerator::into_root_schema_for::<T>,
            ),
            call: |project, mut arguments| {
                // Some models send `null` for an argument that they mean to leave out.
                arguments.retain(|_, value| !value.is_null());
                let tool: T = serde_json::from_value(arguments.into()).context("bad arguments")?;
                tool.call(project)
            },
        }
    }

    fn listing(
        name: &'static str,
        reads_only: bool,
        schema_from: fn(SchemaGenerator) -> Schema,
    ) -> rmcp::model::Tool {
        // Some models' APIs take no references in a schema.
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let settings = settings.with_transform(RecursiveTransform(|schema: &mut Schema| {
            for key in ["default", "additionalProperties", "format", "minimum"] {
                schema.remove(key);
            }
        }));
        let mut schema = schema_from(settings.into_generator());
        schema.remove("title");
        let description = schema.remove("description").unwrap_or_default();
        let description = text::one_line(description.as_str().unwrap_or_default()).into_owned();
        let hints = if reads_only {
            ToolAnnotations::new().read_only(true)
        } else {
            ToolAnnotations::new().destructive(false).open_world(false)
        };
        let schema = schema.as_object().cloned().unwrap_or_default();
        rmcp::model::Tool::new(name, description, schema).with_annotations(hints)
    }
}

#[derive(Debug)]
pub(super) struct Reply {
    pub(super) ok: bool,
    text: String,
}

impl Reply {
    pub(super) fn failure(text: String) -> Self {
        Self { ok: false, text }
    }

    pub(super) fn page(ok: bool, render: impl FnOnce(&mut Page)) -> Self {
        let mut page = Page::default();
        render(&mut page);
        Self { ok, text: page.plain() }
    }

    pub(super) fn of(result: &impl Render) -> Self {
        Self::page(true, |page| result.render(page))
    }

    pub(super) fn bounded(&self) -> String {
        let whole = self.text.trim_end();
        let shown = text::cut(whole, MAX_REPLY_BYTES);
        match whole.len() - shown.len() {
            0 => whole.into(),
            more => format!("{shown}\n[{more} more bytes are left out; ask for less]"),
        }
    }
}

/// An argument that a model may leave out or send blank.
pub(super) fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// A model has no `--by`. Its records go by the usual default, or else by this name.
pub(super) fn actor(project: &Project) -> Result<crate::base::ids::Actor> {
    project.actor_if_known(None).map_or_else(|| Ok("agent".parse()?), Ok)
}
