//! Code blocks written in HTML: `<pre>` and `<pre><code class="language-sh">`.

use super::CodeBlock;
use super::tags::value_of;
use crate::document::excerpt::{Excerpt, span_in};
use crate::document::step::Form;
use crate::text::Span;

/// No tag or entity that is looked for is longer than this.
const MAX_MARKUP_BYTES: usize = 400;

pub fn within(html: &Excerpt) -> Vec<CodeBlock> {
    let mut blocks = Vec::new();
    let mut from = 0;
    while let Some(start) = html.text[from..].find("<pre").map(|at| from + at)
        && let Some(end) = html.text[start..].find("</pre>").map(|at| start + at)
    {
        from = end + "</pre>".len();
        let span = html.map.span(start..from);
        let language = language(&html.text[start..end]).map(|name| html.map.span(span_in(&html.text, name)));
        let info = language.unwrap_or(span.start..span.start);
        let body = content(html, start..end);
        blocks.push(CodeBlock { span, form: Form::Html, info, body, ..CodeBlock::default() });
    }
    blocks
}

fn language(element: &str) -> Option<&str> {
    element.split('>').take(2).filter(|tag| tag.trim_start().starts_with('<')).find_map(|tag| {
        let classes = value_of(tag, "class").unwrap_or_default().split(' ');
        let mut named =
            classes.filter_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")));
        named.next().or_else(|| value_of(tag, "lang"))
    })
}

/// The text as a browser shows it.
fn content(html: &Excerpt, span: Span) -> Excerpt {
    let mut body = Excerpt::default();
    let mut at = span.start;
    while let Some(next) = html.text[at..span.end].chars().next() {
        let rest = &html.text[at..span.end];
        let rest = &rest[..rest.floor_char_boundary(MAX_MARKUP_BYTES)];
        let (length, shown) = tag(rest).or_else(|| entity(rest)).unwrap_or((next.len_utf8(), Some(next)));
        if let Some(shown) = shown.filter(|shown| *shown != '\n' || !body.text.is_empty()) {
            body.push(shown.encode_utf8(&mut [0; 4]), html.map.source(at));
        }
        at += length;
    }
    body.truncate(body.text.trim_end().len());
    body
}

/// Any other tag is kept, since it is more likely a placeholder that nobody escaped.
fn tag(text: &str) -> Option<(usize, Option<char>)> {
    let (inside, _) = text.strip_prefix('<')?.split_once('>')?;
    match inside.trim_matches('/').split(' ').next()? {
        "br" => Some((inside.len() + 2, Some('\n'))),
        "pre" | "code" | "span" | "b" | "i" | "em" | "strong" | "kbd" | "samp" | "a" => {
            Some((inside.len() + 2, None))
        }
        _ => None,
    }
}

fn entity(text: &str) -> Option<(usize, Option<char>)> {
    let (name, _) = text.strip_prefix('&')?.split_once(';')?;
    let shown = match name {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => ' ',
        _ => {
            let number = name.strip_prefix('#')?;
            let code =
                number.strip_prefix(['x', 'X']).map_or(number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?).filter(char::is_ascii_graphic)?
        }
    };
    Some((name.len() + 2, Some(shown)))
}
