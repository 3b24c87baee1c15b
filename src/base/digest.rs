//! SHA-256 digests, as lower-case hex.

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::base::json;

/// A digest that is fed in pieces.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn update(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes);
    }

    pub(crate) fn finish(self) -> String {
        hex(&self.0.finalize())
    }
}

pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The digest of the value's compact canonical JSON.
pub(crate) fn of_json(value: json::Data<'_>) -> Result<String> {
    Ok(sha256(json::canonical_compact(value)?))
}

/// Whether `expected` is the digest of a text file, also after a clone turned its LF into CRLF.
pub(crate) fn matches_text(expected: &str, bytes: &[u8]) -> bool {
    sha256(bytes) == expected
        || str::from_utf8(bytes).is_ok_and(|text| sha256(text.replace("\r\n", "\n")) == expected)
}

/// Marks a hex digest with its algorithm, as contracts, receipts and the map store it.
pub(crate) fn tagged(hex: &str) -> String {
    format!("sha256:{hex}")
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}
