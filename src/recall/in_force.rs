//! The rules for a task in words, as the learning root has them now.

use anyhow::Result;

use super::reach::Reach;
use super::selection::select;
use crate::base::project::Project;
use crate::base::text;
use crate::learn::{Action, Proposal, Root, Rules};

/// A line for each rule that concerns these files or tags, hard constraints first. Each ends with
/// the id by which its outcome is given.
pub(crate) fn rules_in_words(
    project: &Project,
    files: &[String],
    tags: &[String],
) -> Result<Vec<String>> {
    let rules = Rules::load(&Root::of(project)?)?;
    let selection = select(&rules, &Reach::new(files, tags), files);
    let mut proposals: Vec<_> = selection.guidance.iter().map(|item| &item.proposal).collect();
    let mut lines = Vec::new();
    for manifest in &selection.constraints {
        let source = proposals.iter().position(|it| it.id == manifest.source_proposal);
        let source = source.map(|place| proposals.remove(place));
        let words = source.map_or(format!("Keep to {}", manifest.rule_identifier), in_words);
        let commands = manifest.validation_commands.join("`, `");
        let ids: Vec<_> =
            source.map(|it| it.id.as_str()).into_iter().chain([&*manifest.id]).collect();
        lines.push(format!("{words} [checked by `{commands}`] ({})", ids.join(", ")));
    }
    lines.extend(proposals.into_iter().map(|rule| format!("{} ({})", in_words(rule), rule.id)));
    Ok(lines.iter().map(|line| text::one_line(line).into_owned()).collect())
}

/// What the rule asks, and where it stops holding.
pub(super) fn in_words(rule: &Proposal) -> String {
    let words = match (rule.action, rule.old_text(), rule.new_text(), &rule.constraint) {
        (Some(Action::Delete), Some(old), ..) => format!("This no longer holds: {old}"),
        (_, _, None, Some(constraint)) => format!("Forbidden: {}", constraint.violation),
        _ => rule.gist().to_owned(),
    };
    rule.own_boundary().map_or_else(|| words.clone(), |limit| format!("{words}\n(Limit: {limit})"))
}
