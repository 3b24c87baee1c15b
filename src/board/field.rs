//! The parts of a card, and what the file and the JSON call them.

pub(super) const MAX_STATUS_BYTES: usize = 256;

/// Declared in the order in which a new card lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Title,
    Ticket,
    Lane,
    Status,
    Domain,
    Assignee,
    Created,
    Updated,
    Summary,
    Next,
    Validation,
    Priority,
    /// The older label of [`Self::Priority`].
    PullRank,
    Wave,
    DependsOn,
    Claim,
    ExternalIssue,
    FormatVersion,
    Handoff,
    Brief,
}

impl Field {
    pub(super) const BULLETS: [Self; 17] = [
        Self::Ticket,
        Self::Lane,
        Self::Status,
        Self::Domain,
        Self::Assignee,
        Self::Created,
        Self::Updated,
        Self::Summary,
        Self::Next,
        Self::Validation,
        Self::Priority,
        Self::PullRank,
        Self::Wave,
        Self::DependsOn,
        Self::Claim,
        Self::ExternalIssue,
        Self::FormatVersion,
    ];

    /// The bullet's label, or the section's heading.
    pub(crate) fn label(self) -> &'static str {
        self.names().0
    }

    /// The key in JSON and in the configuration.
    pub(super) fn key(self) -> &'static str {
        self.names().1
    }

    /// The field whose bullet has this label, however it is typed.
    pub(super) fn labelled(label: &str) -> Option<Self> {
        Self::BULLETS.into_iter().find(|field| same_label(field.label(), label))
    }

    /// The field that `requiredFieldsByLane` means by `key`.
    pub(super) fn requirable(key: &str) -> Option<Self> {
        use Field::{Assignee, Brief, Domain, Next, Summary, Validation, Wave};
        let fields = [Summary, Brief, Assignee, Domain, Next, Validation, Wave];
        fields.into_iter().find(|field| field.key() == key)
    }

    /// Whether `- Label: value` without bold sets the field. A sentence of that form must not make
    /// the card unreadable, or give it another id.
    pub(super) fn takes_plain_label(self, value: &str) -> bool {
        use Field::{Assignee, DependsOn, Domain, Lane, Next, Priority, Summary, Validation, Wave};
        match self {
            Priority => value.is_empty() || value.parse::<i64>().is_ok(),
            Self::Status => value.len() <= MAX_STATUS_BYTES && !value.contains(char::is_control),
            _ => {
                [Lane, DependsOn, Domain, Assignee, Summary, Next, Validation, Wave].contains(&self)
            }
        }
    }

    pub(super) fn is_section(self) -> bool {
        matches!(self, Self::Handoff | Self::Brief)
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Title => ("Title", "title"),
            Self::Ticket => ("Ticket", "id"),
            Self::Lane => ("Lane", "lane"),
            Self::Status => ("Status", "status"),
            Self::Domain => ("Domain", "domain"),
            Self::Assignee => ("Assignee", "assignee"),
            Self::Created => ("Created", "createdAt"),
            Self::Updated => ("Updated", "updatedAt"),
            Self::Summary => ("Summary", "summary"),
            Self::Next => ("Next", "nextAction"),
            Self::Validation => ("Validation", "validation"),
            Self::Priority => ("Priority", "priority"),
            Self::PullRank => ("Next pull rank", "priority"),
            Self::Wave => ("Wave", "wave"),
            Self::DependsOn => ("Depends on", "dependsOn"),
            Self::Claim => ("Claim", "claim"),
            Self::ExternalIssue => ("External issue", "externalIssue"),
            Self::FormatVersion => ("Format version", "formatVersion"),
            Self::Handoff => ("Handoff / Context", "handoffNotes"),
            Self::Brief => ("Agent Task Brief", "taskBrief"),
        }
    }
}

/// Case, and the kind and number of blanks, do not matter.
pub(super) fn same_label(known: &str, typed: &str) -> bool {
    let mut typed = typed.split_whitespace();
    known.split(' ').all(|word| typed.next().is_some_and(|it| it.eq_ignore_ascii_case(word)))
        && typed.next().is_none()
}
