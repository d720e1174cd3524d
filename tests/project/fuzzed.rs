//! Every input that fuzzing once broke a parser with, and the example guide as a start for each.

use std::path::Path;

use crate::support::{Workspace, guide};
use crate::{ROOT, checks};

fn replay(target: &str, check: fn(&[u8])) {
    let found = std::fs::read_dir(Path::new(ROOT).join("fuzz/found").join(target)).into_iter().flatten();
    for path in found.map(|entry| entry.unwrap().path()).chain([Path::new(ROOT).join("examples/tour.md")]) {
        check(&std::fs::read(path).unwrap());
    }
}

#[test]
fn dialects() {
    replay("dialects", checks::dialects);
}

#[test]
fn attributes() {
    replay("attributes", checks::attributes);
}

#[test]
fn analysis() {
    replay("analysis", checks::analysis);
}

#[test]
fn markers() {
    replay("markers", checks::markers);
}

#[test]
fn a_panic_of_the_shell_parser_is_only_a_syntax_error() {
    let output = Workspace::with_guide(&guide(&["a=\"\\\n`あ`\""])).mdstep(&["audit", "setup.md"]);
    assert!(
        output.stdout.contains("syntax-error") && !output.stderr.contains("panicked"),
        "{}",
        output.stderr
    );
}
