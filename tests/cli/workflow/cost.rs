//! What is large or long past is not read again, and leaving it unread changes no answer.

use std::io::Write;
use std::process::Stdio;

use super::*;

/// Longer than the clock tick within which a file's stamp cannot be trusted.
fn let_stamps_settle() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

fn write_hook(repo: &TestRepo, path: &str) -> Run {
    let call = serde_json::json!({
        "cwd": repo.path(""), "tool_name": "Write", "tool_input": {"file_path": repo.path(path)},
    });
    let mut command = repo.command("hook claude pre-tool");
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(call.to_string().as_bytes()).unwrap();
    hook.wait_with_output().unwrap().into()
}

#[test]
fn a_large_untracked_file_is_hashed_once_until_it_changes() {
    let repo = project("");
    repo.write(".git/info/attributes", "dump.sql filter=count\n");
    repo.sh("git config filter.count.clean 'echo >> ../readings; cat'");
    repo.write("dump.sql", vec![b'a'; 3 << 20]);
    let_stamps_settle();
    approve(&repo, "true");
    assert_eq!(stray(&repo), NOTHING);
    assert_eq!(repo.read("../readings"), "\n");

    repo.sh("printf x | dd of=.agent-loop/cache/content-ids bs=1 seek=20 conv=notrunc");
    assert_eq!(stray(&repo), NOTHING);
    repo.sh("touch -r dump.sql ../time && printf b | dd of=dump.sql conv=notrunc && touch -r ../time dump.sql");
    assert_eq!(stray(&repo), ["dump.sql"]);
}

#[test]
fn a_deleted_large_file_is_not_read() {
    let repo = project("");
    repo.write("src/dump.sql", "a line of the dump\n".repeat(2 << 20));
    repo.commit();
    approve(&repo, "true");
    repo.sh("rm src/dump.sql");
    repo.ok("review code T-1");
    let prompt = repo.sh(&format!("cat {BRIEFING}/reviews/*.prompt.md"));
    assert!(prompt.contains("src/dump.sql") && !prompt.contains("a line of the dump"), "{prompt}");
}

#[test]
fn finished_tasks_are_not_read_again_until_one_is_amended() {
    let repo = project("");
    for n in 2..24 {
        repo.ok(&format!("workflow plan T-{n} --by ann --goal g --file old --validation true"));
        repo.ok(&format!("session close T-{n} --status dropped"));
    }
    repo.commit();
    approve(&repo, "true");
    let_stamps_settle();
    write_hook(&repo, "old/A.php").has("outside the approved scope of T-1");
    repo.ok("workflow status").has("T-1").lacks("T-2");

    // Only a command that read these files could know.
    repo.write(".agent-loop/contracts/T-3/contract.json", "damaged");
    repo.write(".agent-loop/sessions/2026-01-05-t-3/session.json", "damaged");
    write_hook(&repo, "old/A.php").has("deny").lacks("could not be read");
    repo.ok("workflow status").lacks("T-3").lacks("t-3");
    repo.run("verify").exits(1).has("T-3/contract.json").has("t-3/session.json");

    repo.ok("workflow amend T-2 --by ann");
    repo.ok("workflow approve T-2 --by lead");
    write_hook(&repo, "old/A.php").exits(0).lacks("deny");
    repo.ok("workflow status").has("T-2");

    repo.sh("rm -r .agent-loop/sessions/2026-01-05-t-4");
    repo.ok("session start --task other --slug t-4");
    repo.ok("session show other").has("2026-01-05-t-4");
}

#[test]
fn work_that_was_merged_since_the_plan_is_still_excused() {
    let repo = at_work("true");
    repo.ok("workflow plan T-2 --by bob --goal g --file lib --validation true");
    repo.ok("workflow approve T-2 --by lead");
    repo.append("lib/Money.php", "// by T-2\n");
    repo.ok("workflow finish T-2 --by bob --learning none");
    repo.commit();
    assert_eq!(stray(&repo), NOTHING);
}

#[test]
fn code_among_the_contracts_counts() {
    let repo = at_work("true");
    repo.write(".agent-loop/contracts/T-2/receipt.json", "{}");
    repo.commit();
    repo.sh("cd .agent-loop/contracts && mkdir X && touch X/a.php T-2/b.php && git add T-2");
    let expected = ["T-2/b.php", "X/a.php"].map(|file| format!(".agent-loop/contracts/{file}"));
    assert_eq!(stray(&repo), expected);
}
