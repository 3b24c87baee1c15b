//! The workflow commands by which GitHub Actions marks lines in a pull request.

use super::Verified;
use crate::base::diagnostic::Severity;
use crate::base::scope::without_dots;
use crate::cli::relay::Silence;
use crate::ui::{Page, Render};

pub(super) fn render(verified: &Verified, page: &mut Page) {
    // The report quotes goals, file names and tests' messages.
    let silence = Silence::new();
    page.block(&silence.start);
    verified.render(page);
    page.block(&silence.end);

    let folder = verified.pull_request.as_ref().map_or("", |report| &report.folder);
    for finding in verified.findings().filter(|finding| finding.severity >= Severity::Warn) {
        let file =
            finding.path.as_ref().map(|path| ("file", without_dots(&format!("{folder}{path}"))));
        let line = finding.line.map(|line| ("line", line.to_string()));
        let title = Some(("title", format!("agent-loop {}", finding.rule)));
        let properties: Vec<_> = [file, line, title].into_iter().flatten().collect();
        let lines: Vec<_> =
            [&finding.message].into_iter().chain(&finding.details).cloned().collect();
        annotate(page, finding.fails(), &properties, &lines.join("\n"));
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
