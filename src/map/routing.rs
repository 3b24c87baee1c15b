//! The routes that one file declares, and the files of routes that it includes.

use serde::{Deserialize, Serialize};

/// How the id of a route starts.
pub(super) const ROUTE: &str = "route:";
/// How the id of a test's request starts: `request:GET /books/*`.
pub(super) const REQUEST: &str = "request:";
/// How the id of a request for a route by its name starts.
pub(super) const ROUTE_NAME: &str = "route-name:";
/// How the id of a middleware's alias or group starts.
pub(super) const MIDDLEWARE: &str = "middleware:";
/// Every route leads here, and from here to what runs for every request.
pub(super) const EVERY_REQUEST: &str = "http:request";
/// A test submits a form, or clicks a link, of a page that it has requested.
pub(super) const SUBMIT: &str = "page:submit";
pub(super) const CLICK: &str = "page:click";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Route {
    /// In upper case. None means any.
    pub(super) methods: Vec<String>,
    pub(super) path: String,
    pub(super) name: Option<String>,
    /// `Class::method`, `closure`, or a template.
    pub(super) action: String,
    pub(super) middleware: Vec<String>,
    pub(super) line: usize,
    /// Its last placeholder may hold slashes.
    pub(super) is_open_ended: bool,
}

/// Gives the routes of another file, or of all files in a folder, a prefix and middleware.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Import {
    /// A file or folder from the application's root, which may lie below the project's.
    pub(super) resource: String,
    pub(super) prefix: String,
    pub(super) name_prefix: String,
    pub(super) middleware: Vec<String>,
    /// It is the framework's convention, and holds only if no file imports the resource.
    pub(super) is_default: bool,
}

impl Route {
    /// `route:GET /books/{id}`
    pub(super) fn id(&self) -> String {
        let methods = if self.methods.is_empty() { "ANY".into() } else { self.methods.join("|") };
        format!("{ROUTE}{methods} {}", self.path)
    }
}

/// `/a/b`, however the two parts place their slashes.
pub(super) fn join_paths(prefix: &str, path: &str) -> String {
    let segments = prefix.split('/').chain(path.split('/')).filter(|part| !part.is_empty());
    format!("/{}", segments.collect::<Vec<_>>().join("/"))
}
