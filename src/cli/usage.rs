//! Command lines that run no command: requests for help, and mistakes.

use std::ffi::OsString;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};

use super::{Cli, Exit, board};
use crate::base::error::{self, refusal};
use crate::base::text;
use crate::ui::{Format, Ui};

pub(super) fn explain(ui: &mut Ui, error: &clap::Error, mut args: Vec<OsString>) -> Result<Exit> {
    let rendered = error.render().to_string();
    if !error.use_stderr() {
        // A closed pipe is the only way for this to fail.
        let _ = error.print();
        return Ok(Exit::SUCCESS);
    }
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        ui.text(|page| page.block(&rendered))?;
        return Ok(Exit::SUCCESS);
    }
    // Clap offers `help` only where there are subcommands.
    if let Some(last) = args.last_mut().filter(|last| *last == "help") {
        *last = "--help".into();
        if let Err(help) = Cli::parse_words(&args) {
            return explain(ui, &help, args);
        }
    }

    let words: Vec<_> = args.iter().skip(1).map(|arg| arg.to_string_lossy()).collect();
    let words: Vec<&str> =
        words.iter().map(AsRef::as_ref).take_while(|word| *word != "--").collect();
    let wants_json =
        words.contains(&"--format=json") || words.windows(2).any(|w| w == ["--format", "json"]);
    let in_board = matches!(command_of(&words), Some("board" | "board:verify"));
    if wants_json {
        ui.use_format(Format::Json);
        let summary = rendered.split("\n\n").next().unwrap_or_default();
        let usage = error.get(ContextKind::Usage).map(ToString::to_string);
        let problem = refusal(
            error::ErrorKind::Usage,
            text::one_line(summary.trim_start_matches("error: ")),
            usage.unwrap_or_else(|| "run the command with --help".into()),
        );
        if in_board { board::report_usage_error(ui, &problem) } else { ui.error(&problem) }
    } else {
        ui.aside(|page| page.block(&rendered));
    }
    // On the board, 2 means "no such card".
    Ok(if in_board { Exit::FAILURE } else { Exit::USAGE })
}

/// The first word that is not `-C` or its value.
fn command_of<'a>(words: &[&'a str]) -> Option<&'a str> {
    match words {
        ["-C", _, rest @ ..] => command_of(rest),
        [flag, rest @ ..] if flag.starts_with("-C") => command_of(rest),
        _ => words.first().copied(),
    }
}
