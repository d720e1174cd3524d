//! One-line comments that speak to tools: `[//]: # (host:db1)`, `<!-- expected_similarity=0.8 -->`.

use crate::document::excerpt::span_in;
use crate::text::Span;

pub enum Directive {
    Host(String),
    /// Innovation Engine's threshold, or its quoted regular expression.
    Similarity(String),
    /// A command that only a test harness sees.
    Command(Span),
}

/// `line` is a trimmed slice of `text`.
pub fn directive(text: &str, line: &str) -> Option<Directive> {
    let (key, value) = comment_text(line)?.split_once([':', '='])?;
    let value = value.trim();
    match key.trim() {
        _ if value.is_empty() => None,
        "host" | "Host" if !value.contains(' ') || value.contains(',') => {
            Some(Directive::Host(value.to_owned()))
        }
        "expected_similarity" => Some(Directive::Similarity(value.to_owned())),
        "command" => Some(Directive::Command(span_in(text, value))),
        _ => None,
    }
}

fn comment_text(line: &str) -> Option<&str> {
    if let Some(rest) = line.strip_prefix("<!--") {
        return rest.strip_suffix("-->");
    }
    let (_, target) = line.strip_prefix('[')?.split_once("]:")?;
    let title = target.trim_start().strip_prefix('#').or_else(|| target.trim_start().strip_prefix("<>"))?;
    title.trim_start().strip_prefix(['(', '"'])?.strip_suffix([')', '"'])
}
