//! The language server. Only this module knows protocol types.
#![allow(unused)]

/// Serves on standard input and output until the client leaves, and returns the exit code.
pub async fn serve(env_file: Option<std::path::PathBuf>) -> u8 {
    todo!()
}
