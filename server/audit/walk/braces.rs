//! Brace expansion.

/// Marks where a piece of a word that braces cannot affect was taken out. Its number follows, then the mark again.
pub const HOLE: char = '\0';
const MAX_BRACE_WORDS: usize = 4096;
const MAX_BRACE_BYTES: usize = 1 << 20;
/// Finding that a word is past the limits takes as much work as expanding a large one.
pub const COST_OF_GIVING_UP: usize = MAX_BRACE_BYTES / 2;

/// `None` past the limits. A range of numbers gives only its ends, which is all that any rule needs.
pub fn expand(word: &str) -> Option<Vec<String>> {
    let (mut pending, mut done, mut bytes) = (vec![word.to_owned()], Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let Some((open, close, choices)) = innermost_list(&word) else {
            done.push(word);
            continue;
        };
        bytes += word.len() * choices.len();
        if bytes > MAX_BRACE_BYTES || pending.len() + done.len() + choices.len() > MAX_BRACE_WORDS {
            return None;
        }
        pending
            .extend(choices.iter().rev().map(|choice| [&word[..open], choice, &word[close + 1..]].concat()));
    }
    Some(done)
}

/// Working outwards repeats some words, which does no harm.
fn innermost_list(word: &str) -> Option<(usize, usize, Vec<String>)> {
    let mut open = None;
    for (at, byte) in word.bytes().enumerate() {
        if byte == b'{' {
            open = Some(at);
        } else if let Some(open) = open.take_if(|_| byte == b'}')
            && let Some(choices) = choices(&word[open + 1..at])
        {
            return Some((open, at, choices));
        }
    }
    None
}

fn choices(inside: &str) -> Option<Vec<String>> {
    if inside.contains(',') {
        return Some(inside.split(',').map(str::to_owned).collect());
    }
    let mut ends = inside.split("..");
    match (ends.next()?, ends.next()?) {
        (from, to) if from.parse::<i64>().is_ok() && to.parse::<i64>().is_ok() => {
            Some(vec![from.into(), to.into()])
        }
        (from, to) => {
            let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic);
            let (from, to) = (letter(from)?, letter(to)?);
            Some((from.min(to)..=from.max(to)).map(String::from).collect())
        }
    }
}
