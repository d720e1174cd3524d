//! Commands that no rule covers, taken at their word: a destructive verb in a name, a subcommand or an option.

use super::call::{Call, is_known};
use crate::audit::rules::{Flag, PROGRAMS};

/// How many leading operands may be subcommands.
const MAX_SUBCOMMANDS: usize = 4;
/// A shorter start of a verb is as often the start of something else.
const MIN_ABBREVIATION: usize = 3;

/// The words of the command that say so.
pub(super) fn destructive(call: &Call) -> Option<String> {
    if PROGRAMS.ordinary.has(call.program) || PROGRAMS.routine.any(call.program, &call.arguments) {
        return None;
    }
    let verbs = &PROGRAMS.verbs;
    let subcommands = subcommands(call);
    let is_trifle = |word: &str| parts(word).iter().any(|part| verbs.trifles.has(part));
    let has_device = call.arguments.texts().any(|path| PROGRAMS.is_in("disk", path));
    let is_order = |at: &usize| {
        let word = subcommands[*at];
        // As in `queue flush` and `flush queue`.
        let beside = subcommands.iter().skip(at.saturating_sub(1)).take(3);
        let empties = word != "format"
            && verbs.emptying.has(word)
            && beside.copied().any(|other| verbs.kept.has(other));
        says_so(word) || empties || (has_device && verbs.on_a_disk.has(word))
    };
    if let Some(at) = (0..subcommands.len()).find(is_order) {
        let is_trifle = subcommands[at.saturating_sub(1)..=at].iter().any(|word| is_trifle(word))
            || call.arguments.surely_has("--cache --undo");
        // Alone, `remove` is nearly always about an entry in a list: a package, a plugin, a bookmark.
        let is_vague = subcommands[at] == "remove"
            && !call.arguments.has("-f --force -r --recursive --all --purge")
            && !subcommands
                .iter()
                .chain([&call.name])
                .flat_map(|word| parts(word))
                .any(|part| is_object(&part));
        return (!is_trifle && !is_vague).then(|| format!("{} {}", call.name, subcommands[at]));
    }
    let mut leading = call.arguments.operands.iter().filter(|operand| !operand.doubtful).take(2);
    if leading.any(|operand| verbs.harmless.has(operand.text) || verbs.trifles.has(operand.text)) {
        return None;
    }
    let stem = call.name.rsplit_once('.').map_or(call.name, |(stem, _)| stem);
    if !is_known(call.program) && !stem.contains("${") && name_says_so(stem) && !is_trifle(stem) {
        return Some(call.name.to_owned());
    }
    let option = call.arguments.options.iter().find(|flag| option_says_so(flag, call))?;
    Some(format!("{} {}{}", call.name, if option.long { "--" } else { "-" }, option.name))
}

pub(super) fn says_so(word: &str) -> bool {
    let verbs = &PROGRAMS.verbs;
    let parts = parts(word);
    let Some(at) = parts.iter().position(|part| is_verb(part)) else {
        let empties = matches!(&parts[..], [verb, object] if verbs.emptying.has(verb) && is_object(object));
        return empties || verbs.phrases.matches(&parts.join("-"));
    };
    // As in `list-deleted`, `no-prune` and `delete-protection`.
    !parts[..at].iter().any(|part| verbs.harmless.has(part))
        && !parts.iter().any(|part| verbs.qualifiers.has(part))
}

/// `remove-background` is a program like any other, so a weak verb in a name needs a known object.
fn name_says_so(name: &str) -> bool {
    let parts = parts(name);
    let is_weak = |part: &String| PROGRAMS.verbs.weak.has(part) && !matches!(part.as_str(), "rm" | "del");
    let is_clear = !parts.iter().any(is_weak) || parts.len() == 1 || parts.iter().any(|part| is_object(part));
    PROGRAMS.verbs.phrases.matches(name) || (is_clear && says_so(name))
}

fn is_verb(part: &str) -> bool {
    let verbs = &PROGRAMS.verbs;
    let rest = |verb: &str| part.strip_prefix(verb).or_else(|| part.strip_suffix(verb));
    let is_word = |rest: &str| rest.len() > 1 && !verbs.inflections.has(rest);
    verbs.strong.iter().any(|verb| rest(verb).is_some_and(|rest| rest.is_empty() || is_word(rest)))
        || verbs.weak.iter().any(|verb| rest(verb).is_some_and(|rest| rest.is_empty() || is_object(rest)))
}

fn option_says_so(flag: &Flag, call: &Call) -> bool {
    let verbs = &PROGRAMS.verbs;
    let parts = parts(flag.name);
    let words: Vec<&str> = parts.iter().map(String::as_str).filter(|part| *part != "force").collect();
    let is_qualified = words.iter().any(|word| verbs.qualifiers.has(word) || verbs.trifles.has(word));
    if is_qualified || call.words[flag.index].ends_with("=false") {
        return false;
    }
    let abbreviates = |word: &str| {
        flag.long && word.len() >= MIN_ABBREVIATION && verbs.strong.iter().any(|verb| verb.starts_with(word))
    };
    match words[..] {
        [word] => verbs.strong.has(word) || abbreviates(word),
        [verb, object, ..] => {
            let is_strong = |word: &&str| verbs.strong.has(word) && *word != "kill";
            (words.iter().any(is_strong) && !verbs.harmless.has(verb))
                || ((is_verb(verb) || verbs.emptying.has(verb)) && verb != "format" && is_object(object))
                || verbs.phrases.matches(flag.name)
        }
        [] => false,
    }
}

fn is_object(word: &str) -> bool {
    let objects = &PROGRAMS.verbs.objects;
    objects.has(word) || word.strip_suffix('s').is_some_and(|one| objects.has(one))
}

/// The leading operands that are neither paths nor text, up to one that is harmless.
fn subcommands<'c>(call: &Call<'c>) -> Vec<&'c str> {
    let (mut found, mut sure) = (Vec::new(), 0);
    for operand in &call.arguments.operands {
        sure += usize::from(!operand.doubtful);
        let is_generator = operand.text.starts_with("make:") || operand.text.starts_with("generate:");
        if sure > MAX_SUBCOMMANDS || is_generator || PROGRAMS.verbs.harmless.has(operand.text) {
            break;
        }
        if !operand.text.contains(['/', '.', ' ', '=', '$', ',']) && (sure == 0 || !operand.doubtful) {
            found.push(operand.text);
        }
        // Its other operands are names of branches and files.
        if call.program == "git" {
            break;
        }
    }
    found
}

/// `db:dropAll` is `db`, `drop` and `all`.
fn parts(word: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut previous = ' ';
    for c in word.chars() {
        if !c.is_alphanumeric() || (c.is_uppercase() && previous.is_lowercase()) {
            parts.push(String::new());
        }
        if let Some(part) = parts.last_mut().filter(|_| c.is_alphanumeric()) {
            part.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
    parts.retain(|part| !part.is_empty());
    parts
}
