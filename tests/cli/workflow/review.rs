//! `review blindspots` and `review code`.

use super::*;

#[test]
fn a_note_that_claims_a_pass_is_no_evidence_and_no_outcome_is_owed_without_guidance() {
    let repo = at_work("echo vendor/bin/phpunit");
    repo.ok(
        "session checkpoint T-1 --title 'phpunit: tests passed' --body 'read review blindspots'",
    );
    let review = || repo.ok("review blindspots T-1");
    review()
        .has("missing_validation_evidence")
        .lacks("missing_outcome_closeout")
        .lacks("missing_review_checkpoint");
    repo.ok("workflow validate T-1");
    review().has("Status: ok");
    work(&repo);
    review().has("stale: echo vendor/bin/phpunit");
}

#[test]
fn findings_come_from_the_real_diff() {
    let repo = at_work("true");
    repo.append("src/Cart.php", "/** @author Jo */\n");
    repo.ok("review blindspots T-1").lacks("security_sensitive_context");
    repo.append("lib/Money.php", "$user->checkPassword();\n");
    repo.ok("review blindspots T-1").has("password in lib/Money.php").has("changes_outside_scope");
}

#[test]
fn another_tasks_briefing_is_not_accepted() {
    let repo = project("");
    repo.ok("recall compile --task T-2 --file src --output-dir out");
    repo.run("review blindspots T-1 --output-dir=out").exits(1).has("out/meta.json is for T-2");
}

#[test]
fn the_code_prompt_holds_the_diff_committed_or_not() {
    let repo = at_work("true");
    repo.commit();
    repo.write("src/New.php", "<?php // ```\n");
    repo.write("src/logo.png", [0, 159, 146, 150]);
    repo.sh("rm lib/Money.php");
    let prompt = repo.read(repo.ok("review code T-1").stdout.trim());
    let diff = &prompt[prompt.find("## Diff").unwrap()..prompt.find("## Artifacts").unwrap()];
    insta::assert_snapshot!(diff, @"
    ## Diff

    ### `lib/Money.php` (deleted, outside the scope)

    ```diff
    @@ -1,2 +0,0 @@
    -<?php
    -class Money {}
    ```

    ### `src/Cart.php` (edited)

    ```diff
    @@ -1,2 +1,3 @@
     <?php
     class Cart {}
    +// tidied
    ```

    ### `src/New.php` (added)

    ````diff
    @@ -0,0 +1 @@
    +<?php // ```
    ````

    ### `src/logo.png` (added)

    Not text, too large, or its old content is not at hand.
    ");
}

#[test]
fn a_long_memory_does_not_push_the_rest_of_the_briefing_out() {
    let repo = project("");
    repo.write("MEMORY.md", format!("a{}", "ü".repeat(20_000)));
    approve(&repo, "true");
    let prompt = repo.read(repo.ok("review code T-1").stdout.trim());
    let briefing = repo.read(&format!("{BRIEFING}/system.md"));
    assert!(
        prompt.contains(briefing.lines().last().unwrap()) && prompt.contains("[truncated"),
        "{prompt}"
    );
}

#[test]
fn nothing_outside_the_project_is_written_or_quoted() {
    let repo = project("");
    repo.refused(1, "review code T-1 --output-dir ../out").has("outside the project");
    assert!(!repo.exists("../out"));
    repo.sh("echo private > ../secret && ln -s ../../secret src/link");
    repo.ok("recall compile --task T-1 --file src/link");
    assert!(!repo.read(repo.ok("review code T-1").stdout.trim()).contains("private"));
}
