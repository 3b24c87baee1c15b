//! What is left to `ssh-keygen`.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use camino::Utf8Path;
use jiff::Timestamp;

use super::{NAMESPACE, Signature, Statement};
use crate::base::error::{Hint, refuse};
use crate::base::process::{End, Job};
use crate::base::text;

const INSTALL_HINT: &str = "install OpenSSH 8.9 or later, or use an Ed25519 key";

/// Given a public key, `ssh-keygen` asks ssh-agent.
#[expect(
    clippy::disallowed_methods,
    reason = "outside the terminal's process group, ssh-keygen could not ask for a passphrase"
)]
pub(super) fn sign(key: &Utf8Path, statement: &Statement) -> Result<Signature> {
    let mut input = tempfile::tempfile()?;
    input.write_all(statement.0.as_bytes())?;
    input.rewind()?;
    let done = Command::new("ssh-keygen")
        .args(["-Y", "sign", "-n", NAMESPACE, "-f", key.as_str()])
        .stdin(input)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run `ssh-keygen`, which this kind of key needs")
        .hint("install OpenSSH")?;
    if !done.status.success() {
        refuse!(External, "ssh-keygen could not sign with {key}"; "pass a private key, or load it with `ssh-add` and pass its public key");
    }
    Ok(Signature(text::decode(&done.stdout)))
}

/// Whether `signers`, the text of an allowed-signers file, vouches for the signature at `now`.
pub(super) fn verify(
    signers: &str,
    name: &str,
    statement: &Statement,
    signature: &Signature,
    now: Timestamp,
) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let path: &Utf8Path = folder.path().try_into()?;
    fs_err::write(path.join("signers"), signers)?;
    fs_err::write(path.join("signature"), &signature.0)?;
    let done = Job::new("ssh-keygen", path)
        .args(["-Y", "verify", "-n", NAMESPACE, "-f", "signers", "-s", "signature", "-I", name])
        .args([format!("-Overify-time={}", now.strftime("%Y%m%d%H%M%S"))])
        .env("TZ", Some("UTC"))
        .input(statement.0.as_bytes())
        .capture()
        .context(INSTALL_HINT)?;
    Ok(done.end == End::Exited(0))
}
