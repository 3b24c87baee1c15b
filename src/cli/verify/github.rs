//! The workflow commands by which GitHub Actions marks lines in a pull request.

use super::Verified;
use crate::ui::{Page, Render};
use crate::verify::Level;
use crate::workflow::pull_request::Severity;

pub(super) fn render(verified: &Verified, page: &mut Page) {
    verified.render(page);
    for line in &verified.checks {
        if matches!(line.status, Level::Fail | Level::Warn) {
            let title = ("title", format!("agent-loop {}", line.check));
            annotate(page, line.fails(), &[title], &line.message);
        }
    }
    let Some(report) = &verified.pull_request else { return };
    for finding in &report.findings {
        let file = finding.path.as_ref().map(|path| ("file", format!("{}{path}", report.folder)));
        let line = finding.line.map(|line| ("line", line.to_string()));
        let title = Some(("title", format!("agent-loop {}", finding.rule)));
        let properties: Vec<_> = [file, line, title].into_iter().flatten().collect();
        annotate(page, finding.severity == Severity::Fail, &properties, &finding.message);
    }
}

fn annotate(page: &mut Page, fails: bool, properties: &[(&str, String)], message: &str) {
    let escaped = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", escaped(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties = properties.iter().map(property).collect::<Vec<_>>().join(",");
    let level = if fails { "error" } else { "warning" };
    page.line(format_args!("::{level} {properties}::{}", escaped(message)));
}
