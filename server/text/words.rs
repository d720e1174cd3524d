//! The shell's words and names, in text that is not parsed.

use std::borrow::Cow;

/// Quotes `text` as one shell word.
pub fn shell_quote(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@%+,".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
}

/// Whether `c` can be part of a variable's name.
pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_variable_name(text: &str) -> bool {
    !text.is_empty() && leading_name(text) == text
}

/// The variable name that `text` starts with, or nothing.
pub fn leading_name(text: &str) -> &str {
    let length = text.bytes().take_while(|&byte| is_name_char(byte.into())).count();
    &text[..if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { length }]
}

/// Whether `word` occurs in `script`, and not just as part of a longer name.
pub fn has_word(script: &str, word: &str) -> bool {
    script.match_indices(word).any(|(at, _)| {
        !script[..at].ends_with(is_name_char) && !script[at + word.len()..].starts_with(is_name_char)
    })
}

/// A command's name without its folder.
pub fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Whether `word` is one of `list`, which has spaces between its words.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
