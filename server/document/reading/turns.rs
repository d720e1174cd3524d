//! The commands of a script after which the next line would not simply follow in the same shell.

use super::Commands;
use super::shells::{client_of, opened_by};
use crate::document::cues::commands::{Kind, unwrapped};
use crate::document::cues::is_file_name;
use crate::document::{Client, ShellKind};
use crate::syntax::scan::{Quoting, Scan, unquote, whole_commands};
use crate::text::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Turn {
    /// With the name of the host, user or container.
    Opens(ShellKind, String),
    Client(Client),
    Exits,
    Editor {
        path: Option<String>,
        sudo: bool,
    },
    Serves {
        follows_log: bool,
    },
}

/// Each with its whole lines of the script. One inside a compound command does not count.
pub fn turns(commands: &Commands) -> Vec<(Span, Turn)> {
    let script = &commands.script.text;
    // A placeholder reads as a redirection, and so hides a word.
    if !script.contains('<') && commands.words().all(|words| turn(&words).is_none()) {
        return Vec::new();
    }
    let masked = without_placeholders(script);
    let of_lines = |span: Span| {
        let (text, scan) = (&masked[span.clone()], Scan::of(&masked[span.clone()]));
        let last = scan.commands.last().filter(|_| scan.is_complete())?;
        let (start, end) = (last[0].start, last[last.len() - 1].end);
        let has_bare = |from: usize, signs: &[u8]| {
            (from..text.len())
                .any(|at| signs.contains(&text.as_bytes()[at]) && scan.marks[at] == Quoting::Bare)
        };
        let is_nested = text[end..]
            .split('#')
            .next()
            .is_some_and(|rest| rest.contains([';', ')', '}']) || rest.contains("\n\n"))
            || text[end..].trim().lines().count() > 1
            || matches!(text[end..].trim(), "fi" | "done" | "esac");
        let words: Vec<&str> =
            last.iter().map(|word| &script[span.start + word.start..span.start + word.end]).collect();
        let is_fed = text[..start].trim_end().ends_with('|') || has_bare(start, b"<");
        let turn =
            turn(&words).filter(|_| !is_nested && !is_fed && !text[end..].trim_end().ends_with('&'))?;
        // `test -f x || exit` is no way out of a shell that the guide opened.
        (turn != Turn::Exits || scan.commands.len() == 1).then_some((span, turn))
    };
    whole_commands(&masked).into_iter().filter_map(of_lines).collect()
}

fn turn(words: &[&str]) -> Option<Turn> {
    if matches!(words, ["exit" | "logout"]) {
        return Some(Turn::Exits);
    }
    let opened = || opened_by(words).map(|(kind, name)| Turn::Opens(kind, name));
    client_of(words).map(Turn::Client).or_else(opened).or_else(|| match Kind::of(words)? {
        Kind::Server => Some(Turn::Serves { follows_log: false }),
        Kind::Follower => Some(Turn::Serves { follows_log: true }),
        Kind::Editor => {
            let operand = unwrapped(words)[1..].iter().rfind(|word| !word.starts_with(['-', '+']));
            let path =
                operand.map(|word| unquote(word)).filter(|path| is_file_name(path) || path.contains('/'));
            Some(Turn::Editor { path, sudo: matches!(words[0], "sudo" | "doas" | "sudoedit") })
        }
        Kind::Environment | Kind::Client(_) | Kind::Silent | Kind::Brief | Kind::Foreign => None,
    })
}

/// With each `<a name>` turned into a plain word of the same length.
fn without_placeholders(script: &str) -> String {
    let mut masked = script.to_owned();
    for (start, _) in script.match_indices('<') {
        let rest = &script[start + 1..];
        let length = rest.bytes().take(80).position(|byte| b"<>\n'\"".contains(&byte));
        if let Some(length) = length.filter(|length| rest[*length..].starts_with('>'))
            && rest.starts_with(char::is_alphabetic)
            && !rest[..length].ends_with(' ')
        {
            masked.replace_range(start..start + length + 2, &"_".repeat(length + 2));
        }
    }
    masked
}
