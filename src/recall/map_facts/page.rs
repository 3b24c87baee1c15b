//! The map's sections of `system.md`.

use super::{CodeLocation, EditContext, Navigation, SearchResults};
use crate::base::markdown::{code, fenced};
use crate::base::text;
use crate::map::{Role, label_of};
use crate::recall::page::Document;

/// Each role's heading, and what to do with its slices.
const GROUPS: [(Role, &str, &str); 6] = [
    (Role::Primary, "Primary", "Make the change here."),
    (Role::Contract, "Contracts", "The target has to stay compatible with these."),
    (Role::ChangeCandidate, "Change candidates", "These callers may need adapting."),
    (Role::Verification, "Verification", "These tests are likely to cover the target."),
    (Role::Dependency, "Dependencies", "For reading only."),
    (Role::TypeDefinition, "Type definitions", "For reading only."),
];

pub(in crate::recall) fn add_context(page: &mut Document, context: &EditContext) {
    let bytes: usize = context.slices.iter().map(|slice| slice.content.len()).sum();
    let root = if context.root == "." { String::new() } else { code(&context.root) };
    page.add("## Edit context").fields(&[
        ("Target", &code(&context.target)),
        ("File", &code(&context.file)),
        ("Paths start at", &root),
        ("Map", &code(&context.map_digest)),
        ("Source", &text::count(bytes, "byte")),
    ]);
    for (role, heading, advice) in GROUPS {
        let slices = context.slices.iter().filter(|slice| slice.roles.first() == Some(&role));
        for (number, slice) in slices.enumerate() {
            if number == 0 {
                page.add(format!("### {heading}")).add(advice);
            }
            let reasons = slice.reasons.iter().map(String::as_str).collect::<Vec<_>>().join("; ");
            page.add(format!("{}: {}", code(&slice.source_ref), text::one_line(&reasons)));
            page.add(fenced("php", &slice.content));
        }
    }
    if !context.blind_spots.is_empty() {
        let spots = context.blind_spots.iter();
        page.add("### Blind spots");
        page.list(spots.map(|spot| format!("{}: {}", code(&spot.source_ref), spot.message)));
    }
    if !context.omitted.is_empty() {
        page.add("### Left out").list(context.omitted.iter().map(|left| {
            if left.symbol_id == context.target {
                format!("{}: {}", left.role, left.reason)
            } else {
                format!("{}: {}, {}", left.role, code(label_of(&left.symbol_id)), left.reason)
            }
        }));
    }
}

pub(in crate::recall) fn add_navigation(page: &mut Document, found: &Navigation) {
    let lists: [(_, Vec<_>, _); 3] = [
        ("In the scope:", found.symbols.iter().map(line).collect(), found.symbols_omitted),
        ("Callers outside it:", found.callers.iter().map(line).collect(), found.callers_omitted),
        ("Likely tests:", found.tests.iter().map(|path| code(path)).collect(), found.tests_omitted),
    ];
    if lists.iter().any(|(_, entries, _)| !entries.is_empty()) {
        page.add("## Navigation");
    }
    for (heading, mut entries, omitted) in lists {
        entries.extend((omitted > 0).then(|| format!("and {omitted} more")));
        if !entries.is_empty() {
            page.add(heading).list(entries);
        }
    }
}

pub(in crate::recall) fn add_leads(page: &mut Document, leads: &SearchResults) {
    page.add("## Search candidates");
    if leads.results.is_empty() {
        page.add("A search for the goal's words found nothing.");
    } else {
        page.add("Unverified leads, found by the goal's words. Read each before you rely on it.");
        page.list(leads.results.iter().map(line));
    }
}

fn line(CodeLocation { fqn, path, line_start, calls }: &CodeLocation) -> String {
    let place = format!("{} at {}", code(fqn), code(&format!("{path}:{line_start}")));
    let calls: Vec<_> = calls.iter().map(|called| code(called)).collect();
    if calls.is_empty() { place } else { format!("{place} calls {}", text::some_of(&calls, 3)) }
}
