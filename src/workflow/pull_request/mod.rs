//! The `workflow/pull_request` module.
