//! The `mdstep` binary.

fn main() -> std::process::ExitCode {
    mdstep::cli::main()
}
