//! `php-symbols.json`: the small file that stands for a map, and holds its scope.

use std::io::Write;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::database::{Database, is_damage};
use super::selection::Selection;
use crate::base::error::{Hint, refuse};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::{json, store, text};

const FILE_NAME: &str = "php-symbols.json";
const SCHEMA_VERSION: &str = "3.0";
pub(in crate::map) const BACKEND: &str = "tree-sitter";
/// The PHP tool's whole index has this name too, and can be far larger than any header.
const MAX_HEADER_BYTES: u64 = 4 << 20;

/// Where a map is kept, and what it describes.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// The folder that all paths in the map start at.
    pub(crate) root: Utf8PathBuf,
    /// The header. The database lies beside it, with `.sqlite` added to the name.
    pub(crate) header: Utf8PathBuf,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// `sha256:<hex>` of all that the map says.
    pub(crate) map_digest: String,
    pub(crate) files: usize,
    pub(crate) relations: usize,
    pub(crate) diagnostics: usize,
}

#[derive(Serialize, Deserialize)]
struct Header {
    schema_version: String,
    backend: String,
    scope: Selection,
    #[serde(flatten)]
    totals: Totals,
}

impl Place {
    /// `.agent-map/php-symbols.json`
    pub(crate) fn of(project: &Project) -> Self {
        Self { root: project.root.clone(), header: project.layout.map.join(FILE_NAME) }
    }

    pub(crate) fn exists(&self) -> bool {
        self.header.exists()
    }

    /// The scope that the map was built with; `None` if there is no map.
    /// The index of another tool or release counts as one of the whole project.
    pub(crate) fn selection(&self) -> Result<Option<Selection>> {
        if fs_err::metadata(&self.header).is_ok_and(|file| file.len() > MAX_HEADER_BYTES) {
            let mut start = [0; 4096];
            std::io::Read::read_exact(&mut fs_err::File::open(&self.header)?, &mut start)?;
            let start = text::decode(&start);
            let has = |key: &str| {
                start.contains(&format!("{key}\":")) || start.contains(&format!("{key}:"))
            };
            return self.foreign(
                has("backend") && (has("relations") || has("files") || has("diagnostics")),
            );
        }
        let Some(text) = store::read_text(&self.header)? else { return Ok(None) };
        let value =
            serde_json::from_str(&text).ok().or_else(|| toon_format::decode_default(&text).ok());
        let value: serde_json::Value = value.unwrap_or_default();
        let has = |key: &str| value.get(key).is_some();
        let lists_symbols =
            |files: &Vec<serde_json::Value>| files.iter().all(|file| file.get("symbols").is_some());
        let is_index = has("schema_version")
            && has("files")
            && (has("backend")
                || value["files"].as_array().is_some_and(|files| {
                    lists_symbols(files) && (!files.is_empty() || self.has_own_name())
                }));
        match serde_json::from_value::<Header>(value) {
            Ok(header) => Ok(Some(header.scope)),
            Err(_) => self.foreign(is_index),
        }
    }

    fn foreign(&self, is_index: bool) -> Result<Option<Selection>> {
        if is_index {
            return Ok(Some(Selection::default()));
        }
        if self.has_own_name() {
            refuse!(Damaged, "{} is not a map index", self.header; "run `{}` to replace it", Step::BuildMap);
        }
        refuse!(Conflict, "{} is not a map index", self.header; "name another file, or remove this one if it may go");
    }

    fn has_own_name(&self) -> bool {
        self.header.file_name() == Some(FILE_NAME)
    }

    /// A place that someone typed may hold a file of theirs. An empty file has nothing to lose.
    fn refuse_other_files(&self) -> Result<()> {
        let has_content = |path: &Utf8Path| fs_err::metadata(path).is_ok_and(|file| file.len() > 0);
        let database = self.database();
        if self.has_own_name() {
            return Ok(());
        }
        if has_content(&self.header) {
            self.selection()?;
        } else if has_content(&database)
            && !Database::open(&database, false).and_then(|found| found.is_a_map()).unwrap_or(false)
        {
            refuse!(Conflict, "{database} is not a map's database"; "name another file, or remove this one if it may go");
        }
        Ok(())
    }

    /// Processes take turns and look again, so that none empties the database that another has rebuilt.
    pub(super) fn discard_damaged_database(&self) -> Result<()> {
        self.refuse_links()?;
        let _turn = std::fs::File::open(&self.header).and_then(|file| file.lock().map(|()| file));
        let checked = Database::open(&self.database(), false).and_then(|found| found.verify());
        let is_damaged = |error| is_damage(&error);
        if checked.is_err_and(is_damaged) && Database::reset(&self.database()).is_err() {
            store::if_exists(fs_err::remove_file(self.database()))?;
        }
        Ok(())
    }

    pub(super) fn database(&self) -> Utf8PathBuf {
        format!("{}.sqlite", self.header).into()
    }

    /// The size of the header and the database together.
    pub(in crate::map) fn bytes(&self) -> u64 {
        let size = |path: &Utf8Path| fs_err::metadata(path).map_or(0, |file| file.len());
        size(&self.header) + size(&self.database())
    }

    pub(super) fn refuse_links(&self) -> Result<()> {
        store::refuse_links(&self.root, &self.header)?;
        store::refuse_links(&self.root, &self.database())
    }

    pub(super) fn make_folder(&self) -> Result<()> {
        let folder = self.folder();
        self.refuse_links()?;
        if self.header.is_dir() {
            refuse!(Invalid, "{} is a folder", self.header; "name a file, such as map.json");
        }
        self.refuse_other_files()?;
        fs_err::create_dir_all(folder).hint("choose a place for the map that you may write to")?;
        let ignore_file = folder.join(".gitignore");
        if folder.ends_with(".agent-map") && ignore_file.symlink_metadata().is_err() {
            fs_err::write(ignore_file, store::IGNORE_ALL)?;
        }
        Ok(())
    }

    /// Replaces the header in one step, unless it already says this.
    pub(super) fn write_header(&self, scope: &Selection, totals: &Totals) -> Result<()> {
        let header = Header {
            schema_version: SCHEMA_VERSION.into(),
            backend: BACKEND.into(),
            scope: scope.clone(),
            totals: totals.clone(),
        };
        let text = match self.header.extension() {
            Some("toon") => toon_format::encode_default(&header)?,
            _ => json::canonical(&header)?,
        } + "\n";
        if store::read_bytes(&self.header).is_ok_and(|old| old.as_deref() == Some(text.as_bytes()))
        {
            return Ok(());
        }
        // Writers take turns in the database, so one name is enough, and a leftover is reused.
        let draft = format!("{}-header", self.database());
        store::if_exists(fs_err::remove_file(&draft))?;
        fs_err::File::create_new(&draft)?.write_all(text.as_bytes())?;
        fs_err::rename(draft, &self.header).context("cannot replace the map's header")
    }

    fn folder(&self) -> &Utf8Path {
        self.header.parent().unwrap_or(&self.root)
    }
}
