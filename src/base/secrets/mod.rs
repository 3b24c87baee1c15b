//! The one filter that keeps credentials out of what is stored, committed or sent to a model.
//!
//! It reads a text once, word by word, and compiles no pattern. An error never repeats a match.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use serde_json::Value;

use super::error::refuse;
use crate::base::json;

const MASK: &str = "[withheld]";

/// How the tokens of well-known services start, and how many characters follow at least.
const TOKEN_SHAPES: [(&[&str], usize); 4] = [
    (&["AKIA", "ASIA", "sk_live_", "rk_live_", "sk_test_", "whsec_", "xoxb-", "xoxp-"], 16),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"], 20),
    (&["sk-", "AIza", "npm_", "hf_", "shpat_", "SG."], 32),
    // A JSON Web Token.
    (&["eyJ"], 60),
];

/// Words that stand where a value would, in examples, tests, type hints and validation rules.
const PLACEHOLDERS: &str = "null none nil true false empty test testing dummy fake root changeme \
    redacted withheld hidden value string required nullable confirmed hashed missing invalid expired \
    password token";

/// Refuses a `text` that is about to be stored or sent. `what` names it in the error.
pub(crate) fn refuse_in(what: &str, text: &str) -> Result<()> {
    refuse_if(in_text(text), what)
}

/// Like [`refuse_in`], for every text of a record.
pub(crate) fn refuse_in_record(what: &str, record: json::Data<'_>) -> Result<()> {
    refuse_if(in_json(&json::value_of(record)?), what)
}

fn refuse_if(found: bool, what: &str) -> Result<()> {
    if found {
        refuse!(
            Forbidden,
            "{what} holds what looks like a credential";
            "take the password, token or key out, or name a variable in its place, as in DB_PASSWORD=$DB_PASSWORD"
        );
    }
    Ok(())
}

pub(crate) fn in_text(text: &str) -> bool {
    credentials(text).next().is_some()
}

/// Also finds a text under a key such as `password`.
pub(crate) fn in_json(value: &Value) -> bool {
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().any(in_json),
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            in_json(value) || (value.as_str().is_some_and(is_literal) && is_secret_name(key))
        }),
        _ => false,
    }
}

/// `text` with each credential replaced. The names before them stay.
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    let (mut masked, mut copied) = (String::new(), 0);
    for found in credentials(text) {
        masked.extend([&text[copied..found.start], MASK]);
        copied = found.end;
    }
    if masked.is_empty() { text.into() } else { (masked + &text[copied..]).into() }
}

/// Each credential in `text`.
pub(crate) fn values_in(text: &str) -> impl Iterator<Item = &str> {
    credentials(text).map(|found| &text[found])
}

/// Whether a variable, option or key of this name holds a credential: `APP_SECRET` or `apiKey`,
/// but not `PWD`, `cache_key` or `DB_PASSWORD_FILE`.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let plain = name.replace(['_', '-'], "").to_ascii_lowercase();
    let ends = |endings: &str| endings.split(' ').any(|ending| plain.ends_with(ending));
    if ends("password passwd passphrase secret token admpwd")
        || ends("apikey accesskey secretkey privatekey appkey licensekey encryptionkey")
    {
        return true;
    }
    // Shorter words are a sign only in the name of an environment variable.
    match name.rsplit_once('_').filter(|_| !name.contains(char::is_lowercase)) {
        Some((_, "KEY")) => !ends("publickey cachekey primarykey foreignkey sortkey routingkey"),
        Some((_, "PASS" | "PWD" | "SALT" | "AUTH" | "CREDENTIALS")) => true,
        Some((start, "BASE" | "LIVE" | "PROD" | "PRODUCTION" | "STAGING")) => {
            start.ends_with("_KEY") || start.ends_with("SECRET") || start.ends_with("PASSWORD")
        }
        _ => false,
    }
}

/// Where each credential is, in order and without overlap.
fn credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find(is_word_char)?;
            let word = leading(&text[start..], is_word_char);
            at = start + word.len();
            let rest = &text[at..];
            if has_token_shape(word) {
                return Some(start..at);
            }
            let found = (private_key(word, rest).or_else(|| url_password(rest)))
                .or_else(|| authorization(word, rest))
                .or_else(|| assigned_value(word, rest))
                .or_else(|| short_option(&text[..start], word, &text[start..]));
            if let Some((from, value)) = found {
                let start = text.len() - from.len();
                at = start + value.len();
                return Some(start..at);
            }
        }
    })
}

/// The text from a credential's start to the end, and the credential.
type Found<'a> = Option<(&'a str, &'a str)>;

fn has_token_shape(word: &str) -> bool {
    let has_shape = |(starts, least): &(&[&str], usize)| {
        let mut tails = starts.iter().filter_map(|start| word.strip_prefix(start));
        tails.any(|tail| tail.len() >= *least && tail.split(['-', '_', '.']).any(is_random))
    };
    TOKEN_SHAPES.iter().any(has_shape)
}

/// Whether `part` is more likely generated than a word: `sk-12-fix-the-cart` is a branch.
fn is_random(part: &str) -> bool {
    part.len() >= 10 && part.chars().skip(1).any(|c| c.is_ascii_digit() || c.is_ascii_uppercase())
}

/// The body of a PEM block. Its first line alone is how people speak of such a file.
fn private_key<'a>(word: &str, rest: &'a str) -> Found<'a> {
    let rest = rest.strip_prefix(" KEY").filter(|_| word == "PRIVATE")?;
    let body = rest.trim_start_matches(" BLOCK").strip_prefix("-----")?;
    let start = body.trim_start().trim_start_matches("\\n");
    let line = leading(start, |c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    (line.len() >= 16 || start.starts_with("Proc-Type:") || start.starts_with("Version:"))
        .then(|| (body, body.split_once("-----END").map_or(body, |(key, _)| key)))
}

/// `://user:password@host`.
fn url_password(rest: &str) -> Found<'_> {
    let address = rest.strip_prefix("://")?;
    let (login, _) = leading(address, |c| !c.is_whitespace() && c != '/').rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    (is_literal(password) && password != "pass").then(|| (&address[user.len() + 1..], password))
}

/// `Bearer TOKEN`, or `Basic` and a login in Base64.
fn authorization<'a>(word: &str, rest: &'a str) -> Found<'a> {
    let is_bearer = word.eq_ignore_ascii_case("bearer");
    let from = rest.strip_prefix(' ').filter(|_| is_bearer || word == "Basic")?;
    let token = leading(from, |c| is_word_char(c) || "+/=~|".contains(c)).trim_end_matches('.');
    let has_digit = token.contains(|c: char| c.is_ascii_digit());
    let is_token = if is_bearer {
        (token.len() >= 8 && has_digit) || token.len() >= 20
    } else {
        is_random(token) && token.len().is_multiple_of(4) && (has_digit || token.ends_with('='))
    };
    (is_token && is_literal(token)).then_some((from, token))
}

/// `mysql -pPASSWORD`, `sshpass -p PASSWORD`, `redis-cli -a PASSWORD` or `curl -u USER:PASSWORD`.
fn short_option<'a>(before: &str, word: &str, from_word: &'a str) -> Found<'a> {
    const LONGEST_COMMAND: usize = 300;
    let (programs, value): (&[&str], _) = match (word, from_word[word.len()..].strip_prefix(' ')) {
        ("-a", Some(value)) => (&["redis-cli", "valkey-cli"], value),
        ("-u" | "--user", Some(login)) => {
            (&["curl"], login.trim_start_matches(|c| c != ':' && c != ' ').strip_prefix(':')?)
        }
        ("-p", Some(value)) => (&["sshpass"], value),
        _ => (&["mysql", "mariadb"], from_word.strip_prefix("-p")?),
    };
    let line = &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST_COMMAND))..];
    let mut words = line.rsplit(['\n', ';', '|', '&']).next()?.split([' ', '/', '`', '"', '\'']);
    words.find(|word| programs.iter().any(|program| word.starts_with(program)))?;
    let from = value.trim_start_matches(['"', '\'']);
    let password = leading(from, |c| !c.is_whitespace() && !"\"'`".contains(c));
    is_literal(password).then_some((from, password))
}

/// The value in `NAME=value`, `name: value`, `'name' => 'value'`, `--name value` or
/// `define('NAME', 'value')`, unless it reads as code or as the rest of a sentence.
fn assigned_value<'a>(name: &str, rest: &'a str) -> Found<'a> {
    const QUOTES: [char; 2] = ['"', '\''];
    let after_name = rest.trim_start_matches(QUOTES).trim_start_matches(']');
    let gap = leading(after_name, |c| " \t=>:,".contains(c));
    let from = &after_name[gap.len()..];
    let quote = from.chars().next().filter(|c| QUOTES.contains(c));
    let assigns = match gap.trim() {
        // In a shell, `NAME= command` sets the variable to nothing.
        "=" => !gap.starts_with("= "),
        ":" | "=>" => true,
        "," => quote.is_some() && rest.starts_with(QUOTES) && !name.contains(char::is_lowercase),
        "" => gap == " " && name.starts_with("--") && !from.starts_with('-'),
        _ => false,
    };
    if !assigns || !is_secret_name(name) {
        return None;
    }
    if let Some(quote) = quote {
        let from = &from[1..];
        let value = leading(from, |c| c != quote && c != '\n');
        let is_message_or_rule = gap != "=" && value.contains([' ', '|']);
        let closes_a_quote = value.starts_with([' ', ',', ')']);
        return (is_literal(value) && !is_message_or_rule && !closes_a_quote)
            .then_some((from, value));
    }
    let word = leading(from, |c| is_word_char(c) || "+/!@#".contains(c) || c.is_alphabetic());
    let after = &from[word.len()..];
    let is_code = ["(", "[", "::", ">", "\\"].iter().any(|sign| after.starts_with(sign));
    let is_value = gap == "=" || is_more_than_a_word(name, word, after);
    (is_literal(word) && !is_code && is_value)
        .then(|| (from, leading(from, |c| !c.is_whitespace() && !"\"'`".contains(c))))
}

/// Tells `password: hunter2` from `password: the form drops it`.
fn is_more_than_a_word(name: &str, word: &str, after: &str) -> bool {
    let word = word.trim_end_matches('.');
    let signs = [
        !word.chars().all(char::is_alphabetic),
        after.trim_start_matches([' ', '\r']).chars().next().is_none_or(|c| c == '\n'),
        !["token", "secret"].contains(&name.to_ascii_lowercase().as_str()),
    ];
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_likely = has_digit || signs.into_iter().filter(|sign| *sign).count() >= 2;
    word.len() >= 6 && !word.contains(".php") && is_likely
}

/// Whether `value` is itself, and no variable, template slot, switch or placeholder.
fn is_literal(value: &str) -> bool {
    let value = value.trim().trim_matches(['.', '!']);
    let only = |allowed: fn(char) -> bool| value.chars().all(allowed);
    !(value.starts_with(['$', '%', '{', '<', '[', '*', '…'])
        || ["your-", "your_", "invalid-"].iter().any(|start| value.starts_with(start))
        || only(|c| c.is_ascii_uppercase() || c == '_')
        || (value.len() < 4 && only(|c| c.is_ascii_digit()))
        || (value.len() > 2 && only(|c| c == 'x'))
        || PLACEHOLDERS.split(' ').any(|word| word.eq_ignore_ascii_case(value)))
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// The longest start of `text` whose characters all fit.
fn leading(text: &str, fits: impl Fn(char) -> bool) -> &str {
    text.split(|c| !fits(c)).next().unwrap_or_default()
}

#[cfg(test)]
mod tests;
