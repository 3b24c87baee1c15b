use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// Links the unwinder in, so that the binary needs no libgcc_s beside libc.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static")]
#[expect(unsafe_code, reason = "the block declares nothing")]
unsafe extern "C" {}

fn main() -> ExitCode {
    agent_loop::run(std::env::args_os().collect())
}
