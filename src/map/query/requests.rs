//! Which routes a test's request reaches, where parts of its address may be unknown.

use crate::map::literal::{ANY, fits};
use crate::map::routing::Route;

/// What one segment of an address scores against one of a route.
const EQUAL: i32 = 8;
const UNKNOWN_FOR_PLACEHOLDER: i32 = 6;
const KNOWN_FOR_PLACEHOLDER: i32 = 4;
const LEFT_OUT: i32 = -1;

pub(super) struct Router<'r> {
    routes: Vec<(&'r Route, Vec<Segment>)>,
}

enum Segment {
    Fixed(String),
    /// With `*` for each placeholder in it.
    Variable {
        pattern: String,
        is_optional: bool,
    },
}

impl<'r> Router<'r> {
    pub(super) fn new(routes: impl Iterator<Item = &'r Route>) -> Self {
        let segment = |text: &str| {
            let mut pieces = text.split('{');
            let start = pieces.next().unwrap_or_default().to_owned();
            let pattern = pieces.fold(start, |all, piece| {
                [all.as_str(), ANY, piece.split_once('}').map_or("", |own| own.1)].concat()
            });
            if pattern == text {
                Segment::Fixed(pattern)
            } else {
                Segment::Variable { pattern, is_optional: text.ends_with("?}") }
            }
        };
        Self {
            routes: routes
                .map(|route| (route, segments(&route.path).map(segment).collect()))
                .collect(),
        }
    }

    /// The positions of the routes that fit `GET /books/*` best. A helper may add a prefix to an
    /// address that `may_be_partial`.
    pub(super) fn best_for(&self, request: &str, may_be_partial: bool) -> Vec<usize> {
        let (methods, path) = request.split_once(' ').unwrap_or((ANY, request));
        let given: Vec<_> = segments(path).collect();
        let (has_open_start, given) = match given.split_first() {
            Some((&ANY, rest)) if path.starts_with(ANY) => (true, rest),
            _ => (false, &given[..]),
        };
        // Without one fixed segment in common, a guess would fit every route.
        let needs_fixed = path.contains(ANY) || (may_be_partial && !given.is_empty());
        let best = |has_open_start: bool| {
            let score = |(route, own): &(&Route, Vec<Segment>)| {
                let takes = |method: &str| {
                    method == ANY
                        || route
                            .methods
                            .iter()
                            .any(|own| own == method || (own == "GET" && method == "HEAD"))
                };
                (route.methods.is_empty() || methods.split('|').any(takes)).then_some(())?;
                let is_variable = |own: &&Segment| matches!(own, Segment::Variable { .. });
                let most = if has_open_start {
                    own.len()
                } else {
                    own.iter().take_while(is_variable).count().min(1)
                };
                let scores = (0..=most).filter_map(|skipped| {
                    let (score, has_fixed) =
                        score(given, own.get(skipped..)?, route.is_open_ended)?;
                    let is_enough =
                        has_fixed || !(needs_fixed || (skipped > 0 && !given.is_empty()));
                    is_enough.then_some(score + if skipped > 0 { LEFT_OUT } else { 0 })
                });
                scores.max()
            };
            let scores: Vec<_> = self.routes.iter().map(score).collect();
            let best = scores.iter().max().copied().flatten();
            (0..scores.len())
                .filter(|&at| best.is_some() && scores.get(at) == Some(&best))
                .collect::<Vec<_>>()
        };
        let found = best(has_open_start);
        if found.is_empty() && may_be_partial && !has_open_start { best(true) } else { found }
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// How well they fit, if at all, and whether a fixed segment of the route was among those given.
fn score(given: &[&str], route: &[Segment], is_open_ended: bool) -> Option<(i32, bool)> {
    let (mut score, mut has_fixed) = (0, false);
    for (at, segment) in route.iter().enumerate() {
        score += match (segment, given.get(at)) {
            (Segment::Fixed(_), Some(&ANY)) => 0,
            (Segment::Fixed(own), Some(text)) if fits(text, own) => {
                has_fixed = true;
                EQUAL
            }
            (Segment::Variable { .. }, Some(_)) if is_open_ended && at + 1 == route.len() => {
                return Some((score + 1, has_fixed));
            }
            (Segment::Variable { .. }, Some(text)) if text.contains(ANY) => UNKNOWN_FOR_PLACEHOLDER,
            (Segment::Variable { pattern, .. }, Some(text)) if fits(pattern, text) => {
                KNOWN_FOR_PLACEHOLDER + i32::from(pattern != ANY)
            }
            (Segment::Variable { is_optional: true, .. }, None) => LEFT_OUT,
            _ => return None,
        };
    }
    match given.get(route.len()..).unwrap_or_default() {
        [] => Some((score, has_fixed)),
        // What is unknown at the end may be nothing.
        [ANY] => Some((score + LEFT_OUT, has_fixed)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_reaches_the_routes_that_fit_it_best() {
        let routes = [
            "GET /",
            "GET /books/create",
            "GET /books/{id}",
            "PUT /books/{id}",
            "GET /books/{id}/edit",
            "GET /shelves/{id}/edit",
            "GET /{locale}/blog/{page?}",
            "GET /api/tags",
        ];
        let route = |text: &&str| {
            let (method, path) = text.split_once(' ').unwrap();
            Route { methods: vec![method.into()], path: path.into(), ..Route::default() }
        };
        let routes: Vec<_> = routes.iter().map(route).collect();
        let matcher = Router::new(routes.iter());
        for (request, may_be_partial, expected) in [
            ("GET /", false, &[0][..]),
            ("GET /books/create", false, &[1]),
            ("GET /books/*", false, &[2]),
            ("* /books/7/", false, &[2, 3]),
            ("GET */edit", false, &[4, 5]),
            ("GET /en/blog", false, &[6]),
            ("GET /blog/2", true, &[6]),
            ("GET /tags", true, &[7]),
            ("GET /tags", false, &[]),
            ("GET /*/*", false, &[]),
            ("DELETE /books/7", false, &[]),
        ] {
            assert_eq!(matcher.best_for(request, may_be_partial), expected, "{request}");
        }
    }
}
