//! Reading git's index file, as gitformat-index(5) describes it, in a repository with SHA-1 ids.
//!
//! libgit2 takes several times as long, and keeps the folders' tree ids to itself.

use anyhow::{Context, Result, bail, ensure};

use super::index::{Freshness, Index, IndexEntry, Stamp};
use super::{FileId, FileMode, ObjectId, names};

const MERGE_STAGE: u16 = 0b11 << 12;
const HAS_MORE_FLAGS: u16 = 1 << 14;
const INTENT_TO_ADD: u16 = 1 << 13;
const SKIP_WORKTREE: u16 = 1 << 14;

/// What lies beneath `prefix`, with the prefix taken off. `written` is the stamp of the file itself.
pub(super) fn parse(bytes: &[u8], written: Stamp, prefix: &str) -> Result<Index> {
    // Like git, this does not check the hash at the end.
    let mut input = Input(bytes.split_last_chunk::<20>().context("the index is cut short")?.0);
    let (signature, version) = (input.array()?, input.number()?);
    ensure!(signature == *b"DIRC" && (2..=4).contains(&version), "unknown kind of index");

    let (mut index, mut path) = (Index::default(), Vec::new());
    for _ in 0..input.number()? {
        let entry = entry(&mut input, version, &mut path, written)?;
        if let Some(inside) = path.strip_prefix(prefix.as_bytes()) {
            index.entries.push(IndexEntry { path: names::to_text(inside), ..entry });
        }
    }
    while !input.0.is_empty() {
        let (name, length) = (input.array()?, input.number()?);
        let body = Input(input.take(length.try_into()?)?);
        match &name {
            b"TREE" => add_trees(body, prefix, &mut index)?,
            // Only those with a capital may be passed over. A split or sparse index has another.
            [b'A'..=b'Z', ..] => {}
            _ => bail!("only git itself reads this index"),
        }
    }
    Ok(index.sorted())
}

/// Leaves the entry's path in `path`, which holds that of the entry before.
fn entry(
    input: &mut Input<'_>,
    version: u32,
    path: &mut Vec<u8>,
    written: Stamp,
) -> Result<IndexEntry> {
    let (start, mut numbers) = (input.0.len(), [0; 10]);
    for number in &mut numbers {
        *number = input.number()?;
    }
    let [changed, changed_ns, modified, modified_ns, _device, inode, bits, _user, _group, size] =
        numbers;
    let (id, flags) = (input.id()?, u16::from_be_bytes(input.array()?));
    let more = if flags & HAS_MORE_FLAGS == 0 { 0 } else { u16::from_be_bytes(input.array()?) };
    let kept = if version == 4 { path.len().checked_sub(input.short_number()?) } else { Some(0) };
    path.truncate(kept.context("a path in the index is damaged")?);
    path.extend_from_slice(input.until(0)?);
    if version < 4 {
        let length = start - input.0.len();
        input.take(length.next_multiple_of(8) - length)?;
    }

    let stamp =
        Stamp { modified: (modified, modified_ns), changed: (changed, changed_ns), inode, size };
    // A file written in the index's own clock tick may have been written again unseen.
    let is_settled =
        stamp.modified < written.modified && flags & MERGE_STAGE == 0 && more & INTENT_TO_ADD == 0;
    Ok(IndexEntry {
        path: String::new(),
        file: FileId { mode: FileMode::from_bits(bits), content: id },
        freshness: if is_settled { Freshness::While(stamp) } else { Freshness::Unknown },
        is_conflicted: flags & MERGE_STAGE != 0,
        skips_worktree: more & SKIP_WORKTREE != 0,
    })
}

/// Each folder is followed by those in it. One that has changed has -1 files, and no id.
fn add_trees(mut input: Input<'_>, prefix: &str, index: &mut Index) -> Result<()> {
    // The length of each open folder's path, and how many folders in it are still to come.
    let (mut path, mut open) = (String::new(), Vec::<(usize, usize)>::new());
    while !input.0.is_empty() {
        while open.pop_if(|folder| folder.1 == 0).is_some() {}
        let name = names::to_text(input.until(0)?);
        if let Some((length, left)) = open.last_mut() {
            *left -= 1;
            path.truncate(*length);
            path.extend([&name, "/"]);
        }
        let files = str::from_utf8(input.until(b' ')?)?.parse::<usize>();
        open.push((path.len(), str::from_utf8(input.until(b'\n')?)?.parse()?));
        if let Ok(files) = files {
            let tree = (input.id()?, files);
            index.trees.extend(path.strip_prefix(prefix).map(|inside| (inside.to_owned(), tree)));
        }
    }
    Ok(())
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).context("the index is cut short")
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    fn number(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// Seven bits to a byte, as the offsets in a pack have it.
    fn short_number(&mut self) -> Result<usize> {
        let mut number = 0_usize;
        loop {
            let [byte] = self.array()?;
            number = number.saturating_add((byte & 0x7f).into());
            if byte < 0x80 {
                return Ok(number);
            }
            number = number.saturating_add(1).saturating_mul(0x80);
        }
    }

    fn id(&mut self) -> Result<ObjectId> {
        Ok(git2::Oid::from_bytes(self.take(20)?)?.into())
    }

    /// Also takes the `end`, and leaves it off.
    fn until(&mut self, end: u8) -> Result<&'a [u8]> {
        let text = self.take(memchr::memchr(end, self.0).context("the index is cut short")?)?;
        self.take(1)?;
        Ok(text)
    }
}
