//! What every `map` command shares: finding the map, opening it, and printing in one of its formats.

use std::io::IsTerminal;
use std::sync::OnceLock;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::options::{MapFormat, Options};
use crate::base::error::refuse;
use crate::base::json;
use crate::base::project::Project;
use crate::base::text;
use crate::cli::Start;
use crate::map::{Freshness, Index, Place, Progress};
use crate::ui::{Format, Page, Ui};

/// Fewer files are done before a bar could be read.
const FILES_FOR_A_BAR: usize = 200;

pub(super) struct Session<'a> {
    pub(super) ui: &'a Ui,
    pub(super) options: &'a Options,
    pub(super) project: Project,
}

impl<'a> Session<'a> {
    pub(super) fn begin(ui: &'a mut Ui, start: &Start, options: &'a Options) -> Result<Self> {
        ui.use_format(if options.format == MapFormat::Json { Format::Json } else { Format::Text });
        let mut project = start.project(ui)?;
        if let Some(typed) = &options.root {
            let root =
                project.typed_path(typed).canonicalize_utf8().ok().filter(|root| root.is_dir());
            let Some(root) = root else {
                refuse!(NotFound, "`{typed}` is not a folder"; "name the project's folder with --root");
            };
            project = Project::at(root.clone(), root)?;
            ui.shorten_paths(&project.root);
        }
        Ok(Self { ui, options, project })
    }

    pub(super) fn check_format(&self, is_impact: bool) -> Result<()> {
        if !is_impact && matches!(self.options.format, MapFormat::Paths | MapFormat::Mermaid) {
            refuse!(Invalid, "only `map impact` prints paths or mermaid"; "use --format text, json, markdown or toon");
        }
        Ok(())
    }

    /// The map that `--index` names, or with `is_written` the one that `--out` does.
    pub(super) fn place(&self, is_written: bool) -> Place {
        let (out, index) = (self.options.out.as_ref(), self.options.index.as_ref());
        let place = Place::of(&self.project);
        match if is_written { out.or(index) } else { index.or(out) } {
            Some(typed) => Place { header: self.project.typed_path(typed), ..place },
            None => place,
        }
    }

    /// For an answer that is still worth something if it is stale.
    pub(super) fn index(&self) -> Result<Index> {
        let index = self.open()?;
        if let Some(stale) = describe_staleness(&index) {
            self.ui.warn(format_args!("{stale}; run `agent-loop map refresh`"));
        }
        Ok(index)
    }

    /// For an answer that quotes the source.
    pub(super) fn fresh_index(&self) -> Result<Index> {
        let index = self.open()?;
        if let Some(stale) = describe_staleness(&index) {
            refuse!(Conflict, "{stale}"; "run `agent-loop map refresh`, or leave out --no-refresh");
        }
        Ok(index)
    }

    fn open(&self) -> Result<Index> {
        let freshness = if self.options.no_refresh { Freshness::AsIs } else { Freshness::Refresh };
        with_progress(|progress| Index::open(&self.place(false), freshness, progress))
    }

    /// Prints an answer whose JSON starts with its `type` and `title`.
    pub(super) fn show<T: Serialize>(
        &self,
        kind: &str,
        title: &str,
        answer: &T,
        render: impl FnOnce(&mut Page, &T),
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Titled<'a> {
            #[serde(rename = "type")]
            kind: &'a str,
            title: &'a str,
            #[serde(flatten)]
            answer: json::Data<'a>,
        }
        self.show_plain(title, &Titled { kind, title, answer }, |page| render(page, answer))
    }

    pub(super) fn show_plain(
        &self,
        title: &str,
        answer: json::Data<'_>,
        render: impl FnOnce(&mut Page),
    ) -> Result<()> {
        match self.options.format {
            MapFormat::Json => self.ui.json(answer),
            MapFormat::Toon => {
                let toon = toon_format::encode_default(&answer)?;
                self.ui.text(|page| page.block(&toon))
            }
            format => self.ui.text(|page| {
                if format == MapFormat::Markdown {
                    page.line(format_args!("## {title}"));
                    page.blank();
                }
                render(page);
            }),
        }
    }
}

fn describe_staleness(index: &Index) -> Option<String> {
    let paths: Vec<_> = index.stale.iter().map(|file| &file.path).collect();
    (!paths.is_empty()).then(|| format!("the map is stale: {} changed", text::some_of(&paths, 5)))
}

/// Runs `work` with a progress bar, if stderr is a terminal and there is much to parse.
pub(in crate::cli) fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let (bar, is_terminal) = (OnceLock::new(), std::io::stderr().is_terminal());
    let new_bar = |total: usize| {
        let style = ProgressStyle::with_template("Indexing {wide_bar} {pos}/{len} files");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear)
    };
    work(&|done, total| {
        if is_terminal && total >= FILES_FOR_A_BAR {
            bar.get_or_init(|| new_bar(total)).set_position(done as u64);
        }
    })
}
