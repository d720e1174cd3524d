//! Decides whether a candidate's output may go to the model. It may not if it could hold a file that nobody named.

use std::path::Path;

use super::problem::Problem;
use crate::syntax::{Part, RedirectKind, Word, parse};
use crate::text::{is_listed, program};

/// These read only their input, and the files that their words name.
const FILTERS: &str = "awk gawk mawk sed grep egrep fgrep sort uniq cut tr head tail wc paste join comm cat tac rev nl fold \
    fmt column expand unexpand seq yes echo printf bc dc expr factor jq shuf base64 od xxd iconv nkf date cal numfmt \
    md5sum sha1sum sha256sum tee true false test [ read ls";
/// With these, a filter's own program can open files or start commands.
const ESCAPES: [&str; 5] = ["getline", "system", "ARGV", "--files0-from", "--rec"];

/// Allows only what it can follow: filters whose words are written out, and name no other file.
pub fn may_show_output(command: &str, problem: &Problem, folder: &Path, is_confined: bool) -> bool {
    let script = parse(command);
    let unnamed: Vec<String> = (std::fs::read_dir(folder).into_iter().flatten().flatten())
        .filter(|entry| entry.path().is_dir() || !problem.names(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let names_another = |text: &str| {
        let is_outside = |piece: &str| {
            let is_path = piece.starts_with(['/', '~']) || piece.starts_with("../");
            is_path
                && !piece.starts_with("/dev/")
                && !problem.names(piece)
                && (piece.starts_with('~') || folder.join(piece).is_file())
        };
        text.split(|c: char| c.is_whitespace() || "\"'=<>;(){}".contains(c)).any(is_outside)
            || unnamed.iter().any(|name| mentions(text, name))
    };
    if names_another(command) {
        return false;
    }
    let is_written_out = |word: &Word| {
        let is_pattern = |part: &Part| matches!(part, Part::Text { text, quoted: false } if text.contains(['*', '?', '[', '{']));
        word.literal()
            .is_some_and(|text| !names_another(&text) && (text == "[" || !word.parts.iter().any(is_pattern)))
    };
    let mut reads_only_those = script.gaps.is_empty() && !ESCAPES.iter().any(|word| command.contains(word));
    script.visit(&mut |statement| {
        let mut read = statement.redirects.iter().filter(|redirect| redirect.kind == RedirectKind::Read);
        reads_only_those &= read.all(|redirect| is_written_out(&redirect.target));
    });
    let is_filter = |words: &[Word]| {
        let texts: Vec<String> = words.iter().filter_map(Word::literal).collect();
        let Some(name) = texts.first().map(|name| program(name)) else { return words.is_empty() };
        let is_recursive = |flag: &String| {
            flag.starts_with('-') && !flag.starts_with("--") && flag.contains(['r', 'R', 'd'])
        };
        is_listed(FILTERS, name)
            && !(name.ends_with("grep") && texts.iter().any(is_recursive))
            && (is_listed("echo printf seq expr test [", name) || words.iter().all(is_written_out))
    };
    // With nothing to find in a sandbox, any program will do.
    (is_confined && unnamed.is_empty())
        || (reads_only_those && script.commands().iter().all(|(_, command)| is_filter(&command.words)))
}

/// Whether `name` is in `text`, and not only as a part of a longer name.
pub fn mentions(text: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    text.match_indices(name).any(|(at, _)| {
        let after = &text[at + name.len()..];
        !text[..at].ends_with(is_in_name) && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_name)
    })
}
