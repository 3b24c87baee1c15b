//! The tool that asks the map.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Reply, Tool, given};
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::map::{self, ContextLimits, Freshness, Index, Limits, NO_PROGRESS, Place, Selection};
use crate::ui::{Page, map as shown};

const IMPACT_DEPTH: usize = 2;
const OUTLINE_BUDGET: usize = 8000;
/// The most source in a context. It leaves room in a reply for what is said about it.
const CONTEXT_BYTES: usize = 10_000;

/// Ask the typed map of the PHP. It can miss dynamic uses: search the text too before a rename
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Ask {
    question: Question,
    /// Class::method, a name, words or a path
    #[serde(default)]
    subject: String,
    #[serde(default = "usual_limit")]
    limit: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Question {
    Find,
    Search,
    File,
    Callers,
    Callees,
    Context,
    Impact,
    Outline,
    References,
    Routes,
}

fn usual_limit() -> usize {
    20
}

impl Tool for Ask {
    const NAME: &str = "map";
    const READS_ONLY: bool = true;

    fn call(self, project: &Project) -> Result<Reply> {
        let subject = self.subject.trim();
        if subject.is_empty()
            && !matches!(self.question, Question::Impact | Question::Outline | Question::Routes)
        {
            refuse!(Invalid, "this question needs a `subject`"; "give a name, some words or a path");
        }
        let (index, entries) = (open(project)?, self.limit.clamp(1, 200));
        let limits = Limits { entries, symbols: entries, methods: entries };
        Ok(match self.question {
            Question::Find => reply(&index.query(subject, limits)?, shown::matches),
            Question::Search => reply(&index.search(subject, entries, false)?, shown::search),
            Question::File => {
                let file = index.file(&project.typed_entry(subject)?, limits)?;
                reply(&[file], |page, files| shown::files(page, files, 0))
            }
            Question::Callers => {
                relations("Callers", &index.callers(&index.target(subject)?, entries)?)
            }
            Question::Callees => {
                relations("Callees", &index.callees(&index.target(subject)?, entries)?)
            }
            Question::Context => {
                let limits = ContextLimits { bytes: CONTEXT_BYTES, ..ContextLimits::default() };
                reply(&index.context(subject, limits)?, shown::context)
            }
            Question::Impact if subject.is_empty() => {
                let changes = map::changes_since(&project.root, None)?;
                if !changes.is_base_known {
                    refuse!(NotFound, "`{}` is no base of this branch", changes.base; "name a symbol as `subject`");
                }
                reply(&index.impact_of_changes(&changes, IMPACT_DEPTH, entries)?, shown::impact)
            }
            Question::Impact => {
                reply(&index.impact_of_symbol(subject, IMPACT_DEPTH, entries)?, shown::impact)
            }
            Question::References => reply(&index.references(subject, entries)?, shown::references),
            Question::Routes => reply(&index.routes(subject, entries)?, shown::routes),
            Question::Outline => {
                let within = given(subject).map(|path| project.typed_entry(path)).transpose()?;
                reply(&index.ranked_outline(within.as_slice(), OUTLINE_BUDGET)?, shown::outline)
            }
        })
    }
}

/// Builds the map on first use.
fn open(project: &Project) -> Result<Index> {
    let place = Place::of(project);
    match place.selection()? {
        Some(_) => Index::open(&place, Freshness::Refresh, NO_PROGRESS),
        None => Index::build(&place, &Selection::default(), NO_PROGRESS),
    }
}

fn reply<T>(answer: &T, render: fn(&mut Page, &T)) -> Reply {
    Reply::page(true, |page| render(page, answer))
}

fn relations(noun: &str, answer: &map::Relations) -> Reply {
    let title = format!("{noun} of {}", map::label_of(&answer.target));
    Reply::page(true, |page| shown::relations(page, &title, answer))
}
