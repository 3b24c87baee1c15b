//! Governs coding agents in PHP repositories.
//!
//! Modules are listed by layer, and import only from their own layer or a lower one.

// 8: parse, print and spell command lines
mod cli;
mod hook;
mod mcp;
mod page;
mod ui;

// 7: set-up, supervised runs, and what a lead sees of it all
mod desk;
mod init;
mod runner;

// 6: what people and agents do
mod workflow;

// 5: facts, gates, the verdict and the next step
mod judge;

// 4: built from several kinds of state
mod edit;
mod recall;
mod review;
mod verify;

// 3: the only place that runs a check
mod proof;

// 2: a task's contract, changes, evidence and receipt
mod task;

// 1: each alone owns its files, and none imports another
mod board;
mod learn;
mod map;
mod memory;
mod session;

// 0: foundations
mod base;

use std::process::ExitCode;

// The allocator of musl is slow with several threads. That of other systems starts up faster.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect())
}
