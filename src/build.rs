//! Cargo's build script: how the binary is linked against glibc.

#![expect(clippy::disallowed_methods, reason = "Cargo speaks to a build script through variables")]

fn main() {
    println!("cargo::rerun-if-changed=src/build.rs");
    let target = |name| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static")
    {
        return;
    }
    // With its own unwinder, the binary needs no libgcc_s beside libc.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    // At a random address, 70,000 pointers must be patched at each start: a third of a hook's time.
    println!("cargo::rustc-link-arg-bins=-no-pie");
}
