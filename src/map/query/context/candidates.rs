//! What could belong in a method's context, the most needed first.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::Role;
use crate::base::order::{self, Order};
use crate::base::php::is_test_path;

use crate::map::query::changes::ChangedSymbol;
use crate::map::query::related::TestNames;
use crate::map::query::trace::Tracer;
use crate::map::query::{Relation, Target};
use crate::map::{Index, frameworks, label_of};

const MAX_DISTANT_TESTS: usize = 20;
const MAX_TYPE_LINES: usize = 31;
/// How many methods are shown of a test that is known only by its name.
const SAMPLE_METHODS: usize = 3;

pub(super) struct Candidate {
    priority: u8,
    pub(super) role: Role,
    pub(super) symbol_id: String,
    pub(super) path: String,
    pub(super) lines: (usize, usize),
    pub(super) is_mandatory: bool,
    pub(super) reasons: BTreeSet<String>,
    pub(super) evidence_ids: BTreeSet<String>,
}

/// Each symbol has one entry for each of its roles.
#[derive(Default)]
struct Candidates(HashMap<(Role, String, (usize, usize), String), Candidate>);

impl Index {
    pub(super) fn context_candidates(
        &self,
        target: &Target,
        outgoing: &[Relation],
    ) -> Result<Vec<Candidate>> {
        let (mut all, id) = (Candidates::default(), target.id());
        all.add(0, Role::Primary, target, "the target".into()).is_mandatory = true;

        let family = self.family(target)?;
        for (relatives, is_overridden) in [(&family.overridden, true), (&family.overriding, false)]
        {
            let reason =
                if is_overridden { "the target overrides it" } else { "it overrides the target" };
            for (id, relation) in relatives {
                if let Some(method) = self.declared_as(id)?.first() {
                    all.add(10, Role::Contract, method, reason.into())
                        .cite(relation)
                        .is_mandatory = is_overridden;
                }
            }
        }

        let ids = family.ids().chain([&id]).cloned().collect();
        let mut incoming = self.relations_to(&ids, |_| true)?;
        incoming.retain(|relation| relation.source_id != id);
        let callers = incoming.iter().filter(|relation| !is_test_path(&relation.file));
        let callers = callers.map(|relation| relation.source_id.clone()).collect();
        let tests = self.relations_to(&callers, is_test_path)?;
        let tests = tests.iter().filter(|relation| relation.source_id != id);
        self.add_callers(&mut all, incoming.iter().chain(tests))?;

        for relation in outgoing.iter().filter(|relation| relation.kind == "calls") {
            let is_wanted = |callee: &&String| {
                **callee != id && (callee.starts_with("method:") || target.method().is_none())
            };
            for callee in relation.target_ids.iter().filter(is_wanted) {
                if let Some(callee) = self.declared_as(callee)?.first() {
                    all.add(30, Role::Dependency, callee, "the target calls it".into())
                        .cite(relation);
                }
            }
        }
        self.add_types(&mut all, target)?;
        let has_tests = |all: &Candidates| all.0.values().any(|own| own.role == Role::Verification);
        if !has_tests(&all) && self.has_framework_tests()? {
            self.add_distant_tests(&mut all, target)?;
        }
        if !has_tests(&all) {
            self.add_likely_tests(&mut all, target)?;
        }
        let mut ordered = order::values(all.0);
        ordered.order_by_cached_key(|c| (c.priority, !c.is_mandatory, c.path.clone(), c.lines));
        Ok(ordered)
    }

    fn add_callers<'a>(
        &self,
        all: &mut Candidates,
        calls: impl Iterator<Item = &'a Relation>,
    ) -> Result<()> {
        let mut declared = HashMap::new();
        for call in calls {
            let role =
                if is_test_path(&call.file) { Role::Verification } else { Role::ChangeCandidate };
            let names: Vec<_> = call.target_ids.iter().map(|id| label_of(id)).collect();
            let reason = format!("it calls {}", crate::base::text::some_of(&names, 3));
            if !declared.contains_key(&call.source_id) {
                declared.insert(&call.source_id, self.declared_as(&call.source_id)?);
            }
            let copies = declared.get(&call.source_id).into_iter().flatten();
            match copies.into_iter().find(|caller| caller.path() == call.file) {
                Some(caller) => drop(all.add(20, role, caller, reason).cite(call)),
                // A test in Pest's style, a route and a template have no method around them.
                None if role == Role::Verification
                    || call.reason.is_some()
                    || !frameworks::is_plain_php(&call.file) =>
                {
                    let lines = (call.line_start, call.line_end);
                    all.add_lines(20, role, (&call.source_id, &call.file, lines), reason)
                        .cite(call);
                }
                None => {}
            }
        }
        Ok(())
    }

    fn add_types(&self, all: &mut Candidates, target: &Target) -> Result<()> {
        for class in target.signature().classes() {
            let Some(class) = self.declared_as(&format!("class:{class}"))?.into_iter().next()
            else {
                continue;
            };
            let (first, last) = class.lines();
            let last =
                class.methods().next().map_or(last, |method| method.lines().0.saturating_sub(1));
            let lines = (first, last.clamp(first, first + MAX_TYPE_LINES - 1));
            let mention = Relation::structural(
                "references_type",
                &target.id(),
                &class.id(),
                target.path(),
                target.lines(),
            );
            let reason = "it is in the target's signature".into();
            all.add_lines(40, Role::TypeDefinition, (&class.id(), class.path(), lines), reason)
                .cite(&mention);
        }
        Ok(())
    }

    /// The tests that get to the target through a route, an event or the like.
    fn add_distant_tests(&self, all: &mut Candidates, target: &Target) -> Result<()> {
        let symbol = ChangedSymbol::named(target.id(), target.path(), target.lines().0);
        let tests = Tracer::new(self)?.trace(&symbol, 0)?.tests;
        for id in tests.values().flat_map(|test| &test.routines).take(MAX_DISTANT_TESTS) {
            if let Some(method) = self.declared_as(id)?.first().filter(|own| own.method().is_some())
            {
                all.add(
                    45,
                    Role::Verification,
                    method,
                    "it reaches the target through the framework".into(),
                );
            }
        }
        Ok(())
    }

    fn add_likely_tests(&self, all: &mut Candidates, target: &Target) -> Result<()> {
        let names = TestNames::for_files([target.path()]);
        for file in self.files_where(|path| path != target.path() && names.suggest(path))? {
            for class in self.targets_in(file.id, &file.path)? {
                for method in class.methods().take(SAMPLE_METHODS) {
                    all.add(
                        50,
                        Role::Verification,
                        &method,
                        "its file is named like a test of the target".into(),
                    );
                }
            }
        }
        Ok(())
    }
}

impl Candidates {
    fn add(&mut self, priority: u8, role: Role, symbol: &Target, reason: String) -> &mut Candidate {
        self.add_lines(priority, role, (&symbol.id(), symbol.path(), symbol.lines()), reason)
    }

    fn add_lines(
        &mut self,
        priority: u8,
        role: Role,
        (id, path, lines): (&str, &str, (usize, usize)),
        reason: String,
    ) -> &mut Candidate {
        let candidate =
            self.0.entry((role, path.into(), lines, id.into())).or_insert_with(|| Candidate {
                priority,
                role,
                symbol_id: id.into(),
                path: path.into(),
                lines,
                is_mandatory: false,
                reasons: BTreeSet::new(),
                evidence_ids: BTreeSet::new(),
            });
        candidate.reasons.insert(reason);
        candidate
    }
}

impl Candidate {
    fn cite(&mut self, relation: &Relation) -> &mut Self {
        self.evidence_ids.insert(relation.id.clone());
        self
    }
}
