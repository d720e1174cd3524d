//! The answer, and an honest account of how well it was checked.

use super::Attempt;
use super::judge::{Verdict, prints_fixed_text};
use super::ledger::KEPT_BYTES;
use super::problem::as_typed;
use super::selector::{self, Selection};
use crate::error::Exit;
use crate::secrets::Masker;
use crate::text::{self, clip};

const SHOWN_LINES: usize = 12;
const SHOWN_BYTES: usize = 1200;

pub struct Report {
    pub attempts: Vec<Attempt>,
    /// How many more got no candidate.
    pub(super) missing: usize,
    pub(super) expected: Option<Vec<u8>>,
    pub(super) out_of_time: bool,
    pub(super) remarks: Vec<String>,
    pub(super) log_id: Option<String>,
    pub(super) masker: Masker,
}

impl Report {
    pub fn answer(&self) -> Option<&Attempt> {
        selector::select(&self.attempts).map(|selection| selection.attempt)
    }

    pub fn exit(&self) -> Exit {
        if self.answer().is_some() { Exit::Done } else { Exit::Mismatch }
    }

    /// Masked lines of plain text: why the answer can be believed, or else the nearest miss.
    pub fn evidence(&self) -> String {
        let mut lines =
            selector::select(&self.attempts).map_or_else(|| self.miss(), |found| self.support(&found));
        if self.out_of_time {
            let rest = if self.attempts.is_empty() { "." } else { ", so this is the best so far." };
            lines.push(format!("The time budget ran out{rest}"));
        }
        lines.extend(self.remarks.iter().cloned());
        lines.push(self.tally());
        self.masker.mask(&lines.join("\n"))
    }

    fn support(&self, found: &Selection<'_>) -> Vec<String> {
        let Selection { attempt, agreeing, passing, is_confirmed } = *found;
        let mut lines = vec![match self.expected {
            Some(_) => {
                format!("Checked against the expected output, which it matched, on {}.", attempt.target)
            }
            None => format!("Not checked: it only ran, with status 0, on {}.", attempt.target),
        }];
        if self.expected.is_none() {
            lines.push(match agreeing {
                1 if passing == 1 => "No other candidate passed beyond doubt, so nothing confirms its output.".to_owned(),
                1 => format!("The {passing} passing candidates all disagree; this is only the simplest."),
                _ if !is_confirmed => format!("{agreeing} of {passing} passing candidates are this same command, so nothing else confirms its output."),
                _ => format!("{agreeing} of {passing} passing candidates agree on its output."),
            });
        }
        // With no input, fixed text may be just what was asked for, so it is pointed out but not held against it.
        let expands = attempt.command.contains('*') || attempt.command.contains("..");
        let may_be_copied = self.expected.is_some() && prints_fixed_text(&attempt.command) && !expands;
        let caveat = may_be_copied.then_some("prints fixed text, which may only repeat the expected output");
        lines.extend(attempt.verdict.objection().or(caveat).map(|doubt| format!("Beware: it {doubt}.")));
        lines.extend(self.streams(attempt));
        lines
    }

    fn miss(&self) -> Vec<String> {
        let Some(attempt) = selector::nearest_miss(&self.attempts) else {
            return vec!["No candidate was tried.".to_owned()];
        };
        let mut lines = vec!["No candidate passed.".to_owned()];
        lines.extend(self.quoted("Nearest miss", &attempt.command));
        lines.extend(attempt.verdict.objection().map(|reason| format!("It {reason}.")));
        lines.extend(self.streams(attempt));
        if let (Some(expected), Verdict::Failed { .. }) = (&self.expected, &attempt.verdict) {
            lines.extend(self.quoted("Expected", &as_typed(expected)));
        }
        lines
    }

    fn streams(&self, attempt: &Attempt) -> Vec<String> {
        let streams = [("Output", &attempt.stdout), ("Errors", &attempt.stderr)];
        streams
            .iter()
            .flat_map(|(label, bytes)| self.quoted(label, &String::from_utf8_lossy(bytes)))
            .collect()
    }

    fn quoted(&self, label: &str, text: &str) -> Option<String> {
        let shown = clip(&self.masker.mask(text), SHOWN_BYTES);
        let mut lines: Vec<String> =
            shown.lines().take(SHOWN_LINES).map(|line| format!("  {line}")).collect();
        let hidden = text.lines().count().saturating_sub(lines.len());
        let bound = if text.len() >= KEPT_BYTES { "at least " } else { "" };
        lines.extend((hidden > 0).then(|| format!("  ({bound}{})", text::count(hidden, "more line"))));
        (!lines.is_empty()).then(|| format!("{label}:\n{}", lines.join("\n")))
    }

    fn tally(&self) -> String {
        let count =
            |is: fn(&Verdict) -> bool| self.attempts.iter().filter(|attempt| is(&attempt.verdict)).count();
        let counts = [
            (count(|verdict| matches!(verdict, Verdict::Passed { doubt: None })), "passed"),
            (count(|verdict| matches!(verdict, Verdict::Passed { doubt: Some(_) })), "doubted"),
            (count(|verdict| matches!(verdict, Verdict::Failed { .. })), "failed"),
            (count(|verdict| matches!(verdict, Verdict::Refused(_))), "refused"),
            (count(|verdict| matches!(verdict, Verdict::Unfinished)), "unfinished"),
            (self.missing, "without a candidate"),
        ];
        let summary = text::tally(&counts).unwrap_or_else(|| "none".to_owned());
        let log =
            self.log_id.as_ref().map_or_else(String::new, |id| format!(" See `mdstep logs show {id}`."));
        format!("Attempts: {summary}.{log}")
    }
}
