//! What an agent reads of a run of the checks: only what it can act on. The rest is in the log.

use crate::base::diagnostic::Severity;
use crate::base::text;
use crate::judge::{Judged, gates};
use crate::proof::Progress;
use crate::ui::{Page, Render};
use crate::workflow::{Closing, Validated};

/// The end of each check's output, where a test runner says what failed.
#[derive(Default)]
pub(crate) struct Tails(Vec<(String, Vec<u8>)>);

impl Tails {
    const BYTES: usize = 8000;

    pub(crate) fn closing(&self, page: &mut Page, mut closing: Closing) {
        closing.assessment.gates.retain(needs_attention);
        closing.remarks.notes.clear();
        closing.render(page);
        // Where the failing tests are known, they say more than the output does.
        if closing
            .assessment
            .failed()
            .any(|gate| gate.id == gates::VALIDATION && gate.verdict.findings.is_empty())
        {
            self.render(page);
        }
    }

    pub(crate) fn validated(&self, page: &mut Page, mut validated: Validated) {
        validated.gates.retain(needs_attention);
        validated.render(page);
        if !validated.ok && validated.failing_tests.is_empty() {
            self.render(page);
        }
    }
}

impl Progress for Tails {
    fn starting(&mut self, command: &str) {
        self.0.push((command.to_owned(), Vec::new()));
    }

    fn output(&mut self, bytes: &[u8]) {
        if let Some((_, tail)) = self.0.last_mut() {
            tail.extend(bytes);
            tail.drain(..tail.len().saturating_sub(Self::BYTES));
        }
    }
}

impl Render for Tails {
    fn render(&self, page: &mut Page) {
        for (command, tail) in self.0.iter().filter(|(_, tail)| !tail.is_empty()) {
            let shown = &tail[tail.len().saturating_sub(Self::BYTES / self.0.len())..];
            let plain = anstream::adapter::strip_bytes(shown).into_vec();
            page.line(format_args!("The output of `{command}` ended with:"));
            page.block(&text::with_lf(&String::from_utf8_lossy(&plain)));
        }
    }
}

fn needs_attention(gate: &Judged) -> bool {
    gate.verdict.status >= Severity::Warn
}
