//! A step as a command line that a shell reads back unchanged.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};

use crate::base::ids::TaskId;
use crate::base::record::Learning;
use crate::base::step::{Answers, Ask, ProposalMove, Step};
use crate::base::text::shell_word;

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", super::program(), arguments(self))
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn arguments(step: &Step) -> String {
    match step {
        Step::Plan { task, by } => {
            let by = options("--by", by);
            format!("workflow plan {task}{by} --goal GOAL --file PATH --validation COMMAND")
        }
        Step::Amend(task, ask) => format!("workflow amend {task}{}", asking(ask)),
        Step::Approve { task, signed } => format!("workflow approve {task}{}", approver(*signed)),
        Step::ApproveRevision { task, revision, signed } => {
            format!("workflow approve {task} --revision {revision}{}", approver(*signed))
        }
        Step::Reject(task) => format!("workflow reject {task} --by NAME --reason TEXT"),
        Step::Block(task) => format!("workflow block {task} --reason TEXT"),
        Step::Inbox => "workflow inbox".into(),
        Step::Show(task) => format!("review show {task}"),
        Step::Comment(task) => format!("review comment {task} --by NAME TEXT"),
        Step::Reply(task, number) => format!("review reply {task} {number} TEXT"),
        Step::Accept { task, snapshot } => {
            format!("review accept {task} --snapshot {snapshot} --by NAME")
        }
        Step::Start(task) => format!("workflow start {task}"),
        Step::Validate(task) => format!("workflow validate {task}"),
        Step::Finish(task, answers) => format!("workflow finish {task}{}", answering(answers)),
        Step::Waive(task) => {
            format!(
                "workflow close {task} --status done --accept-risk REASON --accept-risk-by NAME"
            )
        }
        Step::Status(Some(task)) => format!("workflow status {task}"),
        Step::Status(None) => "workflow status".into(),
        Step::Review(task) => format!("review blindspots {task}"),
        Step::CompileBriefing(task) => format!("recall compile --task {task} --file PATH"),
        Step::Verify(Some(task)) => format!("verify --task-id={task}"),
        Step::Verify(None) => "verify".into(),

        Step::Run(task) => format!("workflow run {}", task_or_blank(task.as_ref())),
        Step::RestartRun(task) => {
            format!("workflow run {} --restart", task_or_blank(task.as_ref()))
        }
        Step::ApproveSolver { task, signed } => {
            format!("workflow solver approve {task}{}", approver(*signed))
        }
        Step::AnswerRun(task) => format!("workflow answer {task} TEXT"),
        Step::RunLog(task) => format!("workflow log {task}"),
        Step::ListSolvers => "workflow solver list".into(),

        Step::ListSessions => "session list".into(),
        Step::StartSession { task } => format!("session start --task {}", shell_word(task)),
        Step::DropSession { session } => {
            format!("session close {} --status dropped", shell_word(session))
        }
        Step::CreateBrief { session } => format!("session brief create {}", shell_word(session)),
        Step::ReviseBrief { session } => format!("session brief revise {}", shell_word(session)),

        Step::ShowBoard => "board render".into(),
        Step::ShowCard { card } => format!("board card show {card}"),
        Step::RestoreCard { card } => format!("board card restore {card}"),
        Step::ReleaseCard { card, by } => {
            format!("board card release {card} --by {}", shell_word(by))
        }

        Step::BuildMap => "map build".into(),
        Step::RefreshMap => "map refresh".into(),
        Step::SummarizeMap => "map summary".into(),
        Step::QueryMap { name } => format!("map query {}", word_or(name.as_deref(), "NAME")),

        Step::Edit => "edit".into(),
        Step::VerifyEdit { bundle } => {
            format!("edit verify --bundle={} --run-commands", shell_word(bundle))
        }
        Step::DiscardEdit(task) => {
            format!("edit discard {} --by NAME --reason TEXT", task_or_blank(task.as_ref()))
        }

        Step::ValidateLearning => "learn validate".into(),
        Step::ListLearning => "learn list --all".into(),
        Step::LearningBacklog => "learn backlog".into(),
        Step::ShowRecord { id } => format!("learn show {}", shell_word(id)),
        Step::Proposal { id, to } => moving(&word_or(id.as_deref(), "ID"), *to),
        Step::DropRule { id } => format!("learn rule-drop {} --by NAME", shell_word(id)),
        Step::ActivateConstraint { id } => format!("learn constraint-activate {}", shell_word(id)),

        Step::Scaffold => "init scaffold".into(),
        Step::SetUpHost { host } => {
            format!("init setup --agent {}", word_or(host.as_deref(), "NAME"))
        }
        Step::ValidateAssets { kind } => format!("init validate --kind {kind}"),
        Step::AddSigner => "init signer add NAME KEY".into(),
    }
}

fn approver(signed: bool) -> &'static str {
    if signed { " --by NAME --sign KEY" } else { " --by NAME" }
}

fn asking(ask: &Ask) -> String {
    match ask {
        Ask::Renewal => String::new(),
        Ask::NewBaseline => " --rebase".into(),
        Ask::Scope(paths) => options("--add-scope", paths),
        Ask::Kind(kind) => format!(" --kind {kind}"),
        Ask::ChangedTests(tests) => options("--changes-test", tests),
        Ask::Allow(allowance) => format!(" --allow {allowance}"),
    }
}

fn answering(Answers { by, learning, reason, outcomes }: &Answers) -> String {
    let learning = learning.map(|learning| match learning {
        Learning::Nothing => "none".to_owned(),
        other => other.to_string(),
    });
    [
        options("--by", by),
        options("--learning", &learning),
        options("--reason", reason),
        options("--outcome", outcomes),
    ]
    .concat()
}

fn moving(id: &str, to: ProposalMove) -> String {
    let (verb, more) = match to {
        ProposalMove::Approve => ("approve", ""),
        ProposalMove::Reject => ("reject", " --reason TEXT"),
        ProposalMove::Acknowledge => ("acknowledge", " --reason TEXT"),
    };
    format!("learn proposal-{verb} {id} --by NAME{more}")
}

/// ` --name VALUE` for each value.
fn options<'a>(name: &str, values: impl IntoIterator<Item = &'a String>) -> String {
    let words = values.into_iter().map(|value| [" ", name, " ", &shell_word(value)].concat());
    words.collect()
}

fn word_or(value: Option<&str>, blank: &str) -> String {
    shell_word(value.unwrap_or(blank)).into_owned()
}

fn task_or_blank(task: Option<&TaskId>) -> &str {
    task.map_or("TASK", TaskId::as_str)
}
