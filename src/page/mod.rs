//! The lead's desk as a web page: served on loopback, or written as one file.
//!
//! All markup is made here, by templates that escape what they are given. The script only adds keys,
//! sends forms and keeps the inbox fresh.

mod act;
mod highlight;
mod routes;
mod server;
mod view;

pub(crate) use self::server::Server;
pub(crate) use self::view::document;
