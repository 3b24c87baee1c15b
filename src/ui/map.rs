//! The text form of each of the map's answers.

use std::fmt::Display;

use indexmap::IndexSet;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::order::Order;
use crate::base::php::Checker;
use crate::base::{markdown, text};
use crate::map::{
    ChangedFiles, Context, FileView, Impact, LintReport, Matches, RankedOutline, Reference,
    References, Related, Relation, Relations, Resolution, Routes, ScopeReport, SearchResults,
    Stats, Summary, SymbolView, label_of,
};
use crate::ui::{Page, Tag};

pub(crate) fn diagnostic(page: &mut Page, diagnostic: &Diagnostic) {
    page.tagged(
        if diagnostic.severity == Severity::Info { Tag::Skip } else { Tag::Warn },
        diagnostic,
    );
}

pub(crate) fn summary(page: &mut Page, summary: &Summary) {
    let Summary { files_indexed, symbols, classes, interfaces, traits, enums, functions, .. } =
        summary;
    page.line(format_args!("Files indexed: {files_indexed}"));
    page.line(format_args!(
        "Symbols: {symbols} (classes {classes}, interfaces {interfaces}, traits {traits}, enums {enums}, functions {functions})"
    ));
    let namespaces =
        summary.top_namespaces.iter().map(|top| format!("{}: {}", top.namespace, top.symbols));
    section(page, "Top namespaces", namespaces, 0);
    let directories =
        summary.top_directories.iter().map(|top| format!("{}: {}", top.directory, top.files));
    section(page, "Top directories", directories, 0);
    section(page, "Entrypoints", summary.entrypoints.iter(), 0);
}

pub(crate) fn stats(
    page: &mut Page,
    Stats { files, symbols, methods, index_size, largest_files }: &Stats,
) {
    page.block(&format!(
        "Files: {files}\nSymbols: {symbols}\nMethods: {methods}\nIndex size: {index_size}"
    ));
    let largest = largest_files
        .iter()
        .map(|file| format!("{}: {}", file.path, text::count(file.symbols, "symbol")));
    section(page, "Largest files", largest, 0);
}

pub(crate) fn matches(page: &mut Page, matches: &Matches) {
    if matches.files.is_empty() {
        page.line(format_args!(
            "No path or name matches `{}`. `map search` looks inside the code.",
            matches.query
        ));
    }
    files(page, &matches.files, matches.files_omitted);
}

pub(crate) fn files(page: &mut Page, files: &[FileView], omitted: usize) {
    for file in files {
        page.heading(&file.path);
        file.symbols.iter().for_each(|own| symbol(page, own));
        more(page, "  ", file.symbols_omitted, "--symbol-limit");
    }
    more(page, "", omitted, "--limit");
}

fn symbol(page: &mut Page, symbol: &SymbolView) {
    page.line(format_args!("  {} #L{}-{}", symbol.heading(), symbol.line_start, symbol.line_end));
    let fields = &symbol.fields;
    for (word, list) in
        [("case ", &fields.cases), ("const ", &fields.constants), ("$", &fields.properties)]
    {
        for field in list {
            let modifier = if field.is_static { "static " } else { "" };
            let ty = field.ty.as_ref().map(|ty| format!(": {ty}")).unwrap_or_default();
            page.line(format_args!(
                "    {} {modifier}{word}{}{ty} #L{}",
                field.visibility.sign(),
                field.name,
                field.line
            ));
        }
    }
    for method in &symbol.methods {
        page.line(format_args!(
            "    {} #L{}-{}",
            method.heading(),
            method.line_start,
            method.line_end
        ));
    }
    more(page, "    ", symbol.methods_omitted + symbol.fields_omitted, "--method-limit");
}

pub(crate) fn related(page: &mut Page, related: &Related) {
    if related.primary.is_empty() {
        page.line(format_args!("No path or name matches `{}`.", related.query));
    }
    files(page, &related.primary, related.primary_omitted);
    for (title, files, omitted) in [
        ("Likely tests", &related.likely_tests, related.likely_tests_omitted),
        ("Same namespace", &related.same_namespace, related.same_namespace_omitted),
        ("Mentions", &related.mentions, related.mentions_omitted),
    ] {
        section(page, title, files.iter().map(|file| &file.path), omitted);
    }
}

pub(crate) fn changed(page: &mut Page, changed: &ChangedFiles) {
    if changed.files.is_empty() && changed.unindexed.is_empty() {
        page.line(format_args!("No PHP file differs from {}.", changed.base));
    }
    files(page, &changed.files, changed.files_omitted);
    section(page, "Not in the map", changed.unindexed.iter(), changed.unindexed_omitted);
}

pub(crate) fn relations(page: &mut Page, title: &str, answer: &Relations) {
    if answer.relations.is_empty() {
        page.line(format_args!("{title}: none"));
    }
    answer.relations.iter().for_each(|own| page.line(relation(own)));
    more(page, "", answer.relations_omitted, "--limit");
    section(page, "Triggered by", answer.triggers.iter().map(relation), answer.triggers_omitted);
    let title = "Possible (the name fits, the receiver is unknown)";
    section(page, title, answer.possible.iter().map(relation), answer.possible_omitted);
    section(page, "Not followed", answer.not_followed.iter(), 0);
}

fn relation(
    Relation { source_id, kind, target_ids, name, resolution, reason, file, line_start, .. }: &Relation,
) -> String {
    let name = name.as_ref().filter(|_| *resolution == Resolution::Dynamic);
    let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
    let targets = text::some_of(target_ids, 5);
    format!("{source_id} {kind} {targets}{name} {file}:{line_start}{}", because(reason.as_deref()))
}

fn because(reason: Option<&str>) -> String {
    reason.map(|reason| format!(" [{reason}]")).unwrap_or_default()
}

pub(crate) fn references(page: &mut Page, answer: &References) {
    let line = |own: &Reference| format!("{}:{} {}: {}", own.file, own.line, own.kind, own.text);
    answer.references.iter().for_each(|own| page.line(line(own)));
    more(page, "", answer.references_omitted, "--limit");
    let title = "Possible (the name in a string, comment, template or settings file)";
    section(page, title, answer.possible.iter().map(line), answer.possible_omitted);
}

pub(crate) fn routes(page: &mut Page, answer: &Routes) {
    if answer.routes.is_empty() {
        page.line("No route was found.");
    }
    for route in &answer.routes {
        let methods = if route.methods.is_empty() { "ANY".into() } else { route.methods.join("|") };
        let name = route.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        page.line(format_args!(
            "{methods} {}{name} {} {}:{}",
            route.path, route.action, route.file, route.line
        ));
    }
    more(page, "", answer.routes_omitted, "--limit");
}

pub(crate) fn scope(page: &mut Page, report: &ScopeReport) {
    let target = &report.target;
    page.heading(format_args!(
        "{} {} {}:{}-{}",
        target.kind, target.label, target.file, target.line_start, target.line_end
    ));
    let calls = report.calls.iter().map(|call| {
        format!(
            "L{} {} {} -> {}",
            call.line,
            call.kind,
            call.label,
            text::some_of(&call.target_ids, 5)
        )
    });
    section(page, "Calls", calls, report.calls_omitted);
    let tables = report
        .tables
        .iter()
        .map(|table| format!("L{} {} {}", table.line, table.action, table.table));
    section(page, "Tables", tables, report.tables_omitted);
    let templates =
        report.templates.iter().map(|template| format!("L{} {}", template.line, template.path));
    section(page, "Templates", templates, report.templates_omitted);
}

pub(crate) fn context(page: &mut Page, context: &Context) {
    let target = &context.target;
    page.heading(format_args!(
        "{} {}:{}-{}",
        target.resolved, target.file, target.line_start, target.line_end
    ));
    page.line(format_args!(
        "{} of source; map {}",
        text::count(context.source_bytes, "byte"),
        context.map_digest
    ));
    let mut slices: Vec<_> = context.slices.iter().collect();
    slices.order_by_key(|slice| slice.roles.first());
    for slice in slices {
        let roles: Vec<_> = slice.roles.iter().map(ToString::to_string).collect();
        let reasons: Vec<_> = slice.reasons.iter().map(String::as_str).collect();
        page.blank();
        page.heading(format_args!(
            "{}:{}-{} [{}] {}",
            slice.path,
            slice.line_start,
            slice.line_end,
            roles.join(", "),
            reasons.join("; ")
        ));
        page.block(&markdown::fenced(
            slice
                .path
                .rsplit('.')
                .next()
                .filter(|own| ["twig", "yaml"].contains(own))
                .unwrap_or("php"),
            &slice.content,
        ));
    }
    let spots = context
        .blind_spots
        .iter()
        .map(|spot| format!("{}:{} {}: {}", spot.path, spot.line, spot.kind, spot.message));
    section(page, "Blind spots", spots, 0);
    let omitted = context
        .omitted
        .iter()
        .map(|left| format!("{} [{}] {}", left.symbol_id, left.role, left.reason));
    section(page, "Omitted", omitted, 0);
}

pub(crate) fn impact(page: &mut Page, impact: &Impact) {
    match (&impact.base, impact.changed.is_empty()) {
        (Some(base), true) => return page.line(format_args!("No PHP code differs from {base}.")),
        (Some(base), false) => page.heading(format_args!("Changed since {base}")),
        (None, _) => page.heading("Symbol"),
    }
    for symbol in &impact.changed {
        let change =
            impact.base.as_ref().map(|_| format!(" ({})", symbol.change)).unwrap_or_default();
        page.line(format_args!(
            "  {}{change} {}:{}",
            label_of(&symbol.id),
            symbol.path,
            symbol.line
        ));
    }
    more(page, "  ", impact.changed_omitted, "--limit");
    let callers = impact.callers.iter().map(|caller| {
        format!(
            "{} {} {} {} {}:{}{}",
            caller.depth,
            label_of(&caller.id),
            if caller.possible { "may call" } else { "calls" },
            label_of(&caller.calls),
            caller.path,
            caller.line,
            because(caller.reason.as_deref())
        )
    });
    section(page, &format!("Callers, to depth {}", impact.depth), callers, impact.callers_omitted);
    let tests = impact.tests.iter().map(|test| {
        let names: Vec<_> =
            test.routines.iter().filter_map(|id| Some(id.rsplit_once("::")?.1)).collect();
        format!("{} {}", test.path, text::some_of(&names, 3)).trim_end().to_owned()
    });
    section(page, "Tests", tests, 0);
    if let Some(why) = untraced(impact) {
        page.blank();
        page.line(why);
    }
}

/// Why the tests that were found are not enough, if they are not.
pub(crate) fn untraced(Impact { untraced, paths, .. }: &Impact) -> Option<String> {
    let advice = if paths.is_empty() {
        "the map holds no tests".into()
    } else {
        format!("run all of {}", text::some_of(paths, 5))
    };
    let what = text::some_of(untraced, 5);
    (!untraced.is_empty())
        .then(|| format!("No test reaches {what} in a way that the map can follow; {advice}."))
}

/// Arrows point from caller to callee. A test that reaches the change from beyond the listed
/// callers stands alone.
pub(crate) fn mermaid(page: &mut Page, impact: &Impact) {
    let changed = impact.changed.iter().map(|symbol| symbol.id.as_str());
    let routines: IndexSet<_> =
        changed.chain(impact.callers.iter().map(|caller| caller.id.as_str())).collect();
    let quoted =
        |label: &str| label.replace('#', "#35;").replace('"', "#quot;").replace('<', "#lt;");
    page.line("flowchart LR");
    for (at, id) in routines.iter().enumerate() {
        let class = if at < impact.changed.len() { ":::changed" } else { "" };
        let short = label_of(id).rsplit('\\').next().unwrap_or(id);
        page.line(format_args!("  n{at}[\"{}\"]{class}", quoted(short)));
    }
    for caller in &impact.callers {
        if let (Some(from), Some(to)) =
            (routines.get_index_of(&*caller.id), routines.get_index_of(&*caller.calls))
        {
            page.line(format_args!("  n{from} --> n{to}"));
        }
    }
    for (at, test) in impact.tests.iter().enumerate() {
        page.line(format_args!("  t{at}([\"{}\"])", quoted(&test.path)));
        for to in test.calls.iter().filter_map(|id| routines.get_index_of(id.as_str())) {
            page.line(format_args!("  t{at} -.-> n{to}"));
        }
    }
    page.line("  classDef changed stroke-width:3px");
}

pub(crate) fn outline(page: &mut Page, outline: &RankedOutline) {
    for file in &outline.files {
        page.heading(&file.path);
        file.signatures.iter().for_each(|ranked| page.line(ranked.text()));
    }
    more(page, "", outline.signatures_omitted, "--budget");
}

pub(crate) fn search(page: &mut Page, results: &SearchResults) {
    if results.results.is_empty() {
        page.line(format_args!("No code matches `{}`.", results.query));
    }
    for hit in &results.results {
        page.line(format_args!(
            "{} {}:{}-{}",
            hit.symbol_id, hit.file_path, hit.start_line, hit.end_line
        ));
    }
}

pub(crate) fn lint(page: &mut Page, report: &LintReport) {
    for (tag, note, verdicts) in
        [(Tag::Note, " (already so in HEAD)", &report.excused), (Tag::Fail, "", &report.failures)]
    {
        for problem in verdicts.iter().flat_map(|verdict| &verdict.problems) {
            page.tagged(tag, format_args!("{problem}{note}"));
        }
    }
    let (files, checker) = (text::count(report.files_checked, "file"), report.checker);
    let limit = if checker == Checker::TreeSitter {
        " (no PHP was found, and the grammar misses some errors)"
    } else {
        ""
    };
    match report.failures.len() {
        0 => page.tagged(Tag::Ok, format_args!("{files} checked with {checker}{limit}")),
        failed => page.line(format_args!("{failed} of {files} failed {checker}{limit}")),
    }
}

/// Nothing, if there are no lines.
fn section(
    page: &mut Page,
    title: &str,
    lines: impl ExactSizeIterator<Item = impl Display>,
    omitted: usize,
) {
    if lines.len() > 0 {
        page.blank();
        page.heading(title);
        lines.for_each(|line| page.line(format_args!("  {line}")));
        more(page, "  ", omitted, "--limit");
    }
}

fn more(page: &mut Page, indent: &str, omitted: usize, option: &str) {
    if omitted > 0 {
        page.line(format_args!("{indent}... {omitted} more ({option})"));
    }
}
