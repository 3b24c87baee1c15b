//! The `php` module.
