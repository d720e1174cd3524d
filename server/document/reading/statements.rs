//! Statements for a database's client, apart from its prompts and replies.

use crate::document::Client;
use crate::document::cues::commands::List;
use crate::document::excerpt::{Excerpt, lines};

pub struct Statements {
    pub text: Excerpt,
    /// They end by leaving the client.
    pub quits: bool,
}

/// `None` unless `body` reads as what one types to `client`.
pub fn statements(body: &Excerpt, client: Client) -> Option<Statements> {
    let is_prompted = body.text.lines().any(|line| prompt_length(line, client).is_some());
    let is_comment = |line: &str| ["--", "#", "//", "/*"].iter().any(|sign| line.starts_with(sign));
    let first = body.text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line))?;
    if !is_prompted && !starts_statement(first, client) {
        return None;
    }
    let (mut text, mut is_open) = (Excerpt::default(), false);
    for (start, line) in lines(&body.text) {
        let prompt = prompt_length(line, client).or_else(|| continuation_length(line).filter(|_| is_open));
        let Some(skipped) = prompt.or((!is_prompted || is_open).then_some(0)) else { continue };
        let typed = line[skipped..].trim();
        if is_quit(typed) {
            return Some(Statements { text, quits: true });
        }
        if !typed.is_empty() || !is_prompted {
            text.copy(body, start + skipped..start + line.len());
            is_open = client.speaks_sql()
                && !typed.contains(';')
                && !typed.contains('\\')
                && !typed.starts_with('.');
        }
    }
    Some(Statements { text, quits: false })
}

pub fn is_typed_to(line: &str, client: Client) -> bool {
    prompt_length(line, client).is_some() || starts_statement(line.trim(), client)
}

pub fn is_last_typed(line: &str, client: Client) -> bool {
    is_quit(line[prompt_length(line, client).unwrap_or(0)..].trim())
}

fn is_quit(typed: &str) -> bool {
    ["\\q", "quit", "exit", ".quit", ".exit", "quit()"]
        .iter()
        .any(|quit| typed.trim_end_matches(';').eq_ignore_ascii_case(quit))
}

fn starts_statement(line: &str, client: Client) -> bool {
    let first = line.split([' ', ';', '(']).next().unwrap_or_default();
    let lower = first.to_ascii_lowercase();
    match client {
        Client::Redis => List::Redis.has(&lower),
        Client::Mongo => ["db.", "rs.", "sh.", "use ", "show "].iter().any(|start| line.starts_with(start)),
        Client::Postgres if line.starts_with('\\') => true,
        Client::Sqlite if first.len() > 2 && first.starts_with('.') && !first.contains('/') => true,
        // `set -e` and `update-grub` are the shell's.
        _ => List::Sql.has(&lower) && (line.contains(';') || first != lower),
    }
}

/// Up to what is typed, after `mysql>`, `app=#`, `MariaDB [app]>` or `127.0.0.1:6379>`.
fn prompt_length(line: &str, client: Client) -> Option<usize> {
    let end = line.bytes().take(60).position(|byte| matches!(byte, b'>' | b'#'))?;
    let (name, rest) = (line[..end].trim_start(), &line[end + 1..]);
    let is_own = match client {
        Client::Postgres => name.trim_end_matches('*').ends_with('=') && !name.contains(' '),
        Client::Mysql => name == "mysql" || name.starts_with("MariaDB") || name.starts_with("MySQL"),
        Client::Sqlite => name == "sqlite",
        Client::Redis | Client::Mongo => {
            line[end..].starts_with('>')
                && !name.contains(['@', '<', '=', '"', '$'])
                && !name.ends_with([' ', '-'])
        }
    };
    let is_bare = name.is_empty() && line[end..].starts_with('>');
    ((is_own || is_bare) && rest.starts_with(char::is_whitespace))
        .then(|| line.len() - rest.trim_start_matches(' ').len())
}

/// `    ->`, `app-#`, `app(#` or `   ...>`.
fn continuation_length(line: &str) -> Option<usize> {
    let (name, rest) = line.trim_start().split_once(' ')?;
    ["->", "-#", "(#", "(>", "...>"].iter().any(|end| name.ends_with(end)).then_some(line.len() - rest.len())
}
