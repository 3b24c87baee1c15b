//! Keeps `docs/commands/` equal to the help. `INSTA_UPDATE=always cargo test reference` rewrites it.

use std::collections::BTreeMap;
use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands");

const INDEX: &str = "# Commands

These pages are generated from the help. `agent-loop COMMAND --help` prints the same, as does `agent-loop init man COMMAND`.
The options of a group stand once, at the top of its page. Commands also take `-C DIR`, `--help` and, if they report anything,
`--format`; see [the conventions](../reference/files.md).

| Command | Does |
| --- | --- |
";

fn shown(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|child| !child.is_hide_set() && child.get_name() != "help")
}

/// The options that the index names once. A `--format` with more to offer stays.
fn is_common(option: &clap::Arg) -> bool {
    match option.get_id().as_str() {
        "directory" | "help" => true,
        "format" => option.get_possible_values().len() <= 2,
        _ => false,
    }
}

fn describe(page: &mut String, parent: Option<&Command>, command: &Command) {
    let level = if parent.is_some() { "##" } else { "#" };
    let name = command.get_bin_name().unwrap();
    let mut brief = command.clone().term_width(120).mut_args(|option| {
        let mut shared = parent.iter().flat_map(|parent| parent.get_arguments());
        let inherited = option.is_global_set() && shared.any(|one| one.get_id() == option.get_id());
        let hidden = option.is_hide_set() || inherited || is_common(&option);
        option.hide(hidden)
    });
    let help = brief.render_help().to_string();
    let help: Vec<_> = help.lines().map(str::trim_end).collect();
    write!(page, "{level} {name}\n\n```text\n{}\n```\n\n", help.join("\n")).unwrap();
    shown(command).for_each(|child| describe(page, Some(command), child));
}

fn pages() -> BTreeMap<String, String> {
    let mut tree = Cli::command().max_term_width(120);
    tree.build();
    let mut pages = BTreeMap::new();
    let mut index = INDEX.to_owned();
    for group in shown(&tree) {
        let (name, about) = (group.get_name(), group.get_about().unwrap());
        writeln!(index, "| [`{name}`]({name}.md) | {about} |").unwrap();
        let mut page = String::new();
        describe(&mut page, None, group);
        pages.insert(format!("{name}.md"), format!("{}\n", page.trim_end()));
    }
    pages.insert("README.md".to_owned(), index);
    pages
}

#[test]
fn the_reference_is_the_help() {
    let pages = pages();
    for (name, page) in &pages {
        let file = format!("{FOLDER}/{name}");
        if crate::base::env::var("INSTA_UPDATE").is_some_and(|update| update == "always") {
            fs_err::write(&file, page).unwrap();
        }
        let stored = fs_err::read_to_string(&file).unwrap();
        assert!(stored == *page, "{name} is outdated; rerun this test with INSTA_UPDATE=always");
    }
    assert_eq!(fs_err::read_dir(FOLDER).unwrap().count(), pages.len(), "a page has no command");
}
