//! Imports point down. The layers are the numbered groups in `src/main.rs`.

use std::collections::BTreeMap;
use std::path::Path;

#[test]
fn imports_point_down_and_owners_of_files_do_not_know_each_other() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let layers = layers(&std::fs::read_to_string(src.join("main.rs")).unwrap());
    assert_eq!((layers["cli"], layers["board"], layers["base"]), (8, 1, 0));
    // A path after `crate::`, or a list of them with one level of nesting.
    let import = regex::Regex::new(r"crate::(\w+|\{(?:[^{}]|\{[^{}]*\})*\})").unwrap();
    let first_names = regex::Regex::new(r"(\w+)(?:::(?:\w+|\{[^{}]*\}))*").unwrap();

    let mut breaches = Vec::new();
    for file in walkdir::WalkDir::new(&src).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&src).unwrap();
        let module =
            path.with_extension("").iter().next().map(|name| name.to_string_lossy().into_owned());
        let Some((module, &own)) = module.and_then(|name| layers.get_key_value(&name)) else {
            continue;
        };
        let source = std::fs::read_to_string(file.path()).unwrap_or_default();
        for list in import.captures_iter(&source) {
            for name in first_names.captures_iter(&list[1]) {
                let layer = layers.get(&name[1]).copied().unwrap_or(0);
                if layer > own || (layer == 1 && own == 1 && name[1] != **module) {
                    breaches.push(format!("{} imports {}", path.display(), &name[1]));
                }
            }
        }
    }
    assert_eq!(breaches, [""; 0]);
}

fn layers(lib: &str) -> BTreeMap<String, u32> {
    let mut layer = None;
    let modules = lib.lines().filter_map(|line| {
        layer =
            line.strip_prefix("// ").and_then(|rest| rest.chars().next()?.to_digit(10)).or(layer);
        Some((line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned(), layer.unwrap()))
    });
    modules.collect()
}
