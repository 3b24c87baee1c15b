//! The tools that read and record what tasks taught.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Reply, Tool, actor, given};
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::{json, text};
use crate::learn::{self, Evidence, NewFinding, Overrides, Root};
use crate::task::Task;
use crate::ui::Tag;

const FINDINGS_SHOWN: usize = 30;

/// What earlier tasks found out
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    #[serde(default)]
    search: String,
    #[serde(default)]
    id: String,
}

impl Tool for List {
    const NAME: &str = "findings";
    const READS_ONLY: bool = true;

    fn call(self, project: &Project) -> Result<Reply> {
        let root = Root::with(project, &Overrides::default())?;
        if let Some(id) = given(&self.id) {
            let record = json::compact(&learn::lineage(project, &root, id)?.record)?;
            return Ok(Reply::page(true, |page| page.line(record)));
        }
        let mut found = learn::list(project, &root, |_| true).findings;
        found.order_by(|a, b| b.id.cmp(&a.id));
        let line = |it: &learn::Entry| {
            format!(
                "{} ({}, {}, in {}): {}",
                it.id,
                it.status,
                it.about,
                text::some_of(&it.scope, 3),
                it.summary
            )
        };
        let wanted = self.search.trim().to_lowercase();
        let lines: Vec<_> =
            found.iter().map(line).filter(|line| line.to_lowercase().contains(&wanted)).collect();
        Ok(Reply::page(true, |page| {
            page.line(text::count(lines.len(), "finding"));
            lines.iter().take(FINDINGS_SHOWN).for_each(|line| page.line(line));
        }))
    }
}

/// Record a lesson for later tasks, with evidence or files
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    #[schemars(with = "String")]
    task: TaskId,
    observation: String,
    conclusion: String,
    #[serde(default)]
    evidence: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    scope: Vec<String>,
}

impl Tool for Record {
    const NAME: &str = "record_finding";

    fn call(self, project: &Project) -> Result<Reply> {
        let task = Task::load(project, &self.task)?;
        let brief = &task.planned()?.brief;
        let notes = text::tidy_list(&self.evidence).into_iter();
        let mut evidence: Vec<_> =
            notes.map(|summary| Evidence::ManualVerification { summary }).collect();
        for place in text::tidy_list(&self.files) {
            evidence.push(Evidence::in_file(project, &place)?);
        }
        if evidence.is_empty() {
            refuse!(Invalid, "a finding needs evidence"; "give `evidence` or `files`");
        }
        let scope = project.typed_entries(&self.scope)?;
        let finding = NewFinding {
            id: None,
            task: self.task.to_string(),
            task_is_known: true,
            session: task.sessions.current().map(|session| session.id.clone()).unwrap_or_default(),
            by: actor(project)?,
            scope: if scope.is_empty() { brief.scope.clone() } else { scope },
            tags: brief.tags.clone(),
            observation: given(&self.observation).context("`observation` is blank")?.into(),
            hypothesis: None,
            conclusion: given(&self.conclusion).context("`conclusion` is blank")?.into(),
            evidence,
            confidence: "medium".into(),
            sensitivity: "public".into(),
            pattern_key: None,
        };
        let mut project = project.clone();
        project.layout.learning =
            Root::find_around(&project).unwrap_or_else(|| Root::first_place(&project));
        let created = learn::create_finding(
            &project,
            &Root::with(&project, &Overrides::default())?,
            &finding,
        )?;
        Ok(Reply::page(true, |page| {
            page.tagged(Tag::Ok, format_args!("{} is in {}", created.id, created.path))
        }))
    }
}
