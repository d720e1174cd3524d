//! The `mdstep` binary.

// Parsing makes many small allocations, and glibc's allocator slows down faster than a document grows.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mdstep::target::serve_as_helper().unwrap_or_else(mdstep::cli::main)
}
