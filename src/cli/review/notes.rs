//! `agent-loop review comment`, `reply` and `accept`

use anyhow::Result;

use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::workflow::shown::{decision_place, show_noted, work_place};
use crate::cli::{Exit, non_blank};
use crate::ui::Ui;
use crate::workflow::{self, Comment, Reviewer};

/// Make a remark that holds the task until it is answered
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop review comment SHOP-1 --by lead --file src/Cart.php --line 12 'Name the unit'")]
pub(super) struct CommentArgs {
    #[command(flatten)]
    review: Review,
    /// The remark
    #[arg(value_parser = non_blank)]
    text: String,
    /// The file that it is about
    #[arg(long, value_name = "PATH", value_parser = non_blank)]
    file: Option<String>,
    /// The line in that file, as it is now
    #[arg(long, value_name = "N", requires = "file")]
    line: Option<usize>,
}

/// Answer a comment
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop review reply SHOP-1 1 'It is $cents now'")]
pub(super) struct ReplyArgs {
    /// The task's id
    task: TaskId,
    /// The comment's number
    number: usize,
    /// What you did about it, or why you did not
    #[arg(value_parser = non_blank)]
    text: String,
    /// Who answers [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
}

/// Mark the work as reviewed, which takes it out of the inbox
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop review accept SHOP-1 --by lead")]
pub(super) struct AcceptArgs {
    #[command(flatten)]
    review: Review,
}

#[derive(Debug, clap::Args)]
struct Review {
    /// The task's id
    task: TaskId,
    /// Who reviews; there is no default
    #[arg(long, value_name = "NAME")]
    by: Actor,
    /// Refuse unless the work is still the one that `review show` gave this id
    #[arg(long, value_name = "ID")]
    snapshot: Option<String>,
}

impl Review {
    fn reviewer(&self) -> Reviewer<'_> {
        Reviewer { by: &self.by, snapshot: self.snapshot.as_deref() }
    }
}

pub(super) fn comment(ui: &Ui, here: &Project, args: &CommentArgs) -> Result<Exit> {
    let task = &args.review.task;
    let file = here.typed_scope(args.file.as_slice())?.pop();
    let comment = Comment { text: &args.text, file: file.as_deref(), line: args.line };
    let noted = workflow::comment(
        &decision_place(ui, here, task)?,
        task,
        args.review.reviewer(),
        &comment,
    )?;
    show_noted(ui, &noted, &format!("comment {} is open", noted.number.unwrap_or_default()))
}

pub(super) fn reply(ui: &Ui, here: &Project, args: &ReplyArgs) -> Result<Exit> {
    let (project, by) = (work_place(ui, here, &args.task)?, here.actor(args.by.as_ref())?);
    let noted = workflow::reply(&project, &args.task, &by, args.number, &args.text)?;
    show_noted(ui, &noted, &format!("comment {} is answered", args.number))
}

pub(super) fn accept(ui: &Ui, here: &Project, AcceptArgs { review }: &AcceptArgs) -> Result<Exit> {
    let project = decision_place(ui, here, &review.task)?;
    let noted = workflow::accept(&project, &review.task, review.reviewer())?;
    show_noted(ui, &noted, &format!("{} has accepted the work as it is now", review.by))
}
