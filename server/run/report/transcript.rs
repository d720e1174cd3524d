//! A Markdown transcript, fit for a ticket.

use crate::front::{RunSummary, StepResult};
use crate::text::{backslashed, fenced, one_line, visible};

pub fn render(source: &str, summary: &RunSummary) -> String {
    let mut text =
        format!("# Run of {}\n\n{}. Exit code {}.\n", plain(source), summary.tally(), summary.exit_code);
    if let Some(reason) = &summary.stopped {
        text += &format!("\n{}\n", plain(reason));
    }
    text.extend(summary.results.iter().map(step));
    if !summary.left_out.is_empty() {
        text += "\n## Left out\n\n";
        text.extend(
            summary.left_out.iter().map(|(line, reason)| format!("- Line {line}: {}\n", plain(reason))),
        );
    }
    text
}

fn step(result: &StepResult) -> String {
    let mut text = format!("\n## {}\n\n", plain(&result.step.title()));
    text += &format!(
        "**{}** on {}\n\n{}",
        result.verdict(),
        plain(&result.placement.to_string()),
        fenced("sh", &visible(&result.script))
    );
    if !result.output.is_empty() {
        text += &format!("\nOutput:\n\n{}", fenced("text", &visible(&result.output)));
    }
    for note in &result.notes {
        text += &if note.contains('\n') {
            format!("\n{}", fenced("text", &visible(note)))
        } else {
            format!("\n{}\n", plain(note))
        };
    }
    text
}

/// One line in which nothing is markup.
pub fn plain(text: &str) -> String {
    backslashed(&one_line(text), r"\`*_[]<>#|&~!")
}
