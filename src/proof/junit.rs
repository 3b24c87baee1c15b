//! Reading a JUnit XML report, in the dialects of PHPUnit, Pest, Codeception and Vitest.

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8Path;
use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use super::results::{Case, Outcome};
use crate::base::{store, text};

const MESSAGE_BYTES: usize = 2000;
const MAX_DEPTH: usize = 64;
/// PHPUnit 9 reports a risky test as an error of one of these types, and passes it all the same.
const RISKY: [&str; 5] = [
    "RiskyTestError",
    "OutputError",
    "UnintentionallyCovered",
    "MissingCovers",
    "CoveredCodeNotExecuted",
];

/// `root`, which ends in `/`, is taken out of paths, names and messages.
pub(super) fn read(report: &Utf8Path, root: &str) -> Result<Vec<Case>> {
    let xml = store::read_text(report)?.unwrap_or_default();
    parse(&xml.replace(root, "")).with_context(|| report.to_string())
}

fn parse(xml: &str) -> Result<Vec<Case>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut cases, mut suite_files) = (Vec::<Case>::new(), Vec::new());
    let (mut depth, mut is_whole, mut claims_failures) = (0, false, false);
    let (mut in_case, mut in_failure) = (false, false);
    loop {
        let event = reader.read_event().context("it is not well-formed XML")?;
        let current = cases.last_mut().filter(|_| in_case);
        match event {
            Event::Start(element) => {
                depth += 1;
                ensure!(
                    depth <= MAX_DEPTH,
                    "it is nested deeper than {MAX_DEPTH} levels, the limit"
                );
                let is_count = |name| attribute(&element, name).parse().is_ok_and(|n: u64| n > 0);
                match (element.name().as_ref(), current) {
                    ("testsuites", _) => claims_failures |= is_count("failures"),
                    ("testsuite", _) => {
                        claims_failures |= is_count("failures");
                        suite_files.push(attribute(&element, "file"));
                    }
                    _ if depth == 1 => bail!("it is no JUnit report"),
                    ("testcase", _) => {
                        cases.push(case_of(&element, &suite_files));
                        in_case = true;
                    }
                    ("failure" | "error", Some(case)) => {
                        let kind = attribute(&element, "type");
                        in_failure = !RISKY.iter().any(|risky| kind.contains(risky));
                        if in_failure {
                            (case.outcome, case.message) = (Outcome::Failed, String::new());
                            add_to_message(case, &(attribute(&element, "message") + "\n"));
                        }
                    }
                    ("failure" | "error", None) => claims_failures = true,
                    ("skipped", Some(case)) if case.outcome == Outcome::Passed => {
                        case.outcome = Outcome::Skipped
                    }
                    _ => {}
                }
            }
            Event::End(element) => {
                depth -= 1;
                is_whole = depth == 0;
                in_failure = false;
                match element.name().as_ref() {
                    "testsuite" => drop(suite_files.pop()),
                    "testcase" => in_case = false,
                    _ => {}
                }
            }
            Event::Eof => break,
            event => {
                if let Some(case) = current.filter(|_| in_failure) {
                    add_to_message(case, &text_of(&event));
                }
            }
        }
    }
    ensure!(is_whole && depth == 0, "it is cut off");
    let has_failure = cases.iter().any(|case| case.outcome == Outcome::Failed);
    ensure!(has_failure || !claims_failures, "it tells of a failure that belongs to no test");
    cases.iter_mut().for_each(tidy_message);
    Ok(cases)
}

fn case_of(element: &BytesStart<'_>, suite_files: &[String]) -> Case {
    let given = |names: [&str; 2]| {
        names.map(|name| attribute(element, name)).into_iter().find(|v| !v.is_empty())
    };
    let class = given(["class", "classname"]).unwrap_or_default();
    // An inherited test names its parent's file, and the suite around it the file that ran it.
    let of_suite = suite_files.iter().rfind(|file| !file.is_empty()).cloned();
    let name = attribute(element, "name");
    // PHPUnit 9 gives a `.phpt` test no file, and its path for a name.
    let phpt = (name.rsplit('.').next() == Some("phpt")).then(|| name.clone());
    let file = of_suite
        .or_else(|| given(["file", "classname"]))
        .or_else(|| phpt.clone())
        .unwrap_or_default();
    let name = phpt.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or(&name);
    let (name, data_set) = name.split_once(" with data set ").unwrap_or((name, ""));
    // PHPUnit 9 stands in for a test that it cannot run with a passing one of its own.
    let is_stand_in = class == "PHPUnit\\Framework\\WarningTestCase";
    Case {
        file: file.split("::").next().unwrap_or_default().trim_start_matches("./").to_owned(),
        name: name.to_owned(),
        data_set: data_set.to_owned(),
        outcome: if is_stand_in { Outcome::Skipped } else { Outcome::Passed },
        seconds: attribute(element, "time")
            .parse()
            .ok()
            .filter(|s| (0.0..1e6).contains(s))
            .unwrap_or(0.0),
        message: String::new(),
        class,
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let found = element.try_get_attribute(name).ok().flatten();
    found
        .and_then(|found| Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned()))
        .unwrap_or_default()
}

fn text_of(event: &Event<'_>) -> String {
    match event {
        Event::Text(text) => text.to_string(),
        Event::CData(text) => text.to_string(),
        Event::GeneralRef(entity) => match entity.resolve_char_ref() {
            Ok(Some(character)) => character.into(),
            _ => resolve_predefined_entity(entity).unwrap_or_default().into(),
        },
        _ => String::new(),
    }
}

fn add_to_message(case: &mut Case, more: &str) {
    case.message.push_str(text::cut(more, MESSAGE_BYTES.saturating_sub(case.message.len())));
}

/// Drops blank and repeated lines, frames in packages, and the test's own name.
fn tidy_message(case: &mut Case) {
    let data_set = if case.data_set.is_empty() {
        String::new()
    } else {
        format!(" with data set {}", case.data_set)
    };
    let message = case.message.trim_start();
    // Pest runs the name and the message together.
    let message = message.strip_prefix(&format!("{}{data_set}", case.name)).unwrap_or(message);
    let own_name = format!("{}::{}", case.class.rsplit('\\').next().unwrap_or_default(), case.name);
    let says_something = |line: &&str| {
        let line = line.trim_start_matches("at ");
        !line.contains(&own_name) && !line.starts_with("vendor/") && !line.starts_with("/usr/")
    };
    case.message = text::tidy_list(message.lines().filter(says_something)).join("\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_have_their_file_data_set_outcome_and_message() {
        let cases = parse(
            r#"<?xml version="1.0"?><testsuites><testsuite file="tests/ATest.php" failures="1">
            <testcase name="testA with data set &quot;half&quot;" class="ATest" file="tests/Base.php">
                <failure>ATest::testA with data set "half"&#10;1 &lt; 2<![CDATA[ & more]]></failure>
            </testcase>
            <testcase name="testB"><error type="PHPUnit\Framework\RiskyTestError">idle</error></testcase>
            </testsuite><testsuite>
            <testcase name="it sums" file="tests/BTest.php::it sums"><skipped/></testcase>
            <testcase name="cart &gt; sums" classname="js/cart.test.js"/>
            </testsuite></testsuites>"#,
        );
        let shown = |case: &Case| format!("{} {:?} {}", case.title(), case.outcome, case.message);
        assert_eq!(
            cases.unwrap().iter().map(shown).collect::<Vec<_>>(),
            [
                "ATest::testA with data set \"half\" Failed 1 < 2 & more",
                "ATest::testB Passed ",
                "BTest::it sums Skipped ",
                "cart.test.js::cart > sums Passed ",
            ]
        );
    }

    #[test]
    fn a_report_that_is_not_whole_is_refused() {
        for (xml, why) in [
            ("", "cut off"),
            ("OK (5 tests)", "cut off"),
            ("<testsuites><testsuite><testcase name='a'/>", "cut off"),
            ("<testsuites><testcase name='a", "not well-formed"),
            ("<testsuites></testsuite>", "not well-formed"),
            ("<html/>", "no JUnit report"),
            ("<testsuite failures='1'><testcase name='a'/></testsuite>", "belongs to no test"),
            (&"<testsuite>".repeat(100), "nested deeper"),
        ] {
            assert!(parse(xml).unwrap_err().to_string().contains(why), "{xml}");
        }
    }
}
