//! State that earlier releases stored opens whole. Never regenerate a fixture: add another.

use super::*;

#[test]
fn format_1_0_opens_with_its_seals_receipts_and_snapshots() {
    let repo = TestRepo::from_fixture("formats/1.0");
    repo.refused(0, "verify --strict").has("2 contracts").has("1 receipt");
    repo.ok("workflow status T-1").has("revision 2, by lead").has("T-1 is done.");
    repo.ok("workflow context T-2")
        .has("Round once")
        .has("Rounding works")
        .has("proposal.2026-01-05.");
    // The stored snapshot still names this code; only its environment is unknown.
    repo.ok("workflow status T-2").has("passed, but with other packages");
    repo.ok("workflow finish T-2 --by ann --learning none");
    repo.ok("board card show T-2").has("DONE");
    repo.ok("verify --strict");
}
