//! One shell on a terminal: the first, or one that a step opened inside another.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use rustix::process::Pid;

use crate::shell::guards::Functions;
use crate::shell::{MAX_FRAME_BYTES, state};
use crate::syntax::{Effects, ShellState, Variable};
use crate::text::shell_quote;

#[derive(Default)]
pub struct Level {
    pub state: Arc<ShellState>,
    pub functions: Functions,
    /// The next step's first `$?`.
    pub status: i32,
    /// A step has said `set -v`.
    pub verbose: bool,
    /// Its id, as it sees it.
    pub pid: Option<u32>,
    /// Its id on this machine, if it is on our terminal itself.
    pub near_pid: Option<Pid>,
    /// Whether its terminal echoes; `None` until mdstep has set that.
    pub echo: Option<bool>,
    /// Where it started; `None` until its first reply.
    pub(super) first_folder: Option<String>,
    pub(super) lines_sent: u64,
    /// A trap may change anything at any time.
    has_traps: bool,
    /// The names that the next partial reports cover. One that is left out has been unset.
    asked_variables: BTreeSet<String>,
    asked_functions: BTreeSet<String>,
}

impl Level {
    /// Major and minor.
    pub fn bash_version(&self) -> (u32, u32) {
        let mut numbers =
            self.state.value("BASH_VERSION").unwrap_or_default().split('.').map_while(|n| n.parse().ok());
        (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default())
    }

    /// The commands that report those effects.
    pub fn expect(&mut self, effects: Effects) -> String {
        self.has_traps |= effects.traps;
        if effects.unbounded || self.has_traps {
            return "\\__mdstep_send_all".to_owned();
        }
        let mut report = if effects.place { "\\__mdstep_send_place; " } else { "" }.to_owned();
        for (command, names) in [("N declare -p", &effects.variables), ("G declare -f", &effects.functions)] {
            if !names.is_empty() {
                let names: Vec<_> = names.iter().map(|name| shell_quote(name)).collect();
                let _ = write!(report, "\\__mdstep_send {command} -- {}; ", names.join(" "));
            }
        }
        (self.asked_variables, self.asked_functions) = (effects.variables, effects.functions);
        report
    }

    pub(super) fn update(&mut self, kind: u8, report: &[u8]) {
        let is_whole = report.len() < MAX_FRAME_BYTES;
        let report = String::from_utf8_lossy(report).replace("\r\n", "\n");
        let line = || report.strip_suffix('\n').unwrap_or(&report).to_owned();
        let functions = || {
            state::functions(&report).map(|(name, text)| {
                let text = self.functions.as_written(&name, text);
                (name, text)
            })
        };
        let known = Arc::make_mut(&mut self.state);
        match kind {
            b'D' => known.cwd = line(),
            b'M' => known.umask = Some(line()),
            b'V' if is_whole => known.variables = state::variables(&report).collect(),
            b'V' | b'N' if !is_whole => {
                let unknown = |(name, old): (&String, &Variable)| {
                    (name.clone(), Variable { value: None, ..old.clone() })
                };
                known.variables = known.variables.iter().map(unknown).collect();
                known.variables.extend(state::variables(&report));
            }
            b'N' => {
                self.asked_variables.iter().for_each(|name| known.variables.remove(name));
                known.variables.extend(state::variables(&report));
            }
            b'F' => known.functions = functions().collect(),
            b'G' => {
                self.asked_functions.iter().for_each(|name| drop(known.functions.remove(name)));
                known.functions.extend(functions());
            }
            b'A' => known.aliases = state::aliases(&report),
            _ => {}
        }
    }
}
