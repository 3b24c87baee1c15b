//! One command looks at the work tree several times, and mostly finds the repository, index and commit it knows.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

/// The last answer to a question. The key holds all that the answer depends on.
pub(super) struct Last<K, V: ?Sized>(RefCell<Option<(K, Rc<V>)>>);

impl<K, V: ?Sized> Default for Last<K, V> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<K: PartialEq, V: ?Sized> Last<K, V> {
    pub(super) fn get_or(&self, key: K, find: impl FnOnce() -> Result<Rc<V>>) -> Result<Rc<V>> {
        if let Some((_, answer)) = self.0.borrow().as_ref().filter(|last| last.0 == key) {
            return Ok(answer.clone());
        }
        let answer = find()?;
        self.0.replace(Some((key, answer.clone())));
        Ok(answer)
    }
}
