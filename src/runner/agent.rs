//! The tool loop, and the durable, budgeted and traced steps that it is made of.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::join_all;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::backend::{Backend, Call, Fault, Listener, Message, Reply, Request, ToolSpec, Usage};
use super::budget::{Exhausted, Meter, millis_since};
use super::conversation::Conversation;
use super::journal::Journal;
use super::secrets::{self, HiddenFiles, Secrets};
use super::settings::Settings;
use super::solver::Proposal;
use super::tools::{Conclusion, Product, Shell, Toolbox};
use super::trace::{Event, Row, Span, Trace};
use crate::base::error::{ErrorKind, refusal};
use crate::base::ids::Actor;
use crate::base::process::SignalWatch;
use crate::base::project::Project;

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_mins(1);
const MAX_COMPACTIONS: usize = 8;
const SAME_RESULT_LIMIT: usize = 3;
const TURNS_UNSUPERVISED: usize = 50;
const QUESTION_MARK: &str = "[question]";

/// Where a run is watched, and where its person is asked. `None` means that nobody answers now.
pub(crate) trait Frontend {
    fn show(&self, row: &Row);
    /// A piece of the reply that is being written.
    fn stream(&self, _text: &str) {}
    fn answer(&self, question: &Question) -> Option<String>;
    /// The name of the person who approves.
    fn approve(&self, _proposal: &Proposal) -> Option<Actor> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) text: String,
    /// The tool that needs a yes or a no, if that is what is asked.
    pub(crate) tool: Option<String>,
    pub(super) span: Span,
}

/// Why the engine stops short of done.
#[derive(Debug)]
pub(super) enum Halt {
    Interrupted,
    Spent(Exhausted),
    NeedsAnswer(Question),
    NeedsApproval,
    /// The solver cannot go on as it is written.
    Broken(String),
    Failed(String),
    /// An error of the provider or this machine, never a fault of the solver.
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}

pub(super) type Flow<T> = Result<T, Halt>;

/// How an exchange ended.
pub(super) enum Ending {
    Said(String),
    Concluded(Conclusion),
    Asked(String),
    /// It goes in circles, or on and on.
    Stuck(String),
}

pub(super) struct Agent<'a> {
    pub(super) project: &'a Project,
    pub(super) settings: &'a Settings,
    pub(super) frontend: &'a dyn Frontend,
    pub(super) hidden: HiddenFiles,
    /// The keys in the settings, and the other secrets that were there when this start or turn began.
    pub(super) secrets: Secrets,
    pub(super) shell: Shell,
    pub(super) meter: Meter,
    pub(super) signals: SignalWatch,
    backend: Backend<'a>,
    journal: Journal,
    trace: Trace,
}

#[derive(Serialize, Deserialize)]
struct Turn {
    /// How often the history had to be shortened first.
    compactions: usize,
    reply: Reply,
}

impl<'a> Agent<'a> {
    pub(super) fn new(
        project: &'a Project,
        settings: &'a Settings,
        frontend: &'a dyn Frontend,
        shell: Shell,
        meter: Meter,
        (mut journal, trace): (Journal, Trace),
    ) -> Result<Self> {
        if let Some(file) = journal.spent_file.take() {
            meter.save_to(file);
        }
        let (hidden, secrets) = secrets::find(project, settings)?;
        let backend = Backend::new(project, settings, secrets.clone())?;
        let signals = SignalWatch::begin();
        Ok(Self {
            project,
            settings,
            frontend,
            hidden,
            secrets,
            shell,
            meter,
            signals,
            backend,
            journal,
            trace,
        })
    }

    /// The result of `effect`, which only runs if no earlier start has finished it.
    pub(super) async fn once<T: Serialize + DeserializeOwned>(
        &self,
        span: &Span,
        label: &str,
        effect: impl Future<Output = Flow<T>>,
    ) -> Flow<T> {
        let key = span.key(label);
        if let Some(result) = self.journal.recall(&key)? {
            return Ok(result);
        }
        self.check_signals()?;
        let result = self.secrets.masked(&effect.await?)?;
        let masked = T::deserialize(&result).map_err(anyhow::Error::new)?;
        self.journal.record(key, result, self.meter.spent())?;
        Ok(masked)
    }

    /// Whether an earlier start came here too, and so was cut off in what follows.
    pub(super) fn was_begun(&self, span: &Span) -> Result<bool> {
        let key = span.key("begun");
        let begun = self.journal.recall::<bool>(&key)?.is_some();
        self.journal.record(key, true.into(), self.meter.spent())?;
        Ok(begun)
    }

    /// Traces and shows an event. Outside [`Self::once`], each resume would repeat it.
    pub(super) fn emit(&self, span: &Span, event: &Event) {
        let masked = self.secrets.masked(event);
        if let Some(event) = masked.ok().and_then(|masked| Event::deserialize(&masked).ok()) {
            self.frontend.show(&self.trace.add(self.project.now(), span, event));
        }
    }

    pub(super) async fn note(&self, span: &Span, label: &str, event: Event) -> Flow<()> {
        let emit = async {
            self.emit(span, &event);
            Ok(())
        };
        self.once(span, label, emit).await
    }

    /// The person's answer. With nobody there the run parks, and `workflow answer` records it.
    pub(super) async fn ask(&self, span: &Span, text: &str, tool: Option<&str>) -> Flow<String> {
        let text = self.secrets.mask(text);
        self.note(span, "question", Event::Question { text: text.clone() }).await?;
        let question = Question { text, tool: tool.map(String::from), span: span.clone() };
        let ask = async {
            let answer = self.meter.pause(|| self.frontend.answer(&question));
            let text = answer.ok_or(Halt::NeedsAnswer(question))?;
            self.emit(span, &Event::Answer { by: "person".into(), text: text.clone() });
            Ok(text)
        };
        self.once(span, Question::ANSWER, ask).await
    }

    /// Lets the model call tools until it ends its turn. No call is left without its result.
    pub(super) async fn exchange(
        &self,
        conversation: &mut Conversation,
        toolbox: &Toolbox<'_>,
    ) -> Flow<Ending> {
        let specs = toolbox.specs();
        let mut seen = FxHashMap::<String, usize>::default();
        let mut edits = FxHashSet::default();
        let mut repeats = |what: String| {
            let times = seen.entry(what).or_default();
            *times += 1;
            *times >= SAME_RESULT_LIMIT
        };
        for _ in 0..TURNS_UNSUPERVISED {
            let (span, reply) = self.turn(conversation, &specs).await?;
            if reply.is_cut {
                if repeats("cut".into()) {
                    return Ok(Ending::Stuck("its replies keep hitting the output limit".into()));
                }
                conversation.tell("Your reply hit the output limit, and no call in it ran. Go on in smaller pieces.");
                continue;
            }
            if reply.calls.is_empty() {
                return Ok(match reply.text.trim_end().strip_suffix(QUESTION_MARK) {
                    Some(question) => Ending::Asked(question.trim().into()),
                    None => Ending::Said(reply.text),
                });
            }
            let mut ending = None;
            let numbered: Vec<_> = reply.calls.iter().zip(1..).collect();
            for batch in numbered.chunk_by(|a, b| toolbox.overlaps(a.0) && toolbox.overlaps(b.0)) {
                let calls = batch.iter().map(|(call, number)| {
                    toolbox.call(self, span.child(format_args!("call {number}")), call)
                });
                for ((call, _), outcome) in batch.iter().zip(join_all(calls).await) {
                    let outcome = outcome?;
                    if toolbox.has_edited(call, &outcome) {
                        edits.insert(call.arguments.clone());
                    }
                    // A submission that keeps being refused is a loop, however it is reworded.
                    // Looking again after each new edit is none.
                    let is_loop =
                        repeats(if specs.iter().any(|s| s.concludes && s.name == call.name) {
                            call.name.clone()
                        } else {
                            let Call { name, arguments, .. } = call;
                            format!("{} {name} {arguments} {}", edits.len(), outcome.text)
                        });
                    conversation.messages.push(outcome.message_for(call));
                    match outcome.product {
                        Some(Product::Conclusion(found)) => ending = Some(Ending::Concluded(found)),
                        Some(Product::Artifact(artifact)) if !is_loop => {
                            conversation.artifacts.retain(|old| old.label != artifact.label);
                            conversation.artifacts.push(artifact);
                        }
                        _ if is_loop && ending.is_none() => {
                            ending = Some(Ending::Stuck(format!(
                                "it is in a loop: `{}` gave the same result {SAME_RESULT_LIMIT} times",
                                call.name
                            )));
                        }
                        _ => {}
                    }
                }
            }
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
        Ok(Ending::Stuck(format!("it has taken {TURNS_UNSUPERVISED} turns and is not finished")))
    }

    /// Gets one reply, and adds it to the conversation.
    pub(super) async fn turn(
        &self,
        conversation: &mut Conversation,
        tools: &[ToolSpec],
    ) -> Flow<(Span, Reply)> {
        conversation.turns += 1;
        let span = conversation.span.child(format_args!("turn {}", conversation.turns));
        let turn = self.once(&span, "reply", self.request(&span, conversation, tools)).await?;
        for _ in 0..turn.compactions {
            conversation.compact();
        }
        conversation.messages.push(Message::Model(turn.reply.clone()));
        Ok((span, turn.reply))
    }

    async fn request(&self, span: &Span, asked: &Conversation, tools: &[ToolSpec]) -> Flow<Turn> {
        self.check_limits()?;
        let (role, model) = (asked.role.as_str(), self.settings.model(&asked.role));
        self.emit(
            span,
            &Event::Prompt { role: role.into(), model: model.into(), text: asked.latest_prompt() },
        );
        let mut conversation = std::borrow::Cow::Borrowed(asked);
        let (started, mut attempt, mut compactions) = (Instant::now(), 1, 0);
        loop {
            let (system, messages) = (&conversation.system, &conversation.messages);
            let max_tokens = self.settings.project.reply_tokens;
            let request = Request { role, model, system, messages, tools, max_tokens };
            let (cause, wait) = match self.attempt(&request).await? {
                Ok(reply) => {
                    let (text, usage, ms) =
                        (reply.text.clone(), reply.usage, millis_since(started));
                    self.emit(span, &Event::Reply { text, usage, ms });
                    return Ok(Turn { compactions, reply });
                }
                Err(Fault::Overflow) => {
                    compactions += 1;
                    if compactions > MAX_COMPACTIONS || !conversation.to_mut().compact() {
                        let hint = "choose a model with a larger context, or raise the server's";
                        return Err(refusal(
                            ErrorKind::OverLimit,
                            "the prompt does not fit the model's context",
                            hint,
                        )
                        .into());
                    }
                    ("the context is full, so the history is shortened".into(), Duration::ZERO)
                }
                Err(Fault::Final { cause, hint }) => {
                    self.check_time()?;
                    return Err(refusal(ErrorKind::External, cause, hint).into());
                }
                Err(Fault::Transient { cause, wait }) => {
                    let wait = pause_before_retry(&cause, attempt, wait)?;
                    attempt += 1;
                    (cause, wait)
                }
            };
            self.check_limits()?;
            let wait_ms = wait.as_millis().try_into().unwrap_or(u64::MAX);
            self.emit(span, &Event::Retry { cause, wait_ms });
            watched(tokio::time::sleep(wait), || self.check_time()).await?;
        }
    }

    /// Sends the request once, and books its cost however it ends.
    async fn attempt(&self, request: &Request<'_>) -> Flow<Result<Reply, Fault>> {
        let listener = Listener {
            text: &|text| self.frontend.stream(text),
            cost: &|usage: Usage| self.meter.set_pending(usage.total()),
        };
        let reply = self.backend.complete(request, self.meter.time_left(), &listener);
        let ended = watched(reply, || self.check_time()).await;
        let reply = ended.as_ref().ok().and_then(|reply| reply.as_ref().ok());
        self.meter.book_request(reply.map(|reply| reply.usage.total()));
        ended
    }

    pub(super) fn check_signals(&self) -> Flow<()> {
        if self.signals.raised() { Err(Halt::Interrupted) } else { Ok(()) }
    }

    /// Checks the time alone, before work that costs no more tokens.
    pub(super) fn check_time(&self) -> Flow<()> {
        self.check_signals()?;
        self.meter.out_of_time().map_or(Ok(()), |limit| Err(Halt::Spent(limit)))
    }

    pub(super) fn check_limits(&self) -> Flow<()> {
        self.check_signals()?;
        self.meter.exhausted().map_or(Ok(()), |limit| Err(Halt::Spent(limit)))
    }
}

/// Awaits `work`, but gives it up as soon as `check` fails.
pub(super) async fn watched<T>(
    work: impl Future<Output = T>,
    check: impl Fn() -> Flow<()>,
) -> Flow<T> {
    let mut work = std::pin::pin!(work);
    loop {
        match tokio::time::timeout(Duration::from_millis(50), &mut work).await {
            Ok(result) => return Ok(result),
            Err(_) => check()?,
        }
    }
}

impl Question {
    /// The label under which the journal keeps the answer.
    pub(super) const ANSWER: &str = "answer";
}

/// What the server asked for, or else a doubling wait with up to a quarter of jitter.
fn pause_before_retry(cause: &str, attempt: u32, asked: Option<Duration>) -> Result<Duration> {
    match asked {
        Some(wait) if wait > LONGEST_WAIT => Err(refusal(
            ErrorKind::External,
            cause,
            format!("the server asks for a pause of {} s", wait.as_secs()),
        )),
        _ if attempt >= ATTEMPTS => Err(refusal(
            ErrorKind::External,
            format!("{cause} ({ATTEMPTS} attempts)"),
            "check AGENT_LOOP_BASE_URL and that the server is up",
        )),
        Some(wait) => Ok(wait),
        None => Ok((FIRST_WAIT * (1 << (attempt - 1))).mul_f64(1.0 + fastrand::f64() / 4.0)),
    }
}

/// Runs `work` to its end on a runtime of its own.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A read that has timed out may never return.
    runtime.shutdown_background();
    Ok(result)
}
