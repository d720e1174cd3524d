//! The approval prompt and other questions.

use super::edit_externally;
use super::keyboard::{Mode, read_line};
use crate::audit::Risk;
use crate::cli::output::{self, BOLD, DIM, GREEN, RED, YELLOW, paint};
use crate::front::{Answer, Approval, Choice, Detail, Question, QuestionKind, Reason};
use crate::text::{self, visible};

/// A longer menu has a line for each entry.
const MAX_MENU_WIDTH: usize = 78;

/// `None` at the end of input.
pub async fn approve(request: &Approval) -> Option<Choice> {
    output::status(&describe(request));
    let first = request.choices.iter().filter(|choice| choice.meaning().is_none());
    let mut entries: Vec<_> = first.map(|choice| (choice.key(), choice.title())).collect();
    entries.extend(request.reasons.iter().any(|reason| reason.is_routine).then_some(("d", "Details")));
    entries.push(("?", "More"));
    output::status(&menu(&entries));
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
            "yes" => "y",
            "y!" => "!",
            "until" => "u",
            "no" => "n",
            typed => typed,
        };
        let is_meant = |choice: &&Choice| key == choice.key() || key == choice.title().to_lowercase();
        match request.choices.iter().find(is_meant) {
            // One letter is too easily typed for something else.
            Some(choice) if choice.runs() && !enter_runs && typed.len() == 1 => {
                output::status("Its risk is high, so one key is not enough. Type yes, y! or until.");
            }
            Some(choice) => return Some(*choice),
            None if key == "d" => output::status(&reasons(request, |reason| reason.is_routine).join("\n")),
            None if key == "?" => output::status(&explained(&request.choices)),
            None => {}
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
        let keys = keys_of(options);
        let entries: Vec<_> =
            keys.iter().zip(options).map(|(key, option)| (key.as_str(), option.as_str())).collect();
        output::status(&format!("{title}\n{}", menu(&entries)));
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

/// Its initial, if no other option has it, and else its number.
fn keys_of(options: &[String]) -> Vec<String> {
    let initial = |option: &String| {
        option.chars().next().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase())
    };
    let is_unique =
        |letter: &char| options.iter().filter(|option| initial(option) == Some(*letter)).count() == 1;
    let key = |(option, number): (&String, usize)| {
        initial(option).filter(is_unique).map_or(number.to_string(), String::from)
    };
    options.iter().zip(1..).map(key).collect()
}

fn menu(entries: &[(&str, &str)]) -> String {
    let is_short =
        entries.iter().map(|(key, title)| key.len() + title.len() + 5).sum::<usize>() <= MAX_MENU_WIDTH;
    let entries: Vec<String> = entries
        .iter()
        .map(|(key, title)| format!("{} {}", paint(BOLD, &format!("[{key}]")), visible(title)))
        .collect();
    entries.join(if is_short { "  " } else { "\n" })
}

fn explained(choices: &[Choice]) -> String {
    let line = |choice: &Choice| {
        let meaning = choice.meaning().map(|meaning| paint(DIM, &format!(": {meaning}"))).unwrap_or_default();
        menu(&[(choice.key(), choice.title())]) + &meaning
    };
    choices.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn describe(request: &Approval) -> String {
    let step = &request.step;
    let runbook =
        if request.runbook.is_empty() { String::new() } else { format!("{} · ", visible(&request.runbook)) };
    let line = if step.line == 0 { String::new() } else { paint(DIM, &format!(" (line {})", step.line)) };
    let (title, target) = (paint(BOLD, &visible(&step.title())), paint(BOLD, &visible(&request.target)));
    let mut lines = vec![String::new(), format!("{runbook}{title}{line} · on {target}")];
    lines.extend(
        Some(crate::front::prose::render(&request.prose_below_title(), prose_width(), paint))
            .filter(|prose| !prose.is_empty()),
    );
    lines.extend(
        request.replaces.iter().map(|before| format!("\n{}", coloured_diff(before, &request.script))),
    );
    lines.push(format!("\n{}\n", quoted(&request.script)));
    lines.push(row("Risk", &paint(output::risk_style(request.risk), &request.risk.to_string())));
    lines.extend(reasons(request, |reason| !reason.is_routine));
    lines.extend(request.details.iter().map(|(label, value)| row(&visible(label), &visible(value))));
    lines.push(row("Folder", &visible(&request.folder)));
    lines.extend(request.forbidden.iter().map(|reason| row("Refused", &paint(RED, &visible(reason)))));
    lines.join("\n")
}

fn reasons(request: &Approval, is_wanted: impl Fn(&Reason) -> bool) -> Vec<String> {
    let line = |reason: &Reason| {
        let place = if request.script.lines().count() > 1 {
            format!("line {}: ", reason.line + 1)
        } else {
            String::new()
        };
        let style =
            if reason.risk >= Risk::High { output::risk_style(reason.risk) } else { anstyle::Style::new() };
        let message = paint(style, &format!("{place}{}", visible(&reason.message)));
        row("", &format!("{message} {}", paint(DIM, &format!("[{}]", visible(&reason.rule)))))
    };
    request.reasons.iter().filter(|reason| is_wanted(reason)).map(line).collect()
}

fn row(label: &str, value: &str) -> String {
    format!("{} {}", paint(DIM, &format!("{label:<7}")), value.replace('\n', "\n        "))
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

/// Longer lines are hard to read, however wide the window is.
fn prose_width() -> usize {
    const MAX_WIDTH: usize = 100;
    let columns =
        rustix::termios::tcgetwinsize(rustix::stdio::stderr()).map_or(0, |size| usize::from(size.ws_col));
    if columns < 20 { MAX_WIDTH } else { (columns - 1).min(MAX_WIDTH) }
}
