//! The `hookrail` program.

// The Rust runtime reads `/proc/self/maps` and maps a signal stack at start-up, which is a
// significant share of a verdict's time. The hook installs its own signal handlers, and glibc
// provides the arguments without the runtime.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    use std::process::ExitCode;

    let code = hookrail::cli::run();
    let number = (0..=u8::MAX).find(|number| ExitCode::from(*number) == code).unwrap_or(1);
    std::process::exit(number.into())
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    hookrail::cli::run()
}
