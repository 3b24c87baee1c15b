//! Inside a top-level module, no file or folder imports a sibling that imports it back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// These have circles. A module may leave this list, and none may join it.
const TANGLED: [&str; 6] = ["base", "board", "judge", "page", "recall", "runner"];

type ItemPath = Vec<String>;

#[test]
fn modules_do_not_import_each_other_in_circles() {
    let circles = on_circles(sibling_imports(&sources()));
    let tangled: BTreeSet<_> = circles.iter().map(|module| module[0].as_str()).collect();
    let new: Vec<_> = circles.iter().filter(|module| !TANGLED.contains(&&*module[0])).collect();
    assert_eq!(tangled, TANGLED.into(), "{new:?}");
}

/// Each module's text, without its comments and tests.
fn sources() -> BTreeMap<ItemPath, String> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let noise = Regex::new(r"(?m)^\s*//.*|pub\(in [^)]*\)|(?s)\nmod tests \{.*").unwrap();
    let files = walkdir::WalkDir::new(&src).into_iter().map(|file| file.unwrap().into_path());
    let module = |file: std::path::PathBuf| {
        let name = file.strip_prefix(&src).unwrap().with_extension("");
        let names = name.iter().map(|name| name.to_string_lossy().into_owned());
        let text = std::fs::read_to_string(&file).unwrap();
        (names.filter(|name| name != "mod").collect(), noise.replace_all(&text, "").into_owned())
    };
    files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(module).collect()
}

/// What each module imports of its siblings, directly or through their parent's re-exports.
fn sibling_imports(sources: &BTreeMap<ItemPath, String>) -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
    let mut homes = BTreeMap::new();
    for (module, text) in sources {
        for path in paths_in(module, text).filter(|path| path.starts_with(module)) {
            homes.entry([&module[..], &path[path.len() - 1..]].concat()).or_insert(path);
        }
    }
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, text) in sources {
        for path in paths_in(module, text) {
            let shared = module.iter().zip(&path).take_while(|(own, other)| own == other).count();
            let (Some(own), Some(other)) = (module.get(..=shared), path.get(..=shared)) else {
                continue;
            };
            let home = homes.get(other).filter(|_| !sources.contains_key(other));
            let other = home.and_then(|home| home.get(..=shared)).unwrap_or(other);
            if shared > 0 && other != own && sources.contains_key(other) {
                imports.entry(own.to_vec()).or_default().insert(other.to_vec());
            }
        }
    }
    imports
}

/// The paths into this crate that `module` spells, each from the crate's root.
fn paths_in(module: &[String], text: &str) -> impl Iterator<Item = ItemPath> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:crate|super|self)(?:::\w+)*::(?:\{[\w:,\s{}]*\}|\w+)").unwrap()
    });
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+|[{},]").unwrap());
    PATH.find_iter(text).flat_map(move |tree| {
        let (mut paths, mut path, mut open) = (Vec::new(), module.to_vec(), Vec::new());
        for token in TOKEN.find_iter(tree.as_str()).map(|token| token.as_str()).chain([","]) {
            match token {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                "{" => open.push(path.len()),
                "," | "}" => {
                    paths.push(path.clone());
                    path.truncate(open.last().copied().unwrap_or_default());
                    open.pop_if(|_| token == "}");
                }
                name => path.push(name.to_owned()),
            }
        }
        paths.into_iter().filter(|path| !path.is_empty())
    })
}

/// What is left after taking away, again and again, each module that imports nothing that is left.
fn on_circles(mut imports: BTreeMap<ItemPath, BTreeSet<ItemPath>>) -> Vec<ItemPath> {
    loop {
        let left: Vec<_> = imports.keys().cloned().collect();
        imports.retain(|_, others| others.iter().any(|other| left.contains(other)));
        if imports.len() == left.len() {
            return left;
        }
    }
}
