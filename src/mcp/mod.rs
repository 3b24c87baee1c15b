//! The workflow as tools of the Model Context Protocol, on standard input and output.
//!
//! Each tool calls the typed function behind a command. None approves or waives.

mod board;
mod findings;
mod input;
mod map;
mod tails;
mod tool;
mod workflow;

use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

pub(crate) use self::tails::Tails;
use self::tool::{Entry, Reply};
use crate::base::env;
use crate::base::project::Project;
use crate::hook;

/// Hosts give up on a call that has been silent for as little as 30 seconds.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const INSTRUCTIONS: &str = "Every change needs a task that a person approved. Start with `status`.";

/// Serves until the client closes standard input. `directory` is `-C`.
pub(crate) fn serve(directory: Option<Utf8PathBuf>) -> Result<()> {
    let tools = vec![
        Entry::of::<workflow::Status>(),
        Entry::of::<workflow::Context>(),
        Entry::of::<board::Cards>(),
        Entry::of::<map::Ask>(),
        Entry::of::<workflow::Plan>(),
        Entry::of::<workflow::Amend>(),
        Entry::of::<workflow::Note>(),
        Entry::of::<workflow::Validate>(),
        Entry::of::<workflow::Finish>(),
        Entry::of::<workflow::Answer>(),
        Entry::of::<workflow::Block>(),
        Entry::of::<findings::List>(),
        Entry::of::<findings::Record>(),
    ];
    let server = Server { directory, tools, turn: tokio::sync::Mutex::default() };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        match server.serve((input::messages(), tokio::io::stdout())).await {
            Ok(running) => running.waiting().await.map(drop).context("the MCP server failed"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the MCP client did not open a session"),
        }
    })
}

struct Server {
    directory: Option<Utf8PathBuf>,
    tools: Vec<Entry>,
    /// Calls run in the order in which they came, so each sees what the last one wrote.
    turn: tokio::sync::Mutex<()>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agent-loop", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|it| it.listed.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.listed.name == request.name) else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{}`", request.name),
                None,
            ));
        };
        let arguments = request.arguments.unwrap_or_default();
        let reply = with_progress(&context, self.call_in_turn(tool, arguments, &context)).await?;
        let blocks = vec![ContentBlock::text(reply.bounded())];
        Ok(if reply.ok { CallToolResult::success(blocks) } else { CallToolResult::error(blocks) }
            .into())
    }
}

impl Server {
    async fn call_in_turn(
        &self,
        tool: &Entry,
        arguments: rmcp::model::JsonObject,
        context: &RequestContext<RoleServer>,
    ) -> Result<Reply, ErrorData> {
        let _turn = self.turn.lock().await;
        if context.ct.is_cancelled() {
            return Err(ErrorData::internal_error("the call was cancelled", None));
        }
        let (call, directory, workspaces) =
            (tool.call, self.directory.clone(), workspaces(context));
        let work = move || match open(directory.as_deref(), workspaces) {
            Ok(project) => call(&project, arguments)
                .unwrap_or_else(|error| Reply::failure(project.describe(&error))),
            Err(error) => Reply::failure(format!("{error:#}")),
        };
        let reply = tokio::task::spawn_blocking(work).await;
        reply.map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

/// Awaits `work`, and meanwhile reports the seconds that have passed to a client that asked for it.
async fn with_progress<T>(
    context: &RequestContext<RoleServer>,
    work: impl Future<Output = T>,
) -> T {
    let Some(token) = context.meta.get_progress_token() else { return work.await };
    let (mut work, mut waited) = (std::pin::pin!(work), Duration::ZERO);
    loop {
        if let Ok(result) = tokio::time::timeout(PROGRESS_INTERVAL, &mut work).await {
            return result;
        }
        waited += PROGRESS_INTERVAL;
        if !context.ct.is_cancelled() {
            let progress = ProgressNotificationParam::new(token.clone(), waited.as_secs_f64());
            let message = format!("still working after {} s", waited.as_secs());
            let _ = context.peer.notify_progress(progress.with_message(message)).await;
        }
    }
}

/// The project is opened anew for each call, since its settings may have changed.
///
/// A host need not start its servers in the project, so what else it says is looked at too.
fn open(directory: Option<&Utf8Path>, workspaces: Vec<Utf8PathBuf>) -> Result<Project> {
    let mut project = Project::open(directory)?;
    let named = env::var("CLAUDE_PROJECT_DIR").map(Utf8PathBuf::from);
    if directory.is_none()
        && !hook::is_governed(&project.root)
        && let Some(other) = named.into_iter().chain(workspaces).find(|folder| folder.is_dir())
    {
        project = Project::open(Some(&other))?;
    }
    // Paths in arguments start at the root.
    Project::at(project.root.clone(), project.root)
}

/// Codex names its folders with each call.
fn workspaces(context: &RequestContext<RoleServer>) -> Vec<Utf8PathBuf> {
    let turn = context.meta.get("x-codex-turn-metadata");
    let folders = turn.and_then(|turn| turn["workspaces"].as_object());
    folders.into_iter().flat_map(|folders| folders.keys().map(Utf8PathBuf::from)).collect()
}
