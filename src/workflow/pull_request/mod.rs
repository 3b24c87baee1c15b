//! The pull-request check: approved, finished tasks cover every committed change, and pass their gates.

mod guidance;
mod report;

use anyhow::Result;

pub(crate) use self::report::{CheckResult, Evidence, File, Report, TaskSummary};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::Change;
use crate::base::order::Order;
use crate::base::php;
use crate::base::project::Project;
use crate::base::text::{self, PATHS_SHOWN, some_of};
use crate::judge::commits::{self, Branch, Claim, Coverage, POLICY_FILES, Runs};
use crate::judge::{Assessment, Facts, Judged, gates};
use crate::proof::{Checker, Progress, Setup, syntax};
use crate::task::contract::{Allowance, Kind};
use crate::task::{Check, Observer};

pub(crate) struct Request<'a> {
    /// The branch that the work is to be merged into.
    pub(crate) base: &'a str,
    /// How to run the checks. With `None`, the receipts are trusted.
    pub(crate) run: Option<Setup<'a>>,
}

/// Judges `HEAD` against `request.base`. Writes nothing.
pub(crate) fn check(
    project: &Project,
    request: &Request<'_>,
    progress: &mut dyn Progress,
) -> Result<Report> {
    let observer = Observer::new(project);
    let branch = Branch::read(&observer, request.base)?;
    let mut findings = Vec::new();
    let mut claims = commits::claims(&branch, &mut findings);
    let coverage = commits::coverage(&branch, &mut claims, request.run.is_some(), &mut findings);
    let guidance = guidance::changes(&branch, &mut findings)?;
    findings.extend(worth_a_look(&branch, &coverage));
    findings.extend(uncommitted_work(&observer, &branch, &claims, request.run.is_some())?);

    let runs = request
        .run
        .map(|setup| run_checks(&branch, &claims, &coverage, setup, progress))
        .transpose()?;
    let mut tasks = Vec::new();
    for claim in &claims {
        let others = claims.iter().filter(|other| !std::ptr::eq(*other, claim));
        let others = others.map(|other| other.contract.brief.clone()).collect();
        let facts = claim.facts(&branch, others, &coverage.in_siblings, runs.as_ref())?;
        let assessment = claim.judge(&facts);
        add_new(&mut findings, findings_in(&assessment, &facts));
        tasks.push(TaskSummary::of(&branch, claim, &facts, &assessment, runs.is_some()));
    }
    if let Some(standing) = &coverage.standing {
        let briefs = claims.iter().map(|claim| claim.contract.brief.clone()).collect();
        let gates = standing.gates(&branch, briefs, runs.as_ref());
        add_new(&mut findings, gate_findings(&gates, &standing.entry.name));
    }
    // With no task to answer for them, the project's checks still have to pass.
    for failed in runs
        .into_iter()
        .flat_map(|runs| runs.evidence)
        .filter(|run| claims.is_empty() && coverage.standing.is_none() && !run.passed())
    {
        findings.push(Diagnostic::fail(gates::VALIDATION, Check::just_run(failed).describe()));
    }

    findings.order_by_key(|finding| std::cmp::Reverse(finding.severity));
    let files = |changes: &[Change]| changes.iter().map(File::from).collect();
    Ok(Report {
        ok: !findings.iter().any(Diagnostic::fails),
        base: request.base.to_owned(),
        merge_base: branch.merge_base,
        head: branch.head,
        folder: branch.git.prefix().to_owned(),
        approvals: branch.rules.config.policy.approvals,
        ran_commands: request.run.is_some(),
        tasks,
        uncovered: files(&coverage.uncovered),
        exempt: files(&coverage.exempt),
        guidance,
        findings,
    })
}

/// Runs each distinct command once, however many tasks name it.
fn run_checks(
    branch: &Branch<'_>,
    claims: &[Claim],
    coverage: &Coverage,
    setup: Setup<'_>,
    progress: &mut dyn Progress,
) -> Result<Runs> {
    let policy = &branch.rules.config.policy;
    let of_tasks = claims.iter().flat_map(|claim| claim.contract.commands_under(policy));
    let of_project = policy.checks.iter().filter(|_| !branch.changes.is_empty()).cloned();
    let commands = text::tidy_list(of_tasks.chain(of_project));
    let briefs = || claims.iter().map(|claim| &claim.contract.brief);
    let excuses_failures = briefs().any(|brief| brief.allow.contains(&Allowance::KnownFailures));
    let mut changes = branch.changes.clone();
    changes.retain(|change| !coverage.in_siblings.contains(change));
    let checker = Checker::new(branch.project, &policy.exempt, setup, progress)?;
    let mut checker = checker.for_commits(changes, excuses_failures);
    let evidence: Vec<_> =
        commands.iter().map(|command| checker.run(command)).collect::<Result<_>>()?;

    // The branch is judged as a whole, by the task that has the most to show.
    let demand = |kind: &Option<Kind>| kind.map_or(1, |kind| 2 * u8::from(kind.needs_witness()));
    let kind = briefs().map(|brief| brief.kind).max_by_key(demand).unwrap_or(Some(Kind::Chore));
    let passes: Vec<_> = evidence.iter().filter(|run| run.passed()).collect();
    let all_pass = passes.len() == evidence.len()
        && (!claims.is_empty() || (coverage.standing.is_some() && !passes.is_empty()));
    let found = all_pass.then(|| checker.prove(&passes, kind)).transpose()?;
    Ok(Runs { evidence, found })
}

/// What a reviewer has to know of a task's gates.
fn findings_in(assessment: &Assessment, facts: &Facts) -> Vec<Diagnostic> {
    let task = &assessment.task_id;
    let mut findings = gate_findings(&assessment.gates, task.as_str());
    // What only the task's checkout can know, since a map is not committed.
    let risks = facts.receipt.iter().flat_map(|receipt| &receipt.risks);
    findings.extend(risks.filter(|risk| risk.rule == "callers_not_touched").cloned());
    for waiver in facts.receipt.iter().flat_map(|receipt| &receipt.waiver) {
        let gates: Vec<_> = waiver.gates.iter().map(|gate| format!("`{gate}`")).collect();
        let gates = if gates.is_empty() { "no gate".into() } else { gates.join(", ") };
        let message =
            format!("{} waived {gates} for {task}: {}", waiver.accepted_by, waiver.reason);
        findings.push(Diagnostic::warn("waiver", message));
    }
    let idle = facts.receipt.iter().flat_map(|receipt| &receipt.ran_no_tests);
    findings.extend(idle.map(|command| {
        let message = format!("`{command}` of {task} passed without running any test");
        Diagnostic::warn("no_tests_executed", message)
    }));
    findings.into_iter().map(|finding| finding.about(task)).collect()
}

/// `task` names whose gates they are.
fn gate_findings(judged: &[Judged], task: &str) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    // The approval was reported on when the claim was admitted.
    for gate in judged.iter().filter(|gate| gate.id != gates::WORK_BRIEF) {
        let verdict = &gate.verdict;
        findings.extend(verdict.findings.iter().cloned());
        let is_told = verdict.findings.iter().any(|finding| finding.severity == verdict.status);
        if !is_told && verdict.status >= Severity::Warn {
            findings.push(Diagnostic::new(
                verdict.status,
                &gate.id,
                format!("{task}: {}", verdict.detail),
            ));
        }
    }
    findings
}

/// What the branch's tests show is said once, however many tasks it has.
fn add_new(findings: &mut Vec<Diagnostic>, mut found: Vec<Diagnostic>) {
    found.retain(|new| {
        !findings.iter().any(|old| {
            (&old.rule, &old.path, old.line, &old.message, &old.details)
                == (&new.rule, &new.path, new.line, &new.message, &new.details)
        })
    });
    findings.extend(found);
}

/// Changes that have honest uses, and that make later checks easier to pass.
fn worth_a_look(branch: &Branch<'_>, coverage: &Coverage) -> Vec<Diagnostic> {
    let is_listed = |list: &[Change], change: &Change| {
        list.binary_search_by(|listed| listed.path.cmp(&change.path)).is_ok()
    };
    let mut changes = branch.changes.clone();
    changes.retain(|c| !is_listed(&coverage.exempt, c) && !is_listed(&coverage.in_siblings, c));
    let contents = |change: &Change| branch.contents(change);
    let comparison = syntax::compare(&changes, &contents);
    let weakenings = syntax::weakenings(&changes, &contents, &comparison).into_iter();
    let mut findings: Vec<_> =
        weakenings.map(|w| Diagnostic::warn(w.sign, w.detail).at(w.path).on_line(w.line)).collect();

    for change in branch.changes.iter().filter(|change| POLICY_FILES.contains(&&*change.path)) {
        let message = format!("{}; once merged, it judges all later work", change.verb());
        findings.push(Diagnostic::warn("policy", message).at(&change.path));
    }
    let siblings: Vec<_> = coverage.in_siblings.iter().map(|change| &change.path).collect();
    if !siblings.is_empty() {
        let paths = some_of(&siblings, PATHS_SHOWN);
        let message = format!("changed outside the project, and not judged: {paths}");
        findings.push(Diagnostic::warn(gates::SCOPE, message));
    }
    findings
}

/// Checks run in the work tree. Where that holds other task code than `HEAD`, they show nothing.
fn uncommitted_work(
    observer: &Observer<'_>,
    branch: &Branch<'_>,
    claims: &[Claim],
    runs_checks: bool,
) -> Result<Vec<Diagnostic>> {
    let committed = observer.files(branch.git, branch.head)?;
    let changes = Change::between(&committed, &observer.snapshot()?.files);
    let is_task_code = |change: &&Change| {
        claims.iter().any(|claim| {
            claim.receipt.changes.get(&change.path) == Some(&change.after)
                || (php::is_source_path(&change.path) && claim.scope.contains(&change.path))
        })
    };
    let (of_tasks, others): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| runs_checks && is_task_code(change));
    let finding = |severity, lead: &str, changes: Vec<&Change>| {
        let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
        let message = format!("{lead} {}", some_of(&paths, PATHS_SHOWN));
        (!paths.is_empty()).then(|| Diagnostic::new(severity, "uncommitted", message))
    };
    let findings = [
        finding(
            Severity::Fail,
            "the checks would not run on this commit; commit or undo",
            of_tasks,
        ),
        finding(Severity::Warn, "only commits are judged, so not", others),
    ];
    Ok(findings.into_iter().flatten().collect())
}
