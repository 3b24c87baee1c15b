//! What a briefing is compiled from: the rules in force, the ones turned down, and their outcomes.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::history::{self, Log};
use super::proposal::ProposalStatus;
use super::record::files_under;
use super::{Manifest, Outcome, Proposal, Root, Tier, VERSION};
use crate::base::digest::Hasher;
use crate::base::error::refuse;
use crate::base::json::{self, or_default};
use crate::base::order::{self, Order};
use crate::base::store;

/// Each list is in the byte order of its ids.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    pub(crate) guidance: Vec<Guidance>,
    pub(crate) constraints: Vec<Manifest>,
    pub(crate) rejections: Vec<Closed>,
    pub(crate) retirements: Vec<Closed>,
    /// In the order of the log.
    pub(crate) outcomes: Vec<Outcome>,
    /// Files with nothing in them, relative to the root.
    pub(crate) empty_files: Vec<String>,
    /// Changes when any of the above does.
    pub(crate) digest: String,
}

/// A proposal in `approved/` or `applied/`.
#[derive(Debug)]
pub(crate) struct Guidance {
    pub(crate) tier: Tier,
    pub(crate) proposal: Proposal,
}

/// A proposal that was rejected or retired, and why.
#[derive(Debug)]
pub(crate) struct Closed {
    pub(crate) reason: String,
    pub(crate) proposal: Proposal,
}

impl Rules {
    /// Fails on the first record that cannot be read, and names it.
    pub(crate) fn load(root: &Root) -> Result<Self> {
        let mut reader = Reader { root, hasher: Hasher::default(), empty_files: Vec::new() };
        let guidance = reader.guidance()?;
        let constraints = reader.constraints()?;
        let rejections = reader.rejections()?;
        let retirements = reader.retirements()?;
        let outcomes = reader.log(Log::Outcomes, Outcome::parse)?;
        let Reader { hasher, empty_files, .. } = reader;
        let digest = hasher.finish();
        Ok(Self { guidance, constraints, rejections, retirements, outcomes, empty_files, digest })
    }

    /// Every id that an outcome may name.
    pub(crate) fn known_ids(&self) -> HashSet<String> {
        let closed = self.rejections.iter().chain(&self.retirements).map(|item| &item.proposal);
        let proposals = self.guidance.iter().map(|item| &item.proposal).chain(closed);
        let manifests = self.constraints.iter().flat_map(|c| [&c.id, &c.source_proposal]);
        // Some releases of the PHP tool delete the manifest of a retired constraint.
        let retired = self.retirements.iter().filter_map(|item| item.proposal.constraint.as_ref());
        let ids = proposals.map(|proposal| &proposal.id).chain(manifests).cloned();
        ids.chain(retired.map(super::proposal::Constraint::manifest_id)).collect()
    }
}

/// Reads files, and keeps a digest of all that it read.
struct Reader<'a> {
    root: &'a Root,
    hasher: Hasher,
    empty_files: Vec<String>,
}

impl Reader<'_> {
    fn guidance(&mut self) -> Result<Vec<Guidance>> {
        let mut by_id = HashMap::new();
        for status in [ProposalStatus::Approved, ProposalStatus::Applied] {
            for (path, mut proposal) in self.proposals(status)? {
                let Some(tier) = proposal.tier() else {
                    refuse!(
                        Damaged,
                        "{path}: `target_type` is {:?}", proposal.target_type.unwrap_or_default();
                        "use memory, skill or constraint"
                    );
                };
                proposal.status.get_or_insert(status);
                let id = proposal.id.clone();
                if by_id.insert(id.clone(), Guidance { tier, proposal }).is_some() {
                    refuse!(Conflict, "{path}: another file has the id {id} too"; "keep only the current one");
                }
            }
        }
        Ok(order::values(by_id))
    }

    fn constraints(&mut self) -> Result<Vec<Manifest>> {
        let mut by_id = HashMap::new();
        for path in Manifest::files(self.root)? {
            let manifest = Manifest::parse(&self.text(&path)?, &path)?;
            let kept = by_id.entry(manifest.id.clone()).or_insert_with(|| manifest.clone());
            if *kept != manifest {
                refuse!(Conflict, "{path}: another manifest has the id {} too", manifest.id; "keep only the current one");
            }
        }
        Ok(order::values(by_id))
    }

    fn rejections(&mut self) -> Result<Vec<Closed>> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct Line {
            proposal_id: String,
            #[serde(default, deserialize_with = "or_default")]
            reason: String,
        }

        let lines = self.log(Log::Rejections, json::parse::<Line>)?.into_iter();
        let reasons: HashMap<_, _> = lines.map(|line| (line.proposal_id, line.reason)).collect();
        let files = files_under(&self.root.path.join("proposals/rejected"))?;
        let files: HashMap<_, _> =
            files.iter().filter_map(|path| Some((path.file_stem()?, path))).collect();
        let mut rejections = Vec::new();
        for (id, reason) in order::by_key(reasons) {
            let found = files.get(id.as_str()).map(|path| self.proposal(path)).transpose()?;
            let proposal = Proposal { id, ..found.flatten().unwrap_or_default() };
            rejections.push(Closed { reason, proposal });
        }
        Ok(rejections)
    }

    fn retirements(&mut self) -> Result<Vec<Closed>> {
        let close = |(_, proposal): (_, Proposal)| Closed {
            reason: proposal.retired_reason.as_ref().unwrap_or(&proposal.reason).clone(),
            proposal,
        };
        let mut all: Vec<_> =
            self.proposals(ProposalStatus::Retired)?.into_iter().map(close).collect();
        all.order_by(|a, b| a.proposal.id.cmp(&b.proposal.id));
        Ok(all)
    }

    fn proposals(&mut self, status: ProposalStatus) -> Result<Vec<(Utf8PathBuf, Proposal)>> {
        let mut found = Vec::new();
        for path in files_under(&self.root.path.join(format!("proposals/{status}")))? {
            found.extend(self.proposal(&path)?.map(|proposal| (path, proposal)));
        }
        Ok(found)
    }

    fn proposal(&mut self, path: &Utf8Path) -> Result<Option<Proposal>> {
        let text = self.text(path)?;
        if text.trim().is_empty() {
            self.empty_files.push(self.name_of(path));
            return Ok(None);
        }
        let mut proposal: Proposal = json::parse_versioned(&text, path.as_str(), &[VERSION])?;
        if proposal.id.trim().is_empty() {
            path.file_stem().unwrap_or_default().clone_into(&mut proposal.id);
        }
        Ok(Some(proposal))
    }

    /// `parse` gets each line, and its `file:number`.
    fn log<T>(&mut self, log: Log, parse: fn(&str, &str) -> Result<T>) -> Result<Vec<T>> {
        let mut records = Vec::new();
        for file in log.files(self.root, None)? {
            let text = history::read(&file, None)?;
            self.note(&file, &text);
            for (number, line) in history::lines(&text) {
                records.push(parse(line, &format!("{file}:{number}"))?);
            }
        }
        Ok(records)
    }

    fn text(&mut self, path: &Utf8Path) -> Result<String> {
        let text = store::read_text(path)?.unwrap_or_default();
        self.note(path, &text);
        Ok(text)
    }

    fn note(&mut self, path: &Utf8Path, text: &str) {
        if !text.is_empty() {
            self.hasher.update(format!("{}\0{}\0", self.name_of(path), text.len()));
            self.hasher.update(text);
        }
    }

    /// The file's path inside the root, which is the same in every clone.
    fn name_of(&self, path: &Utf8Path) -> String {
        match path.strip_prefix(&self.root.path) {
            Ok(inside) => inside.iter().collect::<Vec<_>>().join("/"),
            Err(_) => path.file_name().unwrap_or_default().to_owned(),
        }
    }
}
