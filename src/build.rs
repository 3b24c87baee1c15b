//! Cargo's build script: how the binary is linked against glibc, so that it starts quickly.

#![expect(clippy::disallowed_methods, reason = "the program's own modules are not at hand here")]

use std::io;
use std::process::{Command, Stdio};

/// The functions that everyday commands run, without the hashes in their names.
const LINK_ORDER: &str = include_str!("link-order.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/build.rs");
    let target = |name| variable(&format!("CARGO_CFG_TARGET_{name}"));
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static")
    {
        return Ok(());
    }
    // With its own unwinder, the binary needs no libgcc_s beside libc.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    // At a random address, 70,000 pointers must be patched at each start: a third of a hook's time.
    println!("cargo::rustc-link-arg-bins=-no-pie");

    if variable("PROFILE") == "release" {
        // Code that lies in the file as it does in memory can be mapped in pages of 2 MB.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,max-page-size=0x200000");
        let script = format!("{}/order.ld", variable("OUT_DIR"));
        std::fs::write(&script, linker_script())?;
        if linker_accepts(&script)? {
            println!("cargo::rustc-link-arg-bins=-T{script}");
        }
    }
    Ok(())
}

/// Puts the listed functions side by side. Left scattered, they make the kernel map half the binary at each start.
///
/// The linker reads the names of all sections again for each rule, so a rule has many patterns.
fn linker_script() -> String {
    let names = LINK_ORDER.lines().filter(|line| !line.starts_with('#'));
    let patterns: Vec<_> = names.map(|name| format!(".text.{name}*")).collect();
    let rules: Vec<_> = patterns.chunks(64).map(|some| format!("*({})", some.join(" "))).collect();
    let rules = rules.join("\n");
    // What is marked as cold is small, and much of it runs once in each command.
    format!(
        "SECTIONS {{ .text.everyday : {{\n{rules}\n*(.text.unlikely.*)\n}} }} INSERT BEFORE .text;\n"
    )
}

/// LLD and GNU ld do. mold and gold do not know `INSERT`.
fn linker_accepts(script: &str) -> io::Result<bool> {
    let source = format!("{}/empty.rs", variable("OUT_DIR"));
    std::fs::write(&source, "fn main() {}")?;
    let linker = std::env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}"));
    let status = Command::new(variable("RUSTC"))
        .args([&source, "--target", &variable("TARGET"), "--out-dir", &variable("OUT_DIR")])
        .args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(linker)
        .arg(format!("-Clink-arg=-T{script}"))
        .stdout(Stdio::null())
        .status()?;
    Ok(status.success())
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}
