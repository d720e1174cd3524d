//! The user's patterns, checked so that each of them can match.

use super::PROGRAMS;

/// Matching tries each way in which the words could line up, which grows fast with their number.
const MAX_WORDS_IN_SEQUENCE: usize = 7;
const LANGUAGES: [&str; 5] = ["@sql", "@redis", "@mongo", "@code", "@ansible"];
/// The parser takes these, so they never reach the audit as commands.
const KEYWORDS: &str = "if then elif else fi for while until do done case esac select function time coproc exit return break continue [[ (( { !";

/// One pattern for each of its programs, in the form in which commands are matched.
pub fn matchable(pattern: &str) -> Result<Vec<String>, String> {
    let fault = |cause: &str| format!("the pattern \"{pattern}\" can never match: {cause}");
    let mut terms: Vec<&str> = pattern.split_whitespace().collect();
    let programs = if terms.is_empty() { "" } else { terms.remove(0) };
    let sequence: Vec<&str> =
        terms.iter().copied().filter(|term| !term.starts_with(['-', '~', '!'])).collect();
    if sequence.len() > MAX_WORDS_IN_SEQUENCE {
        return Err(format!(
            "the pattern \"{pattern}\" has more than {MAX_WORDS_IN_SEQUENCE} words in sequence"
        ));
    }
    let mut classes = pattern.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    if let Some(class) =
        classes.find(|class| !PROGRAMS.paths.contains_key(*class) && !matches!(*class, "variable" | "output"))
    {
        return Err(format!("there is no class of paths named <{class}>; use <disk>, <secret> or <system>"));
    }
    if sequence.iter().rev().skip(1).any(|term| *term == "$") {
        return Err(fault("`$` ends the operands, so no word can follow it"));
    }
    let is_syntax = |term: &&str| {
        matches!(*term, "|" | "||" | "&" | "<")
            || term.starts_with(['\'', '"', '>'])
            || (!term.contains('*') && (term.contains(';') || term.contains("&&")))
    };
    if programs.contains([';', '&', '<', '>', '`', '\'', '"']) || terms.iter().any(is_syntax) {
        return Err(fault(
            "it is tried on one command at a time, without quotes, pipes or redirections; dangerous_patterns.txt matches text",
        ));
    }
    // Any operands at the end are allowed anyway.
    while let Some(at) =
        terms.iter().rposition(|term| !term.starts_with(['-', '~', '!'])).filter(|&at| terms[at] == "...")
    {
        terms.remove(at);
    }
    let terms = terms.join(" ");
    let each = |program: &str| match PROGRAMS.synonyms.get(program).filter(|usual| usual.contains(' ')) {
        _ if program.starts_with('@') && !LANGUAGES.contains(&program) => {
            Err(fault(&format!("the languages are {}", LANGUAGES.join(", "))))
        }
        _ if KEYWORDS.split(' ').any(|keyword| keyword == program) || program.contains(['?', '=', '$']) => {
            Err(fault(&format!("{program} is not the name of a program")))
        }
        _ if matches!(program, "@sql" | "@redis") => Ok(format!("{program} {}", terms.to_lowercase())),
        Some(usual) if !terms.is_empty() => Ok(format!("{usual} {terms}")),
        _ => Ok(format!("{program} {terms}")),
    };
    programs.split('|').map(each).collect()
}
