//! The sandbox on Linux: Landlock for paths, and seccomp for what Landlock does not cover.

use std::io;

use camino::Utf8PathBuf;
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Linux 6.2, the first that can refuse to truncate a file.
const REQUIRED: ABI = ABI::V3;
/// Adds signals to other processes, where the kernel has that.
const WANTED: ABI = ABI::V10;

/// Calls that are newer than some of `libc`'s tables. They have one number on all processors.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
/// Landlock's rules for TCP miss MPTCP and SCTP, so no socket is made at all. `io_uring` could
/// make one. Landlock has no rules for modes and owners.
const REFUSED: &[i64] = &[
    libc::SYS_socket,
    libc::SYS_io_uring_setup,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];
/// An access list sets a mode too. Programs carry on when they hear that there are none here.
const UNSUPPORTED: &[i64] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    REMOVEXATTRAT,
];
/// Set-user-id, set-group-id, and writable for all.
const DANGEROUS_MODES: [u64; 3] = [0o4000, 0o2000, 0o0002];
/// On x86-64, each call has a second number with this bit.
const X32: i64 = 0x4000_0000;

pub(in crate::runner) fn is_enforceable() -> bool {
    std::thread::spawn(|| confine_command(&[], &[]).is_ok()).join().unwrap_or(false)
}

/// The thread can then read only `read`, change only `write`, and reach no network.
pub(super) fn confine_command(read: &[Utf8PathBuf], write: &[Utf8PathBuf]) -> io::Result<()> {
    let changes = AccessFs::from_write(WANTED) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let restrict = || {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(REQUIRED) | AccessFs::ReadFile)?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_write(WANTED))?
            .scope(Scope::from_all(WANTED))?
            .create()?
            .add_rules(path_beneath_rules(read, AccessFs::ReadFile))?
            .add_rules(path_beneath_rules(write, changes | AccessFs::ReadFile))?
            .restrict_self()
    };
    restrict().map_err(io::Error::other)?;
    drop_capabilities()?;
    filter_calls().map_err(io::Error::other)
}

/// The thread can then read only `read`. Nor can it empty any other file, as a test suite does
/// with the database that it takes for its own.
pub(super) fn confine_check(read: &[Utf8PathBuf]) -> io::Result<()> {
    let on_files = AccessFs::ReadFile | AccessFs::Truncate;
    let restrict = || {
        Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(on_files | AccessFs::Refer)?
            .set_compatibility(CompatLevel::BestEffort)
            .create()?
            .add_rules(path_beneath_rules(read, on_files))?
            // Landlock still refuses a move that would make a file readable.
            .add_rules(path_beneath_rules(["/"], AccessFs::Refer))?
            .restrict_self()
    };
    restrict().map_err(io::Error::other)?;
    drop_capabilities()
}

/// With any of these, root reads other processes' variables and memory in spite of Landlock.
fn drop_capabilities() -> io::Result<()> {
    let prying = CapabilitySet::BPF
        | CapabilitySet::PERFMON
        | CapabilitySet::SYS_ADMIN
        | CapabilitySet::SYS_MODULE
        | CapabilitySet::SYS_PTRACE
        | CapabilitySet::SYS_RAWIO;
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        set.remove(prying);
    }
    Ok(set_capabilities(None, sets)?)
}

fn filter_calls() -> Result<(), seccompiler::Error> {
    // `sed -i` needs `fchmod` to give the new file the mode of the old one.
    let sets = |bit| {
        SeccompRule::new(vec![SeccompCondition::new(
            1,
            SeccompCmpArgLen::Dword,
            SeccompCmpOp::MaskedEq(bit),
            bit,
        )?])
    };
    let dangerous = DANGEROUS_MODES.into_iter().map(sets).collect::<Result<_, _>>()?;
    let always = |calls: &'static [i64]| calls.iter().map(|call| (*call, Vec::new()));
    refuse(always(REFUSED).chain([(libc::SYS_fchmod, dangerous)]), libc::EACCES)?;
    refuse(always(UNSUPPORTED), libc::ENOTSUP)
}

fn refuse(
    calls: impl Iterator<Item = (i64, Vec<SeccompRule>)>,
    error: i32,
) -> Result<(), seccompiler::Error> {
    let calls = calls.flat_map(|(call, rules)| [(call | X32, rules.clone()), (call, rules)]);
    let filter = SeccompFilter::new(
        calls.collect(),
        SeccompAction::Allow,
        SeccompAction::Errno(error.unsigned_abs()),
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
