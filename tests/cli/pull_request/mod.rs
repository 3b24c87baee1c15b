//! `pull_request`
