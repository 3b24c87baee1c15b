//! How well the tests hold the changed lines: which of them no test runs, and which faults in them
//! no test notices. All of it keeps to a budget, and says so where that was not enough to tell.

mod mutants;
pub(super) mod special_cases;
mod statements;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use self::mutants::Mutant;
use self::statements::Source;
use super::changeset::Changeset;
use super::replay::{Age, Checked, Replay, Replayer};
use super::results::{Outcome, Results};
use super::selection::Selection;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::text::count;
use crate::map::{self, Freshness, Index, NO_PROGRESS};
use crate::task::contract::{Place, Survivor};

const MAX_MUTANTS: usize = 10;
const MAX_TRACED_LINES: usize = 200;
const LEAST_TIME: Duration = Duration::from_secs(2);
const MOST_TIME: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct Strength {
    pub(super) unrun_lines: Vec<Place>,
    pub(super) survivors: Vec<Survivor>,
    /// What was found, and what there was no time for.
    pub(super) summary: Option<String>,
}

/// Which tests run the changed statements.
pub(super) struct Coverage<'a> {
    sources: Vec<Source<'a>>,
    /// Each marked statement's file and start, by its number.
    marks: Vec<(&'a str, usize)>,
    /// The marked code's run in the copy.
    pub(super) results: Results,
    /// The files that can reach the change and have not been run, the likeliest first.
    untried: Vec<String>,
    /// What each test file took in the checks' own run.
    times: HashMap<&'a str, Duration>,
    /// What a run costs before its first test.
    start_up: Duration,
}

impl<'a> Coverage<'a> {
    /// Runs `first`, and as many of the other tests as a third of the spare time allows.
    pub(super) fn measure(replayer: &mut Replayer<'a>, first: &Selection) -> Result<Self> {
        let checked = replayer.checked;
        let mut times = HashMap::<_, Duration>::new();
        for case in &checked.results.cases {
            *times.entry(case.file.as_str()).or_default() += Duration::from_secs_f64(case.seconds);
        }
        let sources = sources(checked.changes);
        let loaded: Vec<_> = sources
            .iter()
            .map(|source| source.path)
            .filter(|path| was_loaded(checked, path))
            .collect();
        let budget = (replayer.spare_time() / 3).clamp(LEAST_TIME / 2, MOST_TIME);
        let mut untried: Vec<_> = times
            .keys()
            .copied()
            .filter(|file| !first.contains(*file) && !loaded.is_empty())
            .collect();
        // A suite that is too slow to try in full is narrowed to what can reach the change.
        if untried.iter().map(|file| times[file]).sum::<Duration>() > budget
            && let Some(reaching) = reaching_by_the_map(checked.project, &sources)
        {
            untried.retain(|file| {
                reaching.contains(*file) || replayer.test_files.mentions(file, &loaded)
            });
        }
        untried.order_by_cached_key(|&file| {
            (!replayer.test_files.mentions(file, &loaded), times[file], file)
        });

        let untried = untried.into_iter().map(String::from).collect();
        let (marks, results, start_up) = Default::default();
        let mut coverage = Self { sources, marks, results, untried, times, start_up };
        if !loaded.is_empty() {
            replayer.announce("which tests run the changed lines");
            let mut selection =
                coverage.take_untried(budget.saturating_sub(coverage.time_of(first)));
            selection.extend(first.iter().cloned());
            coverage.run(replayer, &selection)?;
        }
        Ok(coverage)
    }

    fn run(&mut self, replayer: &mut Replayer<'a>, selection: &Selection) -> Result<()> {
        let mut marks = Vec::new();
        let mut mark = |source: &Source<'a>| {
            let marked = source.marked(|start| {
                marks.push((source.path, start));
                marks.len() - 1
            });
            (source.path.to_owned(), marked)
        };
        let edits = self.sources.iter().map(&mut mark).collect();
        self.results
            .add(replayer.run(Replay { edits, ..Replay::of(Age::New, Age::New, selection) })?);
        self.start_up = replayer.last_duration.saturating_sub(self.time_of(selection));
        self.marks = marks;
        Ok(())
    }

    fn take_untried(&mut self, mut budget: Duration) -> Selection {
        let fits = |file: &mut String| {
            let rest =
                budget.checked_sub(self.times.get(file.as_str()).copied().unwrap_or_default());
            budget = rest.unwrap_or(budget);
            rest.is_some()
        };
        self.untried.extract_if(.., fits).collect()
    }

    fn time_of<'s>(&self, files: impl IntoIterator<Item = &'s String>) -> Duration {
        files.into_iter().filter_map(|file| self.times.get(file.as_str())).sum()
    }

    /// Whether every test that can reach the change has run to its end on the marked code.
    fn is_complete(&self, checked: &Checked<'_>) -> bool {
        let passing = checked.results.passed();
        let only_fails_here =
            self.results.with(Outcome::Failed).any(|case| passing.contains(&case.id()));
        self.untried.is_empty() && self.results.fault.is_none() && !only_fails_here
    }

    /// The files whose tests ran the statement on this line.
    fn tests_of(&self, source: &Source<'_>, line: usize) -> Selection {
        let start = source.statements.get(&line).copied().unwrap_or_default();
        let Some(number) = self.marks.iter().position(|mark| *mark == (source.path, start)) else {
            return Selection::new();
        };
        let hits = self.results.hits.range((number, String::new())..(number + 1, String::new()));
        let mut files = Selection::new();
        for (_, test) in hits {
            // Pest puts `P\` before the classes that it makes.
            let class = test.trim_start_matches("P\\");
            match self.results.cases.iter().find(|case| case.class == class || case.file == *test) {
                Some(case) => files.extend([case.file.clone()]),
                None => return self.results.files(),
            }
        }
        files
    }

    /// Spends the spare time on the remaining tests if they fit, and on mutants.
    pub(super) fn judge(mut self, replayer: &mut Replayer<'a>) -> Result<Strength> {
        let checked = replayer.checked;
        let budget = replayer.spare_time().clamp(LEAST_TIME, MOST_TIME);
        let deadline = Instant::now() + budget;
        if !self.untried.is_empty() && self.time_of(&self.untried) + self.start_up <= budget / 2 {
            let rest = self.take_untried(budget);
            self.run(replayer, &rest)?;
        }
        let is_complete = self.is_complete(checked);

        let (mut strength, mut run, mut unknown) = (Strength::default(), HashSet::new(), 0);
        for source in &self.sources {
            for line in source.statements.keys().copied() {
                if !self.tests_of(source, line).is_empty() {
                    run.insert((source.path, line));
                } else if is_complete || !was_loaded(checked, source.path) {
                    strength.unrun_lines.push(Place { path: source.path.into(), line });
                } else {
                    unknown += 1;
                }
            }
        }

        let mut killed = 0;
        let chosen = chosen(&self.sources, &run);
        for (mutant, number) in chosen.iter().zip(1..) {
            let selection = self.tests_of(mutant.source, mutant.line);
            let left = deadline.saturating_duration_since(Instant::now());
            if left <= self.start_up {
                break;
            }
            replayer.announce(&format!("mutant {number} of {}", chosen.len()));
            let expected =
                (self.time_of(&selection) + self.start_up) * 3 + Duration::from_millis(500);
            let edits = [(mutant.source.path.to_owned(), mutant.file())].into();
            let limit = Some(left.min(expected));
            let results = replayer.run(Replay {
                edits,
                limit,
                ..Replay::of(Age::New, Age::New, &selection)
            })?;
            let was_cut_short = replayer.last_duration >= left;
            if results.fault.is_some() || results.with(Outcome::Failed).next().is_some() {
                killed += usize::from(!was_cut_short);
            } else if is_complete && !results.cases.is_empty() {
                let ([original, mutated], path) = (mutant.lines(), mutant.source.path.into());
                strength.survivors.push(Survivor { path, line: mutant.line, original, mutated });
            }
        }

        let lines = count(run.len() + strength.unrun_lines.len() + unknown, "changed line");
        let judged = killed + strength.survivors.len();
        let mut summary = format!(
            "tests run {} of {lines}, and notice {killed} of {}",
            run.len(),
            count(judged, "mutant")
        );
        let left = [(unknown, "line"), (chosen.len() - judged, "mutant")].into_iter();
        let left: Vec<_> = left
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| count(number, what))
            .collect();
        if !left.is_empty() {
            summary.extend([format!("; there was no time to judge {}", left.join(" and "))]);
        }
        strength.summary = Some(if self.sources.is_empty() {
            "no PHP statement has changed".into()
        } else {
            summary
        });
        Ok(strength)
    }
}

/// All that is known with nothing replayed: the changed lines of the files that no test loads.
pub(super) fn without_replays(checked: &Checked<'_>) -> Strength {
    let mut strength = Strength::default();
    for source in sources(checked.changes).iter().filter(|source| !was_loaded(checked, source.path))
    {
        let place = |line: &usize| Place { path: source.path.into(), line: *line };
        strength.unrun_lines.extend(source.statements.keys().map(place));
    }
    strength
}

fn sources(changes: &Changeset) -> Vec<Source<'_>> {
    changes.code().filter(|file| file.can_matter()).filter_map(Source::of).collect()
}

/// The test files that reach the changed lines. `None` with no map, or where it cannot tell of one.
fn reaching_by_the_map(project: &Project, sources: &[Source<'_>]) -> Option<Selection> {
    let lines = sources
        .iter()
        .flat_map(|source| source.statements.keys().map(|line| (source.path, Some(*line))));
    let lines: Vec<_> = lines.collect();
    let place = Some(map::Place::of(project))
        .filter(|place| place.exists() && lines.len() <= MAX_TRACED_LINES)?;
    let index = Index::open(&place, Freshness::InMemory, NO_PROGRESS).ok()?;
    let tests: Option<Vec<_>> = index.tests_reaching(&lines).ok()?.into_iter().collect();
    Some(tests?.into_iter().flatten().collect())
}

/// Also true where the run does not tell.
fn was_loaded(checked: &Checked<'_>, path: &str) -> bool {
    let place = checked.project.typed_path(checked.project.root.join(path));
    !checked.results.has_php_runner || checked.results.loaded.contains(place.as_str())
}

/// One mutant of each line that tests run, then a second of each, and so on.
fn chosen<'a>(sources: &'a [Source<'a>], run: &HashSet<(&str, usize)>) -> Vec<Mutant<'a>> {
    let mut seen = HashMap::<_, usize>::new();
    let all = sources
        .iter()
        .flat_map(mutants::of)
        .filter(|mutant| run.contains(&(mutant.source.path, mutant.line)));
    let mut ranked: Vec<_> = all
        .map(|mutant| {
            let earlier = seen.entry((mutant.source.path, mutant.line)).or_default();
            *earlier += 1;
            (*earlier, mutant)
        })
        .collect();
    ranked.order_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(MAX_MUTANTS).map(|(_, mutant)| mutant).collect()
}
