//! `agent-loop board verify`

use anyhow::Result;

use super::Reporter;
use super::report::RULE_BROKEN;
use crate::base::text;
use crate::board::{Board, describe};
use crate::cli::Exit;
use crate::ui::Tag;

/// Check every card against the board's rules
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board verify --format json")]
pub(super) struct VerifyArgs {}

pub(super) fn run(out: &Reporter, board: &Board) -> Result<Exit> {
    let report = board.verify()?;
    let (errors, warnings): (Vec<_>, Vec<_>) = report.violations.iter().partition(|it| it.fails());
    out.show("verification-report", &report, |page| {
        match errors.len() {
            0 => page.line("Board verification passed."),
            n => page.line(format_args!("Board verification failed: {}.", text::count(n, "error"))),
        }
        for warning in warnings {
            page.tagged(
                Tag::Other("WARNING"),
                format_args!("{}: {}", warning.rule, describe(warning)),
            );
        }
    })?;
    if !out.ui.is_json() {
        for error in errors {
            out.ui.aside(|page| {
                page.tagged(Tag::Error, format_args!("{}: {}", error.rule, describe(error)))
            });
        }
    }
    Ok(if report.is_valid { Exit::SUCCESS } else { RULE_BROKEN })
}
