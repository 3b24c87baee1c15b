//! Route and service files in YAML. Each route, import and service becomes a note.

use serde_saphyr::granit_parser::{Event, Parser};

use crate::base::php;
use crate::map::code::{Call, Code, Site};
use crate::map::extract::wanted::AllWanted;
use crate::map::frameworks::common::{code_of, path_below};
use crate::map::literal::{Item, Literal};
use crate::map::model::Outline;

/// The arguments of both notes are an entry's key and its value.
pub(super) const ROUTE: &str = "yaml_route";
pub(super) const SERVICE: &str = "yaml_service";
const MAX_DEPTH: usize = 32;

pub(super) fn is_settings(path: &str) -> bool {
    let is_yaml = [".yaml", ".yml"].iter().any(|ending| path.ends_with(ending));
    is_yaml && (has_name(path, &["routes", "routing", "services"]) && !path.contains("/packages/"))
}

/// Whether it lies in a `config` folder, and its name or a folder's starts with one of `names`.
fn has_name(path: &str, names: &[&str]) -> bool {
    let mut segments = path_below(path, &["config"]).into_iter().flat_map(|rest| rest.split('/'));
    segments.any(|segment| names.iter().any(|name| segment.starts_with(name)))
}

/// A mapping or sequence that is being read.
struct Open {
    items: Vec<Item>,
    is_mapping: bool,
    /// The key that waits for its value, and its line.
    key: Option<(Literal, usize)>,
}

pub(super) fn read(path: &str, source: &[u8], _: &AllWanted) -> (Outline, Code) {
    let (source, has_services) = (php::decode(source), has_name(path, &["services"]));
    let (mut open, mut notes) = (Vec::<Open>::new(), Vec::new());
    for event in Parser::new_from_str(source.trim_start_matches('\u{feff}')) {
        let (event, line) = match event {
            Ok((event, span)) => (event, span.start.line()),
            Err(error) => return code_of(path, notes, Some((error.marker().line(), error.info()))),
        };
        let value = match event {
            Event::Scalar { value, .. } => Literal::of(value),
            Event::Alias { .. } => Literal::Unknown,
            Event::MappingStart { .. } | Event::SequenceStart { .. } if open.len() == MAX_DEPTH => {
                return code_of(
                    path,
                    notes,
                    Some((line, format!("it nests deeper than {MAX_DEPTH} levels"))),
                );
            }
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                open.push(Open {
                    items: Vec::new(),
                    is_mapping: matches!(event, Event::MappingStart { .. }),
                    key: None,
                });
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                Literal::List(open.pop().map(|own| own.items).unwrap_or_default())
            }
            _ => continue,
        };
        let Some((parent, outer)) = open.split_last_mut() else { continue };
        if parent.is_mapping && parent.key.is_none() {
            parent.key = Some((value, line));
            continue;
        }
        let keys = outer
            .iter()
            .map(|own| own.key.as_ref().and_then(|(key, _)| key.text()).unwrap_or_default());
        let keys: Vec<_> = keys.filter(|key| !key.starts_with("when@")).collect();
        let is_entry = if has_services { keys == ["services"] } else { keys.is_empty() };
        match parent.key.take() {
            Some((key, line)) if is_entry => {
                let name = if has_services { SERVICE } else { ROUTE };
                notes.push(Call::note(name, Literal::list([key, value]), Site::line(line)));
            }
            key => parent.items.push(Item { key: key.map(|(key, _)| key), value }),
        }
    }
    code_of(path, notes, None)
}
