//! PHP's rules for names and types.
//!
//! In `fixtures/map/rules`, a line that ends in `// => A::m B::n` says where its calls of methods
//! named `hit…` lead; `?` stands for nowhere.

use std::collections::{BTreeMap, BTreeSet};

use super::{callers, mapped};
use crate::support::TestRepo;

#[test]
fn calls_lead_where_the_fixtures_say() {
    let repo = TestRepo::from_fixture("map/rules");
    repo.ok("map build").has(" 0 diagnostics");
    let export = repo.ok("map export").json();
    let mut found: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for call in export["relations"].as_array().unwrap() {
        if call["name"].as_str().is_some_and(|name| name.to_lowercase().starts_with("hit")) {
            let place = (call["file"].as_str().unwrap(), call["line_end"].as_u64().unwrap());
            let ids = call["target_ids"].as_array().unwrap().iter().map(|id| id.as_str().unwrap());
            let labels =
                ids.map(
                    |id| if id == "unresolved:calls" { "?" } else { id.split_once(':').unwrap().1 },
                );
            found
                .entry(place)
                .or_default()
                .extend(labels.map(|label| label.trim_start_matches("Rules\\")));
        }
    }
    let mut wrong = Vec::new();
    for path in super::column(&export["files"], "path") {
        for (line, number) in repo.read(path).lines().zip(1..) {
            let expected: BTreeSet<_> =
                line.split("// => ").skip(1).flat_map(str::split_whitespace).collect();
            let actual = found.remove(&(path, number)).unwrap_or_default();
            if actual != expected {
                wrong.push(format!("{path}:{number}: {} gives {actual:?}", line.trim()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn packages_are_read_through_composers_autoload_data_and_watched() {
    let repo = mapped(&[
        (
            "vendor/composer/autoload_psr4.php",
            "<?php\nreturn array(\n    'Acme\\\\' => array($vendorDir . '/acme/src'),\n);",
        ),
        (
            "vendor/composer/autoload_classmap.php",
            "<?php\nreturn array(\n    'Old_Box' => $vendorDir . '/old/box.php',\n);",
        ),
        (
            "vendor/composer/autoload_files.php",
            "<?php\nreturn array(\n    '0e6d' => $vendorDir . '/acme/helpers.php',\n);",
        ),
        ("vendor/acme/helpers.php", r"<?php function container(): Acme\Registry {}"),
        (
            "vendor/acme/src/Registry.php",
            r"<?php namespace Acme; class Registry extends \Old_Box {}",
        ),
        (
            "vendor/old/box.php",
            "<?php class Old_Box {\n/**\n * @template T\n * @param class-string<T> $id\n * @return T\n */\nfunction get($id) {} }",
        ),
        (
            "app.php",
            "<?php class Mailer { function send() {} } function run() { container()->get(Mailer::class)->send(); }",
        ),
    ]);
    assert_eq!(callers(&repo, "Mailer::send"), ["function:run"]);
    repo.ok("map callees run").has("method:Old_Box::get");
    repo.ok("map query Registry").has("No path or name");
    repo.replace("vendor/old/box.php", "@return T", "@return mixed");
    assert!(callers(&repo, "Mailer::send").is_empty());
}

#[test]
fn a_package_that_is_installed_later_counts() {
    let repo = mapped(&[("app.php", r"<?php class A { function m() {} } Acme\Make::one()->m();")]);
    repo.write(
        "vendor/acme/make/src/Make.php",
        r"<?php namespace Acme; class Make { static function one(): \A {} }",
    );
    let package = r#"{"name": "acme/make", "autoload": {"psr-4": {"Acme\\": "src/"}}}"#;
    repo.write("vendor/composer/installed.json", format!(r#"{{"packages": [{package}]}}"#));
    assert_eq!(callers(&repo, "A::m"), ["file:app.php"]);
}
