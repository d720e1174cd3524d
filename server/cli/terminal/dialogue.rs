//! The approval prompt and other questions.

use super::edit_externally;
use super::keyboard::{Mode, read_line};
use crate::audit::Risk;
use crate::cli::output::{self, BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::front::{Answer, Approval, Choice, Detail, Question, QuestionKind};
use crate::text::{self, visible};

/// Each choice's key, and its word, which is accepted too.
const KEYS: [(Choice, &str, &str); 8] = [
    (Choice::Run, "y", "run"),
    (Choice::Edit, "e", "edit"),
    (Choice::Skip, "s", "skip"),
    (Choice::Reject, "n", "reject"),
    (Choice::ApproveRest, "y!", "approve the rest"),
    (Choice::Rehearse, "r", "rehearse"),
    (Choice::Finish, "f", "finish"),
    (Choice::Quit, "q", "quit"),
];

/// `None` at the end of input.
pub async fn approve(request: &Approval) -> Option<Choice> {
    output::status(&describe(request));
    let offered = || KEYS.into_iter().filter(|(choice, ..)| request.choices.contains(choice));
    let menu: Vec<String> =
        offered().map(|(_, key, word)| format!("{} {word}", paint(BOLD, &format!("[{key}]")))).collect();
    output::status(&menu.join("  "));
    let enter_runs = request.risk < Risk::High && request.choices.contains(&Choice::Run);
    let prompt = match (&request.forbidden, enter_runs) {
        (Some(_), _) => "It cannot run. What now? ",
        (None, true) => "Run it? [Y/n] ",
        (None, false) => "Run it? Type yes to confirm: ",
    };
    loop {
        let typed = read_line(prompt, Mode::Line).await?.trim().to_lowercase();
        let key = match typed.as_str() {
            "" if enter_runs => "y",
            // One letter is too easily typed for something else.
            "y" if !enter_runs => continue,
            "yes" => "y",
            "no" => "n",
            typed => typed,
        };
        if let Some((choice, ..)) = offered().find(|(_, own, word)| key == *own || key == *word) {
            return Some(choice);
        }
    }
}

pub async fn ask(question: &Question) -> Option<Answer> {
    let title = paint(BOLD, &visible(&question.title));
    match &question.detail {
        Detail::None => {}
        Detail::Text(text) => output::status(&format!("\n{}", quoted(text))),
        Detail::Diff { before, after } => output::status(&format!("\n{}", coloured_diff(before, after))),
    }
    match &question.kind {
        QuestionKind::Choose { options } => {
            choose(&title, options, question.is_grave).await.map(Answer::Choice)
        }
        QuestionKind::Edit { text, language } => edit(text, extension(language)).await.map(Answer::Text),
        QuestionKind::Line { default, secret } => {
            let hint = default
                .as_deref()
                .filter(|_| !secret)
                .map(|default| format!(" [{}]", visible(default)))
                .unwrap_or_default();
            let line =
                read_line(&format!("{title}{hint}: "), if *secret { Mode::HiddenLine } else { Mode::Line })
                    .await?;
            Some(Answer::Text(default.clone().filter(|_| line.is_empty()).unwrap_or(line)))
        }
    }
}

/// Takes an option's number or the start of its text. The first option wins a shared start.
async fn choose(title: &str, options: &[String], is_grave: bool) -> Option<usize> {
    let is_yes_or_no = matches!(options, [yes, no] if yes == "Yes" && no.starts_with("No"));
    let prompt = if is_yes_or_no {
        format!("{title} [{}] ", if is_grave { "yes/n" } else { "y/n" })
    } else {
        let entries: Vec<_> = options
            .iter()
            .zip(1..)
            .map(|(option, n)| format!("{} {}", paint(BOLD, &format!("[{n}]")), visible(option)))
            .collect();
        let is_short = options.iter().map(String::len).sum::<usize>() < 50;
        output::status(&format!("{title}\n{}", entries.join(if is_short { "  " } else { "\n" })));
        "Choose: ".to_owned()
    };
    loop {
        let typed = read_line(&prompt, Mode::Line).await?.trim().to_lowercase();
        let find =
            |fits: &dyn Fn(&str) -> bool| options.iter().position(|option| fits(&option.to_lowercase()));
        let numbered =
            typed.parse::<usize>().ok().and_then(|n| n.checked_sub(1)).filter(|&index| index < options.len());
        let chosen = numbered
            .or_else(|| find(&|option| option == typed))
            .or_else(|| find(&|option| option.starts_with(&typed)));
        let is_too_light = is_grave && chosen == Some(0) && typed.len() < 3;
        if chosen.is_some() && !typed.is_empty() && !is_too_light {
            return chosen;
        }
    }
}

fn extension(language: &str) -> &str {
    match language {
        "markdown" => "md",
        "bash" => "sh",
        "python" | "python3" => "py",
        other if other.chars().all(|c| c.is_ascii_alphanumeric()) => other,
        _ => "txt",
    }
}

async fn edit(text: &str, extension: &str) -> Option<String> {
    edit_externally(text, extension).await.map_err(|error| output::error(&error.message)).ok()
}

fn describe(request: &Approval) -> String {
    let step = &request.step;
    let heading = match step.number {
        0 => paint(BOLD, &visible(&step.name)),
        number => format!(
            "{} {}",
            paint(BOLD, &format!("Step {number}: {}", visible(&step.name))),
            paint(DIM, &format!("line {}", step.line))
        ),
    };
    let runbook =
        if request.runbook.is_empty() { String::new() } else { format!(" of {}", visible(&request.runbook)) };
    let mut lines = vec![String::new(), heading + &paint(DIM, &runbook)];
    lines.extend(visible(&request.prose).lines().map(|line| paint(DIM, line)));
    lines.extend(
        request.replaces.iter().map(|before| format!("\n{}", coloured_diff(before, &request.script))),
    );
    lines.push(format!("\n{}\n", quoted(&request.script)));

    let row = |label: &str, value: &str| {
        format!("{} {}", paint(DIM, &format!("{label:<7}")), value.replace('\n', "\n        "))
    };
    lines.push(row("Risk", &paint(output::risk_style(request.risk), &request.risk.to_string())));
    for finding in &request.reasons {
        let line = finding.line + 1;
        let place = if request.script.lines().count() > 1 { format!("line {line}: ") } else { String::new() };
        let message = format!("{place}{}", visible(&finding.message));
        let message = if finding.risk >= Risk::High {
            paint(output::risk_style(finding.risk), &message)
        } else {
            message
        };
        lines.push(row("", &format!("{message} {}", paint(DIM, &format!("[{}]", visible(&finding.rule))))));
    }
    lines.push(row("Folder", &visible(&request.folder)));
    lines.push(row("Target", &visible(&request.target)));
    lines.extend(request.details.iter().map(|(label, value)| row(&visible(label), &visible(value))));
    lines.extend(request.forbidden.iter().map(|reason| row("Refused", &paint(RED, &visible(reason)))));
    lines.join("\n")
}

/// Behind a bar, so that no line of it can pass for part of the prompt.
fn quoted(text: &str) -> String {
    visible(text).lines().map(|line| format!("  {} {line}", paint(DIM, "│"))).collect::<Vec<_>>().join("\n")
}

fn coloured_diff(before: &str, after: &str) -> String {
    let colour = |line: &str| match line.chars().next() {
        Some('+') => paint(GREEN, line),
        Some('-') => paint(RED, line),
        Some('@') => paint(YELLOW, line),
        _ => line.to_owned(),
    };
    visible(&text::diff(before, after))
        .lines()
        .map(|line| format!("  {}", colour(line)))
        .collect::<Vec<_>>()
        .join("\n")
}
