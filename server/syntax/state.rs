//! What a live shell holds between steps.

use std::collections::BTreeMap;

use super::Variables;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ShellState {
    pub cwd: String,
    /// As `umask` prints it.
    pub umask: Option<String>,
    /// Every variable except bash's own volatile ones and the driver's. An absent name is unset.
    pub variables: Variables,
    /// Names and definitions. A comment comes first in those that no step made, and keeps that known in another shell.
    pub functions: BTreeMap<String, String>,
    /// Names and replacement texts.
    pub aliases: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Variable {
    /// What `$NAME` expands to; `None` if that is too large to report or is not known.
    pub value: Option<String>,
    /// The `declare` command that makes it again, arrays and the export flag included.
    pub declaration: String,
}

impl ShellState {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.value.as_deref()
    }
}
