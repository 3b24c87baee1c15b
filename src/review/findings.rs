//! Blind spots. Records and the diff are evidence; what a note or the briefing claims is not.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::warning::warning;
use super::{Subject, diff, reach};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::Change;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store;
use crate::proof::syntax;
use crate::recall::{Compiled, Payload};
use crate::task::CheckState;

const REVIEW_MARKERS: [&str; 3] = ["review blindspots", "review-blindspots", "l2 blind-spot"];
const NOISY_COMMANDS: [&str; 4] =
    ["docker compose logs", "grep -r", "composer install", "npm install"];
/// Each term, with the starts of longer words that mean it. `author` is none of them.
const SECURITY_TERMS: [(&str, &[&str]); 8] = [
    ("auth", &["authenticat", "authoriz", "authoris", "oauth", "unauthori", "unauthenticat"]),
    ("login", &[]),
    ("password", &[]),
    ("csrf", &[]),
    ("xss", &[]),
    ("sql", &["mysql", "pgsql"]),
    ("permission", &[]),
    ("role", &[]),
];

pub(super) fn all(project: &Project, subject: &Subject<'_>) -> Vec<Diagnostic> {
    let compiled = Compiled::read(&subject.folder);
    let texts = texts_about(subject, compiled.as_ref().ok().and_then(Option::as_ref));
    // Briefings stay in the checkout that compiled them, and a receipt says that there was one.
    let is_elsewhere = subject.task.receipt.is_some() && matches!(compiled, Ok(None));
    let mut findings =
        if is_elsewhere { Vec::new() } else { briefing(project, subject, &compiled) };
    findings.extend(validation(subject));
    findings.extend(warning(
        "missing_outcome_closeout",
        "The selected guidance has no logged outcome.",
        subject.owed_outcomes,
    ));
    findings.extend(review_checkpoint(subject, &texts.notes));
    findings.extend(noise(&texts));
    findings.extend(security(project, subject, &texts));
    findings.extend(scope(subject));
    findings.extend(reach::findings(project, subject));
    findings.extend(weakened_checks(project, subject));
    findings
}

/// The part of [`all`] that is about the changes themselves, and that no gate repeats.
pub(super) fn in_work(project: &Project, subject: &Subject<'_>) -> Vec<Diagnostic> {
    let no_texts = Texts { task: String::new(), notes: String::new() };
    let mut findings = reach::findings(project, subject);
    findings.extend(weakened_checks(project, subject));
    findings.extend(security(project, subject, &no_texts));
    findings.extend(subject.work.and_then(|work| reach::without_map(project, work)));
    findings
}

/// Whether it is one of those that [`in_work`] leaves out.
pub(super) fn is_about_records(Diagnostic { rule, .. }: &Diagnostic) -> bool {
    rule.starts_with("missing_")
        || ["token_noise_risk", "changes_outside_scope", "unknown_changes"].contains(&rule.as_str())
}

fn briefing(
    project: &Project,
    subject: &Subject<'_>,
    compiled: &anyhow::Result<Option<Compiled>>,
) -> Vec<Diagnostic> {
    let shown = |name| project.relative(&subject.folder.join(name));
    let meta = shown("meta.json");
    let fault = match compiled {
        Ok(None) => Some(format!("{meta} does not exist")),
        Err(error) => Some(project.describe(error)),
        Ok(Some(found)) if found.meta.blocked => {
            Some(format!("{meta} says that the compilation was blocked"))
        }
        Ok(Some(found)) if TaskId::for_label(&found.meta.task_id) != subject.task.id => {
            Some(format!("{meta} is for {}", found.meta.task_id))
        }
        Ok(Some(_)) => None,
    };
    let plan = "validation-plan.md";
    let no_plan =
        (!subject.folder.join(plan).is_file()).then(|| format!("{} does not exist", shown(plan)));
    let findings = [
        warning("missing_recall_meta", "The task has no compiled briefing.", fault),
        warning("missing_validation_plan", "The task has no validation plan.", no_plan),
    ];
    findings
        .into_iter()
        .flatten()
        .map(|finding| Diagnostic { severity: Severity::Fail, ..finding })
        .collect()
}

fn validation(subject: &Subject<'_>) -> Option<Diagnostic> {
    let open = subject
        .checks
        .iter()
        .filter(|check| !matches!(check.state, CheckState::Observed | CheckState::Reported));
    let no_brief = subject
        .checks
        .is_empty()
        .then(|| "there is no brief, so no evidence can be recorded".to_owned());
    let evidence =
        open.map(|check| format!("{}: {}", check.state.status(), check.command)).chain(no_brief);
    warning("missing_validation_evidence", "No record shows that every check passes.", evidence)
}

fn review_checkpoint(subject: &Subject<'_>, notes: &str) -> Option<Diagnostic> {
    let notes = notes.to_lowercase();
    let is_noted = subject.is_closing || REVIEW_MARKERS.iter().any(|marker| notes.contains(marker));
    let evidence = (!is_noted).then_some("no session note mentions `review blindspots`");
    warning("missing_review_checkpoint", "Nobody has noted what came of this review.", evidence)
}

fn noise(texts: &Texts) -> Option<Diagnostic> {
    let text = [texts.task.as_str(), &texts.notes].join("\n").to_lowercase();
    let commands = NOISY_COMMANDS.into_iter().filter(|command| text.contains(command));
    let finding = warning(
        "token_noise_risk",
        "These commands flood an agent's context; filter their output.",
        commands,
    )?;
    Some(Diagnostic { severity: Severity::Info, ..finding })
}

fn security(project: &Project, subject: &Subject<'_>, texts: &Texts) -> Option<Diagnostic> {
    let mut evidence = BTreeSet::new();
    let mut search = |place: &str, text: &str| {
        evidence.extend(security_terms(text).map(|term| format!("{term} in {place}")));
    };
    search("the task", &texts.task);
    search("the session's notes", &texts.notes);
    for (path, lines) in diff::changed_lines(project, subject) {
        search(path, &[path, &lines].join("\n"));
    }
    warning(
        "security_sensitive_context",
        "The task touches on security; have a person read that part.",
        evidence,
    )
}

fn security_terms(text: &str) -> impl Iterator<Item = &'static str> {
    let words = words(text);
    let occurs = move |(term, starts): &(&str, &[&str])| {
        words.iter().any(|word| {
            word.strip_suffix('s') == Some(term)
                || word == term
                || starts.iter().any(|s| word.starts_with(s))
        })
    };
    SECURITY_TERMS.into_iter().filter(occurs).map(|(term, _)| term)
}

/// Lower-case words, with `LoginForm`, `SQLQuery` and `user_role` taken apart.
fn words(text: &str) -> BTreeSet<String> {
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    let mut words = BTreeSet::new();
    for run in runs.filter(|run| !run.is_empty()).collect::<FxHashSet<_>>() {
        let starts_word = |at: usize| {
            run[at].is_ascii_uppercase()
                && (run[at - 1].is_ascii_lowercase()
                    || run.get(at + 1).is_some_and(u8::is_ascii_lowercase))
        };
        let mut start = 0;
        for end in (1..run.len()).filter(|at| starts_word(*at)).chain([run.len()]) {
            words.insert(String::from_utf8_lossy(&run[start..end]).to_lowercase());
            start = end;
        }
    }
    words
}

fn scope(subject: &Subject<'_>) -> Option<Diagnostic> {
    if let Some(work) = subject.work {
        warning("changes_outside_scope", "Files outside the scope have changed.", &work.stray)
    } else {
        let evidence = subject
            .task
            .contract
            .as_ref()
            .map(|_| format!("`{}` says why", Step::Status(Some(subject.task.id.clone()))));
        warning("unknown_changes", "The task's changes cannot be determined.", evidence)
    }
}

fn weakened_checks(project: &Project, subject: &Subject<'_>) -> Vec<Diagnostic> {
    let changes = subject.work.map_or(&[][..], |work| &work.changes);
    let contents = |change: &Change| subject.contents(project, change);
    let comparison = syntax::compare(changes, &contents);
    let weakenings = syntax::weakenings(changes, &contents, &comparison);
    let by_sign = weakenings.chunk_by(|a, b| a.sign == b.sign).filter_map(|found| {
        let sign = found.first()?.sign;
        warning(&sign.to_string(), sign.message(), found)
    });
    let flaky = subject.checks.iter().filter(|check| check.is_flaky).map(|check| &check.command);
    let others = [
        warning("flaky_check", "A check has both failed and passed on this code.", flaky),
        warning("tests_lost", "Tests were deleted, emptied or skipped.", &comparison.losses),
    ];
    by_sign.chain(others.into_iter().flatten()).collect()
}

/// What people and agents wrote about this task, without our own boilerplate.
struct Texts {
    task: String,
    notes: String,
}

fn texts_about(subject: &Subject<'_>, compiled: Option<&Compiled>) -> Texts {
    let mut task = Vec::new();
    for fact in compiled.and_then(|compiled| compiled.facts().ok()).into_iter().flatten() {
        if let Payload::TaskContext(fact) = fact.payload {
            task.extend(
                [vec![fact.goal], fact.files, fact.validation, fact.tags, fact.behavior_anchors]
                    .concat(),
            );
        }
    }
    task.extend(
        subject
            .task
            .contract
            .iter()
            .flat_map(|contract| contract.brief.statements())
            .map(|(_, text)| text),
    );

    let files = subject.task.sessions.all().iter().flat_map(crate::session::Session::text_files);
    let texts = files.filter(|file| !matches!(file.extension(), Some("json" | "jsonl")));
    let texts: Vec<_> = texts.filter_map(|file| store::read_text(&file).ok()?).collect();
    let is_hint = |line: &str| {
        let line = line.trim().trim_start_matches("- ");
        line.starts_with('*') && line.ends_with('*') && !line.starts_with("**")
    };
    let notes: Vec<_> =
        texts.iter().flat_map(|text| text.lines()).filter(|line| !is_hint(line)).collect();
    Texts { task: task.join("\n"), notes: notes.join("\n") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn security_terms_are_whole_words() {
        let found = |text| security_terms(text).collect::<Vec<_>>();
        assert_eq!(found("@author Jo; the controller; sequel"), [""; 0]);
        assert_eq!(found("LoginForm::SQLQuery($user_roles)"), ["login", "sql", "role"]);
        assert_eq!(found("Authorization: a CSRF check"), ["auth", "csrf"]);
    }
}
