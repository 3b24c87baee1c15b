//! Where this project keeps each kind of state.

use indexmap::IndexMap;

use crate::base::project::{CONFIG_FILE, Project};

/// By name, relative to the root where they lie beneath it.
pub(crate) fn paths(project: &Project) -> IndexMap<&'static str, String> {
    let layout = &project.layout;
    let folders = [
        ("config", &project.root.join(CONFIG_FILE)),
        ("state_root", &layout.state),
        ("contracts_root", &layout.contracts()),
        ("sessions_root", &layout.sessions),
        ("board_root", &layout.board.join("todo")),
        ("tasks_root", &layout.tasks),
        ("learning_root", &layout.learning),
        ("recall_root", &layout.recall),
        ("edit_root", &layout.edits()),
        ("runs_root", &layout.runs()),
        ("map_root", &layout.map),
    ]
    .map(|(name, path)| (name, project.relative(path)));
    [("project_root", project.root.to_string())].into_iter().chain(folders).collect()
}
