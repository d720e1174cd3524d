//! Converts a web page to Markdown, keeping its code blocks and their languages.

use std::collections::HashMap;

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::{Node, NodeType};
use htmd::{Element, HtmlToMarkdown};

use crate::text::fenced;

/// The converter recurses once for each level.
const MAX_DEPTH: usize = 200;
/// The parser's time grows with the square of this, so it is estimated before parsing.
const MAX_OPEN_TAGS: usize = 2000;
const CONTAINERS: [&str; 12] =
    ["div", "span", "section", "article", "blockquote", "ul", "ol", "dl", "table", "b", "i", "font"];
const NOT_CONTENT: [&str; 11] =
    ["head", "script", "style", "nav", "footer", "noscript", "template", "svg", "img", "button", "iframe"];
/// How highlighters name a language in a class, the most specific first.
const LANGUAGE_PREFIXES: [&str; 4] = ["language-", "lang-", "highlight-source-", "highlight-"];

pub fn to_markdown(html: &str) -> Result<String, String> {
    let too_deep = || format!("its HTML is nested more than {MAX_DEPTH} deep. Save the part you need.");
    if most_open_containers(html) > MAX_OPEN_TAGS {
        return Err(too_deep());
    }
    let converter = HtmlToMarkdown::builder()
        .skip_tags(NOT_CONTENT.to_vec())
        .add_handler(vec!["pre"], code_block)
        .build();
    let unreadable = |error| format!("its HTML cannot be read ({error}).");
    let tree = converter.html_to_tree(html).map_err(unreadable)?;
    if is_too_deep(tree.root()) {
        return Err(too_deep());
    }
    Ok(converter.convert(&tree).map_err(unreadable)? + "\n")
}

fn most_open_containers(html: &str) -> usize {
    let mut open: HashMap<&str, usize> = HashMap::new();
    let mut most = 0;
    for tag in html.split('<').skip(1) {
        let name = tag.trim_start_matches('/').split([' ', '\n', '>']).next().unwrap_or_default();
        if let Some(name) = CONTAINERS.iter().find(|known| known.eq_ignore_ascii_case(name)) {
            let count = open.entry(name).or_default();
            *count = if tag.starts_with('/') { count.saturating_sub(1) } else { *count + 1 };
            most = most.max(*count);
        }
    }
    most
}

fn is_too_deep(root: Node<'_>) -> bool {
    let mut pending = vec![(root, 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return true;
        }
        pending.extend(children(&node).map(|child| (child, depth + 1)));
    }
    false
}

/// htmd fences only `<pre><code>`, and knows only `language-` classes.
fn code_block(_: &dyn Handlers, pre: &Element) -> Option<HandlerResult> {
    let mut code = String::new();
    collect_code(pre.node, &mut code);
    let inner = pre.node.find(|node| node.tag_name() == Some("code"));
    let wrappers = std::iter::successors(pre.node.parent(), Node::parent).take(2);
    let language = (inner.as_ref().and_then(language_of))
        .or_else(|| language_of(pre.node))
        .or_else(|| wrappers.into_iter().find_map(|wrapper| language_of(&wrapper)));
    let block = fenced(&language.unwrap_or_default(), code.trim_matches('\n'));
    Some(format!("\n\n{block}\n").into())
}

fn collect_code(node: &Node<'_>, code: &mut String) {
    for child in children(node) {
        match child.tag_name() {
            None if child.node_type() == NodeType::Text => {
                // Pages indent with no-break spaces, which a shell takes for letters.
                code.push_str(&child.text().as_deref().unwrap_or_default().replace('\u{a0}', " "));
            }
            Some("br") => code.push('\n'),
            Some(tag) if !NOT_CONTENT.contains(&tag) && !is_decoration(&child) => {
                collect_code(&child, code);
                if tag == "div" && !code.ends_with('\n') {
                    code.push('\n');
                }
            }
            _ => {}
        }
    }
}

/// Line numbers, and text that a reader of the page would not see.
fn is_decoration(node: &Node<'_>) -> bool {
    let has = |name, test: fn(&str) -> bool| node.attr(name).is_some_and(|value| test(&value));
    has("hidden", |_| true)
        || has("style", |style| style.replace(' ', "").contains("display:none"))
        || has("class", |class| class.split(' ').any(|name| ["linenos", "lineno", "ln"].contains(&name)))
}

fn language_of(node: &Node<'_>) -> Option<String> {
    let classes = node.attr("class").as_deref().unwrap_or_default().to_owned();
    let in_class = LANGUAGE_PREFIXES
        .iter()
        .find_map(|prefix| classes.split_whitespace().find_map(|class| class.strip_prefix(prefix)));
    let in_data = ["data-lang", "data-language"].iter().find_map(|name| Some(node.attr(name)?.to_string()));
    let is_name = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "+-_".contains(c));
    in_data.or(in_class.map(str::to_owned)).filter(is_name)
}

fn children<'a>(node: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    std::iter::successors(node.first_child(), Node::next_sibling)
}
