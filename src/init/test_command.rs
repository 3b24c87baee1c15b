//! Guessing how a project runs its tests.

use camino::Utf8Path;

use crate::base::composer::Manifest;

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
    if Manifest::of(root).scripts.contains_key("test") {
        return Some("composer test");
    }
    let is_there = |file: &&str| root.join(file).exists();
    RUNNERS.iter().find(|(files, _)| files.iter().any(is_there)).map(|(_, command)| *command)
}
