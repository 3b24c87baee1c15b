//! Who may sign: OpenSSH's allowed-signers format, `principals [options] type key [comment]`.

use anyhow::Result;
use globset::Glob;
use jiff::civil::DateTime;
use jiff::{Timestamp, tz::TimeZone};
use ssh_key::{Algorithm, PublicKey, SshSig};

use super::{NAMESPACE, Signature, Statement, keygen};
use crate::base::project::Project;
use crate::base::store;

pub(crate) const SIGNERS_FILE: &str = ".agent-loop/allowed_signers";

/// The signers at one moment. Keys are judged by the present, since a stored time can be made up.
#[derive(Debug)]
pub(crate) struct Signers {
    text: String,
    now: Timestamp,
}

/// Why a signature does not count. Reads on from "the approval".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("is not signed")]
    Missing,
    #[error("has a signature that was made for something else")]
    Invalid,
    #[error("is not signed by a key that is listed, and valid now, for {0}")]
    Unlisted(String),
    #[error("has a signature that cannot be checked: {0}")]
    Unchecked(String),
}

impl Signers {
    /// As the work tree lists them. Without the file nobody may sign.
    pub(crate) fn of(project: &Project) -> Result<Self> {
        let text = store::read_text(&project.root.join(SIGNERS_FILE))?;
        Ok(Self::listed_in(text.unwrap_or_default(), project))
    }

    pub(crate) fn listed_in(text: String, project: &Project) -> Self {
        Self { text, now: project.now().instant().unwrap_or(Timestamp::MAX) }
    }

    /// Whether `name` signed exactly `statement`.
    pub(crate) fn check(
        &self,
        name: &str,
        statement: &Statement,
        signature: Option<&Signature>,
    ) -> Result<(), Fault> {
        let signature = signature.ok_or(Fault::Missing)?;
        let is_ed25519 = |parsed: &SshSig| parsed.public_key().algorithm() == Algorithm::Ed25519;
        let is_listed = match SshSig::from_pem(&signature.0).ok().filter(is_ed25519) {
            Some(parsed) if parsed.public_key().ed25519().is_some() => {
                let key = PublicKey::from(parsed.public_key().clone());
                key.verify(NAMESPACE, statement.0.as_bytes(), &parsed)
                    .map_err(|_| Fault::Invalid)?;
                self.lists(name, &key.to_openssh().map_err(|_| Fault::Invalid)?)
            }
            _ => keygen::verify(&self.text, name, statement, signature, self.now)
                .map_err(|error| Fault::Unchecked(format!("{error:#}")))?,
        };
        if is_listed { Ok(()) } else { Err(Fault::Unlisted(name.to_owned())) }
    }

    /// Whether `name` may sign with `key`, which is `<type> <base64>`.
    pub(crate) fn lists(&self, name: &str, key: &str) -> bool {
        let key: Vec<_> = key.split_whitespace().collect();
        self.text.lines().filter(|line| !line.trim_start().starts_with('#')).any(|line| {
            let fields: Vec<_> = split_unquoted(line, char::is_whitespace).collect();
            let [principals, rest @ ..] = fields.as_slice() else { return false };
            let has_key = match rest {
                _ if rest.starts_with(&key) => true,
                [options, rest @ ..] => {
                    rest.starts_with(&key)
                        && split_unquoted(options, |c| c == ',').all(|option| self.permits(option))
                }
                [] => false,
            };
            has_key && matches_list(principals, name)
        })
    }

    /// The file without `name`'s keys, or just without `key`, and the keys that went.
    /// A line that lists others too keeps them.
    pub(crate) fn without(&self, name: &str, key: Option<&str>) -> (String, Vec<String>) {
        let (mut text, mut removed) = (String::new(), Vec::new());
        for line in self.text.split_inclusive('\n') {
            let principals = split_unquoted(line, char::is_whitespace).next().unwrap_or_default();
            let (_, rest) = line.split_once(principals).unwrap_or_default();
            let words: Vec<_> = rest.split_whitespace().collect();
            let own_key = words.windows(2).find_map(|pair| super::public_key(&pair.join(" ")));
            let is_meant = !principals.starts_with('#')
                && matches_list(principals, name)
                && key.is_none_or(|key| own_key.as_deref() == Some(key));
            if !is_meant {
                text.push_str(line);
                continue;
            }
            removed.extend(own_key);
            let others = principals.trim_matches('"').split(',').filter(|other| *other != name);
            let mut others = others.collect::<Vec<_>>().join(",");
            // A pattern goes on covering the others.
            if matches_list(&others, name) {
                others = format!("{others},!{name}");
            }
            let quote = if others.contains(char::is_whitespace) { "\"" } else { "" };
            if !others.is_empty() {
                text.extend([quote, &others, quote, rest]);
            }
        }
        (text, removed)
    }

    /// As in OpenSSH, an unknown option voids its line. `cert-authority` is not for a plain key.
    fn permits(&self, option: &str) -> bool {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        match name.to_ascii_lowercase().as_str() {
            "namespaces" => matches_list(value, NAMESPACE),
            "valid-after" => time(value).is_some_and(|start| self.now >= start),
            "valid-before" => time(value).is_some_and(|end| self.now <= end),
            _ => false,
        }
    }
}

fn split_unquoted(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let is_separator = move |c| {
        quoted ^= c == '"';
        !quoted && separates(c)
    };
    text.split(is_separator).filter(|part| !part.is_empty())
}

/// Patterns with `*` and `?`, separated by commas. One that starts with `!` excludes.
fn matches_list(list: &str, name: &str) -> bool {
    let matches = |pattern: &str| {
        let glob = pattern.chars().map(|c| match c {
            '*' | '?' => c.to_string(),
            _ => globset::escape(&c.to_string()),
        });
        Glob::new(&glob.collect::<String>()).is_ok_and(|glob| glob.compile_matcher().is_match(name))
    };
    let patterns = || list.trim_matches('"').split(',');
    patterns().any(|pattern| !pattern.starts_with('!') && matches(pattern))
        && !patterns().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
}

/// `YYYYMMDD[HHMM[SS]][Z]`, always as UTC, so that every machine gives the same answer.
fn time(value: &str) -> Option<Timestamp> {
    let digits = value.trim_matches('"').trim_end_matches(['Z', 'z']);
    let padded = [8, 12, 14].contains(&digits.len()).then(|| format!("{digits:0<14}"))?;
    let time = DateTime::strptime("%Y%m%d%H%M%S", padded).ok()?;
    TimeZone::UTC.to_timestamp(time).ok()
}

#[cfg(test)]
mod tests {
    use ssh_key::private::Ed25519Keypair;
    use ssh_key::{HashAlg, LineEnding, PrivateKey};

    use super::*;

    fn key(seed: u8) -> PrivateKey {
        Ed25519Keypair::from_seed(&[seed; 32]).into()
    }

    fn signers(line: &str) -> Signers {
        let text = line.replace("KEY", &key(1).public_key().to_openssh().unwrap());
        Signers { text, now: "2026-01-05T10:00:00Z".parse().unwrap() }
    }

    fn signed(seed: u8, namespace: &str, statement: &Statement) -> Signature {
        let signature = key(seed).sign(namespace, HashAlg::Sha512, statement.0.as_bytes());
        Signature(signature.unwrap().to_pem(LineEnding::LF).unwrap())
    }

    #[test]
    fn lines_are_read_as_openssh_reads_them() {
        let statement = Statement::of_digest("brief", "sha256:00");
        let signature = signed(1, NAMESPACE, &statement);
        for (line, name, allowed) in [
            ("lead KEY", "lead", true),
            ("  ann,lead\tKEY a comment", "lead", true),
            ("\"Team Lead\" KEY", "Team Lead", true),
            ("*@example.com,!bot@* KEY", "lead@example.com", true),
            ("*@example.com,!bot@* KEY", "bot@example.com", false),
            ("lead KEY", "lea", false),
            ("[a-z]ead KEY", "lead", false),
            ("# lead KEY", "#", false),
            ("lead namespaces=\"git,agent-*\" KEY", "lead", true),
            ("lead namespaces=\"git\" KEY", "lead", false),
            ("lead valid-after=\"20260101\",VALID-BEFORE=\"202601051001Z\" KEY", "lead", true),
            ("lead valid-before=\"20260105\" KEY", "lead", false),
            ("lead valid-after=\"20270101\" KEY", "lead", false),
            ("lead valid-after=\"soon\" KEY", "lead", false),
            ("lead cert-authority KEY", "lead", false),
            ("lead ssh-ed25519 AAAA KEY", "lead", false),
            ("lead", "lead", false),
        ] {
            let checked = signers(line).check(name, &statement, Some(&signature));
            assert_eq!(checked.is_ok(), allowed, "{line}");
        }
    }

    #[test]
    fn a_signature_is_for_one_statement_key_and_namespace() {
        let brief = Statement::of_digest("brief", "sha256:00");
        let check = |signature| signers("lead KEY").check("lead", &brief, Some(&signature));
        let waiver = Statement::of_digest("waiver", "sha256:00");
        assert_eq!(check(signed(1, NAMESPACE, &waiver)), Err(Fault::Invalid));
        assert_eq!(check(signed(1, "git", &brief)), Err(Fault::Invalid));
        assert_eq!(check(signed(2, NAMESPACE, &brief)), Err(Fault::Unlisted("lead".into())));
    }
}
