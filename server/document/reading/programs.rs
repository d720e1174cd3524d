//! The names of programs that guides commonly run.

use std::collections::HashSet;
use std::sync::LazyLock;

static PROGRAMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("programs.txt").split_ascii_whitespace().collect());

pub fn is_program(word: &str) -> bool {
    let unversioned = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    PROGRAMS.contains(word)
        || matches!(unversioned, "python" | "pip" | "php" | "ruby" | "perl" | "gcc-" | "clang-" | "lua")
        || word.starts_with("mkfs.")
        || (word.len() > 3
            && word.ends_with("ctl")
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
}
