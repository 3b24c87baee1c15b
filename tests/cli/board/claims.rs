use super::{card, library};

#[test]
fn a_claim_shuts_others_out_until_it_expires() {
    let repo = library();
    repo.refused(3, "board card claim LIB-2 --by ann").has("claimed by bob until 2026-01-09");
    let at_expiry = [("AGENT_LOOP_NOW", "2026-01-09T08:00:00Z")];
    repo.run_with("board card release LIB-2 --by ann", &at_expiry).exits(3);
    repo.run_with("board card claim LIB-2 --by ann", &at_expiry).exits(0);
    assert_eq!(card(&repo, "LIB-2")["claim"]["actor"], "ann");
}

#[test]
fn the_holder_renews_and_releases() {
    let repo = library();
    let as_bob = [("AGENT_LOOP_ACTOR", "bob")];
    repo.run_with("board card claim LIB-2 --expires '+1 day'", &as_bob).exits(0);
    assert_eq!(card(&repo, "LIB-2")["claim"]["expiresAt"], "2026-01-06T10:00:00+00:00");
    repo.run_with("board card release LIB-2", &as_bob).exits(0);
    assert!(!repo.read("todo/cards/LIB-2.md").contains("Claim"));
    repo.refused(1, "board card release LIB-2 --by bob").has("not claimed");
}

#[test]
fn a_claim_that_would_not_read_back_or_verify_is_refused() {
    let repo = library();
    repo.refused(1, "board card claim LIB-1 --by 'a|b'").has("without `|`");
    repo.refused(1, "board card claim LIB-1 --by ann --expires 2020-01-01").has("--expires");
    repo.refused(1, "board card claim LIB-1").has("--by");
}

#[test]
fn a_claim_moves_the_card_only_along_a_transition() {
    let repo = library();
    repo.ok("board card claim LIB-1 --by ann --move-to-doing").lacks("WARNING");
    repo.ok("board card claim LIB-3 --by ann --move-to-doing")
        .has("WARNING: LIB-3 is claimed, but");
    assert_eq!(card(&repo, "LIB-1")["lane"], "DOING");
    assert_eq!(card(&repo, "LIB-3")["lane"], "BACKLOG");
}

#[test]
fn pulling_hands_out_each_free_card_once() {
    let repo = library();
    repo.refused(0, "board next-pull --claim --by ann --dry-run").has("LIB-10");
    repo.ok("board next-pull --claim --by ann").has("claim LIB-10:");
    repo.ok("board next-pull --claim --by ann --move-to-doing").has("claim LIB-1:");
    let none = repo.refused(2, "board next-pull --claim --by cy --format json");
    assert_eq!(none.json()["exception"], "NotFoundException");
}
