//! `hosts`
