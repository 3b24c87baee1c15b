//! Work on all cores. Each parallel iterator is compiled into much code, so callers share this one.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// What `work` makes of each item, in the order of the items.
pub(crate) fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    for_each(items.len(), &|at| {
        *results[at].lock().unwrap_or_else(PoisonError::into_inner) = Some(work(&items[at]));
    });
    results.into_iter().filter_map(|result| result.into_inner().ok()?)
}

fn for_each(len: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..len).into_par_iter().for_each(work);
}
