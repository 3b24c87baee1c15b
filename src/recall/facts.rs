//! Facts: what a briefing knows besides its rules, and which one wins where two disagree.

use std::cmp::Reverse;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::blocks::Block;
use super::kanban::{KanbanContext, PassedCard};
use super::map_facts::{EditContext, Navigation, SearchResults};
use super::{Task, stored_path};
use crate::base::error::refuse;
use crate::base::order::{self, Order};
use crate::base::project::Project;
use crate::base::{digest, store};
use crate::learn::{Root, VERSION};

const MEMORY_FILE: &str = "MEMORY.md";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub(crate) id: String,
    pub(crate) authority: String,
    pub(crate) source_ref: String,
    pub(crate) scope: Vec<String>,
    /// Of the facts that share one, only the strongest stays.
    pub(crate) conflict_key: Option<String>,
    pub(crate) priority: i64,
    pub(super) lifecycle: String,
    #[serde(flatten)]
    pub(crate) payload: Payload,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
pub(crate) enum Payload {
    TaskContext(TaskFact),
    Memory {
        content: String,
    },
    Kanban {
        source_revision: String,
        card: PassedCard,
    },
    Adr(Excerpt),
    Skill(Excerpt),
    EditContext(Box<EditContext>),
    Navigation(Navigation),
    /// There is a map, but it could not be used.
    NavigationStatus {
        problem: String,
    },
    SearchCandidates(SearchResults),
    /// A kind that this release does not write, or the PHP tool's form of one above.
    #[serde(untagged)]
    Other {
        #[serde(rename = "type")]
        kind: String,
        payload: Value,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TaskFact {
    pub(crate) task_id: String,
    pub(crate) goal: String,
    pub(crate) files: Vec<String>,
    pub(crate) scope: Vec<String>,
    pub(crate) non_goals: Vec<String>,
    pub(crate) validation: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) behavior_anchors: Vec<String>,
    pub(crate) targets: Vec<String>,
    pub(crate) status: Option<String>,
    pub(crate) revision: Option<u32>,
    pub(crate) source_path: String,
}

/// The part of a document that goes into the briefing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Excerpt {
    pub(super) document_id: String,
    pub(super) content: String,
    pub(super) content_sha256: String,
    pub(super) truncated: bool,
    pub(super) tags: Vec<String>,
}

impl Fact {
    pub(super) fn new(id: String, authority: &str, source_ref: &str, payload: Payload) -> Self {
        Self {
            id,
            authority: authority.into(),
            source_ref: source_ref.into(),
            scope: Vec::new(),
            conflict_key: None,
            priority: 0,
            lifecycle: "active".into(),
            payload,
        }
    }

    fn precedence(&self) -> i128 {
        let authority = match self.authority.as_str() {
            "hard_constraint" => 900,
            "approved_session_brief" => 800,
            "task_input" => 700,
            "kanban_board" => 600,
            "project_adr" => 500,
            "approved_learning" => 400,
            "project_skill" => 300,
            "repository_memory" => 200,
            "derived_navigation" => 100,
            _ => 0,
        };
        i128::from(self.priority) * 1000 + authority
    }
}

/// One source of a briefing, and what it gave. Serialises as its entry in the snapshot.
#[derive(Debug, Serialize)]
pub(super) struct Provider {
    pub(super) manifest: ProviderManifest,
    pub(super) source_digest: String,
    #[serde(skip)]
    pub(super) facts: Vec<Fact>,
}

#[derive(Debug, Serialize)]
pub(super) struct ProviderManifest {
    pub(super) id: String,
    contract_version: &'static str,
    source_paths: Vec<String>,
    required: bool,
}

impl ProviderManifest {
    pub(super) fn optional(id: &str, source_paths: &[&str]) -> Self {
        let source_paths = source_paths.iter().map(|&path| path.to_owned()).collect();
        Self { id: id.into(), contract_version: VERSION, source_paths, required: false }
    }

    fn required(id: &str, source_paths: &[&str]) -> Self {
        Self { required: true, ..Self::optional(id, source_paths) }
    }
}

impl Provider {
    pub(super) fn task(task: &Task) -> Result<Self> {
        let Task { id, description, files, scopes, status, source_path, .. } = task;
        let payload = TaskFact {
            task_id: id.clone(),
            goal: description.clone(),
            files: files.clone(),
            scope: scopes.clone(),
            non_goals: task.non_goals.clone(),
            validation: task.validation.clone(),
            tags: task.tags.clone(),
            behavior_anchors: task.behavior_anchors.clone(),
            targets: task.targets.clone(),
            status: status.clone(),
            revision: task.revision,
            source_path: source_path.clone(),
        };
        let source_digest = digest::of_json(&payload)?;
        let approved = status.as_deref() == Some("approved");
        let authority = if approved { "approved_session_brief" } else { "task_input" };
        let fact = Fact {
            scope: if scopes.is_empty() { files } else { scopes }.clone(),
            conflict_key: Some(format!("task:{id}")),
            ..Fact::new(format!("task.{id}"), authority, source_path, Payload::TaskContext(payload))
        };
        let manifest = ProviderManifest::required("task-context", &[]);
        Ok(Self { manifest, source_digest, facts: vec![fact] })
    }

    /// The first `MEMORY.md` in the learning root, the two folders above it, or the project's top.
    pub(super) fn memory(root: &Root) -> Result<Self> {
        let inside = root.path.starts_with(&root.project_root);
        let near = root.path.ancestors().take(3);
        let near = near.filter(|folder| !inside || folder.starts_with(&root.project_root));
        let mut files = near.chain([root.project_root.as_path()]).map(|up| up.join(MEMORY_FILE));
        let text = files.find(|file| file.is_file()).map(|file| store::read_text(&file));
        let text = text.transpose()?.flatten().unwrap_or_default();

        let manifest = ProviderManifest::optional("memory", &[MEMORY_FILE]);
        let content = text.trim().to_owned();
        if content.is_empty() {
            let source_digest = digest::of_json(&json!({"memory": ""}))?;
            return Ok(Self { manifest, source_digest, facts: Vec::new() });
        }
        let source_digest = digest::of_json(&json!({"content": content}))?;
        let payload = Payload::Memory { content };
        let fact = Fact {
            scope: vec!["/".into()],
            ..Fact::new("memory.global".into(), "repository_memory", MEMORY_FILE, payload)
        };
        Ok(Self { manifest, source_digest, facts: vec![fact] })
    }

    pub(super) fn kanban(
        project: &Project,
        context: &KanbanContext,
        task: &str,
        files: &[String],
    ) -> Result<Self> {
        let card_path = stored_path(project, context.source.path.as_str().into());
        let file = context.file.as_ref().map_or(card_path.clone(), |f| stored_path(project, f));
        if context.task_id != task {
            refuse!(Invalid, "{file} is about {}, not {task}", context.task_id; "pass the kanban context of {task}");
        }
        let payload = Payload::Kanban {
            source_revision: context.source.revision.clone(),
            card: context.card.clone(),
        };
        let fact = Fact {
            scope: files.to_vec(),
            conflict_key: Some(format!("kanban:{task}")),
            ..Fact::new(format!("kanban.{task}"), "kanban_board", &card_path, payload)
        };
        Ok(Self {
            manifest: ProviderManifest::optional("kanban-context", &[&file]),
            source_digest: digest::of_json(context)?,
            facts: vec![fact],
        })
    }

    pub(super) fn learning(digest: &str) -> Self {
        let paths = ["proposals/", "constraints/", "history/"];
        let manifest = ProviderManifest::required("agent-learning", &paths);
        Self { manifest, source_digest: digest.to_owned(), facts: Vec::new() }
    }
}

/// Which fact stayed for one conflict key.
#[derive(Debug, Serialize)]
pub(super) struct FactDecision {
    conflict_key: String,
    selected_id: String,
    superseded_ids: Vec<String>,
    reason: &'static str,
}

/// The facts that stay, by id, and the decision for each conflict key.
pub(super) fn resolve(providers: &[Provider]) -> Result<(Vec<Fact>, Vec<FactDecision>), Block> {
    let mut kept = Vec::new();
    let mut rivals = Vec::new();
    for fact in providers.iter().flat_map(|provider| &provider.facts) {
        match &fact.conflict_key {
            Some(key) => rivals.push((key, fact)),
            None => kept.push(fact.clone()),
        }
    }
    let mut decisions = Vec::new();
    for (key, mut facts) in order::groups(rivals) {
        facts.order_by_key(|fact| (Reverse(fact.precedence()), &fact.source_ref, &fact.id));
        let Some((winner, others)) = facts.split_first() else { continue };
        let ties =
            |f: &&&Fact| f.precedence() == winner.precedence() && f.payload != winner.payload;
        if let Some(tie) = others.iter().find(ties) {
            return Err(Block::new(
                format!(
                    "{} and {} disagree about `{key}` and have equal precedence",
                    winner.id, tie.id
                ),
                "give one of them a higher `priority` in its document manifest",
            ));
        }
        decisions.push(FactDecision {
            conflict_key: key.clone(),
            selected_id: winner.id.clone(),
            superseded_ids: others.iter().map(|fact| fact.id.clone()).collect(),
            reason: if others.is_empty() { "uncontested" } else { "highest precedence" },
        });
        kept.push((*winner).clone());
    }
    kept.order_by(|a, b| a.id.cmp(&b.id));
    Ok((kept, decisions))
}
