//! The options that `card create` and `card update` share.

use crate::base::ids::InvalidName;
use crate::base::text;
use crate::board::{CardId, ExternalIssue, Field};

#[derive(Debug, clap::Args)]
pub(super) struct FieldArgs {
    /// The heading
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// A finer state than the lane, such as "In review"
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    status: Option<String>,
    /// The part of the product that it concerns
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    domain: Option<String>,
    /// Who is meant to do it
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    assignee: Option<String>,
    /// One line for listings
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    /// The next action
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// How to check the work
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    validation: Option<String>,
    /// Its rank in `next-pull`: 1 comes first, and 0 or less is never pulled
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = priority)]
    priority: Option<String>,
    /// The release or batch that it belongs to
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    wave: Option<String>,
    /// The task in full; it may have several lines
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    brief: Option<String>,
    /// Notes for whoever goes on; they may have several lines
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    handoff: Option<String>,
    /// All cards that must be finished first; repeat it, or separate them with commas
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = dependency)]
    depends_on: Option<Vec<String>>,
    /// Its issue in a tracker, for `external-sync`
    #[arg(long, value_name = "SYSTEM:KEY", value_parser = external_issue)]
    external_issue: Option<String>,
}

impl FieldArgs {
    /// In the order in which `changedFields` lists them.
    pub(super) fn given(&self) -> Vec<(Field, String)> {
        let depends_on = self.depends_on.as_ref().map(|ids| text::tidy_list(ids).join(", "));
        let options = [
            (Field::Title, &self.title),
            (Field::Status, &self.status),
            (Field::Domain, &self.domain),
            (Field::Assignee, &self.assignee),
            (Field::Summary, &self.summary),
            (Field::Next, &self.next),
            (Field::Validation, &self.validation),
            (Field::Priority, &self.priority),
            (Field::Wave, &self.wave),
            (Field::Brief, &self.brief),
            (Field::Handoff, &self.handoff),
            (Field::DependsOn, &depends_on),
            (Field::ExternalIssue, &self.external_issue),
        ];
        options.into_iter().filter_map(|(field, value)| Some((field, value.clone()?))).collect()
    }
}

fn priority(text: &str) -> Result<String, &'static str> {
    spelled::<i64>(text).map_err(|_| "give a whole number, or '' to clear it")
}

fn dependency(text: &str) -> Result<String, InvalidName> {
    spelled::<CardId>(text)
}

fn external_issue(text: &str) -> Result<String, InvalidName> {
    spelled::<ExternalIssue>(text)
}

/// The value as a card spells it. Nothing, or `-`, clears the field.
fn spelled<T: std::str::FromStr + ToString>(text: &str) -> Result<String, T::Err> {
    match text.trim() {
        "" | "-" => Ok(String::new()),
        text => text.parse::<T>().map(|value| value.to_string()),
    }
}
