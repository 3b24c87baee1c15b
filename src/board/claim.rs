//! Who works on a card.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::worktrees::Worktrees;
use super::{Board, CardTime, Deadline, Fault, Field, Lane};
use crate::base::ids::{Actor, InvalidName};
use crate::base::step::Step;
use crate::base::store::Transaction;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claim {
    pub(crate) actor: String,
    pub(crate) claimed_at: CardTime,
    pub(crate) expires_at: Option<CardTime>,
    /// The card's revision before the claim.
    #[serde(rename = "revisionAtClaim")]
    pub(crate) revision: String,
}

#[derive(Debug)]
pub(crate) struct ClaimRequest {
    /// `None` for the default actor.
    pub(crate) by: Option<Actor>,
    pub(crate) expires: Option<Deadline>,
    pub(crate) move_to_doing: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn claim(&mut self, worktrees: Worktrees<'a>, request: &ClaimRequest) -> Result<()> {
        let (by, expires_at) = self.board.claimant_and_expiry(request)?;
        let id = self.card().id.clone();
        for holder in worktrees.holders(self.card()) {
            if holder.claim.actor != by.as_str() {
                let reason = format!("it is claimed by {}", holder.describe());
                let release = Step::ReleaseCard { card: id.to_string(), by: holder.claim.actor };
                let hint = format!("take another card, or ask for `{release}`");
                return Err(Fault::conflict(&id).because(reason, hint));
            }
            if let Some(root) = &holder.worktree {
                self.warnings.push(format!("{by} also claimed {id} in the worktree {root}"));
            }
        }
        self.take(worktrees, &by, expires_at)?;
        if request.move_to_doing {
            let doing = Lane::known(Lane::DOING);
            let missing = !self.board.config.lanes.contains(&doing);
            match self.why_not(&doing).or(missing.then(|| format!("there is no lane {doing}"))) {
                Some(reason) => self.warnings.push(format!("{id} is claimed, but stays: {reason}")),
                None => self.set(Field::Lane, doing.as_str())?,
            }
        }
        self.touch()
    }

    /// Writes the claim, whoever held the card.
    pub(super) fn take(
        &mut self,
        mut worktrees: Worktrees<'a>,
        by: &Actor,
        expires_at: Option<CardTime>,
    ) -> Result<()> {
        let id = &self.card().id.clone();
        if by.as_str().contains('|') {
            let reason = format!("{:?} cannot hold a claim", by.as_str());
            return Err(Fault::invalid(id, Field::Claim).because(reason, "use a name without `|`"));
        }
        let claim = Claim {
            actor: by.to_string(),
            claimed_at: self.board.now(),
            expires_at,
            revision: self.card().revision.clone(),
        };
        self.set(Field::Claim, &claim.to_string())?;
        worktrees.record_claim(id, claim);
        self.worktrees = Some(worktrees);
        Ok(())
    }

    /// Removes the claim of a finished card, whoever holds it. Says whether there was one.
    pub(super) fn end_claim(&mut self, pending: &Transaction) -> Result<bool> {
        let Some(Claim { actor, .. }) = self.card().claim.clone() else { return Ok(false) };
        let mut worktrees = Worktrees::lock(self.board, pending)?;
        worktrees.forget_claim(&self.card().id, &actor);
        self.worktrees = Some(worktrees);
        self.set(Field::Claim, "")?;
        Ok(true)
    }

    pub(super) fn release(&mut self, mut worktrees: Worktrees<'a>, by: &Actor) -> Result<()> {
        let id = &self.card().id.clone();
        let (own, elsewhere) = (self.card().claim.clone(), worktrees.claim_elsewhere(id));
        let Some(claim) = own.as_ref().or(elsewhere.as_ref().map(|holder| &holder.claim)) else {
            return Err(Fault::invalid(id, Field::Claim)
                .because("it is not claimed", "there is nothing to release"));
        };
        if claim.actor != by.as_str() {
            let reason = format!("it is claimed by {}, not by {by}", claim.actor);
            return Err(Fault::conflict(id).because(reason, "only the holder releases a claim"));
        }
        if own.is_some() {
            self.set(Field::Claim, "")?;
            self.touch()?;
        } else if let Some(root) = elsewhere.and_then(|holder| holder.worktree) {
            self.changed.push(Field::Claim.key());
            self.warnings
                .push(format!("the card in {root} still shows the claim; release it there too"));
        }
        worktrees.forget_claim(id, by.as_str());
        self.worktrees = Some(worktrees);
        Ok(())
    }
}

impl Board<'_> {
    /// Who claims, and until when.
    pub(super) fn claimant_and_expiry(
        &self,
        request: &ClaimRequest,
    ) -> Result<(Actor, Option<CardTime>)> {
        let by = self.project.actor(request.by.as_ref())?;
        let Some(deadline) = &request.expires else { return Ok((by, None)) };
        let now = self.now();
        match deadline.counted_from(now).filter(|end| end.instant > now.instant) {
            Some(end) => Ok((by, Some(end))),
            None => Err(Fault::Invalid { card: None, field: Some(Field::Claim.key().into()) }
                .because(
                    format!("--expires is no time after now, {now}"),
                    "give a later time, or a span like 2h",
                )),
        }
    }
}

impl Claim {
    pub(super) fn holds_at(&self, now: CardTime) -> bool {
        self.expires_at.is_none_or(|end| end.instant > now.instant)
    }

    /// `ann`, or `ann until TIME`.
    pub(crate) fn describe(&self) -> String {
        let end = self.expires_at.map(|end| format!(" until {end}")).unwrap_or_default();
        format!("{}{end}", self.actor)
    }
}

impl FromStr for Claim {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let read = || {
            let (actor, rest) = text.split_once('|').filter(|(actor, _)| !actor.is_empty())?;
            let part = |name: &str| rest.split('|').find_map(|part| part.trim().strip_prefix(name));
            Some(Self {
                actor: actor.trim().into(),
                claimed_at: part("claimed=")?.parse().ok()?,
                expires_at: match part("expires=") {
                    None | Some("" | "-") => None,
                    Some(time) => Some(time.parse().ok()?),
                },
                revision: super::revision(part("rev=")?).ok()?,
            })
        };
        read().ok_or_else(|| {
            InvalidName(format!(
                "{text:?} is not `NAME|claimed=TIME|expires=TIME|rev=HEX`; remove the line and claim the card again"
            ))
        })
    }
}

impl Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { actor, claimed_at, expires_at, revision } = self;
        let expires = expires_at.map_or_else(|| "-".into(), String::from);
        write!(f, "{actor}|claimed={claimed_at}|expires={expires}|rev={revision}")
    }
}
