//! Text that `init setup` writes. It ends with its own digest, so that a later release can tell
//! whether the user has edited it.

use std::ops::Range;

use crate::base::{digest, text};

const BEGIN: &str = "<!-- agent-loop:begin -->";
const END: &str = "agent-loop:end ";

/// Whether a piece, if it is there at all, is as some release wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Ours,
    Edited,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ManagedText {
    pub(super) label: &'static str,
    pub(super) body: &'static str,
    pub(super) form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// A part of the user's Markdown file.
    Block,
    MarkdownFile,
    ScriptFile,
    /// Written only where the user has none.
    IgnoreFile,
}

impl ManagedText {
    pub(super) fn put_in(&self, old: &str) -> (String, State) {
        match self.find(old) {
            Ok(None) => (append(old, &self.text()), State::Ours),
            Ok(Some(span)) => {
                let mut new = old.to_owned();
                new.replace_range(span, &self.text().replace('\n', text::line_end(old)));
                (new, State::Ours)
            }
            Err(state) => (old.into(), state),
        }
    }

    pub(super) fn take_out(&self, old: &str) -> (String, State) {
        match self.find(old) {
            Ok(span) => (span.map_or_else(|| old.into(), |span| cut_out(old, span)), State::Ours),
            Err(state) => (old.into(), state),
        }
    }

    fn text(&self) -> String {
        let lead = if self.form == Form::Block { format!("{BEGIN}\n") } else { String::new() };
        let body = lead + &text::with_lf(self.body);
        format!("{body}{}\n", self.stamp(&body))
    }

    fn stamp(&self, body: &str) -> String {
        let stamp = format!("{END}{:.12}", digest::sha256(text::with_lf(body).as_bytes()));
        match self.form {
            Form::Block | Form::MarkdownFile => format!("<!-- {stamp} -->"),
            Form::ScriptFile => format!("// {stamp}"),
            Form::IgnoreFile => format!("# {stamp}"),
        }
    }

    /// Where our text lies in `document`, with its last line end; `Err` if it must be left alone.
    fn find(&self, document: &str) -> Result<Option<Range<usize>>, State> {
        let mut start = (self.form != Form::Block && !document.is_empty()).then_some(0);
        let mut at = 0;
        for line in document.split_inclusive('\n') {
            let end = at + line.len();
            match start {
                None if line.trim_end() == BEGIN => start = Some(at),
                Some(start) if line.contains(END) => {
                    let is_intact = line.trim_end() == self.stamp(&document[start..at])
                        && (self.form == Form::Block || end == document.len());
                    return if is_intact { Ok(Some(start..end)) } else { Err(State::Edited) };
                }
                _ => {}
            }
            at = end;
        }
        let state = if self.form == Form::IgnoreFile { State::Ours } else { State::Edited };
        start.map_or(Ok(None), |_| Err(state))
    }
}

/// Adds `addition` (LF) after one more line end, so that [`cut_out`] gives `old` back exactly.
pub(super) fn append(old: &str, addition: &str) -> String {
    let line_end = text::line_end(old);
    [old, if old.is_empty() { "" } else { line_end }, &addition.replace('\n', line_end)].concat()
}

pub(super) fn cut_out(old: &str, span: Range<usize>) -> String {
    let (before, after) = (&old[..span.start], &old[span.end..]);
    // Where the user wrote on below, that line end may be all that keeps two lines apart.
    let shorter = before.strip_suffix(text::line_end(old));
    let shorter = shorter.filter(|shorter| after.is_empty() || shorter.ends_with('\n'));
    [shorter.unwrap_or(before), after].concat()
}
