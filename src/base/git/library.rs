//! The repository as libgit2 reads it.

use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use git2::{AttrCheckFlags, ErrorCode, ObjectType, Oid, Repository, RepositoryOpenFlags, Tree};

use super::index::{Index, Stamp};
use super::{
    FileId, FileMode, Last, ObjectId, Reader, attributes, folders, index_file, names, program,
};
use crate::base::parallel;
use crate::base::{env, store};

/// These are hashed sooner than threads are started.
const FEW_FILES: usize = 16;
/// Each conversion reads the index anew, so git itself is faster with more.
const FEW_CONVERSIONS: usize = 8;

pub(super) struct Library {
    repository: Rc<Repository>,
    config: OnceCell<Option<git2::Config>>,
    /// libgit2 keeps only small trees, and would inflate a folder of a thousand tasks for each.
    folders: RefCell<HashMap<Oid, Folder>>,
}

/// The id and kind of each entry, by name.
type Folder = HashMap<Vec<u8>, (Oid, Option<ObjectType>)>;

impl Library {
    pub(super) fn open(top: &Utf8Path) -> Option<Self> {
        thread_local!(static OPEN: Last<(Utf8PathBuf, [Stamp; 2]), Repository> = Last::default());
        let open = || {
            git2::opts::strict_hash_verification(false);
            // The environment names git's config files, but inside a git hook also another index.
            let mut flags = RepositoryOpenFlags::NO_SEARCH;
            if program::REDIRECTS.iter().all(|name| env::var(name).is_none()) {
                flags |= RepositoryOpenFlags::FROM_ENV;
            }
            Ok(Repository::open_ext(top, flags, [""; 0])?.into())
        };
        // libgit2 reads settings, the index and `shallow` once. Git replaces each by a rename in these.
        let stamps = [folders::own_folder(top.as_ref()), folders::common_folder(top.as_ref())]
            .map(|folder| folder.metadata().as_ref().map(Stamp::of).unwrap_or_default());
        let repository = OPEN.with(|last| last.get_or((top.to_owned(), stamps), open)).ok()?;
        Some(Self { repository, config: OnceCell::new(), folders: RefCell::default() })
    }

    fn tree_of(&self, commit: ObjectId) -> Result<Tree<'_>> {
        Ok(self.repository.find_commit(oid(commit)?)?.tree()?)
    }

    fn entry_in(&self, folder: Oid, name: &str) -> Result<Option<(Oid, Option<ObjectType>)>> {
        let mut folders = self.folders.borrow_mut();
        let entries = match folders.entry(folder) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let tree = self.repository.find_tree(folder)?;
                let entries =
                    tree.iter().map(|one| (one.name_bytes().into(), (one.id(), one.kind())));
                place.insert(entries.collect())
            }
        };
        Ok(entries.get(name.as_bytes()).copied())
    }

    /// The id that line-end conversion gives a file. The blob goes to memory, not to the repository.
    fn hash_converted(&self, path: &Path) -> Result<ObjectId> {
        let scratch = Repository::open(self.repository.path())?;
        let objects = scratch.odb()?;
        objects.add_new_mempack_backend(1000)?;
        Ok(scratch.blob_path(path)?.into())
    }

    fn has_attribute(&self, path: &Path, name: &str) -> Result<bool> {
        Ok(self.repository.get_attr_bytes(path, name, AttrCheckFlags::default())?.is_some())
    }
}

impl Reader for Library {
    fn commit(&self, revision: &str) -> Result<Option<ObjectId>> {
        let object = if_found(self.repository.revparse_single(revision))?;
        Ok(object
            .map(|object| object.peel_to_commit())
            .transpose()?
            .map(|commit| commit.id().into()))
    }

    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        Ok(if_found(self.repository.merge_base(oid(one)?, oid(other)?))?.map(Into::into))
    }

    fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        let reference = if_found(self.repository.find_reference(name))?;
        Ok(reference.and_then(|reference| reference.symbolic_target_bytes().map(names::to_text)))
    }

    fn setting(&self, key: &str) -> Result<Option<String>> {
        let load = || self.repository.config().and_then(|mut config| config.snapshot()).ok();
        let Some(config) = self.config.get_or_init(load) else {
            bail!("libgit2 cannot read the configuration");
        };
        Ok(if_found(config.get_bytes(key))?.map(crate::base::text::decode))
    }

    fn common_folder(&self) -> Result<PathBuf> {
        Ok(self.repository.commondir().to_owned())
    }

    fn index(&self, prefix: &str) -> Result<Rc<Index>> {
        thread_local!(static INDEX: Last<(PathBuf, Stamp, String), Index> = Last::default());
        let file = self.repository.path().join("index");
        let stamp = file.metadata().as_ref().map(Stamp::of).unwrap_or_default();
        let read = || match store::if_exists(fs_err::read(&file))? {
            Some(bytes) => Ok(index_file::parse(&bytes, stamp, prefix)?.into()),
            None => Ok(Rc::default()),
        };
        if !stamp.is_settled() {
            return read();
        }
        INDEX.with(|last| last.get_or((file.clone(), stamp, prefix.to_owned()), read))
    }

    fn files(
        &self,
        commit: ObjectId,
        prefix: &str,
        index: &Index,
    ) -> Result<Vec<(String, FileId)>> {
        let mut top = self.tree_of(commit)?.id();
        if !prefix.is_empty() {
            match if_found(self.tree_of(commit)?.get_path(Path::new(prefix)))? {
                Some(folder) => top = folder.id(),
                None => return Ok(Vec::new()),
            }
        }
        let mut files = Vec::with_capacity(index.entries.len());
        let mut pending = vec![(String::new(), top)];
        while let Some((folder, id)) = pending.pop() {
            if let Some(entries) = index.entries_of(&folder, id.into()) {
                files.extend(entries.iter().map(|entry| (entry.path.clone(), entry.file)));
                continue;
            }
            for entry in &self.repository.find_tree(id)? {
                let path = folder.clone() + &names::to_text(entry.name_bytes());
                if entry.kind() == Some(ObjectType::Tree) {
                    pending.push((path + "/", entry.id()));
                } else {
                    let mode = FileMode::from_bits(entry.filemode().cast_unsigned());
                    files.push((path, FileId { mode, content: entry.id().into() }));
                }
            }
        }
        Ok(files)
    }

    fn id_at(&self, commit: ObjectId, path: &str) -> Result<Option<ObjectId>> {
        let top = self.repository.find_commit(oid(commit)?)?.tree_id();
        let mut found = Some((top, Some(ObjectType::Tree)));
        for name in path.split('/') {
            let Some((folder, Some(ObjectType::Tree))) = found else { return Ok(None) };
            found = self.entry_in(folder, name)?;
        }
        let Some((file, Some(ObjectType::Blob))) = found else { return Ok(None) };
        Ok(Some(file.into()))
    }

    fn entries(&self, commit: ObjectId, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        let found = if_found(self.tree_of(commit)?.get_path(Path::new(folder)))?;
        let Some(found) = found.filter(|entry| entry.kind() == Some(ObjectType::Tree)) else {
            return Ok(Vec::new());
        };
        let tree = self.repository.find_tree(found.id())?;
        Ok(tree
            .iter()
            .map(|entry| (names::to_text(entry.name_bytes()), entry.id().into()))
            .collect())
    }

    fn branches(&self) -> Result<Vec<(String, ObjectId)>> {
        let mut found = Vec::new();
        for branch in self.repository.branches(None)? {
            let reference = branch?.0.into_reference();
            found.extend(
                reference.target().map(|id| (names::to_text(reference.name_bytes()), id.into())),
            );
        }
        Ok(found)
    }

    fn size(&self, id: ObjectId) -> Result<u64> {
        Ok(self.repository.odb()?.read_header(oid(id)?)?.0.try_into()?)
    }

    fn content(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self.repository.find_blob(oid(id)?)?.content().to_vec())
    }

    fn hash_files(
        &self,
        paths: &[PathBuf],
        may_filter: &dyn Fn() -> bool,
    ) -> Result<Vec<ObjectId>> {
        let Some(top) = self.repository.workdir() else { bail!("the repository is bare") };
        for path in if may_filter() { paths } else { &[] } {
            for attribute in attributes::FILTERS {
                if self.has_attribute(path.strip_prefix(top)?, attribute)? {
                    bail!("only git itself applies the `{attribute}` attribute");
                }
            }
        }
        let hash = |path: &PathBuf| hash_without_crlf(path);
        let plain: Vec<_> = if paths.len() <= FEW_FILES {
            paths.iter().map(hash).collect::<Result<_>>()?
        } else {
            parallel::try_map(paths, hash)?
        };
        if plain.iter().filter(|id| id.is_none()).count() > FEW_CONVERSIONS {
            bail!("git itself converts many files faster");
        }
        let both = plain.into_iter().zip(paths);
        both.map(|(id, path)| id.map_or_else(|| self.hash_converted(path), Ok)).collect()
    }

    fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId> {
        hash_blob(bytes)
    }
}

pub(super) fn hash_blob(bytes: &[u8]) -> Result<ObjectId> {
    Ok(Oid::hash_object(ObjectType::Blob, bytes)?.into())
}

/// Streams the file, unconverted.
pub(super) fn hash_raw_file(path: &Path) -> Result<ObjectId> {
    Ok(Oid::hash_file(ObjectType::Blob, path)?.into())
}

/// `None` where git might convert line ends.
fn hash_without_crlf(path: &Path) -> Result<Option<ObjectId>> {
    if fs_err::metadata(path)?.len() > 32 << 20 {
        bail!("git itself streams large files");
    }
    let bytes = fs_err::read(path)?;
    memchr::memmem::find(&bytes, b"\r\n").is_none().then(|| hash_blob(&bytes)).transpose()
}

fn oid(id: ObjectId) -> Result<Oid> {
    Ok(Oid::from_bytes(id.as_bytes())?)
}

fn if_found<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => {
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}
