//! The commands that ask the map a question.

use anyhow::Result;
use serde::Serialize;

use super::options::MapFormat;
use super::output::Session;
use super::render;
use crate::base::error::refuse;
use crate::cli::Exit;
use crate::map::{self, FileView, Relations, ScopeAnswer};

pub(super) fn summary(session: &Session) -> Result<Exit> {
    session.show("summary", "Map summary", &session.index()?.summary()?, render::summary)?;
    Ok(Exit::SUCCESS)
}

pub(super) fn stats(session: &Session) -> Result<Exit> {
    let stats = session.index()?.stats(session.options.limits().entries)?;
    session.show("stats", "Map statistics", &stats, render::stats)?;
    Ok(Exit::SUCCESS)
}

pub(super) fn query(session: &Session, term: &str) -> Result<Exit> {
    let matches = session.index()?.query(term, session.options.limits())?;
    session.show("query", &format!("Query: {term}"), &matches, render::matches)?;
    Ok(Exit::SUCCESS)
}

pub(super) fn related(session: &Session, term: &str) -> Result<Exit> {
    let related = session.index()?.related(term, session.options.limits())?;
    session.show("related", &format!("Related: {term}"), &related, render::related)?;
    Ok(Exit::success_if(!related.primary.is_empty()))
}

pub(super) fn file(session: &Session, typed: &str) -> Result<Exit> {
    #[derive(Serialize)]
    struct Files {
        files: [FileView; 1],
        include_namespace: bool,
    }
    let (index, limits) = (session.index()?, session.options.limits());
    // Answers name files from the root, so that spelling works in a subfolder too.
    let from_root = |error| index.file(typed, limits).map_err(|_| error);
    let file = index.file(&session.project.typed_entry(typed)?, limits).or_else(from_root)?;
    drop(index);
    let title = format!("File: {}", file.path);
    session.show(
        "file",
        &title,
        &Files { files: [file], include_namespace: true },
        |page, answer| {
            render::files(page, &answer.files, 0);
        },
    )?;
    Ok(Exit::SUCCESS)
}

pub(super) fn changed(session: &Session) -> Result<Exit> {
    let index = session.index()?;
    let changes = map::changes_since(&session.project.root, session.options.base.as_deref())?;
    if !changes.is_base_known {
        session.ui.warn(format_args!(
            "`{}` is no base of this branch; only uncommitted changes are listed",
            changes.base
        ));
    }
    let answer = index.changed(&changes, session.options.limits())?;
    drop(index);
    session.show("changed", &format!("Changed since {}", answer.base), &answer, render::changed)?;
    Ok(Exit::success_if(!changes.files.is_empty()))
}

pub(super) fn callers(session: &Session, typed: &str) -> Result<Exit> {
    let index = session.index()?;
    let callers = index.callers(&index.target(typed)?, session.options.limits().entries)?;
    drop(index);
    relations(session, "Callers", &callers)
}

pub(super) fn callees(session: &Session, typed: &str) -> Result<Exit> {
    let index = session.index()?;
    let callees = index.callees(&index.target(typed)?, session.options.limits().entries)?;
    drop(index);
    relations(session, "Callees", &callees)
}

fn relations(session: &Session, noun: &str, answer: &Relations) -> Result<Exit> {
    let title = format!("{noun} of {}", map::label_of(&answer.target));
    session.show("relations", &title, answer, |page, answer| {
        render::relations(page, &title, answer)
    })?;
    Ok(Exit::success_if(!answer.relations.is_empty() || !answer.possible.is_empty()))
}

pub(super) fn references(session: &Session, typed: &str) -> Result<Exit> {
    let answer =
        session.fresh_index()?.references(typed, session.options.limit.unwrap_or(usize::MAX))?;
    let title = format!("References to {}", map::label_of(&answer.target));
    session.show("references", &title, &answer, render::references)?;
    Ok(Exit::SUCCESS)
}

pub(super) fn routes(session: &Session, term: &str) -> Result<Exit> {
    let answer = session.index()?.routes(term, session.options.limit.unwrap_or(usize::MAX))?;
    session.show("routes", "Routes", &answer, render::routes)?;
    Ok(Exit::success_if(!answer.routes.is_empty()))
}

pub(super) fn scope(session: &Session, name: &str) -> Result<Exit> {
    let answer = session.fresh_index()?.scope(name, session.options.limit.unwrap_or(10))?;
    let title = format!("Scope: {name}");
    match &answer {
        ScopeAnswer::Found(report) => session.show("scope", &title, &**report, render::scope)?,
        ScopeAnswer::Ambiguous(ambiguity) => {
            session.show("scope_ambiguous", &title, ambiguity, |page, ambiguity| {
                page.line(format_args!(
                    "`{}` is ambiguous; use one of these full names:",
                    ambiguity.query
                ));
                for candidate in &ambiguity.candidates {
                    page.line(format_args!("  {candidate}"));
                }
            })?
        }
    }
    Ok(Exit::success_if(matches!(answer, ScopeAnswer::Found(_))))
}

pub(super) fn context(session: &Session, typed: &str) -> Result<Exit> {
    let context = session.fresh_index()?.context(typed, session.options.context_limits())?;
    let title = format!("Context: {}", context.target.resolved);
    session.show("edit_context", &title, &context, render::context)?;
    Ok(Exit::SUCCESS)
}

pub(super) fn impact(session: &Session, symbol: Option<&str>, depth: usize) -> Result<Exit> {
    let (base, limit) = (session.options.base.as_deref(), session.options.limits().entries);
    let impact = match (symbol, base) {
        (Some(_), Some(_)) => {
            refuse!(Invalid, "a symbol and --base exclude each other"; "give only one of them")
        }
        (Some(symbol), None) => session.index()?.impact_of_symbol(symbol, depth, limit)?,
        (None, _) => {
            let changes = map::changes_since(&session.project.root, base)?;
            // A list of tests that silently lacks some is worse than none.
            if !changes.is_base_known {
                refuse!(
                    NotFound,
                    "`{}` is no base of this branch", changes.base;
                    "name one with --base, after `git fetch` if need be; --base HEAD takes only uncommitted changes"
                );
            }
            session.index()?.impact_of_changes(&changes, depth, limit)?
        }
    };
    match session.options.format {
        MapFormat::Paths => {
            if let Some(why) = render::untraced(&impact) {
                session.ui.warn(why);
            }
            session.ui.text(|page| impact.paths.iter().for_each(|path| page.line(path)))?;
        }
        MapFormat::Mermaid => session.ui.text(|page| render::mermaid(page, &impact))?,
        _ => session.show("impact", "Impact", &impact, render::impact)?,
    }
    Ok(Exit::SUCCESS)
}

pub(super) fn outline(session: &Session, typed: &[String], budget: usize) -> Result<Exit> {
    let paths =
        typed.iter().map(|path| session.project.typed_entry(path)).collect::<Result<Vec<_>>>()?;
    let outline = session.index()?.ranked_outline(&paths, budget)?;
    session.show("outline", "Outline", &outline, render::outline)?;
    Ok(Exit::SUCCESS)
}

pub(super) fn search(session: &Session, text: &str) -> Result<Exit> {
    let results = session.index()?.search(
        text,
        session.options.limits().entries,
        session.options.semantic,
    )?;
    if let Some(reason) = results.degraded_reason {
        session.ui.warn(reason);
    }
    session
        .show_plain(&format!("Search: {text}"), &results, |page| render::search(page, &results))?;
    Ok(Exit::SUCCESS)
}
