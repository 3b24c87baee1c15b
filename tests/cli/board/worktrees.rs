use std::collections::BTreeSet;
use std::sync::Barrier;
use std::thread;

use super::{ARCHIVE, card, each, library, library_with, listed};
use crate::support::{Run, TestRepo};

const RECORD: &str = ".git/agent-loop/board-LIB.json";
const LATER: [(&str, &str); 1] = [("AGENT_LOOP_NOW", "2026-01-05T11:00:00Z")];

fn with_worktree(repo: TestRepo) -> TestRepo {
    repo.commit();
    repo.sh("git worktree add -q -b other ../other");
    repo
}

/// Runs `work` for 16 agents at once, four in each worktree.
fn race<T: Send>(work: impl Fn(usize, &str) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(16);
    thread::scope(|scope| {
        let (start, work) = (&start, &work);
        let agent = |number: usize| {
            scope.spawn(move || {
                start.wait();
                work(number, &format!("../w{}", number % 4))
            })
        };
        let agents: Vec<_> = (0..16).map(agent).collect();
        agents.into_iter().map(|agent| agent.join().unwrap()).collect()
    })
}

#[track_caller]
fn card_in(run: &Run) -> String {
    run.exits(0).json()["card"].as_str().unwrap().to_owned()
}

#[test]
fn racing_agents_share_no_id_or_claim_lose_no_write_and_merge() {
    let repo = library();
    for number in 21..=34 {
        repo.write(
            &format!("todo/cards/LIB-{number}.md"),
            "- **Lane:** BACKLOG\n- **Priority:** 3\n",
        );
    }
    for number in 40..=44 {
        repo.write(&format!("todo/cards/LIB-{number}.md"), "- **Lane:** BACKLOG\n");
    }
    repo.commit();
    repo.sh("for n in 0 1 2 3; do git worktree add -q -b w$n ../w$n; done");

    let fields = ["status", "domain", "summary", "wave"];
    let results = race(|agent, worktree| {
        let run = |args: String| repo.run_in(worktree, &format!("board {args} --format json"));
        let contested = run(format!("card claim LIB-44 --by a{agent}")).code;
        let made = card_in(&run(format!("card create --title a{agent}")));
        // The four agents of a worktree write to one card.
        run(format!("card update LIB-4{} --{} a{agent}", agent % 4, fields[agent / 4])).exits(0);
        let pulled = card_in(&run(format!("next-pull --claim --by a{agent}")));
        (contested, made, pulled)
    });

    let mut codes: Vec<_> = results.iter().map(|result| result.0).collect();
    codes.sort_unstable();
    assert_eq!(codes, [[0].as_slice(), &[3; 15]].concat());
    let ids: BTreeSet<_> = results.iter().flat_map(|(_, made, pulled)| [made, pulled]).collect();
    assert_eq!(ids.len(), 32);

    repo.sh("for n in 0 1 2 3; do
        git -C ../w$n add -A; git -C ../w$n commit -qm work; git merge -q --no-edit w$n
    done");
    repo.ok("board verify");
    assert_eq!(repo.sh("git ls-files | grep -vc ^todo/cards/LIB-").trim(), "1");
    for (agent, (contested, made, pulled)) in results.iter().enumerate() {
        let name = format!("a{agent}");
        assert_eq!(card(&repo, made)["title"], name);
        assert_eq!(card(&repo, pulled)["claim"]["actor"], name);
        assert_eq!(card(&repo, &format!("LIB-4{}", agent % 4))[fields[agent / 4]], name);
        assert_eq!(card(&repo, "LIB-44")["claim"]["actor"] == name, *contested == 0);
    }
}

#[test]
fn the_summary_shows_what_other_worktrees_hold() {
    let repo = with_worktree(library());
    repo.ok("-C ../other board card create");
    repo.ok("-C ../other board card claim LIB-11 --by ann");
    repo.ok("-C ../other board card claim LIB-1 --by cy");
    repo.ok("board summary").has("LIB-1: cy, in the worktree /");
    let summary = repo.ok("board summary --format json");
    assert_eq!(each(&summary, "claims", "actor"), ["cy", "bob", "ann"]);
    assert_eq!(each(&summary, "idsTakenElsewhere", "cardId"), ["LIB-11"]);
    assert!(!repo.read(RECORD).contains('/'));
}

#[test]
fn claims_lapse_with_their_worktree_and_ids_do_not() {
    for removal in ["git worktree remove --force ../other", "rm -r ../other"] {
        let repo = with_worktree(library());
        repo.ok("-C ../other board card create");
        repo.ok("-C ../other board card claim LIB-1 --by cy");
        repo.refused(3, "board card claim LIB-1 --by ann");
        repo.sh(removal);
        repo.ok("board card claim LIB-1 --by ann");
        repo.refused(3, "board card create LIB-11").has("removed");
        repo.ok("board card create").has("LIB-12");
    }
}

#[test]
fn a_claim_outlasts_a_move_of_its_worktree_and_the_archiving_of_its_card() {
    let repo = with_worktree(library_with(ARCHIVE));
    repo.ok("-C ../other board card claim LIB-10 --by cy");
    repo.ok("-C ../other board card archive LIB-10");
    repo.sh("git worktree move ../other ../moved");
    repo.run_with("board card claim LIB-10 --by ann", &LATER).exits(3).has("moved");
    repo.run_with("board next-pull --claim --by ann", &LATER).has("claim LIB-1:");
}

#[test]
fn a_claim_that_was_thrown_away_lapses() {
    let repo = with_worktree(library());
    repo.ok("-C ../other board card claim LIB-1 --by cy");
    repo.sh("git -C ../other checkout -q .");
    repo.run_with("board card claim LIB-1 --by ann", &LATER).exits(0);
}

#[test]
fn the_holder_can_release_from_another_worktree() {
    let repo = with_worktree(library());
    repo.ok("-C ../other board card claim LIB-1 --by cy");
    repo.refused(3, "board card release LIB-1 --by ann");
    repo.refused(0, "board card release LIB-1 --by cy").has("release it there too");
    repo.ok("board card claim LIB-1 --by ann");
    repo.ok("-C ../other board card release LIB-1 --by cy");
    repo.run("-C ../other board card claim LIB-1 --by cy").exits(3).has("ann");
}

#[test]
fn a_card_written_by_hand_in_another_worktree_keeps_its_id() {
    let repo = with_worktree(library());
    repo.write("../other/todo/cards/LIB-11.md", "- **Lane:** BACKLOG\n");
    repo.refused(3, "board card create LIB-11");
    repo.ok("board card create").has("LIB-12");
}

#[test]
fn a_dry_run_or_a_refusal_reserves_nothing() {
    let repo = library();
    repo.ok("board card create --dry-run");
    repo.ok("board card claim LIB-1 --by ann --dry-run");
    repo.refused(1, "board card create --title 'a\nb'");
    assert!(!repo.exists(".git/agent-loop"));
}

#[test]
fn where_the_record_cannot_be_written_the_card_still_is() {
    let repo = library();
    // Unlike permissions, a file in the folder's place stops root too.
    repo.write(".git/agent-loop", "");
    repo.ok("board card create").has("WARNING: other worktrees will not see this");
    repo.ok("board card claim LIB-11 --by ann").has("WARNING");
    repo.refused(3, "board card claim LIB-11 --by bob");
}

#[test]
fn a_damaged_record_is_named_and_stops_only_what_relies_on_it() {
    let repo = library();
    repo.write(RECORD, "{");
    repo.refused(1, "board card claim LIB-1 --by ann").has(RECORD).has("delete that file");
    repo.ok("board summary").has("WARNING: other worktrees are left out");
    repo.ok("board card update LIB-1 --wave 1");
    assert_eq!(listed(&repo, "render").len(), 4);
}

#[test]
fn a_record_that_a_power_cut_left_empty_is_begun_anew() {
    let repo = library();
    repo.write(RECORD, "");
    repo.ok("board card claim LIB-1 --by ann").lacks("WARNING");
    assert_eq!(repo.read_json(RECORD)["claims"].as_object().unwrap().len(), 1);
}
