//! The tools by name, with the arguments that each takes. Doc comments here are what the model reads.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::json::display_as_json_name;
use crate::runner::backend::ToolSpec;
use crate::runner::solver::{Output, Solver};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tool {
    ReadFile,
    ListFiles,
    Map,
    Recall,
    WriteFile,
    EditFile,
    Bash,
    Artifact,
    Done,
    DefineWorkflow,
    Replay,
    Verdict,
    CurrentDate,
    Schedule,
    PhpEval,
}
display_as_json_name!(Tool);

impl Tool {
    /// They change nothing, so one turn's calls of them may overlap.
    pub(in crate::runner) const READING: &[Self] =
        &[Self::ReadFile, Self::ListFiles, Self::Map, Self::Recall];
    pub(in crate::runner) const CHANGING: &[Self] = &[Self::WriteFile, Self::EditFile, Self::Bash];

    /// All that a solver may give to a step. `done` is given to each.
    pub(in crate::runner) fn for_steps() -> Vec<Self> {
        [Self::READING, Self::CHANGING, &[Self::Artifact]].concat()
    }

    pub(super) fn spec(self) -> ToolSpec {
        let (description, schema) = match self {
            Self::ReadFile => ("Read a text file of the project.", schema::<ReadFile>()),
            Self::ListFiles => ("List one folder, with file sizes.", schema::<ListFiles>()),
            Self::Map => {
                ("Ask the map of the project's PHP symbols and calls.", schema::<AskMap>())
            }
            Self::Recall => {
                ("Look up the task, or what happened earlier in this run.", schema::<Recall>())
            }
            Self::WriteFile => ("Create or replace a file in the scope.", schema::<WriteFile>()),
            Self::EditFile => {
                ("Replace one exact piece of a file in the scope.", schema::<EditFile>())
            }
            Self::Bash => (
                "Run a shell command in the project root. It has no network, and can write only to \
                 $TMPDIR and to files and folders of the scope that exist. It cannot change modes. \
                 Edit with the file tools.",
                schema::<Bash>(),
            ),
            Self::Artifact => (
                "Record something for the critic and for later steps. Give one of text, file and command.",
                schema::<NewArtifact>(),
            ),
            Self::Done => (
                "End this step. After the last step the task's gates are checked, and only they decide.",
                schema::<Done>(),
            ),
            Self::DefineWorkflow => {
                ("Submit a solver, which is then validated.", schema::<Solver>())
            }
            Self::Replay => ("Run a recorded evidence command again.", schema::<Replay>()),
            Self::CurrentDate => ("Tell the date and time.", schema::<CurrentDate>()),
            Self::Schedule => ("Remind the person of something later, once.", schema::<Schedule>()),
            Self::PhpEval => {
                ("Evaluate one PHP expression, which can write nothing.", schema::<PhpEval>())
            }
            Self::Verdict => ("Give your judgement.", schema::<Verdict>()),
        };
        let concludes = matches!(self, Self::Done | Self::DefineWorkflow | Self::Verdict);
        ToolSpec { name: self.to_string(), description, schema, concludes }
    }
}

/// Self-contained, as not every server follows references.
fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadFile {
    /// From the project root.
    pub(super) path: String,
    /// Counted from 1.
    pub(super) first_line: Option<usize>,
    pub(super) last_line: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListFiles {
    /// From the project root, which is the default.
    pub(super) path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AskMap {
    /// search takes words, symbol and related a name, file a path; the others take `Class::method`.
    /// context gives its source with callers and tests, impact what a change to it reaches.
    pub(super) what: MapQuery,
    pub(super) query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum MapQuery {
    Search,
    Symbol,
    Related,
    File,
    Callers,
    Callees,
    Context,
    Impact,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteFile {
    pub(super) path: String,
    pub(super) content: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditFile {
    pub(super) path: String,
    /// Must occur exactly once.
    pub(super) old: String,
    pub(super) new: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Bash {
    pub(super) command: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Recall {
    pub(super) what: Topic,
    /// Of the step, tool or artifact; all of them if left out.
    pub(super) name: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Topic {
    Task,
    Workflow,
    Step,
    Tool,
    Artifacts,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct NewArtifact {
    pub(super) label: String,
    /// A claim of yours, which proves nothing.
    pub(super) text: Option<String>,
    /// A file, whose content is kept.
    pub(super) file: Option<String>,
    /// Evidence: the engine runs it, and keeps its output and exit code. Needs the bash tool.
    pub(super) command: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Replay {
    pub(super) label: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CurrentDate {
    /// Such as `Europe/Berlin`. The default is this machine's.
    pub(super) timezone: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Schedule {
    pub(super) after_seconds: u32,
    pub(super) message: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct PhpEval {
    pub(super) code: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(in crate::runner) struct Done {
    /// What you did and found.
    pub(in crate::runner) summary: String,
    /// The values that the step is asked for, by name.
    pub(in crate::runner) outputs: BTreeMap<String, Output>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(in crate::runner) struct Verdict {
    pub(in crate::runner) verdict: Judgement,
    /// Unless you accept: the rule of the rubric, and what you observed against it.
    #[serde(default)]
    pub(in crate::runner) reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::runner) enum Judgement {
    Accept,
    Reject,
    CannotVerify,
}
