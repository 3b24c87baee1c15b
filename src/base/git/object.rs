//! How git names contents.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use serde::{Deserialize, Serialize};

use crate::base::digest;

/// Files by their path from the project root.
pub(crate) type Files = BTreeMap<String, FileId>;

/// The SHA-1 or SHA-256 name of a commit or a file's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    pub(super) fn as_bytes(&self) -> &[u8] {
        self.bytes.split_at(self.length.into()).0
    }
}

impl From<git2::Oid> for ObjectId {
    fn from(id: git2::Oid) -> Self {
        let mut bytes = [0; 32];
        bytes.iter_mut().zip(id.as_bytes()).for_each(|(to, from)| *to = *from);
        Self { bytes, length: 20 }
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    fn from_str(hex: &str) -> Result<Self> {
        let length = match hex.len() {
            40 => 20,
            64 => 32,
            _ => bail!("{hex:?} is not a git object id"),
        };
        let mut bytes = [0; 32];
        for (byte, pair) in bytes.iter_mut().zip(hex.as_bytes().chunks(2)) {
            let parsed =
                str::from_utf8(pair).ok().and_then(|pair| u8::from_str_radix(pair, 16).ok());
            *byte = parsed.with_context(|| format!("{hex:?} is not a git object id"))?;
        }
        Ok(Self { bytes, length })
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&digest::hex(self.as_bytes()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileMode {
    Regular,
    Executable,
    Link,
    /// A submodule or another nested repository.
    Repository,
}

impl FileMode {
    pub(super) fn from_bits(bits: u32) -> Self {
        match bits & 0o170_000 {
            0o120_000 => Self::Link,
            0o160_000 => Self::Repository,
            _ if bits & 0o100 != 0 => Self::Executable,
            _ => Self::Regular,
        }
    }

    pub(crate) fn octal(self) -> &'static str {
        match self {
            Self::Regular => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Repository => "160000",
        }
    }
}

/// All that git records of a file. Stored as `100644:<object id>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct FileId {
    pub(crate) mode: FileMode,
    pub(crate) content: ObjectId,
}

impl FileId {
    pub(super) fn parse(mode: &str, content: &str) -> Result<Self> {
        let bits =
            u32::from_str_radix(mode, 8).with_context(|| format!("{mode:?} is no file mode"))?;
        Ok(Self { mode: FileMode::from_bits(bits), content: content.parse()? })
    }
}

impl TryFrom<String> for FileId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let (mode, content) = text.split_once(':').context("expected `<mode>:<object id>`")?;
        Self::parse(mode, content)
    }
}

impl From<FileId> for String {
    fn from(file: FileId) -> Self {
        format!("{}:{}", file.mode.octal(), file.content)
    }
}

impl TryFrom<String> for ObjectId {
    type Error = Error;

    fn try_from(hex: String) -> Result<Self> {
        hex.parse()
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> Self {
        id.to_string()
    }
}

/// A path at which two sets of files differ. A rename is one deletion and one addition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub(crate) path: String,
    pub(crate) before: Option<FileId>,
    pub(crate) after: Option<FileId>,
}

impl Change {
    /// Every difference, sorted by path.
    pub(crate) fn between(before: &Files, after: &Files) -> Vec<Self> {
        let (mut old, mut new) = (before.iter().peekable(), after.iter().peekable());
        let mut changes = Vec::new();
        while let Some(path) =
            [old.peek(), new.peek()].into_iter().flatten().map(|file| file.0).min()
        {
            let before = old.next_if(|file| file.0 == path).map(|file| *file.1);
            let after = new.next_if(|file| file.0 == path).map(|file| *file.1);
            if before != after {
                changes.push(Self { path: path.clone(), before, after });
            }
        }
        changes
    }

    pub(crate) fn verb(&self) -> &'static str {
        match (self.before, self.after) {
            (None, _) => "added",
            (_, None) => "deleted",
            (Some(before), Some(after)) if before.content == after.content => "mode changed",
            _ => "edited",
        }
    }
}
