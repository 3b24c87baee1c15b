//! Guessing how a project runs its tests.

use camino::Utf8Path;
use serde::Deserialize;

use crate::base::json;

/// Each command, after the files of which one must exist. Wrappers come before what they wrap.
const RUNNERS: [(&[&str], &str); 6] = [
    (&["artisan"], "php artisan test"),
    (&["tests/Pest.php", "vendor/bin/pest"], "vendor/bin/pest"),
    (&["codeception.yml", "codeception.dist.yml"], "vendor/bin/codecept run"),
    (&["bin/phpunit"], "php bin/phpunit"),
    (&["vendor/bin/simple-phpunit"], "vendor/bin/simple-phpunit"),
    (&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"], "vendor/bin/phpunit"),
];

pub(super) fn find(root: &Utf8Path) -> Option<&'static str> {
    #[derive(Deserialize)]
    struct Manifest {
        scripts: json::Unknown,
    }
    let manifest: Option<Manifest> = json::read(&root.join("composer.json")).ok().flatten();
    if manifest.is_some_and(|manifest| manifest.scripts.contains_key("test")) {
        return Some("composer test");
    }
    let is_there = |file: &&str| root.join(file).exists();
    RUNNERS.iter().find(|(files, _)| files.iter().any(is_there)).map(|(_, command)| *command)
}
