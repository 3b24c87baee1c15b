//! The board's rules: `todo/kanban.config.json`, or the defaults.

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Field, Lane, Prefix, listed};
use crate::base::error::{ErrorKind, refusal};
use crate::base::json;

pub(super) const CARD_FOLDER: &str = "todo/cards";
pub(super) const LEGACY_FOLDER: &str = "todo/jira";

/// The default lanes, each with the lanes that it leads to.
const DEFAULT_FLOW: [(&str, &[&str]); 6] = [
    (Lane::BACKLOG, &[Lane::READY]),
    (Lane::READY, &[Lane::DOING, Lane::BLOCKED]),
    (Lane::DOING, &[Lane::VERIFY, Lane::BLOCKED]),
    (Lane::VERIFY, &[Lane::DOING, Lane::DONE]),
    (Lane::BLOCKED, &[Lane::READY, Lane::DOING, Lane::BACKLOG]),
    (Lane::DONE, &[Lane::DOING]),
];

/// Every lane that it mentions is one of `lanes`, and every folder stays below the board's root.
#[derive(Clone, Debug)]
pub(super) struct Config {
    pub(super) prefix: Prefix,
    pub(super) card_folder: String,
    pub(super) legacy_folder: String,
    pub(super) archive_folder: Option<String>,
    pub(super) lanes: IndexSet<Lane>,
    pub(super) transitions: IndexMap<Lane, Vec<Lane>>,
    pub(super) statuses: IndexMap<Lane, Vec<String>>,
    pub(super) wip_limits: Vec<WipLimit>,
    pub(super) required: IndexMap<Lane, Vec<Field>>,
    pub(super) format_version: u32,
}

#[derive(Clone, Debug)]
pub(super) struct WipLimit {
    pub(super) lanes: IndexSet<Lane>,
    pub(super) limit: usize,
}

impl Config {
    pub(super) fn default_for(prefix: Prefix) -> Self {
        let step = |(from, to): (_, &[&'static str])| {
            (Lane::known(from), to.iter().copied().map(Lane::known).collect())
        };
        Self {
            prefix,
            card_folder: CARD_FOLDER.into(),
            legacy_folder: LEGACY_FOLDER.into(),
            archive_folder: None,
            lanes: DEFAULT_FLOW.map(|(lane, _)| Lane::known(lane)).into(),
            transitions: DEFAULT_FLOW.map(step).into(),
            statuses: IndexMap::new(),
            wip_limits: Vec::new(),
            required: [(Lane::known(Lane::READY), vec![Field::Brief])].into(),
            format_version: 1,
        }
    }

    /// `origin` names the text in errors.
    pub(super) fn parse(text: &str, origin: &str) -> Result<Self> {
        let settings = Settings(json::parse(text, origin)?);
        Self::from_settings(&settings).map_err(|error| {
            refusal(ErrorKind::Settings, format!("{origin}: {error:#}"), "correct that key")
        })
    }

    /// The lane of this name, if the board has one.
    pub(super) fn lane(&self, name: &'static str) -> Option<&Lane> {
        self.lanes.get(&Lane::known(name))
    }

    /// Where a card in `from` may move.
    pub(super) fn next_lanes(&self, from: &Lane) -> &[Lane] {
        self.transitions.get(from).map_or(&[], Vec::as_slice)
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let prefix = settings.get("projectPrefix")?.context("projectPrefix is missing")?;
        let mut config = Self::default_for(prefix);
        config.read_folders(settings)?;
        config.read_lanes(settings)?;
        config.read_rules(settings)?;
        config.format_version = settings.get("formatVersion")?.unwrap_or(config.format_version);
        settings.get::<String>("externalIssueSystem")?;
        Ok(config)
    }

    fn read_folders(&mut self, settings: &Settings) -> Result<()> {
        self.card_folder = settings.folder("cardDirectory")?.unwrap_or(CARD_FOLDER.into());
        self.legacy_folder =
            settings.folder("legacyCardDirectory")?.unwrap_or(LEGACY_FOLDER.into());
        self.archive_folder = settings.folder("archiveDirectory")?;
        if let Some(archive) = &self.archive_folder {
            let shared = [&self.card_folder, &self.legacy_folder].contains(&archive);
            ensure!(!shared, "archiveDirectory: {archive} holds the active cards");
        }
        Ok(())
    }

    fn read_lanes(&mut self, settings: &Settings) -> Result<()> {
        let Some(names) = settings.get::<Vec<Lane>>("lanes")? else { return Ok(()) };
        ensure!(!names.is_empty(), "lanes is empty");
        let mut lanes = IndexSet::new();
        for lane in names {
            ensure!(lanes.insert(lane.clone()), "lanes: {lane} occurs twice");
        }
        // The default transitions hold for the default lanes, with or without DONE.
        if lanes.symmetric_difference(&self.lanes).any(|lane| lane.as_str() != Lane::DONE) {
            self.transitions.clear();
        }
        self.transitions.retain(|from, to| {
            to.retain(|lane| lanes.contains(lane));
            lanes.contains(from)
        });
        self.required.retain(|lane, _| lanes.contains(lane));
        self.lanes = lanes;
        Ok(())
    }

    fn read_rules(&mut self, settings: &Settings) -> Result<()> {
        if let Some(transitions) = self.by_lane::<Lane>(settings, "transitions")? {
            for lane in transitions.values().flatten() {
                self.check_lane(lane.as_str(), "transitions")?;
            }
            self.transitions = transitions;
        }
        self.statuses = self.by_lane(settings, "statusToLane")?.unwrap_or_default();
        if let Some(required) = self.by_lane::<String>(settings, "requiredFieldsByLane")? {
            let fields =
                |keys: Vec<String>| keys.iter().filter_map(|key| Field::requirable(key)).collect();
            self.required = required.into_iter().map(|(lane, keys)| (lane, fields(keys))).collect();
        }
        for (group, limit) in settings.map("wipLimits")?.unwrap_or_default() {
            let lanes = group.split(',').map(|name| self.check_lane(name, "wipLimits"));
            let lanes = lanes.collect::<Result<_>>()?;
            self.wip_limits.push(WipLimit { lanes, limit });
        }
        Ok(())
    }

    fn by_lane<T: DeserializeOwned>(
        &self,
        settings: &Settings,
        key: &str,
    ) -> Result<Option<IndexMap<Lane, Vec<T>>>> {
        let entry = |(name, list): (String, _)| Ok((self.check_lane(&name, key)?, list));
        settings.map(key)?.map(|map| map.into_iter().map(entry).collect()).transpose()
    }

    fn check_lane(&self, name: &str, key: &str) -> Result<Lane> {
        match name.parse() {
            Ok(lane) if self.lanes.contains(&lane) => Ok(lane),
            _ => bail!("{key}: {name:?} is none of the lanes {}", listed(&self.lanes)),
        }
    }
}

/// Keys are read one by one, so that an error can name its key.
struct Settings(json::Unknown);

impl Settings {
    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.get(key).filter(|value| !value.is_null());
        value.map(T::deserialize).transpose().context(key.to_owned())
    }

    /// PHP writes an empty map as `[]`.
    fn map<T: DeserializeOwned>(&self, key: &str) -> Result<Option<IndexMap<String, T>>> {
        let empty = self.0.get(key).and_then(Value::as_array).is_some_and(Vec::is_empty);
        if empty { Ok(Some(IndexMap::new())) } else { self.get(key) }
    }

    fn folder(&self, key: &str) -> Result<Option<String>> {
        let Some(folder) = self.get::<String>(key)? else { return Ok(None) };
        let plain =
            |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':', '\0']);
        ensure!(
            folder.split('/').all(plain),
            "{key}: {folder:?} is not a plain relative path, like todo/cards"
        );
        Ok(Some(folder))
    }
}
