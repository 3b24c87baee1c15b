//! Telling that a file is unchanged without reading it.

use std::io::Read;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::base::digest;

/// A larger file is not even read. It could only be data.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// A hash of size, inode, and the times of the last write and of the last change of any kind.
///
/// An equal stamp saves reading the file. A different one proves nothing: the content decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp([u8; 8]);

impl Stamp {
    const MISSING: Self = Self([1; 8]);
    /// The file changed so lately that another write could get the same time.
    const UNSETTLED: Self = Self([0; 8]);

    pub(super) fn of(path: &Utf8Path) -> Self {
        Stamper::open(None).stamp(path.as_str())
    }

    pub(super) fn is_still(self, earlier: Self) -> bool {
        self == earlier && self != Self::UNSETTLED
    }

    fn new(identity: [i128; 4], changed: (i128, i128), now: Duration) -> Self {
        // A file system that counts whole seconds may count them in twos.
        let tick = if changed.1 == 0 { 2_000_000_000 } else { 20_000_000 };
        let age = now.as_nanos().cast_signed() - (changed.0 * 1_000_000_000 + changed.1);
        if age.abs() < tick {
            return Self::UNSETTLED;
        }
        let mixed =
            identity.into_iter().chain([changed.0, changed.1]).fold(0_u128, |hash, part| {
                (hash.rotate_left(61) ^ part.cast_unsigned())
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
            });
        Self(mixed.to_le_bytes().last_chunk().copied().unwrap_or_default())
    }
}

/// Stamps the entries of one folder, without walking its path anew for each.
pub(super) struct Stamper {
    #[cfg(unix)]
    handle: Option<rustix::fd::OwnedFd>,
    path: camino::Utf8PathBuf,
    now: Duration,
}

impl Stamper {
    pub(super) fn open(path: Option<&Utf8Path>) -> Self {
        Self {
            #[cfg(unix)]
            handle: path.and_then(|path| {
                use rustix::fs::{Mode, OFlags};
                rustix::fs::open(path.as_str(), OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
                    .ok()
            }),
            path: path.map(Utf8Path::to_owned).unwrap_or_default(),
            now: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default(),
        }
    }

    /// The stamp of the entry `name`, or of the folder itself for `.`. Links are followed.
    #[cfg(unix)]
    pub(super) fn stamp(&self, name: &str) -> Stamp {
        let stat = match &self.handle {
            Some(handle) if name == "." => rustix::fs::fstat(handle),
            Some(handle) => rustix::fs::statat(handle, name, rustix::fs::AtFlags::empty()),
            None => rustix::fs::stat(self.path.join(name).as_str()),
        };
        stat.map_or(Stamp::MISSING, |stat| {
            let identity = [
                stat.st_size.into(),
                stat.st_ino.into(),
                stat.st_mtime.into(),
                stat.st_mtime_nsec.into(),
            ];
            Stamp::new(identity, (stat.st_ctime.into(), stat.st_ctime_nsec.into()), self.now)
        })
    }

    /// Without a time of change that no program can set back, no stamp is trusted.
    #[cfg(not(unix))]
    pub(super) fn stamp(&self, name: &str) -> Stamp {
        if self.path.join(name).exists() { Stamp::UNSETTLED } else { Stamp::MISSING }
    }
}

/// A file outside the map that its content depends on, or the absence of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Watched {
    pub(super) stamp: Stamp,
    pub(super) sha256: Option<String>,
}

impl Watched {
    pub(super) fn read(path: &Utf8Path) -> (Self, Option<Vec<u8>>) {
        let (stamp, content) = (Stamp::of(path), read_source(path).ok());
        (Self { stamp, sha256: content.as_ref().map(digest::sha256) }, content)
    }
}

/// The error is the reason to skip the file.
pub(super) fn read_source(path: &Utf8Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: std::io::Error| format!("it cannot be read ({})", error.kind());
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err("it is not a regular file".into());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20));
    }
    let mut content = Vec::with_capacity(metadata.len().try_into().unwrap_or_default());
    let file = std::fs::File::open(path).map_err(unreadable)?;
    file.take(MAX_FILE_BYTES).read_to_end(&mut content).map_err(unreadable)?;
    Ok(content)
}
