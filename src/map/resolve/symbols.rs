//! Every declaration that a name can lead to: the project's, its packages' and PHP's own.

use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock};

use anyhow::{Error, Result};
use rustc_hash::FxHashMap;

use super::Vendor;
use super::framework::Framework;
use crate::base::order::Order;
use crate::map::extract::extract;
use crate::map::extract::wanted::AllWanted;
use crate::map::key::{Key, KeyKind};
use crate::map::model::Symbol;

static BUILT_IN: LazyLock<FxHashMap<Key, Arc<Symbol>>> = LazyLock::new(|| {
    let (outline, _) = extract("", include_bytes!("built_in.php"), &AllWanted::default());
    let mut symbols: FxHashMap<_, _> =
        outline.symbols.into_iter().map(|symbol| (symbol.key(), symbol)).collect();
    for (model, names) in TYPED_ALIKE {
        let Some(model) = symbols.get(&KeyKind::Function.key(model)).cloned() else { continue };
        let alike =
            names.split(' ').map(|name| Symbol { fqn: name.into(), ..Symbol::clone(&model) });
        symbols.extend(alike.map(|symbol| (symbol.key(), Arc::new(symbol))));
    }
    symbols
});

/// Functions that pass types on as one in `built_in.php` does.
const TYPED_ALIKE: [(&str, &str); 6] = [
    ("current", "reset end next prev array_pop array_shift array_first array_last"),
    ("array_values", "array_reverse array_slice array_splice array_unique iterator_to_array"),
    ("array_values", "array_diff array_diff_key array_intersect array_intersect_key"),
    ("array_merge", "array_replace"),
    ("array_filter", "usort uasort array_walk array_any array_all"),
    ("call_user_func", "call_user_func_array"),
];

#[derive(Clone, Debug)]
pub(in crate::map) struct Declaration {
    pub(in crate::map) file: crate::map::model::FileId,
    pub(in crate::map) path: Arc<str>,
    /// False if its file is only scanned for types.
    pub(in crate::map) is_indexed: bool,
    pub(in crate::map) symbol: Arc<Symbol>,
}

type Load<'a> = &'a (dyn Fn(Key) -> Result<Vec<Declaration>> + Sync);

/// Shared by all threads. It loads only what is asked for.
pub(in crate::map) struct Symbols<'a> {
    load: Load<'a>,
    vendor: Option<&'a Vendor<'a>>,
    pub(super) frameworks: &'a [&'a dyn Framework],
    loaded: RwLock<FxHashMap<Key, Arc<[Declaration]>>>,
    /// Look-ups do not fail one by one; [`Self::finish`] tells if one did.
    failure: Mutex<Option<Error>>,
}

impl<'a> Symbols<'a> {
    pub(in crate::map) fn new(
        load: Load<'a>,
        vendor: Option<&'a Vendor<'a>>,
        frameworks: &'a [&'a dyn Framework],
    ) -> Self {
        Self { load, vendor, frameworks, loaded: RwLock::default(), failure: Mutex::default() }
    }

    /// The project's symbols with this key, by path.
    pub(super) fn declarations(&self, key: Key) -> Arc<[Declaration]> {
        if let Some(known) = self.loaded.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Arc::clone(known);
        }
        let mut found = (self.load)(key).unwrap_or_else(|error| {
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            Vec::new()
        });
        found.order_by(|a, b| a.path.cmp(&b.path));
        let found: Arc<[_]> = found.into();
        self.loaded.write().unwrap_or_else(PoisonError::into_inner).insert(key, Arc::clone(&found));
        found
    }

    /// A class-like or function that the project does not declare.
    pub(super) fn external(&self, part: KeyKind, name: &str) -> Option<Arc<Symbol>> {
        let built_in = (!name.contains('\\')).then(|| BUILT_IN.get(&part.key(name))).flatten();
        built_in.cloned().or_else(|| match part {
            KeyKind::Function => self.vendor?.function(name),
            _ => self.vendor?.class(name),
        })
    }

    pub(in crate::map) fn finish(self) -> Result<()> {
        self.failure.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
    }
}

/// Only a few methods of PHP's own classes are described here, so they may have any other.
pub(super) fn is_built_in(symbol: &Arc<Symbol>) -> bool {
    !symbol.fqn.contains('\\')
        && BUILT_IN.get(&symbol.key()).is_some_and(|own| Arc::ptr_eq(own, symbol))
}
