//! Listing a person's SSH key in `allowed_signers`, and taking it out again.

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
    let key = read_key(project, key_file)?;
    let mut tx = project.transaction()?;
    let already_listed = Signers::of(project)?.lists(name.as_str(), &key);
    if !already_listed {
        let quote = if name.as_str().contains(char::is_whitespace) { "\"" } else { "" };
        tx.append_text(&project.root.join(SIGNERS_FILE), &format!("{quote}{name}{quote} {key}\n"))?;
        tx.commit()?;
    }
    Ok(SignerAdded { name: name.clone(), key, path: SIGNERS_FILE, already_listed, approvals })
}

#[derive(Debug, Serialize)]
pub(crate) struct SignerRemoved {
    pub(crate) name: Actor,
    pub(crate) keys: Vec<String>,
    pub(crate) path: &'static str,
}

/// Without `key_file`, every key of that name goes.
pub(crate) fn remove_signer(
    project: &Project,
    name: &Actor,
    key_file: Option<&Utf8Path>,
) -> Result<SignerRemoved> {
    project.config.policy.approvals.admit("remove a signer")?;
    let key = key_file.map(|file| read_key(project, file)).transpose()?;
    let mut tx = project.transaction()?;
    let (text, keys) = Signers::of(project)?.without(name.as_str(), key.as_deref());
    if keys.is_empty() {
        let what = if key.is_some() { "that key" } else { "any key" };
        refuse!(NotFound, "{SIGNERS_FILE} does not list {what} for {name}"; "look in that file for the name and its keys");
    }
    tx.write_text(&project.root.join(SIGNERS_FILE), &text)?;
    tx.commit()?;
    Ok(SignerRemoved { name: name.clone(), keys, path: SIGNERS_FILE })
}

fn read_key(project: &Project, key_file: &Utf8Path) -> Result<String> {
    let Some(text) = store::read_text(&project.typed_path(key_file))? else {
        refuse!(NotFound, "there is no file {key_file}"; "name a public key, such as ~/.ssh/id_ed25519.pub");
    };
    let Some(key) = signature::public_key(&text) else {
        let what =
            if text.contains("PRIVATE KEY") { "a private key" } else { "not one SSH public key" };
        refuse!(Invalid, "{key_file} is {what}"; "name the file that ends in .pub");
    };
    Ok(key)
}
