//! Front matter in YAML, TOML or JSON: defaults for the steps, and declared inputs.

use serde_json::{Map, Value};

use super::attributes::{ignored_approval, list, switch, would_approve};
use super::excerpt::{lines, shift, span_in};
use super::info::plain;
use super::inputs::Origin;
use super::interpreter::ShellCommand;
use super::place_keys::{self, PLACE_KEYS};
use super::{Attributes, Input, Problem, Severity};
use crate::secrets::is_secret_name;
use crate::text::Span;

const MAX_FRONT_MATTER_BYTES: usize = 256 << 10;
/// Of a value that every step gets a copy of.
const MAX_DEFAULT_BYTES: usize = 1024;
const DEFAULTS: [&str; 6] = ["cwd", "ssh", "shell", "interpreter", "tag", "category"];

/// Keys that change how steps run. Front matter that mentions none is some other tool's business.
const KEYS: [&str; 8] = ["cwd", "shell", "interpreter", "ssh", "sandbox", "image", "inputs", "mdstep"];

/// `cwd`, `shell`, `interpreter` and `ssh` from the front matter are folded into each step's attributes.
#[derive(Debug, Clone, Default)]
pub struct FrontMatter {
    pub sandbox: Option<String>,
    pub image: Option<String>,
    /// With its delimiters and any byte-order mark.
    pub span: Span,
    pub(super) title: Option<String>,
    pub(super) defaults: Attributes,
    pub(super) inputs: Vec<Input>,
}

#[derive(Clone, Copy)]
enum Format {
    Yaml,
    Toml,
    Json,
}

impl FrontMatter {
    pub(super) fn read(text: &str, problems: &mut Vec<Problem>) -> Self {
        let mut found = Vec::new();
        let mut front = Self::read_settings(text, &mut found);
        let error = found.iter().find(|problem| problem.severity == Severity::Error);
        front.defaults.place_doubt = error.map(|error| error.message.clone());
        problems.append(&mut found);
        front
    }

    fn read_settings(text: &str, problems: &mut Vec<Problem>) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut front = Self { span: 0..start, ..Self::default() };
        let Some((format, body, end)) = find(&text[start..]) else {
            problems.extend(unclosed(text, start));
            return front;
        };
        let source = &text[shift(body, start)];
        let settings = parse(format, source).and_then(|value| match value {
            Value::Object(settings) => Ok(settings),
            _ => Err("it is not a list of `key: value` lines".to_owned()),
        });
        match settings {
            Ok(settings) => {
                front.span.end = start + end;
                front.apply(&settings, text, problems);
                settings
                    .get("mdstep")
                    .and_then(Value::as_object)
                    .inspect(|own| front.apply(own, text, problems));
            }
            Err(error) if mentions_key(source) && !source.contains("```") => {
                front.span.end = start + end;
                let cause = error.lines().next().unwrap_or_default().trim_end_matches('.');
                let message = format!(
                    "The front matter cannot be read: {cause}. Correct it, since it says how steps run."
                );
                problems.push(Problem::error("invalid-front-matter", front.span.clone(), message));
            }
            // A later rule may have been taken for its end.
            _ => problems.extend(unclosed(text, start)),
        }
        front
    }

    /// Where a key is written, or else the first line.
    pub(super) fn span_of(&self, text: &str, key: &str) -> Span {
        key_span(&text[self.span.clone()], key).unwrap_or(0..0)
    }

    fn apply(&mut self, settings: &Map<String, Value>, text: &str, problems: &mut Vec<Problem>) {
        for (key, value) in settings {
            let string = || Some(plain(value)).filter(|text| !text.is_empty() && !value.is_object());
            let is_off = || switch(&plain(value)) == Ok(false) || value == "none";
            let misspelt = place_keys::meant_by(key).filter(|meant| meant != key).or_else(|| {
                let is_other_case = |meant: &&str| key != meant && key.eq_ignore_ascii_case(meant);
                ["mdstep"]
                    .into_iter()
                    .chain(settings.contains_key("sandbox").then_some("image"))
                    .find(is_other_case)
            });
            match key.as_str() {
                _ if DEFAULTS.contains(&key.as_str()) && plain(value).len() > MAX_DEFAULT_BYTES => {
                    let message = format!(
                        "`{key}` in the front matter is longer than the limit of {MAX_DEFAULT_BYTES} bytes. Shorten it."
                    );
                    problems.push(Problem::error("invalid-front-matter", self.span_of(text, key), message));
                }
                _ if misspelt.is_some() => {
                    let meant = misspelt.unwrap_or_default();
                    let span = self.span_of(text, key);
                    let error = Problem::error(
                        "invalid-front-matter",
                        span.clone(),
                        place_keys::misspelt(key, meant),
                    );
                    problems.push(error.fixed_by(format!("Change to `{meant}`"), span, meant));
                }
                _ if PLACE_KEYS.contains(&key.as_str()) && !is_one_value(key, value) => {
                    let message = place_keys::without_value(key);
                    problems.push(Problem::error("invalid-front-matter", self.span_of(text, key), message));
                }
                "title" => self.title = string(),
                "cwd" => self.defaults.cwd = string(),
                "ssh" => self.defaults.ssh = string(),
                "shell" | "interpreter" => self.choose_shell(key, string(), text, problems),
                "tag" | "category" => self.defaults.tags = list(&plain(value)),
                "sandbox" if is_off() => {
                    let message = "`sandbox` is ignored: a document cannot leave a sandbox.";
                    problems.push(Problem::warning("ignored-setting", self.span_of(text, key), message));
                }
                "sandbox" => self.sandbox = string(),
                // Blogs use `image` for a picture.
                "image" if settings.contains_key("sandbox") || !is_picture(&plain(value)) => {
                    self.image = string()
                }
                "inputs" => self.declare(value, text, problems),
                _ if would_approve(key) && !is_off() => {
                    problems.push(ignored_approval(key, self.span_of(text, key)))
                }
                _ => {}
            }
        }
    }

    /// Runme records its author's login shell as `shell`, and the steps expect to share it. Here that is bash.
    fn choose_shell(&mut self, key: &str, command: Option<String>, text: &str, problems: &mut Vec<Problem>) {
        let shell = command.as_deref().and_then(ShellCommand::parse);
        let Some(options) =
            shell.filter(|shell| key == "shell" || shell.is_bash()).map(|shell| shell.options())
        else {
            self.defaults.interpreter = command;
            return;
        };
        self.defaults.shell_options = options.commands;
        if !options.ignored.is_empty() {
            let message = format!(
                "`{}` is ignored: steps share one running bash. To load your start-up files, set LOAD_RC_FILES.",
                options.ignored.join(" ")
            );
            problems.push(Problem::warning("ignored-setting", self.span_of(text, key), message));
        }
    }

    /// A map from names to descriptions, or a list of names or of descriptions with a `name`.
    fn declare(&mut self, inputs: &Value, text: &str, problems: &mut Vec<Problem>) {
        let declared: Vec<Input> = match inputs {
            Value::Object(map) => map.iter().map(|(name, details)| input(name.clone(), details)).collect(),
            Value::Array(items) => items.iter().map(listed_input).collect(),
            _ => Vec::new(),
        };
        for input in declared {
            let fault = match &input.default {
                _ if input.name.is_empty() => "Each of `inputs` needs a `name`.".to_owned(),
                Some(default) if !input.choices.is_empty() && !input.choices.contains(default) => {
                    format!("The default of `{}` is not one of its choices.", input.name)
                }
                _ => {
                    self.inputs.push(input);
                    continue;
                }
            };
            problems.push(Problem::error("invalid-front-matter", self.span_of(text, "inputs"), fault));
            return;
        }
    }
}

fn listed_input(item: &Value) -> Input {
    match item {
        Value::Object(map) => match (map.get("name"), map.iter().next()) {
            (Some(name), _) => input(plain(name), item),
            (None, Some((name, details))) if map.len() == 1 => input(name.clone(), details),
            _ => Input::default(),
        },
        name => input(plain(name), &Value::Null),
    }
}

fn input(name: String, details: &Value) -> Input {
    let field = |key: &str| details.get(key).filter(|value| !value.is_null());
    let choices = field("choices").or_else(|| field("options")).unwrap_or(details);
    let is_scalar = !details.is_object() && !details.is_array() && !details.is_null();
    Input {
        description: field("description").map(plain),
        default: field("default").or(is_scalar.then_some(details)).map(plain),
        choices: choices.as_array().map(|items| items.iter().map(plain).collect()).unwrap_or_default(),
        secret: field("secret")
            .map_or_else(|| is_secret_name(&name), |secret| switch(&plain(secret)) != Ok(false)),
        name,
        aliases: Vec::new(),
        origin: Origin::Declared,
    }
}

/// The format, the span of the settings, and where the front matter ends.
fn find(text: &str) -> Option<(Format, Span, usize)> {
    let mut lines = lines(text).skip_while(|(_, line)| line.trim().is_empty());
    let (start, first) = lines.next()?;
    let (format, last) = opened_by(first)?;
    let Some(last) = last else {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
        values.next()?.ok()?;
        return Some((format, start..values.byte_offset(), values.byte_offset()));
    };
    let (end, closing) = lines.find(|(_, line)| line.trim_end() == last || line.trim_end() == "...")?;
    Some((format, start + first.len()..end, end + closing.len()))
}

/// The format that a first line starts, and the line that ends it. Bare JSON ends by itself.
fn opened_by(line: &str) -> Option<(Format, Option<&'static str>)> {
    match line.trim_end() {
        "---" => Some((Format::Yaml, Some("---"))),
        "+++" => Some((Format::Toml, Some("+++"))),
        ";;;" => Some((Format::Json, Some(";;;"))),
        line if line == "{" || line.starts_with("{\"") => Some((Format::Json, None)),
        _ => None,
    }
}

/// An opening that says how steps run, but is no front matter. To ignore it would run them somewhere else.
fn unclosed(text: &str, start: usize) -> Option<Problem> {
    let at_top = text[start..].trim_start();
    let after_comment = at_top.strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
    let opening = after_comment.map_or(at_top, |(_, rest)| rest.trim_start());
    let first = opening.lines().next()?.trim_end();
    let message = match opened_by(first) {
        Some(_) if after_comment.is_some() => {
            "The front matter must come first. Move it, since it says how steps run."
        }
        Some(_) => "The front matter is never closed. Add its end, since it says how steps run.",
        None if first.starts_with("--") => {
            "Front matter starts with `---`. Correct it, since it says how steps run."
        }
        None => return None,
    };
    // A rule with a blank line under it opens prose.
    opening.lines().nth(1).filter(|line| !line.trim().is_empty()).or(first.strip_prefix('{'))?;
    let mut before_code = opening.lines().take_while(|line| !line.trim_start().starts_with(['`', '~']));
    let sets_key = |line: &str| {
        let key = line.split_once([':', '=']).map(|(key, _)| key.trim_matches([' ', '{', '"']));
        key.is_some_and(|key| KEYS.iter().any(|known| known.eq_ignore_ascii_case(key)))
    };
    (before_code.any(sets_key) || (first.starts_with('{') && mentions_key(first)))
        .then(|| Problem::error("invalid-front-matter", span_in(text, first), message))
}

fn mentions_key(source: &str) -> bool {
    let source = source.to_ascii_lowercase();
    KEYS.iter().any(|key| key_span(&source, key).is_some())
}

/// An empty `ssh` or `sandbox` is a template that nobody filled in. Runme leaves the others empty.
fn is_one_value(key: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.len() == 1,
        Value::Object(_) => false,
        Value::Bool(_) => key == "sandbox",
        _ => !plain(value).trim().is_empty() || !matches!(key, "ssh" | "sandbox"),
    }
}

fn parse(format: Format, source: &str) -> Result<Value, String> {
    match format {
        _ if source.len() > MAX_FRONT_MATTER_BYTES => {
            Err(format!("it is larger than the limit of {} KiB", MAX_FRONT_MATTER_BYTES >> 10))
        }
        // Runme takes TOML between dashes too.
        Format::Yaml => match serde_saphyr::from_str::<Value>(source) {
            Ok(value) if value.is_object() => Ok(value),
            other => parse(Format::Toml, source).or(other.map_err(|error| error.to_string())),
        },
        Format::Toml => toml::from_str(source).map_err(|error| error.message().to_owned()),
        Format::Json => serde_json::from_str(source).map_err(|error| error.to_string()),
    }
}

fn key_span(source: &str, key: &str) -> Option<Span> {
    source.match_indices(key).map(|(at, _)| at..at + key.len()).find(|span| {
        let is_whole = !source[..span.start].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        is_whole && source[span.end..].trim_start_matches(['"', ' ']).starts_with([':', '=', ']', '\n', '\r'])
    })
}

fn is_picture(value: &str) -> bool {
    value.contains("://")
        || [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"].iter().any(|end| value.ends_with(end))
}
