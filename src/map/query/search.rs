//! `search`: code ranked by the words in it, and by the symbols that the words name.
//!
//! The source itself is searched, so there is no second index that could fall behind.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use anyhow::Result;
use memchr::memmem;
use serde::Serialize;

use super::target::Target;
use crate::base::digest;
use crate::base::order::{self, Order};
use crate::base::parallel;
use crate::map::Index;
use crate::map::index::FileRow;
use crate::map::stamp::read_source;

const MAX_CHUNK_LINES: usize = 400;
/// A word that names symbols in more files than this says nothing.
const MAX_NAMED_FILES: usize = 3;
/// Reciprocal rank fusion: a channel adds 1 / (this + rank).
const FUSION_OFFSET: f64 = 60.0;
/// BM25's `k1` and `b`.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// A word in the chunk's own name counts this many times more.
const NAME_WEIGHT: usize = 3;
const STOP_WORDS: &str = "a an and are as at be by do does for from how in is it of on or that the this to \
    was what when where which who why with aus bei das dem den der die ein eine für im ist mit oder und von \
    wann warum wer wie wird wo zu";

#[derive(Debug, Serialize)]
pub(crate) struct SearchResults {
    schema_version: &'static str,
    pub(crate) query: String,
    mode: &'static str,
    effective_mode: &'static str,
    degraded: bool,
    pub(crate) degraded_reason: Option<&'static str>,
    map_snapshot: String,
    search_index_snapshot: String,
    structural_terms: Vec<String>,
    pub(crate) results: Vec<SearchHit>,
}

#[derive(Debug, Serialize)]
pub(crate) struct SearchHit {
    chunk_id: String,
    pub(crate) symbol_id: String,
    pub(crate) file_path: String,
    pub(crate) start_line: usize,
    pub(crate) end_line: usize,
    rrf_score: f64,
    channel_ranks: BTreeMap<&'static str, usize>,
    content_sha256: String,
    pub(crate) reasons: Vec<String>,
}

/// A method, a function, or what a class-like has outside its methods.
struct Chunk {
    symbol: Target,
    bytes: usize,
    /// How often each word of the query occurs.
    counts: Vec<usize>,
}

impl Index {
    /// There are no vectors, so asking for a `semantic` search only marks the answer as degraded.
    pub(crate) fn search(
        &self,
        query: &str,
        limit: usize,
        semantic: bool,
    ) -> Result<SearchResults> {
        let (structural_terms, named) = self.named_by(query)?;
        let words = words_of(query);
        let chunks = parallel::try_map(self.files()?, |file| self.chunks_with(file, &words))?;
        let chunks: Vec<_> = chunks.into_iter().flatten().collect();
        let lexical = rank(&chunks, self.chunk_count()?);

        let mut fused: HashMap<_, (Target, BTreeMap<_, _>)> = HashMap::new();
        for (channel, ranking) in [("structural", named), ("lexical", lexical)] {
            for (symbol, rank) in ranking.into_iter().zip(1..) {
                let place = (symbol.path().to_owned(), symbol.bytes().start);
                fused
                    .entry(place)
                    .or_insert((symbol, BTreeMap::new()))
                    .1
                    .entry(channel)
                    .or_insert(rank);
            }
        }
        let score = |ranks: &BTreeMap<_, usize>| {
            ranks.values().map(|&rank| 1.0 / (FUSION_OFFSET + real(rank))).sum::<f64>()
        };
        let mut fused: Vec<_> = order::values(fused)
            .into_iter()
            .map(|(symbol, ranks)| (score(&ranks), symbol, ranks))
            .collect();
        let is_named = |ranks: &BTreeMap<_, _>| ranks.contains_key("structural");
        fused.order_by(|a, b| b.0.total_cmp(&a.0).then(is_named(&b.2).cmp(&is_named(&a.2))));
        let results = fused
            .into_iter()
            .take(limit)
            .map(|(score, symbol, ranks)| self.hit(&symbol, score, ranks));
        let digest = self.totals()?.map_digest;
        Ok(SearchResults {
            schema_version: "1.0",
            query: query.into(),
            mode: if semantic { "structural+lexical+semantic" } else { "structural+lexical" },
            effective_mode: "structural+lexical",
            degraded: semantic,
            degraded_reason: semantic
                .then_some("there is no semantic channel; the results are lexical and structural"),
            map_snapshot: digest.clone(),
            search_index_snapshot: digest,
            structural_terms,
            results: results.collect(),
        })
    }

    fn hit(
        &self,
        symbol: &Target,
        rrf_score: f64,
        channel_ranks: BTreeMap<&'static str, usize>,
    ) -> SearchHit {
        let part = if symbol.method().is_some() || symbol.symbol.is_function() {
            "body"
        } else {
            "overview"
        };
        let source = read_source(&self.place.root.join(symbol.path())).unwrap_or_default();
        SearchHit {
            chunk_id: format!("{}#{part}:v1", symbol.id()),
            symbol_id: symbol.id(),
            file_path: symbol.path().into(),
            start_line: symbol.lines().0,
            end_line: symbol.lines().1,
            rrf_score,
            reasons: channel_ranks
                .iter()
                .map(|(channel, rank)| format!("{channel} rank {rank}"))
                .collect(),
            channel_ranks,
            content_sha256: digest::tagged(&digest::sha256(
                source.get(symbol.bytes()).unwrap_or_default(),
            )),
        }
    }

    /// The words that are shaped like identifiers and name a few symbols, and those symbols.
    fn named_by(&self, query: &str) -> Result<(Vec<String>, Vec<Target>)> {
        let (mut terms, mut symbols) = (Vec::new(), Vec::new());
        let words = crate::base::text::tidy_list(
            query.split(|c: char| !c.is_alphanumeric() && !"_\\:".contains(c)),
        );
        let is_shaped = |word: &str| {
            words.len() == 1 || word.contains(|c: char| c.is_uppercase() || "_\\:".contains(c))
        };
        for word in words.iter().map(|word| word.trim_matches(':')).filter(|word| is_shaped(word)) {
            let mut found = self.candidates(word)?;
            if found.is_empty() {
                let mut ids = BTreeSet::new();
                self.each_terms(|_, terms| {
                    let methods = terms.methods().filter(|(_, method)| *method == word);
                    ids.extend(
                        methods.map(|(class, method)| crate::map::model::method_id(class, method)),
                    );
                })?;
                for id in ids.iter().take(4 * MAX_NAMED_FILES) {
                    found.extend(self.declared_as(id)?);
                }
            }
            if (1..=MAX_NAMED_FILES)
                .contains(&found.iter().map(Target::path).collect::<BTreeSet<_>>().len())
            {
                terms.push(word.into());
                symbols.extend(found);
            }
        }
        Ok((terms, symbols))
    }

    fn chunk_count(&self) -> Result<usize> {
        let mut count = 0;
        self.each_terms(|_, terms| count += terms.symbols().count() + terms.methods().count())?;
        Ok(count)
    }

    /// The file's chunks that hold one of the words.
    fn chunks_with(&self, file: &FileRow, words: &[String]) -> Result<Vec<Chunk>> {
        let source = read_source(&self.place.root.join(&file.path)).unwrap_or_default();
        let places = occurrences(&source, words);
        if places.iter().all(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let within = |bytes: &Range<usize>| -> Vec<usize> {
            let before = |places: &[usize], end| places.partition_point(|&at| at < end);
            places
                .iter()
                .map(|places| before(places, bytes.end) - before(places, bytes.start))
                .collect()
        };
        let mut chunks = Vec::new();
        for symbol in self.targets_in(file.id, &file.path)? {
            let mut whole = with_docblock(&source, symbol.bytes());
            if symbol.symbol.is_function() {
                whole = first_lines(&source, whole);
            }
            let mut overview =
                Chunk { bytes: whole.len(), counts: within(&whole), symbol: symbol.clone() };
            for method in symbol.methods() {
                let bytes = with_docblock(&source, method.bytes());
                overview.bytes = overview.bytes.saturating_sub(bytes.len());
                overview
                    .counts
                    .iter_mut()
                    .zip(within(&bytes))
                    .for_each(|(all, own)| *all = all.saturating_sub(own));
                let bytes = first_lines(&source, bytes);
                chunks.push(Chunk { symbol: method, bytes: bytes.len(), counts: within(&bytes) });
            }
            chunks.push(overview);
        }
        for chunk in &mut chunks {
            let name =
                chunk.symbol.method().map_or(chunk.symbol.symbol.name(), |method| &method.name);
            let in_name = occurrences(name.as_bytes(), words);
            chunk
                .counts
                .iter_mut()
                .zip(in_name)
                .for_each(|(count, own)| *count += NAME_WEIGHT * own.len());
        }
        chunks.retain(|chunk| chunk.counts.iter().any(|&count| count > 0));
        Ok(chunks)
    }
}

/// By BM25: the chunks that hold every word, or else those that hold any.
fn rank(chunks: &[Chunk], total: usize) -> Vec<Target> {
    let words = chunks.first().map_or(0, |chunk| chunk.counts.len());
    let rarity = |word: usize| {
        let holding = real(chunks.iter().filter(|chunk| chunk.counts.get(word) > Some(&0)).count());
        (1.0 + (real(total) - holding + 0.5) / (holding + 0.5)).ln()
    };
    let rarities: Vec<_> = (0..words).map(rarity).collect();
    let average = real(chunks.iter().map(|chunk| chunk.bytes).sum::<usize>().max(1))
        / real(chunks.len().max(1));
    let score = |chunk: &Chunk| -> f64 {
        let damping =
            SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * real(chunk.bytes) / average);
        let weight = |count| real(count) * (SATURATION + 1.0) / (real(count) + damping);
        chunk.counts.iter().zip(&rarities).map(|(&count, rarity)| rarity * weight(count)).sum()
    };
    let has_all = |chunk: &Chunk| !chunk.counts.contains(&0);
    let demands_all = chunks.iter().any(has_all);
    let mut scored: Vec<_> = chunks
        .iter()
        .filter(|chunk| !demands_all || has_all(chunk))
        .map(|c| (score(c), c))
        .collect();
    scored.order_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, chunk)| chunk.symbol.clone()).collect()
}

/// In lower case, with `camelCase` and `snake_case` taken apart, and without stop words.
pub(super) fn words_of(query: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, c) in " ".chars().chain(query.chars()).zip(query.chars()) {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let words = crate::base::text::tidy_list(spaced.split(' '));
    let telling: Vec<_> = words
        .iter()
        .filter(|word| !STOP_WORDS.split(' ').any(|stop| stop == *word))
        .cloned()
        .collect();
    if telling.is_empty() { words } else { telling }
}

/// For each word, the places where a word or a hump of `text` starts with it.
/// A short word must end there too.
fn occurrences(text: &[u8], words: &[String]) -> Vec<Vec<usize>> {
    let lower = text.to_ascii_lowercase();
    let is_boundary =
        |at: usize| match (at.checked_sub(1).and_then(|before| text.get(before)), text.get(at)) {
            (Some(before), Some(after))
                if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() =>
            {
                after.is_ascii_uppercase()
                    && (before.is_ascii_lowercase()
                        || text.get(at + 1).is_some_and(u8::is_ascii_lowercase))
            }
            _ => true,
        };
    let places = |word: &String| {
        let stands_out =
            |&at: &usize| is_boundary(at) && (word.len() > 3 || is_boundary(at + word.len()));
        memmem::find_iter(&lower, word).filter(stands_out).collect()
    };
    words.iter().map(places).collect()
}

fn with_docblock(source: &[u8], bytes: Range<usize>) -> Range<usize> {
    let before = source.get(..bytes.start).unwrap_or_default().trim_ascii_end();
    let start = before.ends_with(b"*/").then(|| memmem::rfind(before, b"/*")).flatten();
    start.unwrap_or(bytes.start)..bytes.end
}

fn first_lines(source: &[u8], bytes: Range<usize>) -> Range<usize> {
    let last_break = memchr::memchr_iter(b'\n', source.get(bytes.clone()).unwrap_or_default())
        .nth(MAX_CHUNK_LINES - 1);
    bytes.start..last_break.map_or(bytes.end, |at| bytes.start + at)
}

fn real(number: usize) -> f64 {
    u32::try_from(number).unwrap_or(u32::MAX).into()
}
