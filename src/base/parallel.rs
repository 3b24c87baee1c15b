//! Work on all cores. Each parallel iterator is compiled into much code, so callers share this one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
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

/// Like [`map`], but no item is begun once one has failed.
pub(crate) fn try_map<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let has_failed = AtomicBool::new(false);
    let attempt = |item| work(item).inspect_err(|_| has_failed.store(true, Relaxed));
    map(items, |item| (!has_failed.load(Relaxed)).then(|| attempt(item))).flatten().collect()
}

fn for_each(len: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..len).into_par_iter().for_each(work);
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[test]
    fn results_keep_their_order_and_a_failure_stops_the_rest() {
        let items: Vec<_> = (0..10_000).collect();
        assert_eq!(try_map(&items, |&item| Ok(item)).unwrap(), items);

        let begun = AtomicUsize::new(0);
        let fail = |_| -> Result<()> {
            begun.fetch_add(1, Relaxed);
            anyhow::bail!("interrupted")
        };
        assert_eq!(try_map(&items, fail).unwrap_err().to_string(), "interrupted");
        assert!(begun.into_inner() <= rayon::current_num_threads());
    }
}
