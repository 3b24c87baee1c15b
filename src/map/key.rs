//! Names as numbers: what a file declares, looks up and calls.

/// A stable hash of a name and of its kind. As in PHP, ASCII case is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(u64);

#[derive(Clone, Copy, Debug)]
pub(super) enum KeyKind {
    /// A class-like, by its full name.
    Class,
    /// A function, by its full name.
    Function,
    /// A class-like or function, without its namespace.
    ShortName,
    /// Whatever extends, implements or uses this class-like.
    Parent,
    /// A method, property or constant of this name, in any class.
    Member,
    /// Every member of this class-like.
    AllMembers,
    /// The id that a call leads to.
    Target,
    /// The name in a call whose receiver is unknown.
    Unresolved,
    /// The id at either end of an override.
    Override,
    /// A name in a string.
    Quoted,
    /// Under the empty name, any file that declares or imports routes.
    Routing,
    /// Under the empty name, any test file with a link that a framework makes.
    FrameworkInTest,
}

impl KeyKind {
    /// FNV-1a.
    pub(super) fn key(self, name: &str) -> Key {
        let bytes = [self as u8].into_iter().chain(name.bytes().map(|b| b.to_ascii_lowercase()));
        Key(bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        }))
    }
}

impl Key {
    /// The stored form. It only picks files to look at, so a collision costs time, not truth.
    pub(super) fn short(self) -> u32 {
        let [a, b, c, d, ..] = (self.0 ^ (self.0 >> 32)).to_le_bytes();
        u32::from_le_bytes([a, b, c, d])
    }
}
