//! `recall`.

mod blocks;
mod compile;
mod inputs;
mod outcomes;

use serde_json::Value;

use crate::support::TestRepo;

const COMPILE: &str = "recall compile --task SHOP-1 --output-dir out";

/// Compiles into `out/`, and gives `meta.json`.
#[track_caller]
fn compile(repo: &TestRepo, options: &str) -> Value {
    repo.ok(&format!("{COMPILE} {options}"));
    repo.read_json("out/meta.json")
}
