//! What a replay may cost and touch.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::{add_test, add_witness, at_work, finish, fix, start, till};
use crate::support::TestRepo;
use crate::workflow::FINISH;

/// A check that notes each of its runs beside the repository.
fn counted(repo: &TestRepo) -> String {
    format!(
        "pwd >> {} && phpunit",
        repo.path("../runs").display().to_string().replace("repo/../", "")
    )
}

#[test]
#[ignore = "needs PHPUnit"]
fn nothing_is_replayed_without_need_and_nothing_runs_twice() {
    let repo = till();
    start(&repo, &counted(&repo), "");
    fix(&repo);
    finish(&repo).exits(0).has("held: 3 tests");
    assert_eq!(repo.read("../runs").lines().count(), 1);

    add_test(&repo, "Same", "$this->assertSame(38, Tax::on(200));");
    finish(&repo).exits(1).has("[FAIL] new_tests");
    let runs = repo.read("../runs");
    repo.refused(1, FINISH).has("[FAIL] new_tests");
    assert_eq!(repo.read("../runs"), runs);
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_replay_has_the_ignored_files_and_writes_to_none_of_the_users() {
    let repo = till();
    repo.append(".gitignore", "/.env\n/storage\n");
    repo.write("../shared/seen", "");
    repo.sh("ln -s ../shared storage");
    let real = repo.path("").canonicalize().unwrap();
    repo.write(".env", format!("{}/vendor/seen", real.display()));
    start(&repo, "phpunit", "");
    fix(&repo);
    let writes = "foreach (['storage/seen', file_get_contents('.env')] as $file) { file_put_contents($file, 'x', FILE_APPEND); }";
    add_test(&repo, "Half", &format!("{writes} $this->assertSame(10, Tax::on(50));"));

    finish(&repo).exits(0).has("proved");
    assert_eq!([repo.read("../shared/seen"), repo.read("vendor/seen")], ["x", "x"]);
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_change_cannot_get_by_with_less_proof_than_the_base_allows() {
    let repo = at_work("phpunit", "--kind fix");
    fix(&repo);
    add_test(&repo, "Here", "$this->assertDirectoryExists('.git');");
    finish(&repo).exits(1).has("the tests do not pass in a copy of the work tree");

    let repo = till();
    repo.write("test.sh", "phpunit\n");
    start(&repo, "sh test.sh", "");
    repo.write("test.sh", "true\n");
    finish(&repo).exits(1).has("on the base the checks report their tests");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_kill_during_a_replay_leaves_nothing_behind() {
    let repo = till();
    let (temporary, sign) = (repo.path("../tmp"), repo.path("../home/replaying"));
    std::fs::create_dir(&temporary).unwrap();
    start(&repo, "test -d .git || { echo $$ > ~/replaying; sleep 60; }; phpunit", "");
    fix(&repo);
    add_witness(&repo);
    let eventually = |what: &str, is_so: &dyn Fn() -> bool| {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !is_so() {
            assert!(Instant::now() < deadline, "{what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    };

    let mut finish =
        repo.command(FINISH).env("TMPDIR", &temporary).stderr(Stdio::null()).spawn().unwrap();
    eventually("no replay began", &|| sign.exists());
    finish.kill().unwrap();
    finish.wait().unwrap();
    eventually("files are left", &|| temporary.read_dir().unwrap().next().is_none());
    repo.sh("! grep -s '^State:.[RS]' /proc/$(cat ~/replaying)/status");
}
