//! Tells a task from a file, a URL, a command or a slip, so that a slip never costs a model call.

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use crate::cli::Cli;
use crate::error::{Error, Result};
use crate::search;
use crate::text::{nearest, shell_quote};

/// Text of more words than this that ends in a file's name is a sentence about the file.
const MAX_NAME_WORDS: usize = 3;

/// Shorter text is a sentence too, if it starts with one of these.
const VERBS: &str = "add append check compress convert copy count create delete download edit find fix format generate \
                     lint list make move open print publish read remove rename render show sort summarise summarize \
                     touch translate update write";

const PROMPT_COMMANDS: [&str; 9] =
    ["exit", "quit", "clear", "cleanup", "expired", "refine", "distill", "edit", "help"];

pub enum Work {
    Task(String),
    File(PathBuf),
    Url(String),
}

pub enum Request {
    Work(Work),
    Edit(String),
    Refine(Option<String>),
    Clear,
    Cleanup,
    Help,
    Exit,
    Nothing,
}

/// `None` when there are no arguments.
pub fn of_arguments(words: &[String]) -> Result<Option<Work>> {
    let Some(first) = words.first().map(|word| word.trim()) else { return Ok(None) };
    if first.is_empty() {
        return Err(Error::bad_input("The task is empty. Say what to do, such as \"Install Redis\"."));
    }
    let work = work_of(first)?;
    let is_word = matches!(work, Work::Task(_)) && first.is_ascii() && !first.contains(char::is_whitespace);
    if words.len() == 1 && !is_word {
        return Ok(Some(work));
    }
    Err(Error::bad_input(match mistyped_command(first) {
        Some(suggestion) if is_word => suggestion,
        _ if !matches!(work, Work::Task(_)) => "Give one file or URL at a time.".to_owned(),
        _ if words.len() > 1 => {
            format!("A task is one argument. Quote it: mdstep {}", shell_quote(&words.join(" ")))
        }
        _ => format!(
            "`{first}` is not a command or a file, and a task has several words, such as \"Install {first}\". \
             See `mdstep --help`."
        ),
    }))
}

/// The suggestion for a word that is nearly a subcommand.
pub fn mistyped_command(word: &str) -> Option<String> {
    let cli = Cli::command();
    let names =
        cli.get_subcommands().flat_map(|command| command.get_all_aliases().chain([command.get_name()]));
    let name = nearest(word, names.chain(["help"])).filter(|name| *name != word && !word.starts_with('-'))?;
    Some(format!("`{word}` is not a command. Did you mean `mdstep {name}`?"))
}

pub fn of_line(line: &str) -> Result<Request> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (word, rest) = (word.to_lowercase(), rest.trim());
    Ok(match (word.as_str(), rest) {
        ("", _) => Request::Nothing,
        ("exit" | "quit", "") => Request::Exit,
        ("clear" | "cc", "") => Request::Clear,
        ("cleanup" | "expired", "") => Request::Cleanup,
        ("help" | "?", "") => Request::Help,
        ("refine" | "distill" | "distil", run) if run.chars().all(|c| c.is_ascii_digit() || c == '-') => {
            Request::Refine((!run.is_empty()).then(|| run.to_owned()))
        }
        ("edit" | "ed", "") => return Err(Error::bad_input("Say which plan: `edit INDEX` or `edit TEXT`.")),
        ("edit" | "ed", plan) => Request::Edit(unquoted(plan).to_owned()),
        _ => match (work_of(unquoted(line))?, nearest(&word, PROMPT_COMMANDS)) {
            (Work::Task(_), Some(name)) if rest.is_empty() => {
                return Err(Error::bad_input(format!("`{line}` is not a command. Did you mean `{name}`?")));
            }
            (work, _) => Request::Work(work),
        },
    })
}

/// The error for a missing file names the nearest one.
fn work_of(text: &str) -> Result<Work> {
    if search::is_url(text) && !text.contains(char::is_whitespace) {
        return Ok(Work::Url(text.to_owned()));
    }
    let in_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = in_home.unwrap_or_else(|| text.into());
    // A terminal escapes the spaces of a file that is dropped on it.
    let unescaped = PathBuf::from(path.to_string_lossy().replace("\\ ", " "));
    if let Some(file) = [&path, &unescaped].into_iter().find(|path| path.is_file()) {
        return Ok(Work::File(file.clone()));
    }
    if !looks_like_path(text) {
        return Ok(Work::Task(text.to_owned()));
    }
    if !path.exists() {
        crate::app::read_guide(&path, Default::default())?;
    }
    Ok(Work::File(path))
}

fn looks_like_path(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|start| text.starts_with(start));
    let is_guide = crate::app::is_markdown(Path::new(text));
    match words.as_slice() {
        [word] => is_guide || is_rooted || word.starts_with('.') || (word.is_ascii() && word.contains('/')),
        [first, ..] if VERBS.split(' ').any(|verb| verb.eq_ignore_ascii_case(first)) => false,
        [.., last] => is_guide && (is_rooted || (words.len() <= MAX_NAME_WORDS && !Path::new(last).exists())),
        [] => false,
    }
}

fn unquoted(text: &str) -> &str {
    let inside =
        |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote));
    inside('"').or_else(|| inside('\'')).filter(|inner| !inner.trim().is_empty()).unwrap_or(text)
}
