//! The result as Markdown, for the person who reviews the pull request.

use super::Verified;
use super::text::{approval, proof};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::markdown::code;
use crate::base::text::{count, one_line};
use crate::judge::commits::Coverage;
use crate::workflow::pull_request::{File, Report, TaskSummary};

/// Keeps the page readable, and within what CI hosts accept.
const ITEMS_SHOWN: usize = 50;

pub(super) fn of(verified: &Verified, report: &Report) -> String {
    let verdict = match verified.faults() {
        0 => "passed".into(),
        faults => format!("failed, {}", count(faults, "fault")),
    };
    let commands = if report.ran_commands { "were run again" } else { "were not run again" };
    let mut page = format!(
        "## agent-loop: {verdict}\n\n{} since {}. Approvals are `{}`. The commands {commands}.\n",
        count(report.tasks.len(), "finished task"),
        code(&report.base),
        report.approvals,
    );
    section(&mut page, "Faults", findings(verified, Severity::Fail));
    section(&mut page, "No task covers", report.uncovered.iter().map(file).collect());
    section(&mut page, "Look closely", findings(verified, Severity::Warn));
    section(
        &mut page,
        "Allowed by a brief",
        report.findings.iter().filter(|f| f.severity == Severity::Info).map(item).collect(),
    );
    for task in &report.tasks {
        section(
            &mut page,
            &format!("{}: {}", prose(task.task_id.as_str()), prose(&task.goal)),
            details(task),
        );
    }
    section(
        &mut page,
        "Standing approval",
        report
            .findings
            .iter()
            .filter(|it| it.rule == "standing" && it.severity == Severity::Info)
            .map(|it| prose(&it.message))
            .collect(),
    );
    section(&mut page, "Durable guidance", report.guidance.iter().map(file).collect());
    section(&mut page, "Needs no task", report.exempt.iter().map(file).collect());
    page
}

fn section(page: &mut String, title: &str, items: Vec<String>) {
    if !items.is_empty() {
        page.extend([format!("\n### {title}\n\n"), list("", items)]);
    }
}

fn list(indent: &str, mut items: Vec<String>) -> String {
    if let Some(more @ 1..) = items.len().checked_sub(ITEMS_SHOWN) {
        items.truncate(ITEMS_SHOWN);
        items.push(format!("and {more} more"));
    }
    items.iter().flat_map(|item| [indent, "- ", item.trim_end(), "\n"]).collect()
}

/// Those about uncovered paths have a section of their own.
fn findings(verified: &Verified, severity: Severity) -> Vec<String> {
    let shown =
        verified.findings().filter(|f| f.severity == severity && !Coverage::is_repeated_by(f));
    shown.map(item).collect()
}

fn item(finding: &Diagnostic) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = finding.path.as_ref().map(|path| code(&format!("{path}{line}")) + ": ");
    let details = list("  ", finding.details.iter().map(|detail| code(detail)).collect());
    format!(
        "**{}** {}{}\n{details}",
        finding.rule,
        place.unwrap_or_default(),
        prose(&finding.message)
    )
}

fn details(task: &TaskSummary) -> Vec<String> {
    let scope: Vec<_> = task.scope.iter().map(|entry| code(entry)).collect();
    let mut items = vec![
        format!("Approval: {}", prose(&approval(task))),
        format!("Scope: {}", scope.join(", ")),
    ];
    items.extend(task.kind.map(|kind| format!("Kind: {kind}")));
    items.extend(task.changes_tests.iter().map(|test| format!("May change: {}", code(test))));
    items.extend(task.allow.iter().map(|allowance| format!("Allowed: `{allowance}`")));
    items.extend(
        task.evidence.iter().map(|e| format!("Check: {} {}", code(&e.command), proof(e.proof))),
    );
    items.extend(task.proof.iter().map(|proof| format!("Proof: {}", prose(&proof.in_words()))));
    items.extend(task.edit.iter().map(|edit| format!("Edit: {}", prose(edit))));
    items.extend(task.waiver.iter().map(|waiver| {
        format!("**Waiver** by {}: {}", prose(&waiver.accepted_by), prose(&waiver.reason))
    }));
    let files = list("  ", task.files.iter().map(file).collect());
    items.push(format!("{}\n{files}", count(task.files.len(), "file")));
    items
}

fn file(file: &File) -> String {
    let note = file.note.as_ref().map(|note| format!(": {}", prose(note))).unwrap_or_default();
    format!("{} {}{note}", code(&file.path), file.change)
}

/// Text that can start no link, tag or emphasis. Its code spans stay code.
fn prose(text: &str) -> String {
    let text = one_line(text);
    let escaped = |part: &str| {
        let escape = |c| "\\`*_[]<>&~$#".contains(c).then_some('\\').into_iter().chain([c]);
        part.chars().flat_map(escape).collect::<String>()
    };
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return escaped(&text);
    }
    let parts = text.split('`').enumerate();
    parts.map(|(at, part)| if at % 2 == 1 { code(part) } else { escaped(part) }).collect()
}
