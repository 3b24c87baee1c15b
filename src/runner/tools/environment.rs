//! The few variables that a model's commands and a run's checks get.

use camino::Utf8Path;

use crate::base::process::Job;
use crate::base::{env, ids, store};
use crate::runner::agent::Agent;

/// Names the variables that the user lets through, separated by commas.
const PASS_ENV: &str = "AGENT_LOOP_PASS_ENV";
/// These variables find programs and PHP's own settings, and hold no secret.
const INHERITED: [&str; 4] = ["PATH", "TZ", "PHPRC", "PHP_INI_SCAN_DIR"];
/// Where a Laravel project may give its tests a key of their own.
const LARAVEL_TEST_SETTINGS: [&str; 4] =
    [".env.testing", ".env", "phpunit.xml", "phpunit.xml.dist"];

/// `job` with a clean environment, in which `scratch` is the home and the temporary folder.
pub(super) fn clean(job: Job, agent: &Agent<'_>, scratch: &Utf8Path) -> Job {
    let own = [("LANG", "C.UTF-8"), ("HOME", scratch.as_str()), ("TMPDIR", scratch.as_str())];
    let job =
        own.into_iter().fold(job.clear_env(), |job, (name, value)| job.env(name, Some(value)));
    let inherited = INHERITED.into_iter().filter_map(|name| Some((name, env::var(name)?)));
    let variables = &agent.settings.variables;
    let listed = variables.get(PASS_ENV).unwrap_or_default();
    let passed = listed.split([',', ' ']).filter_map(|name| Some((name, variables.get(name)?)));
    let passed = passed.filter(|(_, value)| agent.settings.secrets.mask(value) == *value);
    let all = inherited.chain(laravel_stand_ins(agent, scratch)).chain(passed);
    all.fold(job, |job, (name, value)| job.env(name, Some(&value)))
}

/// Laravel boots without its hidden `.env` and cached settings, given a key. Other values from
/// `.env` must not become variables: they would outrank `phpunit.xml`, and its test database.
fn laravel_stand_ins(agent: &Agent<'_>, scratch: &Utf8Path) -> Vec<(&'static str, String)> {
    let root = &agent.project.root;
    let is_hidden = |name: &str| agent.hidden.contains(&root.join(name));
    let sets_a_key = |name: &&str| {
        let text = store::read_text(&root.join(name)).ok().flatten().unwrap_or_default();
        !is_hidden(name) && text.contains("APP_KEY")
    };
    let mut stand_ins = Vec::new();
    if root.join("artisan").is_file() && !LARAVEL_TEST_SETTINGS.iter().any(sets_a_key) {
        stand_ins.push(("APP_KEY", ids::random_hex(32)));
    }
    if is_hidden("bootstrap/cache/config.php") {
        stand_ins.push(("APP_CONFIG_CACHE", scratch.join("config.php").into()));
    }
    stand_ins
}
