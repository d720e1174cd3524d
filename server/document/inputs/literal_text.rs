//! Writes a value into a step that is no code for bash: a file's contents, or statements for a client.

use crate::document::{Client, Role};
use crate::text::backslashed;

/// `before` is the step's text up to the placeholder. `None` if the value could change what a statement means.
pub fn write(value: &str, before: &str, role: &Role) -> Option<String> {
    let Role::Statement(statement) = role else { return Some(value.to_owned()) };
    let has_backslashes = !matches!(statement.client, Client::Postgres | Client::Sqlite);
    let is_plain = |c: char| {
        c.is_alphanumeric() || "_.".contains(c) || (!statement.client.speaks_sql() && "-:@/".contains(c))
    };
    match open_quote(before, has_backslashes) {
        _ if value.contains('\n') => None,
        None => value.chars().all(is_plain).then(|| value.to_owned()),
        Some(quote) if !statement.client.speaks_sql() => Some(backslashed(value, &format!("\\{quote}"))),
        // Whether MySQL takes a backslash for an escape depends on its mode.
        Some(_) if has_backslashes && value.contains('\\') => None,
        Some(quote) => Some(value.replace(quote, &format!("{quote}{quote}"))),
    }
}

fn open_quote(text: &str, has_backslashes: bool) -> Option<char> {
    let (mut open, mut chars) = (None, text.chars().peekable());
    while let Some(c) = chars.next() {
        match (open, c) {
            (None, '-') if chars.peek() == Some(&'-') => drop(chars.find(|&c| c == '\n')),
            (None, '\'' | '"' | '`') => open = Some(c),
            (Some(_), '\\') if has_backslashes => drop(chars.next()),
            (Some(quote), _) if quote == c => open = None,
            _ => {}
        }
    }
    open
}
