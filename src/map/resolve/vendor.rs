//! Installed packages, read one class at a time by way of Composer's autoload data.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use camino::Utf8Path;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::base::composer::{AutoloadRules, Manifest};
use crate::base::order::Order;
use crate::base::{php, text};
use crate::map::extract::extract;
use crate::map::extract::wanted::AllWanted;
use crate::map::key::{Key, KeyKind};
use crate::map::model::{Outline, Symbol};
use crate::map::stamp::Watched;

pub(in crate::map) struct Vendor<'a> {
    root: &'a Utf8Path,
    /// The outline that an earlier run made of a file that has not changed since.
    cached: &'a (dyn Fn(&str) -> Option<Outline> + Sync),
    /// Whether the map itself answers for a path.
    is_own: &'a (dyn Fn(&str) -> bool + Sync),
    autoload: OnceLock<Autoload>,
    functions: OnceLock<FxHashMap<Key, Arc<Symbol>>>,
    outlines: Mutex<FxHashMap<String, Arc<OnceLock<Outline>>>>,
    used: Mutex<VendorUse>,
}

/// What was read from disk, by path from the root.
#[derive(Default)]
pub(in crate::map) struct VendorUse {
    /// The files that were read, and those that were looked for in vain.
    pub(in crate::map) files: BTreeMap<String, Watched>,
    pub(in crate::map) outlines: Vec<(String, Outline)>,
}

/// Paths start at the root.
#[derive(Default)]
struct Autoload {
    classes: FxHashMap<Key, String>,
    /// Namespace prefixes and their folders, the longest prefix first.
    psr4: Vec<(String, String)>,
    psr0: Vec<(String, String)>,
    files: Vec<String>,
}

impl<'a> Vendor<'a> {
    pub(in crate::map) fn new(
        root: &'a Utf8Path,
        cached: &'a (dyn Fn(&str) -> Option<Outline> + Sync),
        is_own: &'a (dyn Fn(&str) -> bool + Sync),
    ) -> Self {
        let (autoload, functions) = (OnceLock::new(), OnceLock::new());
        Self {
            root,
            cached,
            is_own,
            autoload,
            functions,
            outlines: Mutex::default(),
            used: Mutex::default(),
        }
    }

    pub(in crate::map) fn finish(self) -> VendorUse {
        self.used.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn class(&self, name: &str) -> Option<Arc<Symbol>> {
        let (autoload, key) = (self.autoload(), KeyKind::Class.key(name));
        let psr4 = autoload.psr4.iter().filter_map(|(prefix, folder)| {
            Some(format!("{folder}/{}.php", name.strip_prefix(prefix)?.replace('\\', "/")))
        });
        let psr0 = autoload.psr0.iter().filter(|(prefix, _)| name.starts_with(prefix));
        let psr0 = psr0.map(|(_, folder)| {
            let (namespace, class) = name.rsplit_once('\\').unwrap_or(("", name));
            format!("{folder}/{}/{}.php", namespace.replace('\\', "/"), class.replace('_', "/"))
        });
        let mut paths = autoload.classes.get(&key).cloned().into_iter().chain(psr4).chain(psr0);
        paths.find_map(|path| self.symbols_in(&path).into_iter().find(|symbol| symbol.key() == key))
    }

    pub(super) fn function(&self, name: &str) -> Option<Arc<Symbol>> {
        let functions = self.functions.get_or_init(|| {
            let symbols = self.autoload().files.iter().rev().flat_map(|path| self.symbols_in(path));
            symbols.map(|symbol| (symbol.key(), symbol)).collect()
        });
        functions.get(&KeyKind::Function.key(name)).cloned()
    }

    fn symbols_in(&self, path: &str) -> Vec<Arc<Symbol>> {
        let path = crate::base::scope::normalize(path).unwrap_or_else(|| path.into());
        if (self.is_own)(&path) {
            return Vec::new();
        }
        let mut outlines = self.outlines.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(outlines.entry(path.clone()).or_default());
        drop(outlines);
        let parse = || {
            let Some(source) = self.read(&path) else { return Outline::default() };
            let (outline, _) = extract(&path, &source, &AllWanted::default());
            self.used().outlines.push((path.clone(), outline.clone()));
            outline
        };
        slot.get_or_init(|| (self.cached)(&path).unwrap_or_else(parse)).symbols.clone()
    }

    fn autoload(&self) -> &Autoload {
        self.autoload.get_or_init(|| {
            let folder = self.vendor_folder();
            let table = |name: &str| {
                let source = self.read(&format!("{folder}/composer/autoload_{name}.php"));
                entries(&php::decode(&source.unwrap_or_default()), &folder)
            };
            let classes = table("classmap").into_iter();
            let mut autoload = Autoload {
                classes: classes.map(|(class, path)| (KeyKind::Class.key(&class), path)).collect(),
                psr4: table("psr4"),
                psr0: table("namespaces"),
                files: table("files").into_iter().map(|(_, path)| path).collect(),
            };
            if autoload.psr4.is_empty() && autoload.classes.is_empty() {
                self.add_installed(&folder, &mut autoload);
            }
            autoload.psr4.order_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
            autoload
        })
    }

    /// After `composer install --no-autoloader` there is only the list of packages.
    fn add_installed(&self, vendor: &str, autoload: &mut Autoload) {
        #[derive(Deserialize)]
        struct Installed {
            packages: Vec<Package>,
        }
        #[derive(Deserialize)]
        struct Package {
            name: String,
            #[serde(default)]
            autoload: AutoloadRules,
        }

        let installed: Option<Installed> = self.json(&format!("{vendor}/composer/installed.json"));
        for Package { name, autoload: rules } in installed.into_iter().flat_map(|all| all.packages)
        {
            let inside = |path: &String| format!("{vendor}/{name}/{path}");
            autoload
                .psr4
                .extend(rules.folders().map(|(prefix, folder)| (prefix.clone(), inside(folder))));
            autoload.files.extend(rules.files.iter().map(inside));
        }
    }

    fn vendor_folder(&self) -> String {
        self.json::<Manifest>("composer.json").unwrap_or_default().vendor_folder().into()
    }

    fn json<T: serde::de::DeserializeOwned>(&self, path: &str) -> Option<T> {
        serde_json::from_str(&text::decode(&self.read(path)?)).ok()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let (watched, content) = Watched::read(&self.root.join(path));
        self.used().files.insert(path.into(), watched);
        content
    }

    fn used(&self) -> std::sync::MutexGuard<'_, VendorUse> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads lines like `'A\\' => array($vendorDir . '/a/src', $baseDir . '/lib'),`.
fn entries(table: &str, vendor: &str) -> Vec<(String, String)> {
    let mut entries = Vec::new();
    for line in table.lines() {
        let mut pieces = line.split('\'');
        let Some(name) = pieces.nth(1).map(|name| name.replace("\\\\", "\\")) else { continue };
        while let (Some(base), Some(path)) = (pieces.next(), pieces.next()) {
            let base = if base.contains("$vendorDir") { vendor } else { "." };
            entries.push((name.clone(), format!("{base}{path}")));
        }
    }
    entries
}
