//! Which unchanged files a change of declarations can reach.

use rustc_hash::{FxHashMap, FxHashSet};

use super::database::Keys;
use crate::map::key::{Key, KeyKind};
use crate::map::model::{Outline, Symbol};

#[derive(Default)]
pub(super) struct Affected {
    /// Whoever noted one of these keys is reached.
    keys: FxHashSet<u32>,
    /// By a member's key, the classes in which it changed. It takes both to be reached.
    members: FxHashMap<u32, Vec<u32>>,
}

impl Affected {
    /// Takes in one file's change. Lines and bodies reach nobody.
    pub(super) fn add(&mut self, old: &Outline, new: &Outline) {
        let mut versions: FxHashMap<Key, [Vec<&Symbol>; 2]> = FxHashMap::default();
        for (side, outline) in [old, new].into_iter().enumerate() {
            for symbol in &outline.symbols {
                versions.entry(symbol.key()).or_default()[side].push(symbol);
            }
        }
        for [old, new] in versions.values() {
            match (&old[..], &new[..]) {
                ([old], [new]) if has_same_head(old, new) => {
                    self.add_members(old, new);
                    self.add_members(new, old);
                }
                _ => self
                    .keys
                    .extend(old.iter().chain(new).flat_map(|symbol| symbol.keys()).map(Key::short)),
            }
        }
    }

    /// Takes in the members of `one` that `other` does not have in the same form.
    fn add_members(&mut self, one: &Symbol, other: &Symbol) {
        let mut names = Vec::new();
        for (own, others) in
            [(&one.methods, &other.methods), (&one.magic_methods, &other.magic_methods)]
        {
            let changed = own.iter().filter(|method| {
                let twin = others.iter().find(|twin| twin.name.eq_ignore_ascii_case(&method.name));
                twin.is_none_or(|twin| {
                    (&twin.name, twin.modifiers, &twin.signature)
                        != (&method.name, method.modifiers, &method.signature)
                })
            });
            names.extend(changed.map(|method| &method.name));
        }
        let changed = one.fields.iter().filter(|field| {
            !other.fields.iter().any(|twin| {
                (&twin.name, twin.kind, &twin.declared, &twin.assigned, &twin.value)
                    == (&field.name, field.kind, &field.declared, &field.assigned, &field.value)
            })
        });
        for name in names.into_iter().chain(changed.map(|field| &field.name)) {
            self.keys.insert(KeyKind::AllMembers.key(&one.fqn).short());
            self.members
                .entry(KeyKind::Member.key(name).short())
                .or_default()
                .push(one.key().short());
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(super) fn reaches(&self, keys: &Keys) -> bool {
        keys.iter().any(|key| {
            self.keys.contains(&key)
                || self
                    .members
                    .get(&key)
                    .is_some_and(|classes| classes.iter().any(|&class| keys.has(class)))
        })
    }
}

fn has_same_head(a: &Symbol, b: &Symbol) -> bool {
    (a.kind, &a.fqn, a.is_abstract, &a.inheritance, &a.signature, &a.attributes, a.is_alias)
        == (b.kind, &b.fqn, b.is_abstract, &b.inheritance, &b.signature, &b.attributes, b.is_alias)
}
