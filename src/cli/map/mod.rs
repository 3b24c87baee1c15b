//! `agent-loop map`

mod ask;
mod build;
mod options;
mod output;

use anyhow::Result;

use self::options::Options;
use self::output::Session;
pub(super) use self::output::with_progress;
use super::{Exit, Start, non_blank};
use crate::ui::Ui;
use crate::ui::map as render;

/// Index the project's PHP, and ask who declares, calls and tests what
///
/// Needs no PHP. After the first build, every question refreshes the map by itself.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop map build
  agent-loop map callers 'Cart::subtotal'
  agent-loop map impact --format paths | xargs -r vendor/bin/phpunit")]
pub(super) struct MapArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Index the project, or the part of it that --paths and --exclude select
    #[command(
        after_help = "Example:\n  agent-loop map build --paths src,tests --exclude '~/Legacy/~i'"
    )]
    Build,
    /// Take in new, changed and deleted files, within the scope of the build
    #[command(after_help = "Example:\n  agent-loop map refresh")]
    Refresh,
    /// List the files that differ from the map; exits 1 if there are any
    #[command(after_help = "Example:\n  agent-loop map stale")]
    Stale,
    /// Count symbols by kind, and name the largest namespaces and folders
    #[command(after_help = "Example:\n  agent-loop map summary")]
    Summary,
    /// Show the map's size and its largest files
    #[command(after_help = "Example:\n  agent-loop map stats --limit 5")]
    Stats,
    /// Find files by path, or by the name of a symbol or member
    #[command(after_help = "Example:\n  agent-loop map query subtotal")]
    Query(Term),
    /// Like query, with likely tests, namespace neighbours and mentions
    #[command(after_help = "Example:\n  agent-loop map related CheckoutService")]
    Related(Term),
    /// Show the symbols of one file
    #[command(after_help = "Example:\n  agent-loop map file src/Cart.php")]
    File {
        #[arg(value_parser = non_blank)]
        path: String,
    },
    /// Show the symbols of the PHP files that differ from the base branch
    #[command(after_help = "Example:\n  agent-loop map changed --base origin/main")]
    Changed,
    /// List the calls of a method or function; exits 1 if there are none
    #[command(after_help = "Example:\n  agent-loop map callers 'Cart::subtotal'")]
    Callers(Routine),
    /// List the calls inside a method or function; exits 1 if there are none
    #[command(after_help = "Example:\n  agent-loop map callees 'Cart::subtotal'")]
    Callees(Routine),
    /// List every line that names a class: all that a rename would have to touch
    #[command(after_help = "Example:\n  agent-loop map references 'Shop\\Cart'")]
    References {
        /// A class, interface, trait or enum, by its short or full name
        #[arg(value_parser = non_blank)]
        class: String,
    },
    /// List the routes of a Laravel, Symfony or WordPress project; exits 1 if there are none
    #[command(after_help = "Example:\n  agent-loop map routes checkout")]
    Routes {
        /// Only those whose path, name or action holds this
        term: Option<String>,
    },
    /// List the calls, SQL tables and templates inside one symbol
    #[command(after_help = "Example:\n  agent-loop map scope 'OrderExport::run'")]
    Scope {
        /// Class::method, a function or a class
        #[arg(value_parser = non_blank)]
        name: String,
    },
    /// Print the source needed to edit a method: itself, its contracts, callers, tests and callees
    #[command(
        after_help = "Example:\n  agent-loop map context 'Cart::subtotal' --context-budget 20000"
    )]
    Context(Routine),
    /// Show what the branch's changes, or one symbol, can break, and the tests that reach them
    #[command(after_help = "Example:
  agent-loop map impact --base origin/main
  agent-loop map impact 'Cart::subtotal' --format mermaid
  agent-loop map impact --format paths | xargs -r vendor/bin/phpunit")]
    Impact {
        /// Class::method, a function, a class or a file [default: all that differs from --base]
        #[arg(value_parser = non_blank)]
        symbol: Option<String>,
        /// How many steps of callers to list. Tests are found at any depth
        #[arg(long, value_name = "N", default_value_t = 2)]
        depth: usize,
    },
    /// Print the most used signatures that fit a budget
    #[command(after_help = "Example:\n  agent-loop map outline --budget 4000 src/Cart")]
    Outline {
        /// Files, folders or globs [default: all]
        #[arg(value_name = "PATH")]
        within: Vec<String>,
        /// The most bytes that the text form may take
        #[arg(long, value_name = "BYTES", default_value_t = 8000, value_parser = options::positive)]
        budget: usize,
    },
    /// Rank code by the words in it
    #[command(after_help = "Example:\n  agent-loop map search 'quantity must be positive'")]
    Search {
        #[arg(value_parser = non_blank)]
        text: String,
    },
    /// Check that search is ready. It reads the map and the source, and has no index of its own
    #[command(after_help = "Example:\n  agent-loop map search-index doctor")]
    SearchIndex {
        #[arg(value_parser = ["build", "refresh", "doctor"], default_value = "build")]
        action: String,
    },
    /// Check the syntax, with `php -l` or else tree-sitter; exits 1 on an error
    #[command(after_help = "Example:\n  agent-loop map lint src/Cart.php tests")]
    Lint {
        /// Files or folders [default: all]
        #[arg(value_name = "PATH")]
        files: Vec<String>,
    },
    /// Print the whole map as JSON, in the shape of the PHP tool's index
    #[command(after_help = "Example:\n  agent-loop map export > map.json")]
    Export,
}

#[derive(Debug, clap::Args)]
struct Term {
    /// Part of a name; case and separators do not matter
    #[arg(value_parser = non_blank)]
    term: String,
}

#[derive(Debug, clap::Args)]
struct Routine {
    /// Class::method or a function, by its short or full name
    #[arg(value_parser = non_blank)]
    target: String,
}

pub(super) fn run(
    ui: &mut Ui,
    start: &Start,
    MapArgs { command, options }: &MapArgs,
) -> Result<Exit> {
    let session = &Session::begin(ui, start, options)?;
    session.check_format(matches!(command, Command::Impact { .. }))?;
    match command {
        Command::Build => build::build(session),
        Command::Refresh => build::refresh(session),
        Command::Stale => build::stale(session),
        Command::SearchIndex { .. } => build::search_index(session),
        Command::Export => build::export(session),
        Command::Lint { files } => build::lint(session, files),
        Command::Summary => ask::summary(session),
        Command::Stats => ask::stats(session),
        Command::Query(Term { term }) => ask::query(session, term),
        Command::Related(Term { term }) => ask::related(session, term),
        Command::File { path } => ask::file(session, path),
        Command::Changed => ask::changed(session),
        Command::Callers(Routine { target }) => ask::callers(session, target),
        Command::Callees(Routine { target }) => ask::callees(session, target),
        Command::References { class } => ask::references(session, class),
        Command::Routes { term } => ask::routes(session, term.as_deref().unwrap_or_default()),
        Command::Scope { name } => ask::scope(session, name),
        Command::Context(Routine { target }) => ask::context(session, target),
        Command::Impact { symbol, depth } => ask::impact(session, symbol.as_deref(), *depth),
        Command::Outline { within, budget } => ask::outline(session, within, *budget),
        Command::Search { text } => ask::search(session, text),
    }
}
