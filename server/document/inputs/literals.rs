//! Writes a value into a string literal of Python, JavaScript or Ruby.

use crate::text::program;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpreter {
    Python,
    Node,
    Ruby,
    Unknown,
}

/// The string literal that some code ends inside.
#[derive(Debug, Clone)]
pub struct Literal {
    quote: String,
    /// Python's `r`, `f` and `b`.
    prefix: String,
}

impl Interpreter {
    pub fn of(command: &str) -> Self {
        let known = command.split_whitespace().map(program).find_map(|name| match name {
            "node" | "deno" | "bun" => Some(Self::Node),
            "ruby" => Some(Self::Ruby),
            _ => name.starts_with("python").then_some(Self::Python),
        });
        known.unwrap_or(Self::Unknown)
    }
}

pub fn open_string(code: &str) -> Option<Literal> {
    let mut rest = code;
    loop {
        let at = rest.find(['"', '\'', '`', '#', '/'])?;
        let (before, from) = rest.split_at(at);
        if from.starts_with(['#', '/']) {
            let is_comment = from.starts_with('#') || from.starts_with("//");
            rest = &from[if is_comment { from.find('\n')? } else { 1 }..];
            continue;
        }
        let quote = &from[..if from.starts_with("\"\"\"") || from.starts_with("'''") { 3 } else { 1 }];
        let Some(after) = after_string(&from[quote.len()..], quote) else {
            let prefix = &before[before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
            return Some(Literal {
                quote: quote.to_owned(),
                prefix: if prefix.len() <= 2 { prefix.to_lowercase() } else { String::new() },
            });
        };
        rest = after;
    }
}

fn after_string<'a>(mut rest: &'a str, quote: &str) -> Option<&'a str> {
    loop {
        if let Some(after) = rest
            .strip_prefix(quote)
            .or_else(|| rest.strip_prefix('\n').filter(|_| matches!(quote, "'" | "\"")))
        {
            return Some(after);
        }
        let mut chars = rest.chars();
        if chars.next()? == '\\' {
            chars.next();
        }
        rest = chars.as_str();
    }
}

impl Literal {
    /// `None` if this kind of string cannot hold the value.
    pub fn escape(&self, value: &str, interpreter: Interpreter) -> Option<String> {
        let is_special =
            |c: char| matches!(c, '\\' | '"' | '\'' | '`' | '$' | '#' | '@' | '{' | '}') || c.is_control();
        let is_opaque =
            interpreter == Interpreter::Unknown || (interpreter == Interpreter::Ruby && self.quote == "`");
        if is_opaque && !value.chars().all(|c| c.is_alphanumeric() || "_-./:".contains(c))
            || (self.prefix.contains('r') && value.contains(is_special))
        {
            return None;
        }
        let is_verbatim = interpreter == Interpreter::Ruby && self.quote == "'";
        let mut text = String::new();
        for c in value.chars() {
            match c {
                '\n' if !is_verbatim => text.push_str("\\n"),
                '\r' if !is_verbatim => text.push_str("\\r"),
                '{' | '}' if self.prefix.contains('f') => text.extend([c, c]),
                '#' if interpreter == Interpreter::Ruby && !is_verbatim => text.push_str("\\#"),
                '$' if self.quote == "`" => text.push_str("\\$"),
                _ if c == '\\' || self.quote.starts_with(c) => text.extend(['\\', c]),
                _ => text.push(c),
            }
        }
        Some(text)
    }

    /// Closes the string, adds the value of an environment variable, and opens it again.
    pub fn splice(&self, variable: &str, interpreter: Interpreter) -> Option<String> {
        let Self { quote, prefix } = self;
        let value = match interpreter {
            Interpreter::Python if !prefix.contains('b') => format!("__import__('os').environ['{variable}']"),
            Interpreter::Node => format!("process.env.{variable}"),
            Interpreter::Ruby if quote != "`" => format!("ENV['{variable}']"),
            _ => return None,
        };
        Some(format!("{quote} + {value} + {prefix}{quote}"))
    }
}
