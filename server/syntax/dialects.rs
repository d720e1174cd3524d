//! Which shell a script needs, and whether it starts its own shell afresh.

use super::{GapKind, Kind, Part, Word, parse};
use crate::text::program;

/// Builtins and standard functions that bash lacks.
const ZSH_COMMANDS: &str = "add-zsh-hook autoload bindkey compdef compinit emulate noglob print rehash repeat setopt \
    unfunction unsetopt vared whence zcompile zle zmodload zmv zparseopts zstyle";
/// Variables that zsh sets and bash does not.
const ZSH_VARIABLES: [&str; 5] = ["ZSH_VERSION", "fpath", "path", "pipestatus", "functions"];
const SHELLS: [&str; 7] = ["bash", "sh", "zsh", "dash", "ksh", "fish", "$"];

/// Whether a script that was written for zsh would fail in bash, or mean something else there.
pub fn needs_zsh(source: &str) -> bool {
    let script = parse(source);
    let (mut arrays, mut needs) = (Vec::new(), script.gaps.iter().any(|gap| gap.kind == GapKind::Syntax));
    let mut assigned: Vec<&str> = Vec::new();
    script.visit(&mut |statement| {
        let words: Vec<&Word> = match &statement.kind {
            Kind::Command(command) => {
                let name = command.words.first().and_then(Word::literal).unwrap_or_default();
                needs |= ZSH_COMMANDS.split_whitespace().any(|command| command == name);
                for assignment in &command.assignments {
                    let is_array =
                        source.get(assignment.value.span.clone()).is_some_and(|text| text.starts_with('('));
                    needs |= is_array && ZSH_VARIABLES.contains(&assignment.name.as_str());
                    arrays.extend(is_array.then_some(assignment.name.as_str()));
                    assigned.push(&assignment.name);
                }
                command.assignments.iter().map(|each| &each.value).chain(&command.words).collect()
            }
            Kind::For { variable, words, .. } => {
                assigned.push(variable);
                words.iter().collect()
            }
            Kind::Expansion(word) => vec![word],
            _ => Vec::new(),
        };
        // In zsh an array's name stands for all of it, and its first element is number 1.
        let is_zshs = |name: &str| {
            arrays.contains(&name) || (ZSH_VARIABLES.contains(&name) && !assigned.contains(&name))
        };
        needs |= words.iter().flat_map(|word| &word.parts).any(|part| match part {
            Part::Variable { name, span, .. } => {
                is_zshs(name) && !source.get(span.clone()).is_some_and(|text| text.contains(['@', '*']))
            }
            Part::Computed(inner) => match inner.first() {
                Some(Part::Text { text, .. }) => {
                    let is_index = |(name, _): (&str, &str)| is_zshs(name) && !text.contains(['@', '*']);
                    has_zsh_modifier(text) || text.split_once('[').is_some_and(is_index)
                }
                _ => false,
            },
            Part::Text { text, quoted } => !quoted && (text.contains("**/") || has_glob_qualifier(text)),
            Part::Substitution { .. } => false,
        });
    });
    needs || ["${(", "${=", "${~"].iter().any(|flag| source.contains(flag))
}

/// Whether a script ends by replacing its shell with a new one, as `exec $SHELL` does.
pub fn restarts_shell(source: &str) -> bool {
    if !source.contains("exec") {
        return false;
    }
    let script = parse(source);
    let last = script.statements.last().map(|last| last.links().and_then(<[_]>::last).unwrap_or(last));
    let Some(last) = last.filter(|last| last.redirects.is_empty() && !last.background) else { return false };
    let Some(command) = last.command() else { return false };
    let words = command.texts();
    let mut operands =
        words.iter().enumerate().filter(|(_, word)| !matches!(word.as_str(), "-l" | "-i" | "--login"));
    let (Some((_, exec)), Some((at, shell)), None) = (operands.next(), operands.next(), operands.next())
    else {
        return false;
    };
    let names_a_shell = |part: &Part| match part {
        Part::Variable { name, .. } => matches!(name.as_str(), "SHELL" | "BASH" | "0"),
        other => matches!(other, Part::Text { .. }),
    };
    exec == "exec" && SHELLS.contains(&program(shell)) && command.words[at].parts.iter().all(names_a_shell)
}

/// `${file:h}`. Bash would read the letter as an offset.
fn has_zsh_modifier(expansion: &str) -> bool {
    let mut modifiers = expansion.split(':').skip(1).peekable();
    modifiers.peek().is_some()
        && modifiers.all(|letter| matches!(letter, "h" | "t" | "r" | "e" | "a" | "A" | "l" | "u"))
}

/// `*(.)` and `*.log(N)`.
fn has_glob_qualifier(word: &str) -> bool {
    word.contains('*') && word.ends_with(')') && word.contains('(')
}
