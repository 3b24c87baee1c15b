//! The commands that make, check and hand out the map.

use anyhow::Result;
use serde::Serialize;

use super::options::MapFormat;
use super::output::{Session, with_progress};
use super::render;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::refuse;
use crate::base::php::{Checker, Lint};
use crate::base::text;
use crate::cli::Exit;
use crate::map::{self, DiagnosticView, Freshness, Index, Place, Selection, StaleFile, Totals};
use crate::ui::Tag;

#[derive(Serialize)]
struct Written {
    index: String,
    #[serde(flatten)]
    totals: Totals,
    /// How many files were read anew or dropped.
    updated: usize,
    problems: Vec<DiagnosticView>,
}

pub(super) fn build(session: &Session) -> Result<Exit> {
    check_format(session)?;
    let (place, options) = (session.place(true), session.options);
    let mut selection =
        Selection::new(&session.project, &options.paths, &options.exclude, &options.scan)?;
    if options.merge
        && let Some(earlier) = place.selection()?
    {
        selection = selection.merged_into(earlier);
    }
    let index = with_progress(|progress| Index::build(&place, &selection, progress))?;
    if index.totals()?.files == 0 {
        session.ui.warn("no PHP file was found; check --paths, --exclude and .gitignore");
    }
    report(session, "build", &place, &index, &index.diagnostics()?)
}

pub(super) fn refresh(session: &Session) -> Result<Exit> {
    check_format(session)?;
    let (source, place, options) = (session.place(false), session.place(true), session.options);
    let Some(mut selection) = source.selection()? else {
        refuse!(NotFound, "there is no map at {}", source.header; "run `agent-loop map build`");
    };
    let typed = Selection::new(&session.project, &options.paths, &options.exclude, &options.scan)?;
    selection = selection.widened_by(typed);
    let index = with_progress(|progress| {
        if place.header == source.header {
            let index = Index::refresh(&place, &selection, progress)?;
            // "Up to date" is said only of a map that was read through.
            if index.refreshed.is_empty() { index.verified() } else { Ok(index) }
        } else {
            Index::open(&source, Freshness::AsIs, progress)?.copy_to(
                &place,
                Some(&selection),
                progress,
            )
        }
    })?;
    let mut problems = if index.refreshed.is_empty() { Vec::new() } else { index.diagnostics()? };
    problems.retain(|problem| {
        index.refreshed.iter().any(|file| Some(&file.path) == problem.path.as_ref())
    });
    report(session, "refresh", &place, &index, &problems)
}

fn check_format(session: &Session) -> Result<()> {
    if session.options.format == MapFormat::Markdown {
        refuse!(Invalid, "a map cannot be written as Markdown"; "use --format json or toon, or leave it out");
    }
    Ok(())
}

fn report(
    session: &Session,
    kind: &str,
    place: &Place,
    index: &Index,
    problems: &[Diagnostic],
) -> Result<Exit> {
    let path = session.project.relative(&place.header);
    let written = Written {
        index: path,
        totals: index.totals()?,
        updated: index.refreshed.len(),
        problems: problems.iter().cloned().map(Into::into).collect(),
    };
    session.show(kind, "Map", &written, |page, Written { index, totals, updated, .. }| {
        for problem in problems {
            render::diagnostic(page, problem);
        }
        let counts = [
            (totals.files, "file"),
            (totals.relations, "relation"),
            (totals.diagnostics, "diagnostic"),
        ];
        let counts = counts.map(|(number, noun)| text::count(number, noun)).join(", ");
        match (kind, updated) {
            ("build", _) => page.line(format_args!("Wrote {index}: {counts}")),
            (_, 0) => page.line(format_args!("{index} is up to date: {counts}")),
            _ => page.line(format_args!(
                "Refreshed {} in {index}: {counts}",
                text::count(*updated, "file")
            )),
        }
    })?;
    Ok(Exit::SUCCESS)
}

pub(super) fn stale(session: &Session) -> Result<Exit> {
    #[derive(Serialize)]
    struct Staleness<'a> {
        ok: bool,
        stale: &'a [StaleFile],
    }
    let index =
        with_progress(|progress| Index::open(&session.place(false), Freshness::AsIs, progress))?
            .verified()?;
    let answer = Staleness { ok: index.stale.is_empty(), stale: &index.stale };
    session.show("stale", "Stale files", &answer, |page, answer| {
        if answer.ok {
            page.line("OK");
        }
        answer
            .stale
            .iter()
            .for_each(|file| page.line(format_args!("STALE {} {}", file.path, file.reason)));
    })?;
    Ok(Exit::success_if(answer.ok))
}

pub(super) fn search_index(session: &Session) -> Result<Exit> {
    let totals = session.fresh_index()?.verified()?.totals()?;
    session.show("search_index", "Search", &totals, |page, totals| {
        let files = text::count(totals.files, "file");
        page.tagged(
            Tag::Ok,
            format_args!("search covers the map's {files}, and needs no index of its own"),
        );
    })?;
    Ok(Exit::SUCCESS)
}

pub(super) fn export(session: &Session) -> Result<Exit> {
    let export = session.index()?.export()?;
    match session.options.format {
        MapFormat::Toon => session.show_plain("", &export, |_| {})?,
        _ => session.ui.json(&export)?,
    }
    Ok(Exit::SUCCESS)
}

pub(super) fn lint(session: &Session, paths: &[String]) -> Result<Exit> {
    #[derive(Serialize)]
    struct Answer<'a> {
        ok: bool,
        checker: Checker,
        files_checked: usize,
        failures: Vec<Verdict<'a>>,
        excused: Vec<Verdict<'a>>,
    }
    let report = map::lint(&session.project, paths)?;
    let answer = Answer {
        ok: report.ok,
        checker: report.checker,
        files_checked: report.files_checked,
        failures: report.failures.iter().map(Verdict::of).collect(),
        excused: report.excused.iter().map(Verdict::of).collect(),
    };
    session.show("lint", "Syntax check", &answer, |page, _| render::lint(page, &report))?;
    Ok(Exit::success_if(report.ok))
}

/// The syntax check of one file, as JSON shows it.
#[derive(Serialize)]
struct Verdict<'a> {
    path: &'a str,
    checker: Checker,
    exit_code: u32,
    problems: Vec<SyntaxError<'a>>,
}

#[derive(Serialize)]
struct SyntaxError<'a> {
    line: Option<usize>,
    message: &'a str,
}

impl<'a> Verdict<'a> {
    fn of(Lint { path, checker, exit_code, problems }: &'a Lint) -> Self {
        let error =
            |problem: &'a Diagnostic| SyntaxError { line: problem.line, message: &problem.message };
        Self {
            path,
            checker: *checker,
            exit_code: *exit_code,
            problems: problems.iter().map(error).collect(),
        }
    }
}
