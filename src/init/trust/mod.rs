//! What makes the gates hold against an agent with a shell: a CI job, and the list of signers.

mod ci;
mod signer;

pub(crate) use self::ci::{Ci, CiHost, CiWritten, ci};
pub(crate) use self::signer::{SignerAdded, SignerRemoved, add_signer, remove_signer};
