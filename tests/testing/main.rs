//! `mdstep test`, through the real binary.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

mod checkout;
mod expectations;
mod results;

use support::{Output, Workspace};

fn test(workspace: &Workspace, args: &[&str]) -> Output {
    workspace.mdstep(&[&["test"], args].concat())
}

#[track_caller]
fn shows(output: &Output, texts: &[&str]) {
    for text in texts {
        assert!(output.stdout.contains(text), "no {text:?} in {output:#?}");
    }
}
