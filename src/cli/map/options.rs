//! The options of `map`. As in the PHP tool, every subcommand accepts all of them.

use camino::Utf8PathBuf;

use crate::map::{ContextLimits, Limits};

const BUILDING: &str = "Building";
const LISTS: &str = "Lists";
const CONTEXT: &str = "Context";

#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t)]
    pub(super) format: MapFormat,
    /// Take exactly this folder for the project
    #[arg(long, global = true, value_name = "DIR")]
    pub(super) root: Option<Utf8PathBuf>,
    /// The map to read [default: .agent-map/php-symbols.json]
    #[arg(long, global = true, value_name = "FILE")]
    pub(super) index: Option<Utf8PathBuf>,
    /// Answer from the map as it is, even if files have changed
    #[arg(long, global = true)]
    pub(super) no_refresh: bool,
    /// The branch that `changed` and `impact` compare with [default: main]
    #[arg(long, global = true, value_name = "REF")]
    pub(super) base: Option<String>,

    /// The folders and files to index, separated by commas [default: all]
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',', help_heading = BUILDING)]
    pub(super) paths: Vec<String>,
    /// Leave out the paths that match this PCRE, such as '~/Legacy/~i'; repeatable
    #[arg(long, global = true, value_name = "PATTERN", help_heading = BUILDING)]
    pub(super) exclude: Vec<String>,
    /// Folders to read only for their types, separated by commas
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',', help_heading = BUILDING)]
    pub(super) scan: Vec<String>,
    /// Where to write the map [default: --index]
    #[arg(long, global = true, value_name = "FILE", help_heading = BUILDING)]
    pub(super) out: Option<Utf8PathBuf>,
    /// Keep what the map holds outside --paths
    #[arg(long, global = true, help_heading = BUILDING)]
    pub(super) merge: bool,

    /// Entries in each list [default: 20; scope: 10; routes and references: all]
    #[arg(long, global = true, value_name = "N", value_parser = positive, help_heading = LISTS)]
    pub(super) limit: Option<usize>,
    /// Symbols for each file
    #[arg(long, global = true, value_name = "N", default_value_t = 10, value_parser = positive, help_heading = LISTS)]
    symbol_limit: usize,
    /// Methods for each symbol
    #[arg(long, global = true, value_name = "N", default_value_t = 10, help_heading = LISTS)]
    method_limit: usize,

    /// Bytes of source
    #[arg(long, global = true, value_name = "BYTES", default_value_t = ContextLimits::default().bytes, value_parser = positive, help_heading = CONTEXT)]
    context_budget: usize,
    /// Files to take source from
    #[arg(long, global = true, value_name = "N", default_value_t = ContextLimits::default().files, value_parser = positive, help_heading = CONTEXT)]
    max_files: usize,
    /// Callers outside tests
    #[arg(long, global = true, value_name = "N", default_value_t = ContextLimits::default().callers, help_heading = CONTEXT)]
    max_callers: usize,
    /// Methods that the target calls
    #[arg(long, global = true, value_name = "N", default_value_t = ContextLimits::default().callees, help_heading = CONTEXT)]
    max_callees: usize,
    /// Test methods
    #[arg(long, global = true, value_name = "N", default_value_t = ContextLimits::default().tests, help_heading = CONTEXT)]
    max_tests: usize,
    /// Types of the target's signature
    #[arg(long, global = true, value_name = "N", default_value_t = ContextLimits::default().type_definitions, help_heading = CONTEXT)]
    max_type_definitions: usize,

    #[arg(long, global = true, hide = true)]
    pub(super) semantic: bool,
    // Scripts written for the PHP tool pass these. They have no effect.
    #[arg(long = "database", global = true, hide = true)]
    _database: Option<String>,
    #[arg(long = "phpstan-config", global = true, hide = true)]
    _phpstan_config: Option<String>,
    #[arg(long = "phpstan-memory-limit", global = true, hide = true, value_parser = memory_limit)]
    _phpstan_memory_limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum MapFormat {
    #[default]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Toon,
    // These two are for `impact`.
    Paths,
    Mermaid,
}

impl Options {
    pub(super) fn limits(&self) -> Limits {
        Limits {
            entries: self.limit.unwrap_or(20),
            symbols: self.symbol_limit,
            methods: self.method_limit,
        }
    }

    pub(super) fn context_limits(&self) -> ContextLimits {
        ContextLimits {
            bytes: self.context_budget,
            files: self.max_files,
            callers: self.max_callers,
            callees: self.max_callees,
            tests: self.max_tests,
            type_definitions: self.max_type_definitions,
        }
    }
}

pub(super) fn positive(value: &str) -> Result<usize, &'static str> {
    value.parse().ok().filter(|&number| number > 0).ok_or("it must be a whole number, at least 1")
}

fn memory_limit(value: &str) -> Result<usize, &'static str> {
    positive(value.strip_suffix(['K', 'M', 'G', 'k', 'm', 'g']).unwrap_or(value))
        .map_err(|_| "write it like 512M")
}
