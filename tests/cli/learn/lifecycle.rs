//! The walk-through of docs/guides/keep-a-lesson.md.

use super::Records;
use crate::support::{Run, TestRepo};

const CONSTRAINT: &str = "constraint.cart.no-floats";

struct Shop(TestRepo);

impl Shop {
    fn run(&self, command: &str) -> Run {
        self.0.run_with(command, &[("AGENT_LOOP_ACTOR", "agent")])
    }

    #[track_caller]
    fn ok(&self, command: &str) -> Run {
        let run = self.run(command);
        run.exits(0);
        run
    }

    /// Plans and approves the task, and gives its briefing.
    fn begin(&self, task: &str, folder: &str) -> String {
        self.0.commit();
        self.ok(&format!("workflow plan {task} --goal Work --file {folder} --validation true"));
        self.ok(&format!("workflow approve {task} --by lead"));
        self.0.read(&super::in_root(&format!("recall-output/{task}/system.md")))
    }
}

#[test]
fn a_finding_becomes_guidance_binds_the_right_tasks_and_is_forgotten() {
    let shop = Shop(TestRepo::new());
    let repo = &shop.0;
    repo.write("src/Cart/Total.php", "<?php\n");
    repo.write("tools/no-floats.sh", "! grep -rn float src/Cart\n");
    shop.ok("init scaffold --prefix SHOP --enforce");

    shop.begin("SHOP-1", "src/Cart");
    repo.append("src/Cart/Total.php", "// cents\n");
    let finding = shop.ok(
        "learn finding-create --observation 'Totals were a cent off' --conclusion 'Floats lose cents' \
         --evidence-file src/Cart/Total.php:1",
    );
    shop.ok("workflow finish SHOP-1 --learning findings_recorded");

    let propose = |rest: &str| {
        let finding = &finding.json()["id"];
        shop.ok(&format!("learn proposal-create --finding {finding} {rest}"))
            .stdout
            .trim()
            .to_owned()
    };
    let note = propose("--rule 'Round only for display'");
    let check = propose(
        "--rule 'No floats in the cart' --rule-id cart.no-floats --check 'sh tools/no-floats.sh' \
         --rule-file tools/no-floats.sh --critical-incident 'Invoices were wrong'",
    );
    shop.ok("recall explain SHOP-1").has("no approved guidance");
    shop.ok(&format!("learn proposal-approve {note} --by lead"));
    shop.ok(&format!("learn proposal-approve {check} --by lead")).has("constraint-activate");
    shop.ok(&format!("learn constraint-activate {check}"));

    assert!(!shop.begin("SHOP-2", "src/Mail").contains("Round only"));
    shop.ok("recall explain SHOP-2").has(&format!("{note} is not selected"));
    repo.write("src/Mail/Sender.php", "<?php // a float is fine here\n");
    shop.ok("workflow finish SHOP-2 --learning none");

    for task in ["SHOP-3", "SHOP-4", "SHOP-5"] {
        assert!(shop.begin(task, "src/Cart").contains("Round only for display"));
        let finish = format!(
            "workflow finish {task} --learning none --outcome {note}=not_used \
             --outcome {check}=helpful --outcome {CONSTRAINT}=helpful"
        );
        repo.append("src/Cart/Total.php", "// float\n");
        shop.run(&finish).exits(1).has("`sh tools/no-floats.sh` failed");
        repo.replace("src/Cart/Total.php", "float", task);
        shop.run(&format!("workflow finish {task} --learning none"))
            .exits(1)
            .has("recall_outcomes");
        shop.ok(&finish);
        // More work renews the receipt, and logs nothing twice.
        repo.append("src/Cart/Total.php", "// polish\n");
        shop.ok(&finish);
    }
    assert_eq!(repo.lines("outcomes").len(), 9);

    shop.ok("learn dream --write-candidates").has(&format!("STALE_CANDIDATE {note}")).lacks(&check);
    let deletion = &repo.candidates()[0];
    assert_eq!([&deletion["action"], &deletion["old"]], ["DELETE", "Round only for display"]);
    shop.ok(&format!("learn proposal-approve {} --by lead", deletion["id"]))
        .has(&format!("rule-drop {note}"));
    shop.ok(&format!("learn proposal-mark-applied {note} --by lead --commit HEAD"));
    shop.ok(&format!("learn proposal-retire {note} --by lead --reason 'Never helped'"));

    let briefing = shop.begin("SHOP-6", "src/Cart");
    assert!(!briefing.contains("Round only") && briefing.contains(CONSTRAINT), "{briefing}");
    shop.ok("learn dream").has("Nothing new");
    shop.ok("verify --strict");
}
