//! The board: one Markdown file for each card, and rules that say where a card may be.

mod card;
mod change;
mod claim;
mod config;
mod create;
mod dependencies;
mod depends_on;
mod draft;
mod edit;
mod external;
mod fault;
mod field;
mod files;
mod follow;
mod listing;
mod metadata;
mod names;
mod outline;
mod summary;
mod time;
mod verify;
mod violation;
mod worktrees;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::card::{Card, ExternalIssue};
pub(crate) use self::change::{Change, WriteOptions};
pub(crate) use self::claim::{Claim, ClaimRequest};
use self::config::Config;
pub(crate) use self::draft::Mutation;
use self::edit::Document;
pub(crate) use self::external::{Drift, Provider};
pub(crate) use self::fault::Fault;
pub(crate) use self::field::Field;
pub(crate) use self::follow::{Followed, Work};
pub(crate) use self::listing::{Column, Entry, Filter, Listing};
pub(crate) use self::metadata::new_board_text;
use self::metadata::{METADATA_FILE, Metadata};
pub(crate) use self::names::{CardId, Lane, Prefix, listed};
pub(crate) use self::summary::Summary;
pub(crate) use self::time::{CardTime, Deadline};
pub(crate) use self::violation::{describe, violations_as_json};
use crate::base::ids::InvalidName;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store;

const CONFIG_FILE: &str = "todo/kanban.config.json";

/// A board's settings. Its cards are read when they are asked for.
#[derive(Debug)]
pub(crate) struct Board<'a> {
    project: &'a Project,
    config: Config,
    has_config_file: bool,
    metadata: Metadata,
}

impl<'a> Board<'a> {
    /// Whether the project has a board: its metadata, its configuration, or a card.
    pub(crate) fn exists(project: &Project) -> bool {
        let root = &project.layout.board;
        let holds_cards =
            |folder| store::files_in(&root.join(folder), "md").map_or(true, |it| !it.is_empty());
        [METADATA_FILE, CONFIG_FILE].iter().any(|file| root.join(file).exists())
            || [config::CARD_FOLDER, config::LEGACY_FOLDER].into_iter().any(holds_cards)
    }

    /// The project's board, if it has one.
    pub(crate) fn find(project: &'a Project) -> Result<Option<Self>> {
        Self::exists(project).then(|| Self::open(project, None)).transpose()
    }

    /// Opens the board with the rules in `config_file`, else with its own.
    pub(crate) fn open(project: &'a Project, config_file: Option<&Utf8Path>) -> Result<Self> {
        let root = &project.layout.board;
        let metadata = Metadata::read(root)?;
        let path = config_file.map_or_else(|| root.join(CONFIG_FILE), Utf8Path::to_owned);
        let text = store::read_text(&path).context(Fault::Configuration)?;
        let origin = project.relative(&path);
        let config = match &text {
            Some(text) => Config::parse(text, &origin).context(Fault::Configuration)?,
            None if config_file.is_some() => {
                let reason = format!("{origin} does not exist");
                return Err(Fault::Configuration.because(reason, "check the path in --config"));
            }
            None => Config::default_for(implied_prefix(root, &metadata)?),
        };
        Ok(Self { project, config, has_config_file: text.is_some(), metadata })
    }

    pub(crate) fn project(&self) -> &'a Project {
        self.project
    }

    pub(crate) fn prefix(&self) -> &Prefix {
        &self.config.prefix
    }

    pub(crate) fn has_config_file(&self) -> bool {
        self.has_config_file
    }

    /// The card, legacy and archive folders, as absolute paths. None of them need exist.
    pub(crate) fn folders(&self) -> impl Iterator<Item = Utf8PathBuf> {
        self.folder_names().map(|folder| self.path(folder))
    }

    /// The absolute path of a card's file.
    pub(crate) fn path_of(&self, card: &Card) -> Utf8PathBuf {
        self.path(&card.source_file)
    }

    fn folder_names(&self) -> impl Iterator<Item = &str> {
        let Config { card_folder, legacy_folder, archive_folder, .. } = &self.config;
        [card_folder, legacy_folder].into_iter().chain(archive_folder).map(String::as_str)
    }

    fn path(&self, relative: &str) -> Utf8PathBuf {
        self.project.layout.board.join(relative)
    }

    fn now(&self) -> CardTime {
        CardTime::now(self.project)
    }
}

/// The text of a new card for a board with the default rules, which need not exist yet.
pub(crate) fn new_card_text(
    project: &Project,
    id: &CardId,
    lane: &Lane,
    fields: &[(Field, &str)],
) -> Result<String> {
    let mut document = Document::blank(id, lane, CardTime::now(project), 1, &id.file_name())?;
    for (field, value) in fields {
        document.set(*field, value)?;
    }
    Ok(String::from_utf8(document.bytes)?)
}

/// Checks a card's revision, and gives it in lower case.
pub(crate) fn revision(text: &str) -> Result<String, InvalidName> {
    if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(text.to_ascii_lowercase());
    }
    Err(InvalidName("a revision is 64 hex digits, as `board card show` prints it".into()))
}

/// The prefix in `board.md`, else that of the first card.
fn implied_prefix(root: &Utf8Path, metadata: &Metadata) -> Result<Prefix> {
    if let Some(prefix) = &metadata.prefix {
        return prefix.parse().map_err(|error| {
            Fault::Configuration.because(format!("{METADATA_FILE}: {error}"), "correct that line")
        });
    }
    for folder in [config::CARD_FOLDER, config::LEGACY_FOLDER] {
        let files = store::files_in(&root.join(folder), "md")?;
        if let Some(id) = files.iter().find_map(|file| CardId::of_file(file)) {
            return Ok(id.prefix().parse()?);
        }
    }
    Err(Fault::Configuration.because(
        format!("no project prefix: neither {CONFIG_FILE}, {METADATA_FILE} nor a card gives one"),
        format!("start a board with `{} --prefix ABC`", Step::Scaffold),
    ))
}
