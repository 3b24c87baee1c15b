//! What frameworks want kept of a file beyond its declarations and calls.

use rustc_hash::FxHashMap;

/// A call of a function with this prefix is a note, which a template's translation leaves.
pub(in crate::map) const NOTE_PREFIX: &str = "__note_";
/// The note for `require` and `include`.
pub(in crate::map) const INCLUDE: &str = "require";
/// The note for what a routine in a test file returns or yields.
pub(in crate::map) const PROVIDED: &str = "yield";
/// The note for a string that has one of the wanted endings.
pub(in crate::map) const STRING: &str = "string";
/// How the name of the alias for a container's service starts.
pub(in crate::map) const SERVICE: &str = "service@";

/// One framework's wishes. Lists of names are separated by white space.
#[derive(Clone, Copy)]
pub(in crate::map) struct Wanted {
    /// The calls whose arguments are kept, each list after a text that the file must hold.
    /// `new` goes by the short name of its class. In a test file, all calls keep them.
    pub(in crate::map) calls: &'static [(&'static str, &'static str)],
    /// What a routine returns is kept if its name holds one of these.
    pub(in crate::map) results_by_name: &'static str,
    /// What a routine returns is kept if the expression starts with one of these.
    pub(in crate::map) results_by_start: &'static str,
    pub(in crate::map) string_endings: &'static str,
    /// The methods that name a service in their first argument, and give it in their second.
    pub(in crate::map) bindings: &'static str,
    /// The functions whose closure prepares `$this` for the closures after it.
    pub(in crate::map) set_ups: &'static str,
}

impl Wanted {
    pub(in crate::map) const NOTHING: Self = Self {
        calls: &[],
        results_by_name: "",
        results_by_start: "",
        string_endings: "",
        bindings: "",
        set_ups: "",
    };
}

/// The wishes of all frameworks, ready to be looked up.
#[derive(Default)]
pub(in crate::map) struct AllWanted {
    pub(super) calls: FxHashMap<&'static str, Vec<&'static str>>,
    pub(super) results_by_name: Vec<&'static str>,
    pub(super) results_by_start: Vec<&'static str>,
    pub(super) string_endings: Vec<&'static str>,
    pub(super) bindings: Vec<&'static str>,
    pub(super) set_ups: Vec<&'static str>,
}

impl FromIterator<Wanted> for AllWanted {
    fn from_iter<I: IntoIterator<Item = Wanted>>(wishes: I) -> Self {
        let mut all = Self::default();
        for wanted in wishes {
            for (marker, names) in wanted.calls.iter().chain(&[("", wanted.bindings)]) {
                for name in names.split_whitespace() {
                    all.calls.entry(name).or_default().push(marker);
                }
            }
            all.results_by_name.extend(wanted.results_by_name.split_whitespace());
            all.results_by_start.extend(wanted.results_by_start.split_whitespace());
            all.string_endings.extend(wanted.string_endings.split_whitespace());
            all.bindings.extend(wanted.bindings.split_whitespace());
            all.set_ups.extend(wanted.set_ups.split_whitespace());
        }
        all
    }
}
