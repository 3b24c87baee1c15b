use camino::Utf8PathBuf;

use super::*;
use crate::base::project::Project;
use crate::board::Card;

const GOAL: &str = "Round totals\n\n## Why\nOne cent is lost.";

#[derive(Clone, Copy)]
enum Step {
    Plan,
    Approve,
    Finish,
}
use self::Step::{Approve, Finish, Plan};

struct Team {
    project: Project,
    _folder: tempfile::TempDir,
}

impl Team {
    /// `rules` are further keys of the board's configuration.
    fn with(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8PathBuf::try_from(folder.path().canonicalize().unwrap()).unwrap();
        fs_err::create_dir(root.join("todo")).unwrap();
        let config = format!(r#"{{{rules} "projectPrefix": "A"}}"#);
        fs_err::write(root.join("todo/kanban.config.json"), config).unwrap();
        let mut project = Project::at(root.clone(), root).unwrap();
        project.config.policy.follow_board = true;
        Self { project, _folder: folder }
    }

    fn board(&self) -> Board<'_> {
        Board::open(&self.project, None).unwrap()
    }

    /// Takes the steps in one transaction, as `planner`. The board must pass afterwards.
    #[track_caller]
    fn take_as(&self, planner: &str, task: &str, steps: &[Step]) -> Followed {
        let (task, planner) = (&task.parse().unwrap(), &planner.parse().unwrap());
        let work = Work { task, goal: GOAL, validation: &["make test".into()], planner };
        let (board, mut pending) = (self.board(), self.project.transaction().unwrap());
        let mut all = Followed::default();
        for step in steps {
            let followed = match step {
                Plan => board.follow_plan(&mut pending, &work).unwrap(),
                Approve => board.follow_approval(&mut pending, &work).unwrap(),
                Finish => board.follow_finish(&mut pending, &work).unwrap(),
            };
            all.notes.extend(followed.notes);
            all.warnings.extend(followed.warnings);
        }
        pending.commit().unwrap();
        let verification = board.verify().unwrap();
        assert!(verification.is_valid, "{verification:?}");
        all
    }

    #[track_caller]
    fn take(&self, task: &str, steps: &[Step]) -> Followed {
        self.take_as("ann", task, steps)
    }

    fn card(&self, task: &str) -> Option<Card> {
        self.board().card_of(&task.parse().unwrap()).unwrap()
    }

    fn lane(&self, task: &str) -> String {
        self.card(task).unwrap().lane.to_string()
    }
}

#[test]
fn the_card_follows_each_step_once() {
    let team = Team::with("");
    for (step, lane) in [(Plan, "BACKLOG"), (Approve, "DOING"), (Finish, "DONE")] {
        assert!(!team.take("A-1", &[step]).notes.is_empty());
        assert_eq!(team.lane("A-1"), lane);
        let again = team.take("A-1", &[step]);
        assert!(again.notes.is_empty() && again.warnings.is_empty(), "{again:?}");
    }
    let card = team.card("A-1").unwrap();
    assert_eq!(card.title, "Round totals");
    assert!(card.goal().unwrap().ends_with("One cent is lost."));
    assert_eq!((card.claim, team.board().summary().unwrap().done_count), (None, 1));
}

#[test]
fn on_a_board_with_no_done_lane_a_finished_card_is_released_in_verify() {
    let team = Team::with(r#""lanes": ["BACKLOG", "READY", "DOING", "VERIFY", "BLOCKED"],"#);
    team.take("A-1", &[Approve]);
    assert_eq!(team.card("A-1").unwrap().claim.unwrap().actor, "ann");
    team.take("A-1", &[Finish]);
    assert_eq!((team.lane("A-1").as_str(), team.card("A-1").unwrap().claim), ("VERIFY", None));
}

#[test]
fn an_archived_card_counts_as_done_until_more_work_brings_it_back() {
    let team = Team::with(r#""archiveDirectory": "todo/done","#);
    let done = || team.board().summary().unwrap().done_count;
    team.take("A-1", &[Plan, Approve, Finish, Finish]);
    assert!(team.card("A-1").is_none());
    assert_eq!(done(), 1);

    assert_eq!(team.take("A-1", &[Plan]).notes, ["A-1 is back on the board"]);
    assert_eq!((team.lane("A-1").as_str(), done()), ("DOING", 0));
    team.take("A-1", &[Approve, Finish]);
    assert_eq!(done(), 1);
}

#[test]
fn a_task_that_is_not_named_like_a_card_of_this_board_gets_none() {
    let team = Team::with("");
    for task in ["fix-rounding", "B-1", "a-1"] {
        let followed = team.take(task, &[Plan, Approve, Finish]);
        assert!(followed.notes.is_empty() && followed.warnings.is_empty(), "{followed:?}");
    }
    assert_eq!(team.board().summary().unwrap().total_cards, 0);
}

#[test]
fn statuses_and_required_fields_are_met_from_the_task() {
    let team = Team::with(
        r#""statusToLane": {"BACKLOG": ["Open"], "DOING": ["Busy", "Paired"]},
           "requiredFieldsByLane": {"DOING": ["assignee", "summary", "validation", "nextAction"]},"#,
    );
    team.take("A-1", &[Plan]);
    team.take("A-1", &[Approve]);
    let card = team.card("A-1").unwrap();
    let seen =
        [Field::Lane, Field::Status, Field::Assignee, Field::Validation].map(|it| card.value(it));
    assert_eq!(seen, ["DOING", "Busy", "ann", "make test"]);
}

#[test]
fn a_card_stays_rather_than_break_a_wip_limit() {
    let team = Team::with(r#""wipLimits": {"DOING": 1},"#);
    team.take("A-1", &[Approve]);
    let followed = team.take("A-2", &[Approve]);
    assert!(followed.warnings.concat().contains("over its WIP limit of 1"), "{followed:?}");
    assert_eq!(team.lane("A-2"), "BACKLOG");
    team.take("A-2", &[Finish]);
    assert_eq!(team.lane("A-2"), "DONE");
}

#[test]
fn another_persons_claim_stays() {
    let team = Team::with("");
    team.take_as("bob", "A-1", &[Approve]);
    assert_eq!(team.take("A-1", &[Approve]).warnings, ["A-1 stays claimed by bob"]);
    assert_eq!(team.lane("A-1"), "DOING");
    assert_eq!(team.card("A-1").unwrap().claim.unwrap().actor, "bob");
}

#[test]
fn a_board_with_other_lanes_gets_its_card_and_a_warning() {
    let team = Team::with(r#""lanes": ["INBOX", "ACTIVE"],"#);
    let followed = team.take("A-1", &[Approve]);
    assert!(followed.warnings.concat().contains("there is no lane DOING"), "{followed:?}");
    assert_eq!(team.lane("A-1"), "INBOX");
}

#[test]
fn a_long_goal_is_cut_at_a_word() {
    let title = headline(&"Größe ".repeat(40));
    assert!(title.ends_with(" Größe…") && title.len() <= MAX_TITLE_BYTES + "…".len(), "{title}");
}
