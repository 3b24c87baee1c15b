//! Having a model write a solver: at the start, and again when one breaks.

use super::critic::Review;
use super::program::Progress;
use super::{Engine, prompts};
use crate::base::{json, markdown};
use crate::runner::agent::{Ending, Flow, Halt};
use crate::runner::conversation::Conversation;
use crate::runner::solver::{self, Solver};
use crate::runner::tools::{Conclusion, Tool, Toolbox};
use crate::runner::trace::{Event, Span};

const DRAFT_ROUNDS: usize = 2;

impl Engine<'_> {
    /// Sizes the task, and proposes a solver. Says whether it is a new one, not the library's.
    pub(super) async fn generate(&mut self) -> Flow<bool> {
        let (agent, span) = (self.agent, Span::default().child("plan"));
        let prompt = async { Ok(prompts::sizing(&solver::list(agent.project)?)) };
        let prompt = agent.once(&span, "prompt", prompt).await?;
        let system = prompts::planner(&self.memory.task);
        let mut planner = Conversation::new(span.child("size"), "planner", system, prompt);
        let toolbox = Toolbox::new(Tool::READING.to_vec(), &self.memory);
        let plan = match agent.exchange(&mut planner, &toolbox).await? {
            Ending::Said(text) | Ending::Asked(text) => text,
            Ending::Concluded(_) | Ending::Stuck(_) => String::new(),
        };
        let size = labelled_word(&plan, "size")
            .filter(|size| ["simple", "complex"].contains(&size.as_str()));
        let size = size.unwrap_or_else(|| "moderate".into());
        self.is_complex = size == "complex";
        agent.note(&span, "size", Event::Note { text: format!("the task is {size}") }).await?;

        let from_library = async {
            let name = labelled_word(&plan, "solver").and_then(|name| name.parse().ok());
            let found = name.and_then(|name| solver::find(agent.project, &name).ok());
            Ok(found
                .filter(|found| !found.is_built_in() && found.check(&self.contract.brief).is_ok()))
        };
        if let Some(solver) = agent.once(&span, "library", from_library).await? {
            self.propose(&span, &solver, None).await?;
            return Ok(false);
        }
        self.draft(&span, "planner", &format!("The task is {size}. The plan:\n{plan}")).await?;
        Ok(true)
    }

    pub(super) async fn repair(
        &self,
        number: usize,
        broken: &Solver,
        progress: &Progress,
        why: &str,
    ) -> Flow<()> {
        let span = Span::default().child(format_args!("repair {number}"));
        self.agent.note(&span, "cause", Event::Note { text: why.into() }).await?;
        let situation = format!(
            "This solver broke, and needs a corrected version:\n{}The fault: {why}\n\
             These steps are finished, and will not run again if you keep them as they are: {}",
            markdown::fenced("json", &json::pretty(broken)?),
            progress.finished_names(),
        );
        self.draft(&span, "supervisor", &situation).await
    }

    /// A draft that the critic still objects to goes to the person, with the objection.
    async fn draft(&self, span: &Span, role: &str, situation: &str) -> Flow<()> {
        let (system, prompt) = (prompts::planner(&self.memory.task), prompts::drafting(situation));
        let mut author = Conversation::new(span.child("draft"), &self.role(role), system, prompt);
        let mut round = 0;
        loop {
            round += 1;
            let solver = self.submission(&mut author).await?;
            let work = format!("A solver:\n{}", markdown::fenced("json", &json::pretty(&solver)?));
            let review = Review { rubric: prompts::DRAFT_RUBRIC, work, evidence: &[] };
            match self.criticise(span.child(format_args!("critic {round}")), review).await? {
                Some(objection) if round < DRAFT_ROUNDS => {
                    author
                        .tell(format!("A reviewer objects: {objection}\nSubmit a better solver."));
                }
                objection => return self.propose(span, &solver, objection).await,
            }
        }
    }

    async fn submission(&self, author: &mut Conversation) -> Flow<Solver> {
        let toolbox = Toolbox::new([Tool::READING, &[Tool::DefineWorkflow]].concat(), &self.memory);
        for _ in 0..DRAFT_ROUNDS {
            if let Ending::Concluded(Conclusion::Solver(solver)) =
                self.agent.exchange(author, &toolbox).await?
            {
                return Ok(solver);
            }
            author.tell("No valid solver has been submitted. Call `define_workflow` with one now.");
        }
        Err(Halt::Failed("the model wrote no valid solver; `--solver direct` needs none".into()))
    }

    async fn propose(&self, span: &Span, solver: &Solver, objection: Option<String>) -> Flow<()> {
        let propose = async { Ok(self.folder.propose(self.agent.project, solver, objection)?) };
        self.agent.once(span, "proposed", propose).await
    }
}

/// The word after the last `label:` that starts a line, whatever Markdown is around it.
fn labelled_word(text: &str, label: &str) -> Option<String> {
    text.lines().rev().find_map(|line| {
        let (name, value) = line.split_once(':')?;
        let bare = |part: &str| part.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        (bare(name) == label).then(|| bare(bare(value).split(' ').next().unwrap_or_default()))
    })
}
