//! A last look at a script that was too complex to follow, so that complexity hides no blocked command.

use std::collections::HashSet;

use super::{COMMAND_COST, WORK_PER_BYTE, Walker};
use crate::audit::{Context, Finding, Policy, Risk};
use crate::syntax::scan::{Scan, assigned_name, unquote};

/// Enough for tens of thousands of ordinary commands.
const TOTAL_WORK: usize = 16 << 20;
const MAX_COMMAND_BYTES: usize = 2048;

/// Takes each simple command as it is written, with no variables, functions or folder, and with work of its own.
pub fn first_blocked(text: &str, policy: &Policy) -> Option<Finding> {
    let (context, mut seen) = (Context::default(), HashSet::new());
    let commands = Scan::of(&format!("{text}\n")).commands.into_iter().filter_map(|words| {
        let span = words.first()?.start..words.last()?.end.min(text.len());
        // A command holds those nested in it, so long ones could add up to quadratic work.
        (span.len() <= MAX_COMMAND_BYTES && seen.insert(text.get(span.clone())?)).then_some((words, span))
    });
    let mut spent = 0;
    for (words, span) in commands {
        let words = words.into_iter().filter_map(|word| text.get(word));
        let words = Vec::from_iter(words.skip_while(|word| assigned_name(word).is_some()).map(unquote));
        let mut walker = Walker::new(&text[span.clone()], policy, &context);
        walker.work_limit = 16 * COMMAND_COST + WORK_PER_BYTE * span.len();
        walker.command(&words, true, None);
        spent += COMMAND_COST + walker.work.min(TOTAL_WORK);
        let blocked = walker.audit.findings.into_iter().find(|finding| finding.risk == Risk::Blocked);
        if blocked.is_some() || spent > TOTAL_WORK {
            return blocked.map(|finding| Finding { span, ..finding });
        }
    }
    None
}
