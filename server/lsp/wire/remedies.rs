//! Rewords the remedy in a message for someone who has no command line.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A flag or subcommand that a message advises, and what does the same in an editor.
const EQUIVALENTS: [(&str, &str); 11] = [
    // What follows is a setting's name.
    ("--provider or ", ""),
    ("--model or ", ""),
    ("--provider", "the setting LLM_PROVIDER"),
    ("--network", "the setting SANDBOX_NETWORK"),
    ("--writable-workdir", "the setting SANDBOX_WRITABLE_WORKDIR"),
    ("--workdir", "the setting SANDBOX_WORKDIR"),
    ("--image", "the setting SANDBOX_IMAGE"),
    ("--max-attempts", "the setting SOLVE_MAX_ATTEMPTS"),
    ("--step", "“Run step”"),
    ("--sandbox", "“Choose where this runbook runs”"),
    ("`mdstep trust", "“Trust this folder's settings”"),
];

/// Only after a word of advice, so that a command that the message quotes stays as it is.
static ADVICE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let flag = r"(?:mdstep run FILE )?(--sandbox) \w+|(--[a-z-]+(?: or )?)|(`mdstep trust)[^`]*`";
    Regex::new(&format!(r"\b((?i:with|use|set|raise|run|instead:)) (?:{flag})")).ok()
});

pub fn for_editor(message: &str) -> Cow<'_, str> {
    let may_advise = message.contains("--") || message.contains("`mdstep");
    let Some(advice) = may_advise.then(|| ADVICE.as_ref()).flatten() else { return message.into() };
    advice.replace_all(message, |found: &Captures| {
        let (whole, [verb, name]) = found.extract();
        let equivalent = EQUIVALENTS.iter().find(|(flag, _)| *flag == name);
        equivalent.map_or_else(|| whole.to_owned(), |(_, equivalent)| format!("{verb} {equivalent}"))
    })
}
