//! A line that opens or closes a component: `<TabItem>`, `{{< tab >}}`, `{% tab %}`.

pub struct Tag<'a> {
    pub name: &'a str,
    pub closes: bool,
    /// It needs no closing tag, or has it on the same line.
    pub is_whole: bool,
    pub is_html: bool,
    renders_markdown: bool,
    arguments: &'a str,
}

impl<'a> Tag<'a> {
    /// `line` is trimmed.
    pub fn parse(line: &'a str) -> Option<Self> {
        const BRACKETS: [(&str, &str); 4] = [("{{<", ">}}"), ("{{%", "%}}"), ("{%", "%}"), ("<", ">")];
        let (open, inside) = BRACKETS
            .iter()
            .find_map(|(open, close)| Some((*open, line.strip_prefix(open)?.strip_suffix(close)?)))?;
        let inside = inside.trim_matches([' ', '-']);
        let closed = inside.strip_prefix('/').or_else(|| inside.strip_prefix("end").filter(|_| open == "{%"));
        let named = closed.unwrap_or(inside).trim_start();
        let length =
            named.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).unwrap_or(named.len());
        let (name, arguments) = named.split_at(length);
        let is_whole = arguments.ends_with('/') || arguments.contains("</") || arguments.contains("{{< /");
        (!name.is_empty()).then_some(Self {
            name,
            closes: closed.is_some(),
            is_whole,
            is_html: open == "<",
            renders_markdown: open == "{{%",
            arguments,
        })
    }

    /// MDX components and disclosures hold Markdown even with no blank line after them.
    pub fn holds_markdown(&self) -> bool {
        !self.is_html
            || matches!(self.name, "details" | "summary")
            || (self.name.starts_with(char::is_uppercase) && self.name.contains(char::is_lowercase))
    }

    pub fn hides(&self) -> bool {
        let style = value_of(self.arguments, "style").unwrap_or_default().replace(' ', "");
        matches!(self.name, "comment" | "template" | "script" | "style")
            || style.contains("display:none")
            || (self.is_html && self.arguments.split_whitespace().any(|word| word == "hidden"))
    }

    pub fn tab_label(&self) -> Option<&'a str> {
        if !["tab", "tabitem", "tabs.tab", "tab-item", "tabpanel"].iter().any(|name| self.is(name)) {
            return None;
        }
        let keys = ["label", "title", "name", "header", "heading", "tabName", "value"];
        keys.iter().find_map(|key| value_of(self.arguments, key)).or_else(|| self.first_argument())
    }

    /// The text of `<summary>`, or the name that a site generator shows above a block.
    pub fn caption(&self) -> Option<&'a str> {
        let enclosed = |end: &str| Some(self.arguments.split_once(end)?.0.split_once('>')?.1);
        let caption = match self.name {
            "details" | "summary" => {
                enclosed("</summary").map(|text| text.rsplit("<summary>").next().unwrap_or(text))
            }
            "filename" => self.arguments.split_once("%}")?.1.split("{%").next(),
            "code" => value_of(self.arguments, "title"),
            _ => None,
        };
        caption.map(str::trim).filter(|caption| !caption.is_empty())
    }

    pub fn groups_fences(&self) -> bool {
        self.is("codegroup") || self.is("code-group")
    }

    /// The language, which may be empty, if what this tag encloses is code.
    pub fn code_language(&self) -> Option<&'a str> {
        const CODE: [&str; 7] =
            ["highlight", "codeFromInline", "code", "code-block", "codeblock", "text", "terminal"];
        if self.is_html || self.is_whole || (self.renders_markdown && self.name == "tab") {
            return None;
        }
        let tab_language = || {
            value_of(self.arguments, "lang")
                .filter(|_| self.name == "tab" && value_of(self.arguments, "text") != Some("true"))
        };
        value_of(self.arguments, "codelang").or_else(tab_language).or_else(|| {
            CODE.contains(&self.name).then_some(())?;
            let named = ["lang", "language", "syntax"].iter().find_map(|key| value_of(self.arguments, key));
            Some(named.or_else(|| self.first_argument()).unwrap_or(&self.arguments[..0]))
        })
    }

    fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    fn first_argument(&self) -> Option<&'a str> {
        Some(leading_value(self.arguments.trim_start()))
            .filter(|value| !value.is_empty() && !value.contains('='))
    }
}

/// The value of ` key="value"` among `arguments`.
pub fn value_of<'a>(arguments: &'a str, key: &str) -> Option<&'a str> {
    arguments.match_indices(key).find_map(|(at, _)| {
        let value = arguments[at + key.len()..].strip_prefix('=')?;
        arguments[..at].ends_with(char::is_whitespace).then(|| leading_value(value.trim_start_matches('{')))
    })
}

pub fn leading_value(text: &str) -> &str {
    match text.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => text[1..].split(quote).next().unwrap_or(text),
        _ => text.split(' ').next().unwrap_or(text),
    }
}
