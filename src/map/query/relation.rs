//! One edge of the graph, as answers and the export show it.

use serde::Serialize;

use crate::base::digest::Hasher;
use crate::base::json::display_as_json_name;
use crate::map::links::{Link, Links, Mentioned, Override, UNRESOLVED_CALL, UNRESOLVED_CLASS};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Relation {
    pub(crate) file: String,
    pub(crate) id: String,
    pub(crate) kind: &'static str,
    pub(crate) line_end: usize,
    pub(crate) line_start: usize,
    /// What a call calls, where that is written out.
    pub(crate) name: Option<String>,
    /// The rule of a framework that makes this a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    pub(crate) receiver_type: Option<String>,
    pub(crate) resolution: Resolution,
    /// Always `None`; the PHP tool had it.
    result_type: Option<String>,
    pub(crate) source_id: String,
    pub(crate) target_ids: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Resolution {
    StructuralOnly,
    Resolved,
    MultipleTargets,
    Dynamic,
    Framework,
}
display_as_json_name!(Resolution);

impl Relation {
    pub(super) fn structural(
        kind: &'static str,
        source: &str,
        target: &str,
        file: &str,
        lines: (usize, usize),
    ) -> Self {
        Self::unnamed(kind, source, vec![target.into()], file, lines).with_id()
    }

    pub(super) fn of_override(file: &str, links: &Links, link: &Override) -> Self {
        let (source, target) = (links.text(link.method), links.text(link.overridden));
        Self::structural("overrides", source, target, file, (link.line_start, link.line_end))
    }

    pub(super) fn of_call(file: &str, links: &Links, link: &Link) -> Self {
        let kind = if link.kind.instantiates() { "instantiates" } else { "calls" };
        let targets = link.targets.iter().map(|&target| links.text(target).into()).collect();
        let span = (link.site.line_start, link.site.line_end);
        Self {
            name: Some(links.text(link.name)).filter(|name| !name.is_empty()).map(String::from),
            receiver_type: link.receiver.map(|receiver| links.text(receiver).into()),
            reason: link.reason.map(|reason| links.text(reason).into()),
            resolution: Resolution::of(links, link),
            ..Self::unnamed(kind, links.text(link.source), targets, file, span)
        }
        .with_id()
    }

    pub(super) fn of_string(file: &str, links: &Links, string: &Mentioned) -> Self {
        let (source, span) = (links.text(string.source), (string.line, string.line));
        Self {
            name: Some(links.text(string.name).into()),
            reason: Some("a string holds its name".into()),
            resolution: Resolution::Dynamic,
            ..Self::unnamed("calls", source, vec![UNRESOLVED_CALL.into()], file, span)
        }
        .with_id()
    }

    fn unnamed(
        kind: &'static str,
        source: &str,
        target_ids: Vec<String>,
        file: &str,
        lines: (usize, usize),
    ) -> Self {
        Self {
            file: file.into(),
            id: String::new(),
            kind,
            line_start: lines.0,
            line_end: lines.1,
            name: None,
            reason: None,
            receiver_type: None,
            resolution: Resolution::StructuralOnly,
            result_type: None,
            source_id: source.into(),
            target_ids,
        }
    }

    fn with_id(self) -> Self {
        let mut hasher = Hasher::default();
        let place = format!("{}:{}-{}", self.file, self.line_start, self.line_end);
        let fields = [&self.source_id, self.kind, &place, self.name.as_deref().unwrap_or_default()];
        for field in fields.into_iter().chain(self.target_ids.iter().map(String::as_str)) {
            hasher.update(field);
            hasher.update("\0");
        }
        Self { id: format!("relation:{}", hasher.finish()), ..self }
    }
}

impl Resolution {
    pub(super) fn of(links: &Links, link: &Link) -> Self {
        match link.targets[..] {
            [only] if [UNRESOLVED_CALL, UNRESOLVED_CLASS].contains(&links.text(only)) => {
                Self::Dynamic
            }
            _ if link.is_possible => Self::Dynamic,
            _ if link.reason.is_some() => Self::Framework,
            [_] => Self::Resolved,
            _ => Self::MultipleTargets,
        }
    }
}
