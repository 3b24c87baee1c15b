//! SSH signatures over approvals and waivers, in the format of `ssh-keygen -Y`.
//!
//! Ed25519 needs no other program. Passphrases, ssh-agent, hardware keys, certificates and the
//! other algorithms are left to `ssh-keygen`.

mod keygen;
mod signers;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey};

pub(crate) use self::signers::{Fault, SIGNERS_FILE, Signers};
use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::json;
use crate::base::project::{Approvals, Project};
use crate::base::step::Step;
use crate::base::{digest, env, store};

/// Keeps a signature that was made for git or for a file from passing for one of ours.
pub(crate) const NAMESPACE: &str = "agent-loop";

/// The text that is signed: `<kind> sha256:<hex>` and a newline.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Statement(String);

impl Statement {
    /// `kind` is a word such as `brief`. `terms` holds all that the signature is bound to.
    pub(crate) fn new(kind: &str, terms: json::Data<'_>) -> Result<Self> {
        Ok(Self::of_digest(kind, &digest::tagged(&digest::of_json(terms)?)))
    }

    pub(crate) fn of_digest(kind: &str, digest: &str) -> Self {
        Self(format!("{kind} {digest}\n"))
    }
}

/// An armoured signature, as stored. Only [`Signers::check`] says whether it is worth anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Signature(String);

/// Someone whom the policy lets approve or waive.
#[derive(Debug)]
pub(crate) struct Approver<'a> {
    project: &'a Project,
    name: &'a Actor,
    key: Option<Utf8PathBuf>,
    /// The agent environment variables that are set, for the record.
    pub(crate) agent_markers: Vec<String>,
}

impl<'a> Approver<'a> {
    /// Refuses `act` ("approve a brief") unless `approvals` allows it. `key` is `--sign` as typed.
    pub(crate) fn admit(
        project: &'a Project,
        approvals: Approvals,
        act: &str,
        name: &'a Actor,
        key: Option<&Utf8Path>,
    ) -> Result<Self> {
        let agent_markers = match (approvals, key) {
            (Approvals::Signed, None) => refuse!(
                Forbidden,
                "it takes a signature to {act} here";
                "a person listed in {SIGNERS_FILE} runs this with `--sign KEY`, KEY being their SSH key file"
            ),
            (Approvals::Signed, Some(_)) => env::agent_markers(),
            _ => approvals.admit(act)?,
        };
        Ok(Self { project, name, key: key.map(|key| project.typed_path(key)), agent_markers })
    }

    /// `None` without a key. Refuses a key that is not listed for this name.
    pub(crate) fn sign(&self, statement: &Statement) -> Result<Option<Signature>> {
        let Some(key) = &self.key else { return Ok(None) };
        let signers = Signers::of(self.project)?;
        let signature = sign(key, statement)?;
        if let Err(fault) = signers.check(self.name.as_str(), statement, Some(&signature)) {
            refuse!(
                Forbidden,
                "with {key}, the result {fault}";
                "sign with a key that {SIGNERS_FILE} lists for {}; `{}` lists one", self.name, Step::AddSigner
            );
        }
        Ok(Some(signature))
    }
}

fn sign(key: &Utf8Path, statement: &Statement) -> Result<Signature> {
    let Some(text) = store::read_text(key)? else {
        refuse!(NotFound, "there is no key file {key}"; "pass a private key, or the public key of one that ssh-agent holds");
    };
    let is_plain = |key: &PrivateKey| !key.is_encrypted() && key.algorithm() == Algorithm::Ed25519;
    let Some(private) = PrivateKey::from_openssh(text).ok().filter(is_plain) else {
        return keygen::sign(key, statement);
    };
    let signature = private.sign(NAMESPACE, HashAlg::Sha512, statement.0.as_bytes())?;
    Ok(Signature(signature.to_pem(LineEnding::LF)?))
}

/// `<type> <base64>`, if `text` is one public key as OpenSSH writes it.
pub(crate) fn public_key(text: &str) -> Option<String> {
    let [line] = text.trim().lines().collect::<Vec<_>>()[..] else { return None };
    let mut words = line.split_whitespace();
    let (kind, data) = (words.next()?, words.next()?);
    let key = format!("{kind} {data}");
    // This build of `ssh-key` does not know ECDSA, which `ssh-keygen` handles for us.
    let is_ecdsa = kind.contains("ecdsa-sha2-") && data.starts_with("AAAA");
    (is_ecdsa || PublicKey::from_openssh(&key).is_ok()).then_some(key)
}
