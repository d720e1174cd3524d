//! A copy-on-write view of this machine, made of bubblewrap overlays.
#![allow(unused)]

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {}

impl View {
    /// The command line that starts a program in the view; the program and its arguments follow.
    pub fn command(&self) -> Vec<std::ffi::OsString> {
        todo!()
    }
}
