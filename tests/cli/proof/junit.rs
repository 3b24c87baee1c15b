//! Any runner takes part by writing JUnit XML. This one is a shell script, so no PHP is needed.

use super::{finish, start};
use crate::support::TestRepo;
use crate::workflow::{at_work, project};

/// Each line of a test file is a test, which passes if the code has that line too.
const RUNNER: &str = r#"{
    echo '<testsuites>'
    for file in tests/*.test.js; do
        while read -r line; do
            grep -qx "$line" src/code.js && result= || result="<failure message='no $line'/>"
            echo "<testcase classname='$file' name='has ${line%=*}'>$result</testcase>"
        done < "$file"
    done
    echo '</testsuites>'
} > "$AGENT_LOOP_REPORTS/all.xml"
"#;

fn with_runner() -> TestRepo {
    let repo = project("");
    repo.write("run.sh", RUNNER);
    repo.write("src/code.js", "a=1\nb=1\n");
    repo.write("tests/old.test.js", "a=1\nb=1\n");
    start(&repo, "sh run.sh", "");
    repo
}

#[test]
fn its_tests_are_replayed_on_both_ages() {
    let repo = with_runner();
    repo.write("tests/new.test.js", "c=1\n");
    finish(&repo).exits(1).has("new.test.js::has c fails").has("no c=1");
    repo.append("src/code.js", "c=1\n");
    finish(&repo).exits(0).has("proved: 3 tests");

    repo.sh("sed -i s/b=1/b=2/ src/code.js tests/old.test.js");
    finish(&repo).exits(1).has("- b=1").has("--changes-test 'old.test.js::has b'");
    repo.write("tests/old.test.js", "b=2\n");
    finish(&repo).exits(1).has("old.test.js::has a no longer runs");
}

#[test]
fn a_report_that_is_cut_huge_or_malformed_is_no_pass() {
    for (write, why) in [
        ("echo '<testsuite><testcase name=\"a\"/>' >", "cut off"),
        ("touch", "cut off"),
        ("echo '<testsuite><a</testsuite>' >", "unusable"),
        ("truncate -s 65M", "larger than 64 MB"),
        ("echo '<testsuite/>' >", "ran no test"),
    ] {
        let repo = at_work(&format!("{write} \"$AGENT_LOOP_REPORTS/a.xml\""));
        finish(&repo).exits(1).has(why);
    }
}
