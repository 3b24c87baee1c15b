//! The files that a path in one of Gemini CLI's file tools may mean.

use std::collections::VecDeque;

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::percent_decode_str;

/// Gemini looks into 50 folders, level by level, in an order that only it knows.
const MAX_FOLDERS: usize = 2000;
const NOT_SEARCHED: [&str; 3] = [".git", "node_modules", "vendor"];

/// Gemini drops NUL and a leading `@`, and decodes `%2e` and the like. If `searches`, it takes a
/// relative path that does not exist for the end of a longer one.
pub(super) fn meanings(cwd: &Utf8Path, named: &str, searches: bool) -> Vec<String> {
    let named = named.replace('\0', "");
    let first_part = named.split(['/', '\\']).next().unwrap_or_default();
    let keeps_its_sign = first_part != "@" && cwd.join(first_part).exists();
    let bare = named.strip_prefix('@').filter(|_| !keeps_its_sign);
    let named = bare.map_or(named.as_str(), |bare| bare.trim_start_matches(['/', '\\']));
    let decoded = percent_decode_str(named).decode_utf8().unwrap_or(named.into());
    let is_lost = Utf8Path::new(named).is_relative() && !cwd.join(&*decoded).exists();
    let found = if searches && is_lost { files_ending_in(cwd, named) } else { Vec::new() };
    if found.is_empty() { vec![decoded.into()] } else { found }
}

fn files_ending_in(root: &Utf8Path, end: &str) -> Vec<String> {
    let name = Utf8Path::new(end).file_name();
    let (mut found, mut pending) = (Vec::new(), VecDeque::<Utf8PathBuf>::from([root.into()]));
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = pending.pop_front() else { break };
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_searched = !NOT_SEARCHED.contains(&entry.file_name());
                pending.extend(is_searched.then(|| entry.into_path()));
            } else if Some(entry.file_name()) == name && entry.path().as_str().ends_with(end) {
                found.push(entry.into_path().into_string());
            }
        }
    }
    found
}
