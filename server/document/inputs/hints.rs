//! Placeholders that bash would accept as they are: `[port number]`, `${your-name}`, `YourHost`, `10.0.X.X`.

use super::placeholders::{MAX_NAME_BYTES, Placeholder};
use crate::syntax::scan::Quoting;
use crate::text::{Span, is_name_char};

/// `[port number]` and `[PROJECT_ID]`, but no glob, subscript, section of a file or tag in a message.
pub fn bracketed(script: &str, at: usize, quoting: Quoting) -> Option<Placeholder> {
    let (name, span) = enclosed(script, at, "[", ']')?;
    let (before, after) = (&script[..at], &script[span.end..]);
    let words = words_of(name)?;
    let is_phrase = words.len() > 1 || !name.is_ascii();
    let is_optional_operand =
        words.last().is_some_and(|word| is_one_of(word, "options flags args arguments opts"));
    let is_whole_string = ["\"", "'"].iter().any(|quote| before.ends_with(quote) && after.starts_with(quote));
    let is_hint = match quoting {
        Quoting::Bare => !is_optional_operand,
        Quoting::Single | Quoting::Double if is_whole_string => {
            before[..at - 1].ends_with('=') || addresses_reader(&words) || names_a_value(&words)
        }
        Quoting::Single | Quoting::Double | Quoting::Heredoc | Quoting::QuotedHeredoc => {
            name.contains(' ')
                && (addresses_reader(&words)
                    || (names_a_value(&words) && before.ends_with(['=', '/', '@', ':'])))
        }
        _ => false,
    };
    let is_subscript = before.ends_with(|c| is_name_char(c) || "[]$".contains(c));
    (is_phrase && is_hint && !is_subscript).then(|| Placeholder::new(name, span))
}

/// `${your-name}`, which bash reads as `$your` with a default, and `{your-name}`.
pub fn braced(script: &str, at: usize, quoting: Quoting) -> Option<Placeholder> {
    let is_expansion = script[at..].starts_with('$');
    let (name, span) = enclosed(script, at, if is_expansion { "${" } else { "{" }, '}')?;
    let words = words_of(name)?;
    let is_yours = words.len() > 1 && addresses_reader(&words);
    let is_hint = match is_expansion {
        true if name.chars().all(is_name_char) => false,
        // Elsewhere it belongs to some other program's templates.
        true if matches!(quoting, Quoting::Bare | Quoting::Double | Quoting::Heredoc) => {
            let is_default = words[0].contains(char::is_uppercase) || !names_a_value(&words);
            let is_invalid = !name.trim_start_matches(is_name_char).starts_with('-');
            is_yours || is_invalid || !is_default
        }
        true => is_yours,
        false => is_yours && quoting == Quoting::Bare && !script[..at].ends_with(['$', '{']),
    };
    is_hint.then(|| Placeholder::new(name, span))
}

/// `YourHost`, `yourname` or `yourdomain.com`, which starts with `word`.
pub fn run_together(script: &str, word: &Span) -> Option<Span> {
    let text = &script[word.clone()];
    let rest = text.get(..4).filter(|start| start.eq_ignore_ascii_case("your")).map(|_| &text[4..])?;
    let first = rest.split(['-', '_']).next()?;
    if first.len() < 2 || is_one_of(first, "self selves re kit ls") {
        return None;
    }
    let domain = script[word.end..].strip_prefix('.').map(crate::text::leading_name);
    let domain = domain.filter(|end| is_one_of(end, "com org net io tld"));
    Some(word.start..word.end + domain.map_or(0, |end| end.len() + 1))
}

/// An IPv4 address with parts crossed out, from `at`.
pub fn address(script: &str, at: usize) -> Option<Span> {
    let is_part = |byte: &u8| byte.is_ascii_digit() || b"xyzXYZ.".contains(byte);
    let length = script.as_bytes()[at..].iter().take(17).take_while(|byte| is_part(byte)).count();
    let text = script[at..at + length].trim_end_matches('.');
    let is_address = text.contains(['x', 'X'])
        && text.split('.').count() == 4
        && text.split('.').all(|part| (1..=3).contains(&part.len()));
    let span = at..at + text.len();
    (is_address && !script[..at].ends_with('.') && !script[span.end..].starts_with(is_name_char))
        .then_some(span)
}

fn enclosed<'a>(script: &'a str, at: usize, open: &str, close: char) -> Option<(&'a str, Span)> {
    let rest = script[at..].strip_prefix(open)?;
    let length = rest[..rest.floor_char_boundary(MAX_NAME_BYTES)].find(close)?;
    Some((&rest[..length], at..at + open.len() + length + 1))
}

/// Its words, if it is nothing else. A range such as `a-z` is not.
fn words_of(name: &str) -> Option<Vec<&str>> {
    let words: Vec<&str> = name.split([' ', '-', '_']).collect();
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    let is_long = |word: &str| word.chars().count() > 1;
    let is_range = name.contains('-') && !words.iter().all(|word| is_long(word));
    (words.iter().all(is_word) && name.starts_with(char::is_alphabetic) && is_long(words[0]) && !is_range)
        .then_some(words)
}

fn addresses_reader(words: &[&str]) -> bool {
    is_one_of(words[0], "your insert enter paste replace")
        || words.last().is_some_and(|word| is_one_of(word, "here"))
}

fn names_a_value(words: &[&str]) -> bool {
    const NOUNS: &str = "name id ip address number key token password secret path url host hostname port domain \
                         email username version region";
    words.len() > 1 && words.last().is_some_and(|word| is_one_of(word, NOUNS))
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}
