//! What a person or an agent can do next, as data. `ui::spell` turns it into a command line.

use serde::Serialize;

use super::ids::TaskId;
use super::json::display_as_json_name;
use super::record::Learning;

/// A value that is `None`, or that has no field here, is spelled as a word in capitals to fill in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Plan { task: TaskId, by: Option<String> },
    Amend(TaskId, Ask),
    Approve { task: TaskId, signed: bool },
    ApproveRevision { task: TaskId, revision: u32, signed: bool },
    Reject(TaskId),
    Block(TaskId),
    Inbox,
    Show(TaskId),
    Comment(TaskId),
    Reply(TaskId, usize),
    Accept { task: TaskId, snapshot: String },
    Start(TaskId),
    Validate(TaskId),
    Finish(TaskId, Answers),
    Waive(TaskId),
    Status(Option<TaskId>),
    Review(TaskId),
    CompileBriefing(TaskId),
    Verify(Option<TaskId>),

    Run(Option<TaskId>),
    RestartRun(Option<TaskId>),
    ApproveSolver { task: TaskId, signed: bool },
    AnswerRun(TaskId),
    RunLog(TaskId),
    ListSolvers,

    ListSessions,
    StartSession { task: String },
    DropSession { session: String },
    CreateBrief { session: String },
    ReviseBrief { session: String },

    ShowBoard,
    ShowCard { card: String },
    RestoreCard { card: String },
    ReleaseCard { card: String, by: String },

    BuildMap,
    RefreshMap,
    SummarizeMap,
    QueryMap { name: Option<String> },

    Edit,
    VerifyEdit { bundle: String },
    DiscardEdit(Option<TaskId>),

    ValidateLearning,
    ListLearning,
    LearningBacklog,
    ShowRecord { id: String },
    Proposal { id: Option<String>, to: ProposalMove },
    ActivateConstraint { id: String },
    DropRule { id: String },

    Scaffold,
    SetUpHost { host: Option<String> },
    ValidateAssets { kind: String },
    AddSigner,
}

/// The one step that moves a task forward, and who has to take it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Next {
    pub(crate) actor: Role,
    pub(crate) command: Step,
    /// Work that no command can do, and that has to come before this one.
    pub(crate) first: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Agent,
    Human,
}
display_as_json_name!(Role);

impl Next {
    pub(crate) fn agent(command: Step) -> Self {
        Self { actor: Role::Agent, command, first: None }
    }

    pub(crate) fn human(command: Step) -> Self {
        Self { actor: Role::Human, command, first: None }
    }

    pub(crate) fn after(self, work: impl Into<String>) -> Self {
        Self { first: Some(work.into()), ..self }
    }
}

/// What an amendment asks a person for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ask {
    /// The same brief, approved anew.
    Renewal,
    NewBaseline,
    /// Paths as they must be typed in the working directory.
    Scope(Vec<String>),
    /// An allowance, by its name.
    Allow(String),
    /// A kind of task, by its name.
    Kind(String),
    /// Leave to change or drop these tests.
    ChangedTests(Vec<String>),
}

/// What `finish` is told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Answers {
    /// Only where there is no default name.
    pub(crate) by: Option<String>,
    pub(crate) learning: Option<Learning>,
    pub(crate) reason: Option<String>,
    /// Each as `ID=OUTCOME`.
    pub(crate) outcomes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProposalMove {
    Approve,
    Reject,
    Acknowledge,
}
