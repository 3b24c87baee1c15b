//! Comparing the board with the open issues of a tracker, which a provider program lists.

use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize};

use super::files::ActiveCards;
use super::listing::folded;
use super::{Board, Card, CardId, CardTime, Fault, Lane};
use crate::base::diagnostic::Diagnostic;
use crate::base::json::display_as_json_name;
use crate::base::process::{End, Job};
use crate::base::text;

const PROTOCOL_HINT: &str = r#"a provider takes the query as its one argument, prints {"system": "…", "issues": [{"key": "…", "summary": "…", "status": "…"}]} and exits with 0"#;
const MAX_COMPLAINT_BYTES: usize = 2000;

#[derive(Debug)]
pub(crate) struct Provider<'a> {
    /// A path, or a name on `PATH`. No shell reads it.
    pub(crate) command: &'a str,
    pub(crate) query: &'a str,
    pub(crate) timeout: Duration,
}

#[derive(Debug, Serialize)]
pub(crate) struct Drift {
    pub(crate) system: String,
    pub(crate) count: usize,
    pub(crate) entries: Vec<Difference>,
    #[serde(serialize_with = "super::violations_as_json")]
    pub(crate) unreadable: Vec<Diagnostic>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Difference {
    pub(crate) kind: Kind,
    pub(crate) external_key: String,
    pub(crate) card_id: Option<CardId>,
    pub(crate) local_value: Option<String>,
    pub(crate) remote_value: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    MissingLocally,
    StatusDrift,
    SummaryDrift,
    UpdateTimeDrift,
    LaneDrift,
    NoLongerActiveRemotely,
}
display_as_json_name!(Kind);

#[derive(Deserialize)]
#[serde(expecting = "an object with `system` and `issues`")]
struct Answer {
    system: String,
    issues: Vec<Issue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an issue")]
struct Issue {
    #[serde(deserialize_with = "text_or_number")]
    key: String,
    summary: String,
    status: String,
    updated_at: Option<CardTime>,
}

impl Board<'_> {
    /// Issue by issue, in the provider's order, then the cards that have no issue.
    pub(crate) fn compare_with(&self, provider: &Provider) -> Result<Drift> {
        let Answer { system, issues } = self.ask(provider)?;
        let ActiveCards { cards, unreadable } = self.active_cards()?;
        let mut by_key: IndexMap<&str, Vec<&Card>> = IndexMap::new();
        for card in &cards {
            match &card.external_issue {
                None => by_key.entry(card.id.as_str()).or_default().push(card),
                Some(issue) if issue.system == system => {
                    by_key.entry(&issue.key).or_default().push(card);
                }
                Some(_) => {}
            }
        }
        let mut entries = Vec::new();
        let mut seen = FxHashSet::default();
        for issue in issues.iter().filter(|issue| seen.insert(issue.key.as_str())) {
            match by_key.get(issue.key.as_str()) {
                Some(cards) => {
                    entries.extend(cards.iter().flat_map(|it| self.differences(it, issue)));
                }
                None => entries.push(Difference {
                    remote_value: Some(issue.summary.clone()),
                    ..Difference::new(Kind::MissingLocally, &issue.key, None)
                }),
            }
        }
        for (key, cards) in by_key.iter().filter(|(key, _)| !seen.contains(*key)) {
            let gone =
                |card: &&Card| Difference::new(Kind::NoLongerActiveRemotely, key, Some(card));
            entries.extend(cards.iter().map(gone));
        }
        Ok(Drift { system, count: entries.len(), entries, unreadable })
    }

    fn ask(&self, Provider { command, query, timeout }: &Provider) -> Result<Answer> {
        let is_path = command.contains(std::path::is_separator);
        let program = if is_path { self.project.typed_path(command) } else { command.into() };
        let job = Job::new(program, &self.project.root).args([query]).timeout(*timeout);
        let output = job
            .capture()
            .map_err(|error| Fault::Provider.because(format!("{error:#}"), PROTOCOL_HINT))?;
        let failure = match output.end {
            End::Exited(0) => match serde_json::from_str(&text::decode(&output.stdout)) {
                Ok(answer) => return Ok(answer),
                Err(error) => format!("printed no list of issues: {error}"),
            },
            End::Exited(code) => format!("exited with {code}"),
            End::TimedOut => {
                format!("did not answer within the --timeout of {} s", timeout.as_secs())
            }
            End::Interrupted => "was interrupted".into(),
        };
        let complaint = text::decode(&output.stderr);
        let reason = format!("{command} {failure}\n{}", text::cut(&complaint, MAX_COMPLAINT_BYTES));
        Err(Fault::Provider.because(reason.trim_end(), PROTOCOL_HINT))
    }

    fn differences(&self, card: &Card, issue: &Issue) -> Vec<Difference> {
        let mut found = Vec::new();
        let mut add = |kind, local: &dyn ToString, remote: &dyn ToString| {
            found.push(Difference {
                local_value: Some(local.to_string()),
                remote_value: Some(remote.to_string()),
                ..Difference::new(kind, &issue.key, Some(card))
            });
        };
        if card.status != issue.status {
            add(Kind::StatusDrift, &card.status, &issue.status);
        }
        if !card.summary.is_empty() && !issue.summary.is_empty() && card.summary != issue.summary {
            add(Kind::SummaryDrift, &card.summary, &issue.summary);
        }
        if let Some((local, remote)) = card.updated_at.zip(issue.updated_at)
            && local.instant != remote.instant
        {
            add(Kind::UpdateTimeDrift, &local, &remote);
        }
        if let Some(lane) = self.only_lane_with(&issue.status).filter(|lane| **lane != card.lane) {
            add(Kind::LaneDrift, &card.lane, lane);
        }
        found
    }

    fn only_lane_with(&self, status: &str) -> Option<&Lane> {
        let status = folded(status);
        let lanes = self.config.statuses.iter();
        let mut lanes = lanes.filter(|(_, allowed)| allowed.iter().any(|it| folded(it) == status));
        lanes.next().filter(|_| lanes.next().is_none()).map(|(lane, _)| lane)
    }
}

impl Difference {
    fn new(kind: Kind, key: &str, card: Option<&Card>) -> Self {
        let card_id = card.map(|card| card.id.clone());
        Self { kind, external_key: key.into(), card_id, local_value: None, remote_value: None }
    }
}

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`key` must be a string or a whole number")]
    enum Key {
        Text(String),
        Number(u64),
    }

    Ok(match Key::deserialize(deserializer)? {
        Key::Text(text) => text,
        Key::Number(number) => number.to_string(),
    })
}
