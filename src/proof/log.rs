//! A check's output on disk. Of a flood it keeps the start and the end, where runners sum up.

use std::collections::VecDeque;
use std::io::{self, Write};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use crate::base::digest::{self, Hasher};
use crate::base::error::Hint;
use crate::base::ids::{self, TaskId};
use crate::base::project::Project;
use crate::base::store::cache;

/// For the start, and again for the end.
const KEPT_BYTES: usize = 16 << 20;
/// As much of the start and of the end is searched for a runner's first and last words.
const TAIL_BYTES: usize = 64 << 10;
const WRITE_HINT: &str = "check the folder's permissions and free space";

#[derive(Default)]
pub(super) struct Log {
    file: Option<(Utf8PathBuf, fs_err::File)>,
    failure: Option<io::Error>,
    digest: Hasher,
    length: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
}

pub(super) struct Output {
    pub(super) file: Option<Utf8PathBuf>,
    /// Of all the output, also of what was left out.
    pub(super) sha256: String,
    /// The start and the end.
    pub(super) excerpt: Vec<u8>,
}

impl Log {
    /// A new file among the task's logs, which only the user can read: tests print what they were given.
    pub(super) fn create(project: &Project, task: &TaskId) -> Result<Self> {
        let now = project.now();
        let stamp: String = now.as_str().chars().filter(char::is_ascii_digit).take(14).collect();
        let name = format!("{task}/{stamp}-{}.log", ids::random_hex(6));
        let path = cache::place(&project.layout.logs(), &name).hint(WRITE_HINT)?;
        let mut options = fs_err::OpenOptions::new();
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(&path);
        let file = file.hint(WRITE_HINT)?;
        Ok(Self { file: Some((path, file)), ..Self::default() })
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.digest.update(bytes);
        self.write(&bytes[..bytes.len().min(KEPT_BYTES.saturating_sub(self.length))]);
        self.start.extend(bytes.iter().take(TAIL_BYTES.saturating_sub(self.length)));
        self.length += bytes.len();
        self.end.extend(bytes);
        let kept = self.length.saturating_sub(KEPT_BYTES);
        self.end.drain(..self.end.len().saturating_sub(kept.clamp(TAIL_BYTES, KEPT_BYTES)));
    }

    pub(super) fn finish(mut self) -> Result<Output> {
        let end = Vec::from(std::mem::take(&mut self.end));
        let last = |bytes: usize| &end[end.len().saturating_sub(bytes)..];
        let unwritten = self.length.saturating_sub(KEPT_BYTES);
        if let Some(lost @ 1..) = unwritten.checked_sub(KEPT_BYTES) {
            self.write(format!("\n[{lost} bytes left out]\n").as_bytes());
        }
        self.write(last(unwritten));

        let written = self.failure.map_or(Ok(()), Err).context("cannot keep the command's log");
        written.hint("free some space, then run this again")?;
        let (file, sha256) = (self.file.map(|(path, _)| path), self.digest.finish());
        let excerpt =
            [&self.start, last(self.length.saturating_sub(TAIL_BYTES).min(TAIL_BYTES))].concat();
        Ok(Output { file, sha256: digest::tagged(&sha256), excerpt })
    }

    fn write(&mut self, bytes: &[u8]) {
        if let (Some((_, file)), None) = (&mut self.file, &self.failure) {
            self.failure = file.write_all(bytes).err();
        }
    }
}
