//! Black-box tests: each runs the binary in a temporary repository with a cleared environment.
#![expect(
    clippy::disallowed_methods,
    clippy::unwrap_used,
    reason = "tests set up files and processes directly, and fail by panicking"
)]

mod board;
mod circles;
mod desk;
mod edit;
mod hosts;
mod install;
mod layers;
mod learn;
mod manual;
mod map;
mod proof;
mod pull_request;
mod recall;
mod runner;
mod session;
mod stress;
mod support;
mod workflow;
