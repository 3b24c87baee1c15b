//! `init ci` and `init signer`.

use super::*;

const GITHUB_JOB: &str = ".github/workflows/agent-loop.yml";
const INSTALL: &str = r#"--install-command 'mkdir -p "$HOME/.local/bin"
ln -sf "$AGENT_LOOP" "$HOME/.local/bin/agent-loop" # a: comment'"#;

fn yaml(repo: &TestRepo, path: &str) -> Value {
    serde_saphyr::from_str(&repo.read(path)).unwrap()
}

/// Runs a job's scripts in a fresh clone, with the variables that the CI hosts set.
fn run_job(repo: &TestRepo, scripts: &[&Value], more: &[(&str, &str)]) -> Run {
    repo.commit();
    repo.sh("rm -rf ../ci ../summary.md && git clone -q . ../ci && : > ../path");
    let scripts: Vec<_> = scripts.iter().filter_map(|script| script.as_str()).collect();
    let mut shell = repo.program("sh");
    shell
        .args(["-ec", &scripts.join("\nPATH=\"$(cat ../path):$PATH\"\n")])
        .current_dir(repo.path("../ci"));
    shell.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_PATH", "../path"),
        ("GITHUB_STEP_SUMMARY", "../summary.md"),
    ]);
    shell.envs([("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"), ("CI_PROJECT_DIR", "..")]);
    shell.envs(more.iter().copied()).output().unwrap().into()
}

#[test]
fn the_generated_jobs_pass_honest_work_and_fail_the_rest() {
    let repo = governed();
    repo.ok(&format!("init ci --github {INSTALL}")).has(GITHUB_JOB);
    repo.ok(&format!("init ci --gitlab {INSTALL}")).has(".gitlab-ci.yml");
    repo.commit();
    repo.sh("git branch -f main");
    plan_cart(&repo);
    repo.ok(APPROVE);
    repo.append("src/Cart.php", "// tidied\n");
    repo.ok(FINISH);

    let (github, gitlab) = (yaml(&repo, GITHUB_JOB), yaml(&repo, ".gitlab-ci.yml"));
    let steps = github["jobs"]["agent-loop"]["steps"].as_array().unwrap();
    let github: Vec<_> = steps.iter().map(|step| &step["run"]).collect();
    let gitlab: Vec<_> = gitlab["agent-loop"]["script"].as_array().unwrap().iter().collect();
    for (job, summary) in [(&github, "../summary.md"), (&gitlab, "../agent-loop.md")] {
        run_job(&repo, job, &[]).exits(0).has("passed in this run");
        assert!(repo.read(summary).starts_with("## agent-loop: passed"));
    }
    repo.append("lib/Money.php", "// ungoverned\n");
    run_job(&repo, &github, &[]).exits(1).has("::error file=lib/Money.php");
    run_job(&repo, &gitlab, &[]).exits(1).has("lib/Money.php");

    let queue = [
        ("GITHUB_EVENT_NAME", "merge_group"),
        ("GITHUB_BASE_REF", ""),
        ("GITHUB_REF", "refs/heads/gh-readonly-queue/main/pr-1-0a1b"),
    ];
    run_job(&repo, &github, &queue).exits(1).has("::error file=lib/Money.php");
    assert!(repo.read(GITHUB_JOB).contains("\n  merge_group:\n"));
    let branch = [("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", ""), ("CI_DEFAULT_BRANCH", "main")];
    run_job(&repo, &gitlab, &branch).exits(1).has("lib/Money.php");

    // The owner of a fork has merged the work into the fork's own main.
    repo.sh("git clone -q --bare . ../parent.git && git branch -f main");
    let fork = [("CI_MERGE_REQUEST_PROJECT_URL", "../parent"), ("CI_PROJECT_URL", "../repo")];
    run_job(&repo, &gitlab, &fork).exits(1).has("lib/Money.php");
}

#[test]
fn the_gitlab_job_starts_no_merge_request_pipeline_and_has_a_stage_that_exists() {
    let on_requests = "rules: [{if: '$CI_PIPELINE_SOURCE == \"merge_request_event\"'";
    for (pipeline, stage, joins) in [
        ("unit: {script: [a]}".to_owned(), "test", false),
        (
            "stages: [build, check]\nunit: {script: [!reference [.a, script]]}".into(),
            "check",
            false,
        ),
        (
            format!("unit: {{{on_requests}, when: never}}, {{if: $CI_COMMIT_BRANCH}}]}}"),
            "test",
            false,
        ),
        (format!("unit: {{{on_requests}}}]}}"), "test", true),
        ("workflow: {rules: [{when: always}]}".into(), "test", true),
        ("include: /ci/more.yml".into(), "qa", true),
        ("include: [{project: team/ci, file: php.yml}]".into(), ".post", false),
    ] {
        let repo = TestRepo::new();
        repo.write("ci/more.yml", "stages: [qa]\nunit: {only: [merge_requests]}");
        repo.write(".gitlab-ci.yml", &pipeline);
        repo.ok("init ci --gitlab");
        let job = &yaml(&repo, ".gitlab/agent-loop.yml")["agent-loop"];
        assert_eq!(job["stage"], stage, "{pipeline}");
        assert_eq!(job["rules"].to_string().contains("merge_request_event"), joins, "{pipeline}");
    }
}

#[test]
fn including_the_gitlab_job_is_part_of_setting_up() {
    let repo = TestRepo::new();
    repo.write(".gitlab-ci.yml", "unit:\n  script: [make]\n");
    repo.commit();
    repo.sh("git checkout -qb work");
    repo.ok("init scaffold --prefix T");
    repo.ok("init ci --gitlab");
    repo.append(".gitlab-ci.yml", "\ninclude:\n  - local: '.gitlab/agent-loop.yml'\n");
    in_ci(&repo).exits(0);
    repo.replace(".gitlab-ci.yml", "make", "true");
    in_ci(&repo).exits(1).has(".gitlab-ci.yml");
}

#[test]
#[ignore = "needs curl"]
fn the_job_takes_a_release_archive_or_a_bare_binary() {
    let repo = governed();
    repo.ok("init ci --github").has("AGENT_LOOP_URL");
    repo.write("../agent-loop", "#!/bin/sh\necho \"the download got $1\"\n");
    repo.sh("cd .. && chmod +x agent-loop && tar -czf release.tar.gz agent-loop");
    let job = yaml(&repo, GITHUB_JOB);
    let steps = job["jobs"]["agent-loop"]["steps"].as_array().unwrap();
    let scripts: Vec<_> = steps.iter().map(|step| &step["run"]).collect();
    for file in ["../release.tar.gz", "../agent-loop"] {
        let url = format!("file://{}", repo.path(file).display());
        run_job(&repo, &scripts, &[("AGENT_LOOP_URL", &url)])
            .exits(0)
            .has("the download got verify");
        repo.sh("rm ../home/.local/bin/agent-loop");
    }
}

#[test]
fn removing_a_signer_keeps_everyone_else() {
    const SIGNERS: &str = ".agent-loop/allowed_signers";
    let repo = governed();
    let [one, two] = ["../lead.pub", "../agent.pub"].map(|file| repo.read(file).trim().to_owned());
    let list = format!("# lead\nlead {one}\nann,lead valid-after=\"20200101\" {two}\nl* {two}\n");
    repo.write(SIGNERS, list);
    repo.refused(1, "init signer remove bob").has("does not list any key for bob");
    repo.run_with("init signer remove lead", &[("CLAUDECODE", "1")]).exits(1).has("only a person");

    repo.ok("init signer remove lead ../lead.pub").has("no longer lists 1 key");
    repo.ok("init signer remove lead").has("no longer lists 2 keys");
    let left = format!("# lead\nann valid-after=\"20200101\" {two}\nl*,!lead {two}\n");
    assert_eq!(repo.read(SIGNERS), left);
}

#[test]
fn nothing_is_overwritten() {
    let repo = governed();
    repo.refused(0, "init ci --github --dry-run").has("fetch-depth: 0");
    repo.write(GITHUB_JOB, "mine\n");
    repo.refused(0, "init ci --github").has("[SKIP]");
    repo.write(".gitlab-ci.yml", "test:\n  script: [make]\n");
    repo.ok("init ci --gitlab").has("add `- local: .gitlab/agent-loop.yml`");
    assert_eq!(repo.read(".gitlab-ci.yml"), "test:\n  script: [make]\n");
    repo.refused(0, "init ci --gitlab").has("[SKIP]");
    repo.refused(2, "init ci");
    repo.refused(2, "init ci --github --gitlab");
}

#[test]
fn a_monorepos_job_lies_at_the_top_and_enters_the_project() {
    let repo = TestRepo::new();
    repo.write("apps/shop/composer.json", "{}");
    repo.ok("-C apps/shop init ci --github");
    let workflow = yaml(&repo, ".github/workflows/agent-loop-apps-shop.yml");
    let job = &workflow["jobs"]["agent-loop-apps-shop"];
    assert_eq!(job["defaults"]["run"]["working-directory"], "apps/shop");
    assert!(job["steps"][2]["run"].as_str().unwrap().starts_with("composer install"));
}

#[test]
fn the_change_that_sets_agent_loop_up_needs_no_task() {
    let repo = TestRepo::new();
    repo.sh("git checkout -qb work");
    repo.write("../lead.pub", governed().read("../lead.pub"));
    for command in ["scaffold --prefix T --enforce", "signer add lead ../lead.pub", "ci --github"] {
        repo.ok(&format!("init {command}"));
    }
    in_ci(&repo).exits(0).has("[WARN] policy: .agent-loop/init.json: added");
    repo.write("src/Cart.php", "<?php\n");
    in_ci(&repo).exits(1).has("src/Cart.php");
}

#[test]
fn a_signer_is_one_name_with_one_public_key() {
    let repo = governed();
    repo.refused(0, "init signer add lead ../lead.pub").has("already lists");
    repo.refused(1, "init signer add ann ../agent").has("is a private key").lacks("BEGIN");
    repo.refused(1, "init signer add ann src/Cart.php").has("not one SSH public key");
    repo.refused(1, "init signer add ann ../none").has("there is no file");
    repo.refused(1, "init signer add '*' ../agent.pub").has("cannot be a signer's name");
    repo.run_with("init signer add ann ../agent.pub", &[("CLAUDECODE", "1")])
        .exits(1)
        .has("only a person");

    repo.write("../saved.pub", format!("\u{feff}{} ann@desk\r\n", repo.read("../agent.pub")));
    repo.ok("init signer add 'Team Lead' ../saved.pub");
    plan_cart(&repo);
    repo.ok("workflow approve T-1 --by 'Team Lead' --sign ../agent");
}

#[test]
#[ignore = "needs make"]
fn the_example_makefile_takes_a_task_through() {
    let repo = governed();
    let make = format!(
        "make -f '{}/examples/Makefile' AGENT_LOOP=\"$AGENT_LOOP\" TASK=T-1 BASE=main",
        env!("CARGO_MANIFEST_DIR")
    );
    let output = repo.sh(&format!(
        r#"export AGENT_LOOP_ACTOR=ann
        {make} plan GOAL="Don't round" SCOPE='src tests' CHECK=true
        {make} approve BY=lead KEY=../lead
        echo // >> src/Cart.php
        {make} finish status
        git add -A && git commit -qm work
        {make} check summary"#
    ));
    assert!(output.contains("### T-1: Don't round"), "{output}");
}
