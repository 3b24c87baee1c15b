//! Reading the project's files, and writing those of the scope.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::catalog::{EditFile, ListFiles, ReadFile};
use super::{ToolError, ToolResult};
use crate::base::order::Order;
use crate::base::project::{Project, StateFiles};
use crate::base::scope::{self, Scope};
use crate::base::{store, text};
use crate::runner::secrets::{HiddenFiles, MASK_END, is_for_credentials};

const MAX_READ_BYTES: usize = 100_000;
const MAX_ENTRIES: usize = 1000;

/// Where writes may go: the scope, less git's files, workflow state and policy. By default, nowhere.
#[derive(Default)]
pub(in crate::runner) struct Writable {
    pub(super) entries: Vec<String>,
    pub(super) scope: Scope,
}

impl Writable {
    pub(in crate::runner) fn new(entries: &[String]) -> Result<Self> {
        Ok(Self { entries: entries.to_vec(), scope: Scope::new(entries)? })
    }

    /// The file that `typed` names, if it may be written.
    pub(super) fn admit(
        &self,
        project: &Project,
        hidden: &HiddenFiles,
        typed: &str,
    ) -> ToolResult<Utf8PathBuf> {
        let relative = inside(project, typed)?;
        if !self.scope.contains(&relative) {
            let scope = self.entries.join(", ");
            return Err(ToolError::Denied(format!(
                "{relative} is outside the approved scope ({scope})"
            )));
        }
        let path = project.root.join(&relative);
        let is_reserved =
            |part: &str| [".git", ".agent-loop"].contains(&part.to_lowercase().as_str());
        if relative.split('/').any(is_reserved) || StateFiles::of(project).contains(&relative) {
            return Err(ToolError::Denied(format!("{relative} belongs to git or to the workflow")));
        }
        if is_for_credentials(&path) || hidden.contains(&path) {
            return Err(secret(typed));
        }
        Ok(path)
    }
}

fn secret(typed: &str) -> ToolError {
    ToolError::Denied(format!("{typed} may hold credentials"))
}

/// `typed` from the project root, without dots.
fn inside(project: &Project, typed: &str) -> ToolResult<String> {
    let path = Utf8Path::new(typed.trim());
    let relative = path.strip_prefix(&project.root).unwrap_or(path);
    let relative = scope::normalize(relative.as_str()).filter(|_| relative.is_relative());
    relative.ok_or_else(|| ToolError::Denied(format!("{typed} is outside the project")))
}

/// The real place of `typed`, which links must not lead out of the project or to a secret.
fn readable(project: &Project, hidden: &HiddenFiles, typed: &str) -> ToolResult<Utf8PathBuf> {
    let named = project.root.join(inside(project, typed)?);
    let real = named
        .canonicalize_utf8()
        .map_err(|error| ToolError::Failed(format!("{typed}: {error}")))?;
    let Ok(relative) = real.strip_prefix(&project.root) else {
        return Err(ToolError::Denied(format!("{typed} leads outside the project")));
    };
    if relative.iter().any(|part| part == ".git") {
        return Err(ToolError::Denied(format!("{typed} belongs to git")));
    }
    if hidden.contains(&real) {
        return Err(secret(typed));
    }
    Ok(real)
}

pub(super) fn read(project: &Project, hidden: &HiddenFiles, args: &ReadFile) -> ToolResult<String> {
    let path = readable(project, hidden, &args.path)?;
    if path.is_dir() {
        return Err(ToolError::Failed(format!("{} is a folder", args.path)));
    }
    let content = store::read_text(&path)?.unwrap_or_default();
    if content.contains('\0') {
        return Err(ToolError::Failed(format!("{} is not text", args.path)));
    }
    let lines = content.split_inclusive('\n').take(args.last_line.unwrap_or(usize::MAX));
    let skipped = args.first_line.unwrap_or(1).saturating_sub(1);
    let wanted: String = lines.skip(skipped).collect();
    if wanted.len() <= MAX_READ_BYTES {
        return Ok(wanted);
    }
    let shown = text::cut(&wanted, MAX_READ_BYTES);
    Ok(format!("{shown}\n[cut; go on with first_line {}]", skipped + shown.lines().count()))
}

pub(super) fn list(
    project: &Project,
    hidden: &HiddenFiles,
    args: &ListFiles,
) -> ToolResult<String> {
    let typed = args.path.as_deref().unwrap_or(".");
    let entries = readable(project, hidden, typed)?.read_dir_utf8();
    let entries = entries.map_err(|error| ToolError::Failed(format!("{typed}: {error}")))?;
    let describe = |entry: camino::Utf8DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => format!("{}/", entry.file_name()),
        Ok(found) if found.is_file() => format!("{} ({} bytes)", entry.file_name(), found.len()),
        _ => entry.file_name().to_owned(),
    };
    let mut lines: Vec<_> = entries.flatten().map(describe).collect();
    lines.order();
    if lines.len() > MAX_ENTRIES {
        let more = lines.split_off(MAX_ENTRIES).len();
        lines.push(format!("[{more} more]"));
    }
    Ok(lines.join("\n"))
}

/// An existing file keeps its encoding, line ends and mode. A transaction follows no link.
pub(super) fn write(project: &Project, path: &Utf8Path, content: &str) -> ToolResult<String> {
    let mut tx = project.transaction()?;
    if let Some(old) = tx.read(path)? {
        refuse_new_mask(&text::decode(&old), content)?;
        tx.write_text(path, &text::with_lf(content))?;
    } else {
        tx.write(path, content)?;
    }
    tx.commit()?;
    Ok(format!("Wrote {}.", project.relative(path)))
}

/// A model that writes back what it has read would replace a real value with its mask.
fn refuse_new_mask(old: &str, new: &str) -> ToolResult<()> {
    if new.matches(MASK_END).count() > old.matches(MASK_END).count() {
        let why = "a withheld value cannot be written back; edit around it with `edit_file`";
        return Err(ToolError::Failed(why.into()));
    }
    Ok(())
}

pub(super) fn edit(project: &Project, path: &Utf8Path, args: &EditFile) -> ToolResult<String> {
    let mut tx = project.transaction()?;
    store::refuse_links(&project.root, path)?;
    refuse_new_mask(&args.old, &args.new)?;
    let Some(bytes) = tx.read(path)? else {
        return Err(ToolError::Failed(format!("{} does not exist", args.path)));
    };
    let (content, encoding) = text::Encoding::decode(&bytes);
    // The model saw LF. Only the piece is converted, so that mixed line ends elsewhere stay.
    let line_end = [text::line_end(&content), "\n", "\r\n"]
        .into_iter()
        .find(|end| content.contains(&text::with_lf(&args.old).replace('\n', end)))
        .unwrap_or("\n");
    let [old, new] =
        [&args.old, &args.new].map(|piece| text::with_lf(piece).replace('\n', line_end));
    match content.matches(&old).count() {
        1 => tx.write(path, encoding.encode(&content.replacen(&old, &new, 1)))?,
        0 => return Err(ToolError::Failed(format!("`old` does not occur in {}", args.path))),
        times => {
            return Err(ToolError::Failed(format!(
                "`old` occurs {times} times; include more lines"
            )));
        }
    }
    tx.commit()?;
    Ok(format!("Edited {}.", project.relative(path)))
}
