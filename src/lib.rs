//! Governs coding agents in PHP repositories. The interface is the command line, not this library.
//!
//! Modules are listed by layer, and import only from their own layer or a lower one.

// 5: parse and print
mod cli;
mod hook;
mod mcp;
mod ui;

// 4: set-up and supervised runs
mod init;
mod runner;

// 3: gates and transitions
mod workflow;

// 2: built from several kinds of state
mod edit;
mod recall;
mod review;
mod task;
mod verify;

// 1: each alone owns its files, and none imports another
mod board;
mod contract;
mod learn;
mod map;
mod memory;
mod session;

// 0: foundations
mod clock;
mod digest;
mod env;
mod error;
mod git;
mod ids;
mod json;
mod markdown;
mod php;
mod process;
mod project;
mod record;
mod scope;
#[cfg(test)]
mod seeded;
mod signature;
mod store;
mod text;

pub use cli::run;
