//! What the tokens so far tell about the next one, without parsing.
//!
//! It errs on the safe side. Where it does not, the condensed text fails to parse, and the file is
//! parsed again with its real names.

#[derive(Default)]
pub(super) struct Position<'a> {
    previous: &'a [u8],
    before_previous: &'a [u8],
    /// For each open bracket, whether the variables in it are only read.
    brackets: Vec<bool>,
}

impl<'a> Position<'a> {
    /// Takes in a word, a string or one sign.
    pub(super) fn pass(&mut self, token: &'a [u8]) {
        match token {
            b"(" => {
                let declares = matches!(
                    self.previous,
                    b"function" | b"fn" | b"use" | b"list" | b"unset" | b"set" | b"&"
                ) || matches!(self.before_previous, b"function" | b"&");
                self.brackets.push(!declares);
            }
            // An offset, or else an array that may turn out to be assigned to.
            b"[" => self.brackets.push(self.previous.starts_with(b"$") || self.previous == b"]"),
            b"{" | b"array(" => self.brackets.push(token != b"{"),
            b")" | b"]" | b"}" => _ = self.brackets.pop(),
            _ => {}
        }
        self.before_previous = std::mem::replace(&mut self.previous, token);
    }

    /// Whether `[` would open an array here, not an offset.
    pub(super) fn expects_value(&self) -> bool {
        matches!(
            (self.before_previous, self.previous),
            (_, b"=" | b"," | b"(" | b"[" | b"array(" | b"return") | (b"=", b">")
        )
    }

    /// Whether a name would parse in place of a variable that `rest` follows.
    pub(super) fn takes_name_before(&self, rest: &[u8]) -> bool {
        if let [b'-', b'>', ..] | [b'[', ..] = rest {
            let needs_variable = [&b":"[..], b"$", b"new", b"instanceof"];
            return !needs_variable.iter().any(|word| self.previous.eq_ignore_ascii_case(word));
        }
        let is_read = self.brackets.last() == Some(&true);
        let starts_operand = match self.previous {
            b"=" | b"!" | b"?" | b"|" | b"return" | b"echo" => true,
            b"." => self.before_previous != b".",
            b"(" | b"," | b"[" | b">" | b"<" => is_read,
            _ => false,
        };
        starts_operand
            && matches!(
                rest.strip_prefix(b" ").unwrap_or(rest),
                [b',' | b')' | b';' | b']', ..]
                    | [b'=' | b'!', b'=', ..]
                    | [b'&', b'&', ..]
                    | [b'|', b'|', ..]
                    | [b'.' | b'?', b' ', ..]
                    | [b'a', b's', b' ', ..]
            )
    }
}
