//! `agent-loop review show`

use anstyle::{AnsiColor, Style};
use anyhow::Result;

use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::text::count;
use crate::cli::Exit;
use crate::desk::{self, Anchored, File, Shown, ShownWork, State, Window};
use crate::page;
use crate::review::Line;
use crate::task::places;
use crate::ui::{Page, Render, Tag, Ui};

/// Show a plan with what differs from its last approval, or work with its diff, proof and risks
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop review show SHOP-1
  agent-loop review show SHOP-1 --since-review
  agent-loop review show SHOP-1 --format html > review.html")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Show only what has changed since the last comment or acceptance
    #[arg(long)]
    since_review: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args, as_html: bool) -> Result<Exit> {
    let window = Window { since_review: args.since_review, ..Window::default() };
    let shown = desk::show(project, &places::find(project, &args.task)?, &window)?;
    if as_html {
        ui.raw(page::document(&[shown]).as_bytes())?;
    } else {
        ui.show(&shown)?;
    }
    Ok(Exit::SUCCESS)
}

impl Render for Shown {
    fn render(&self, page: &mut Page) {
        page.heading(format_args!("{}: {}", self.task_id, self.standing()));
        let branch =
            self.branch.as_ref().filter(|_| self.is_checked_out).map(|name| format!(" ({name})"));
        let kind = if self.is_checked_out { "in" } else { "on the branch" };
        page.line(format_args!("{kind} {}{}", self.place, branch.unwrap_or_default()));
        self.warnings.iter().for_each(|warning| page.tagged(Tag::Warn, warning));
        if let Some(block) = &self.block {
            page.tagged(Tag::Other("BLOCKED"), format_args!("{}: {}", block.by, block.text));
        }
        self.rejection.iter().for_each(|rejection| page.tagged(Tag::Note, rejection));
        page.blank();
        self.plan(page);
        let files = self.work.as_ref().map_or(&[][..], |work| &work.files);
        if let Some(work) = &self.work {
            verdicts(page, work);
            changes(page, self, work);
        }
        let loose: Vec<_> = self
            .comments
            .iter()
            .filter(|it| !files.iter().any(|file| it.is_in(&file.path)))
            .collect();
        if !loose.is_empty() {
            page.blank();
            page.heading("Comments");
            for comment in loose {
                thread(page, comment);
            }
        }
        self.decisions(page);
    }
}

impl Shown {
    fn plan(&self, page: &mut Page) {
        if let Some(last) = self.compared_with {
            page.line(format_args!("+ and - compare it with revision {last}, which was approved"));
        }
        self.terms.iter().for_each(|term| term.render(page));
        if let Some(reason) = &self.reason {
            page.line(format_args!("  {:<9} {reason}", "because"));
        }
        self.tests.iter().for_each(|test| test.render(page));
        for path in self.excused.lines() {
            page.line(format_args!(
                "  {:<9} {path}, changed outside the scope before the plan",
                "excused"
            ));
        }
    }

    fn decisions(&self, page: &mut Page) {
        let task = self.task_id.clone();
        let steps = match self.state {
            _ if !self.is_checked_out => return,
            State::Plan | State::Amendment => {
                let (revision, signed) = (self.revision, self.needs_signature);
                vec![
                    Step::ApproveRevision { task: task.clone(), revision, signed },
                    Step::Reject(task),
                ]
            }
            State::Finished => {
                vec![
                    Step::Accept { task: task.clone(), snapshot: self.snapshot.clone() },
                    Step::Comment(task),
                ]
            }
            State::Blocked => vec![Step::Comment(task)],
            _ => return,
        };
        page.blank();
        page.heading("For a person to run:");
        for step in steps {
            page.line(format_args!("  {step}"));
        }
    }
}

fn verdicts(page: &mut Page, work: &ShownWork) {
    page.blank();
    if let Some(proof) = &work.proof {
        page.tagged(Tag::Info, format_args!("proof: {}", proof.in_words()));
        for test in &proof.changed_tests {
            page.tagged(
                Tag::Warn,
                format_args!(
                    "{} {}",
                    test.name,
                    if test.is_removed { "no longer runs" } else { "expects something else now" }
                ),
            );
            for (sign, text) in [('-', &test.old), ('+', &test.new)] {
                text.lines().for_each(|line| page.line(format_args!("  {sign} {}", line.trim())));
            }
        }
    }
    for check in &work.checks {
        let (tag, result) = match check.passed {
            Some(true) => (Tag::Ok, "passed on this code"),
            Some(false) => (Tag::Fail, "failed"),
            None => (Tag::Skip, "has not been seen to pass on this code"),
        };
        page.tagged(tag, format_args!("`{}` {result}", check.command));
    }
    for gate in &work.gates {
        page.tagged(gate.status.into(), format_args!("{}: {}", gate.id, gate.detail));
    }
    if let Some(waiver) = &work.waiver {
        page.tagged(
            Tag::Warn,
            format_args!("{} accepted the risk: {}", waiver.accepted_by, waiver.reason),
        );
    }
    work.risks.iter().for_each(|risk| risk.render(page));
}

fn changes(page: &mut Page, shown: &Shown, work: &ShownWork) {
    let files = count(work.files.len(), "file");
    page.blank();
    page.heading(match (work.since_review, work.changed_since_review) {
        (true, _) => format!("{files} changed since the last review"),
        (false, Some(new)) => format!("{files} changed, {new} since the last review"),
        (false, None) => format!("{files} changed, and none has been reviewed"),
    });
    for file in &work.files {
        let comments: Vec<_> = shown.comments.iter().filter(|it| it.is_in(&file.path)).collect();
        diff(page, file, &comments);
    }
}

fn diff(page: &mut Page, file: &File, comments: &[&Anchored]) {
    let outside = if file.outside_scope { ", outside the scope" } else { "" };
    page.blank();
    page.heading(format_args!(
        "{} ({}{outside}, +{} -{})",
        file.path, file.change, file.added, file.removed
    ));
    file.note.iter().for_each(|note| page.line(note));
    for comment in comments.iter().filter(|it| !file.shows(it.line_now)) {
        thread(page, comment);
    }
    for hunk in &file.hunks {
        let side = |number: fn(&Line) -> Option<usize>| {
            format!(
                "{},{}",
                hunk.iter().find_map(number).unwrap_or(0),
                hunk.iter().filter_map(number).count()
            )
        };
        let header = format!("@@ -{} +{} @@", side(|line| line.old), side(|line| line.new));
        page.styled(&[(AnsiColor::Cyan.on_default(), &header)]);
        for line in hunk {
            let style = match line.sign() {
                '+' => AnsiColor::Green.on_default(),
                '-' => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            page.styled(&[(style, &format!("{}{}", line.sign(), line.text))]);
            for mark in file.marks.iter().filter(|mark| line.new == Some(*mark.lines.end())) {
                page.tagged(Tag::Warn, &mark.message);
            }
            for comment in
                comments.iter().filter(|it| line.new.is_some() && it.line_now == line.new)
            {
                thread(page, comment);
            }
        }
    }
}

fn thread(page: &mut Page, Anchored { thread, was, .. }: &Anchored) {
    let tag = if thread.replies.is_empty() { Tag::Other("OPEN") } else { Tag::Note };
    page.tagged(tag, thread.describe());
    if let Some(line) = was {
        page.line(format_args!("    the line was: {}", line.trim()));
    }
    for reply in &thread.replies {
        page.line(format_args!("    {} answers: {}", reply.by, reply.text));
    }
}
