//! Picking the secret values out of variables and settings files.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;
use walkdir::WalkDir;

use super::files::Found;
use crate::base::secrets::{self, is_secret_name};
use crate::base::{env, store, text};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// A folder of credentials is small; one of an agent also holds its history.
const MAX_FILES_IN_FOLDER: usize = 100;
/// A shorter value occurs by chance.
const SHORTEST: usize = 6;
/// A longer value is no word of the project's code by chance.
const LONGEST_WORD: usize = 16;

/// Forms that only settings files have: an XML attribute or element, and a line of `.netrc`.
static SETTING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let xml = r#"name="([^"]+)" +value="([^"]+)"|<([A-Za-z_-]+)>([^<]+)</"#;
    Regex::new(&format!(r"{xml}|(?m)(?:^[ \t]*|login [!-~]+ )(password) +([!-~]+)$")).ok()
});
/// Long enough for a token, or for a line of a private key.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[A-Za-z0-9+/_-]{20,}").ok());

/// The values to mask, in the spellings that a program may print them in.
pub(super) fn collect(found: &Found) -> Vec<String> {
    let mut values = BTreeSet::new();
    for (name, value) in env::all() {
        // An address may hold a password, and Composer's credentials are JSON in one variable.
        values.extend(credentials_in(&value));
        if is_secret_name(&name) && !is_a_path(&value) {
            values.extend(tokens_in(&value).chain([value.trim().to_owned()]));
        }
    }
    for suspect in &found.suspects {
        let files = WalkDir::new(suspect).max_depth(2).into_iter().flatten();
        for file in files.take(MAX_FILES_IN_FOLDER) {
            let text = Utf8Path::from_path(file.path()).map(read).unwrap_or_default();
            values.extend(credentials_in(&text).chain(tokens_in(&text)));
        }
    }
    values.retain(|value| is_worth_masking(value));
    drop_words_of_the_code(&mut values, found);
    values.iter().flat_map(|value| spellings(value)).collect()
}

pub(super) fn holds_a_secret(file: &Utf8Path) -> bool {
    credentials_in(&read(file)).any(|value| is_worth_masking(&value))
}

fn read(file: &Utf8Path) -> String {
    let is_small = file.metadata().is_ok_and(|file| file.len() <= MAX_FILE_BYTES);
    let bytes = is_small.then(|| store::read_bytes(file).ok()).flatten().flatten();
    Some(text::decode(&bytes.unwrap_or_default()))
        .filter(|text| !text.contains('\0'))
        .unwrap_or_default()
}

fn credentials_in(text: &str) -> impl Iterator<Item = String> {
    let settings = SETTING.iter().flat_map(|setting| setting.captures_iter(text));
    let named = settings.filter_map(|found| {
        let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
        parts.next().filter(|name| is_secret_name(name)).and(parts.next())
    });
    let values = secrets::values_in(text).chain(named).flat_map(str::lines).map(str::trim);
    values.filter(|value| !is_a_path(value)).map(String::from)
}

/// Random-looking words. Paths and class names change between letters and digits less often.
fn tokens_in(text: &str) -> impl Iterator<Item = String> {
    let is_random = |word: &&str| {
        let pairs = word.as_bytes().windows(2);
        pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count() >= 4
    };
    let words = TOKEN.iter().flat_map(|token| token.find_iter(text)).map(|word| word.as_str());
    words.filter(is_random).filter(|word| !is_a_path(word)).map(String::from)
}

fn is_a_path(value: &str) -> bool {
    value.starts_with('/') && Utf8Path::new(value).exists()
}

fn is_worth_masking(value: &str) -> bool {
    let is_placeholder = ["password", "secret"].iter().any(|word| word.eq_ignore_ascii_case(value));
    value.len() >= SHORTEST && !is_placeholder
}

/// A local password such as `postgres` is also a word of the code. Masking it there would show the
/// model where it is, and keep it from editing those lines.
fn drop_words_of_the_code(values: &mut BTreeSet<String>, found: &Found) {
    let is_word = |value: &&String| {
        value.len() <= LONGEST_WORD && value.chars().all(|c| c.is_alphabetic() || "_-".contains(c))
    };
    let mut words: Vec<_> = values.iter().filter(is_word).cloned().collect();
    for file in &found.ordinary {
        if words.is_empty() {
            break;
        }
        let text = read(file);
        for word in words.extract_if(.., |word| text.contains(word.as_str())) {
            values.remove(&word);
        }
    }
}

/// As it is, and as PHP's `json_encode` escapes it.
fn spellings(value: &str) -> BTreeSet<String> {
    let json = serde_json::to_string(value).unwrap_or_default();
    let json = json.get(1..json.len().saturating_sub(1)).unwrap_or(value);
    [value.to_owned(), json.to_owned(), json.replace('/', "\\/")].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_in_each_format() {
        for text in [
            "DB_HOST=localhost\nDB_PASSWORD=made-up-1 # local\n",
            "export API_TOKEN=\"made-up-1\"",
            "parameters:\n    database_password: made-up-1\n",
            "<?php define( 'DB_PASSWORD', 'made-up-1' );",
            "<?php return ['db' => ['user' => 'shop', 'password' => 'made-up-1']];",
            "<?php $config['api_key'] = \"made-up-1\"; $password = getenv('OTHER');",
            r#"{"http-basic": {"example.test": {"username": "u", "password": "made-up-1"}}}"#,
            r#"<env name="STRIPE_SECRET" value="made-up-1"/>"#,
            "<password>made-up-1</password>",
            "DATABASE_URL=mysql://shop:made-up-1@db/shop",
            "machine example.test login ann password made-up-1",
        ] {
            let found: Vec<_> = credentials_in(text).collect();
            assert_eq!(found, ["made-up-1"], "{text}");
        }
    }
}
