//! Decides whether one run solved the problem. No model takes part.

use std::collections::HashSet;

use super::problem::{Problem, as_typed};
use crate::shell::{Captured, Ending, MAX_CAPTURED_BYTES};

/// Likeness only orders near misses, so the start of each text is enough.
const COMPARED_BYTES: usize = 4096;

/// Reasons complete "It ...".
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Verdict {
    /// A `doubt` keeps the worker trying, and is shown with the answer if nothing better comes.
    Passed { doubt: Option<String> },
    /// `nearness` runs from 0 to 1.
    Failed { reason: String, nearness: f32 },
    /// By the gate or by a person, before it ran.
    Refused(String),
    /// The model gave no candidate.
    Missing(String),
    /// The search ended while it ran.
    #[default]
    Unfinished,
}

impl Verdict {
    /// What is wrong with it, if anything.
    pub fn objection(&self) -> Option<&str> {
        match self {
            Self::Passed { doubt } => doubt.as_deref(),
            Self::Failed { reason, .. } | Self::Refused(reason) | Self::Missing(reason) => Some(reason),
            Self::Unfinished => Some("was stopped before it finished"),
        }
    }
}

pub fn judge(problem: &Problem, command: &str, run: &Captured) -> Verdict {
    let expected = problem.expected.as_deref();
    let fault = match (run.ending, expected) {
        _ if run.stdout.len() >= MAX_CAPTURED_BYTES => {
            Some(format!("printed more than the limit of {} MiB", MAX_CAPTURED_BYTES >> 20))
        }
        (Ending::Status(0), Some(expected)) => difference(&run.stdout, expected),
        (Ending::Status(0), None) => run.stdout.trim_ascii().is_empty().then(|| "printed nothing".to_owned()),
        (Ending::Status(status), _) => Some(format!("exited with status {status}")),
        (Ending::TimedOut, _) => Some("ran out of time".to_owned()),
        (Ending::Interrupted | Ending::Unknown, _) => Some("ended without a status".to_owned()),
    };
    match fault {
        Some(reason) => Verdict::Failed { reason, nearness: nearness(run, expected) },
        None => Verdict::Passed { doubt: doubt(problem, command, run).map(str::to_owned) },
    }
}

/// For a candidate that passed: `control` is its run with no input.
pub fn judge_control(output: &[u8], control: &Captured) -> Verdict {
    let is_same = control.ending == Ending::Status(0) && comparable(&control.stdout) == comparable(output);
    Verdict::Passed {
        doubt: is_same.then(|| "prints the same with no input, so it may not read it".to_owned()),
    }
}

/// Two outputs agree if these are equal: as in `$(...)`, line ends at the very end do not count.
pub fn comparable(mut output: &[u8]) -> &[u8] {
    while let Some(shorter) = output.strip_suffix(b"\n") {
        output = shorter;
    }
    output
}

/// A bare `echo` or `printf`.
pub fn prints_fixed_text(command: &str) -> bool {
    matches!(command.split_whitespace().next(), Some("echo" | "printf"))
        && !command.contains(['$', '`', '|', ';', '&', '\n'])
}

fn difference(output: &[u8], expected: &[u8]) -> Option<String> {
    let typed = as_typed(expected);
    if [expected, typed.as_bytes()].iter().any(|wanted| comparable(wanted) == comparable(output)) {
        return None;
    }
    let printed = String::from_utf8_lossy(output);
    let reason = if printed.is_empty() {
        "printed nothing"
    } else if printed.split_whitespace().eq(typed.split_whitespace()) {
        "printed the expected words with other spaces or line breaks"
    } else if sorted_lines(&printed) == sorted_lines(&typed) {
        "printed the expected lines in another order"
    } else {
        "printed something other than the expected output"
    };
    Some(reason.to_owned())
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

fn doubt(problem: &Problem, command: &str, run: &Captured) -> Option<&'static str> {
    if problem.input.is_some() && prints_fixed_text(command) {
        return Some("prints fixed text, and does not read the input");
    }
    let mut words = command.split(|c: char| c.is_whitespace() || "/<>|;&()'\"".contains(c));
    if problem.expected_file.as_ref().is_some_and(|name| words.any(|word| word == name)) {
        return Some("reads the file that holds the expected output");
    }
    // `nosuch | wc -l` prints 0 and succeeds.
    (problem.expected.is_none() && !run.stderr.trim_ascii().is_empty()).then_some("wrote to standard error")
}

/// Mostly the likeness of the output to what was expected; a clean exit and any output break ties.
fn nearness(run: &Captured, expected: Option<&[u8]>) -> f32 {
    let likeness = expected.map_or(0.0, |expected| likeness(&run.stdout, as_typed(expected).as_bytes()));
    let share = |holds: bool| if holds { 0.05 } else { 0.0 };
    0.9 * likeness + share(run.ending == Ending::Status(0)) + share(!run.stdout.is_empty())
}

/// Dice's coefficient over runs of one to three bytes.
fn likeness(a: &[u8], b: &[u8]) -> f32 {
    fn pieces(text: &[u8]) -> HashSet<&[u8]> {
        let start = comparable(&text[..text.len().min(COMPARED_BYTES)]);
        (1..=3).flat_map(|length| start.windows(length)).collect()
    }
    let (a, b) = (pieces(a), pieces(b));
    2.0 * a.intersection(&b).count() as f32 / (a.len() + b.len()).max(1) as f32
}
