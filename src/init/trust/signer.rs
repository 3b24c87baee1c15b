//! Listing a person's SSH key in `allowed_signers`.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;

use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::project::{Approvals, Project};
use crate::base::signature::{self, SIGNERS_FILE, Signers};
use crate::base::store;

/// In a list of principals, these would make one name stand for others.
const RESERVED: [char; 6] = [',', '*', '?', '!', '"', '#'];

#[derive(Debug, Serialize)]
pub(crate) struct SignerAdded {
    pub(crate) name: Actor,
    pub(crate) key: String,
    pub(crate) path: &'static str,
    pub(crate) already_listed: bool,
    /// As the settings have it. Listing a signer does not change it.
    pub(crate) approvals: Approvals,
}

pub(crate) fn add_signer(
    project: &Project,
    name: &Actor,
    key_file: &Utf8Path,
) -> Result<SignerAdded> {
    let approvals = project.config.policy.approvals;
    approvals.admit("add a signer")?;
    if name.as_str().contains(RESERVED) {
        refuse!(Invalid, "{name} cannot be a signer's name"; "leave out {}", String::from_iter(RESERVED));
    }
    let Some(text) = store::read_text(&project.typed_path(key_file))? else {
        refuse!(NotFound, "there is no file {key_file}"; "name a public key, such as ~/.ssh/id_ed25519.pub");
    };
    let Some(key) = signature::public_key(&text) else {
        let what =
            if text.contains("PRIVATE KEY") { "a private key" } else { "not one SSH public key" };
        refuse!(Invalid, "{key_file} is {what}"; "name the file that ends in .pub");
    };
    let mut tx = project.transaction()?;
    let already_listed = Signers::of(project)?.lists(name.as_str(), &key);
    if !already_listed {
        let quote = if name.as_str().contains(char::is_whitespace) { "\"" } else { "" };
        tx.append_text(&project.root.join(SIGNERS_FILE), &format!("{quote}{name}{quote} {key}\n"))?;
        tx.commit()?;
    }
    Ok(SignerAdded { name: name.clone(), key, path: SIGNERS_FILE, already_listed, approvals })
}
