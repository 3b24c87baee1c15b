//! `verify --base`, signatures, `tests_intact`, `init ci` and `init signer`.

mod formats;
mod jobs;
mod repositories;
mod set_up;
mod shortcuts;
mod signatures;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use crate::support::{Run, TestRepo};
use crate::workflow::{CONTRACT, FINISH, RECEIPT};

const SETTINGS: &str = ".agent-loop/init.json";
const CHECK: &str = "verify --strict --base main --trust-receipts";
const CI: &str = "verify --strict --base main";
const APPROVE: &str = "workflow approve T-1 --by lead --sign ../lead";
const WAIVE: &str = "workflow close T-1 --status done --accept-risk 'Known' --accept-risk-by lead";
/// Stands in for a test run: it passes until the cart says `bug`.
const NO_BUG: &str = "! grep bug src/Cart.php";
const CART_TEST: &str = "<?php
class CartTest extends TestCase
{
    public function testSums(): void
    {
        $cart = new Cart([2, 3]);
        $this->assertCount(2, $cart);
        $this->assertSame(5, $cart->total());
    }
}
";

/// On the branch `work`. `main` enforces, and wants approvals signed by `../lead`.
/// `../agent` is a key that it does not list.
pub(crate) fn governed() -> TestRepo {
    governed_by(&json!({"approvals": "signed"}))
}

fn governed_by(policy: &Value) -> TestRepo {
    let repo = crate::workflow::project("--enforce");
    for (name, seed) in [("lead", 1), ("agent", 2)] {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32]));
        repo.write(&format!("../{name}"), key.to_openssh(LineEnding::LF).unwrap());
        repo.write(&format!("../{name}.pub"), key.public_key().to_openssh().unwrap());
    }
    repo.ok("init signer add lead ../lead.pub");
    edit_json(&repo, SETTINGS, |settings| settings["policy"] = policy.clone());
    repo.write("tests/CartTest.php", CART_TEST);
    repo.commit();
    repo.sh("git checkout -qb work");
    repo
}

fn plan(repo: &TestRepo, task: &str, options: &str) {
    repo.ok(&format!("workflow plan {task} --by ann --goal 'Tidy the cart' {options}"));
}

fn plan_cart(repo: &TestRepo) {
    plan(repo, "T-1", &format!("--file src --file tests --validation '{NO_BUG}'"));
}

/// `T-1` is approved for `src` and `tests`, and has changed the cart.
fn at_work() -> TestRepo {
    let repo = governed();
    plan_cart(&repo);
    repo.ok(APPROVE);
    repo.append("src/Cart.php", "// tidied\n");
    repo
}

fn finished() -> TestRepo {
    let repo = at_work();
    repo.ok(FINISH);
    repo.commit();
    repo
}

/// Commits, then runs the check as CI does: on a fresh clone.
fn in_ci(repo: &TestRepo) -> Run {
    repo.commit();
    repo.sh("rm -rf ../ci && git clone -q . ../ci");
    repo.run_in("../ci", "verify --strict --base origin/main")
}

fn edit_json(repo: &TestRepo, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = repo.read_json(path);
    edit(&mut value);
    repo.write(path, serde_json::to_string_pretty(&value).unwrap());
}

/// Edits a finished task's contract, and mends every hash that needs no key.
fn forge_contract(repo: &TestRepo, edit: impl FnOnce(&mut Value)) {
    let mut contract = repo.read_json(CONTRACT);
    edit(&mut contract);
    let pick = |keys: &str| -> Value {
        keys.split(' ').map(|key| (key.to_owned(), contract[key].clone())).collect()
    };
    let mut terms = pick("task_id revision baseline approved_by approved_under");
    terms["brief"] =
        pick("goal scope non_goals validation tags behavior_anchors acceptance_criteria allow");
    terms.sort_all_objects();
    let hex: Vec<_> =
        Sha256::digest(terms.to_string()).iter().map(|b| format!("{b:02x}")).collect();
    contract["seal"] = format!("sha256:{}", hex.concat()).into();
    edit_json(repo, RECEIPT, |receipt| {
        receipt["contract_sha256"] = contract["seal"].clone();
        receipt["evidence"][0]["command"] = contract["validation"][0].clone();
    });
    repo.write(CONTRACT, contract.to_string());
}

/// Makes the receipt say that `path` was checked as it is now.
fn forge_content(repo: &TestRepo, path: &str) {
    let id = repo.sh(&format!("git hash-object {path}"));
    edit_json(repo, RECEIPT, |receipt| {
        receipt["changes"][path] = format!("100644:{}", id.trim()).into()
    });
}
