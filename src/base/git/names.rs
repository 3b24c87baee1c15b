//! File names that are not UTF-8, spelled as text: each stray byte becomes `\xNN`.

use std::fmt::Write;
use std::path::PathBuf;

use camino::Utf8Path;

pub(super) fn to_text(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}

/// The place on disk of a path that a snapshot lists.
pub(crate) fn on_disk(root: &Utf8Path, path: &str) -> PathBuf {
    let literal = root.as_std_path().join(path);
    #[cfg(unix)]
    if path.contains("\\x") && literal.symlink_metadata().is_err() {
        use std::os::unix::ffi::OsStrExt;
        return root.as_std_path().join(std::ffi::OsStr::from_bytes(&to_bytes(path)));
    }
    literal
}

#[cfg(unix)]
fn to_bytes(text: &str) -> Vec<u8> {
    let mut parts = text.split("\\x");
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let escape = part.split_at_checked(2);
        match escape.and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte @ 0x80.., rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            _ => bytes.extend(b"\\x".iter().chain(part.as_bytes())),
        }
    }
    bytes
}
