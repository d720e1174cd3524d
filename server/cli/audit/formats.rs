//! Reports as annotated text, JSON, SARIF or GitHub annotations, written a file at a time.

use std::collections::BTreeMap;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_json::{Value, json};

use super::report::{Entry, Report};
use crate::audit::Risk;
use crate::cli::output;
use crate::text::visible;

const JSON_START: &str = r#"{"version":1,"files":["#;
const SARIF_START: &str = concat!(
    r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","#,
    r#""runs":[{"columnKind":"unicodeCodePoints","results":["#
);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

pub struct Printer {
    format: Format,
    renderer: Renderer,
    has_started: bool,
    /// The rules met so far, which SARIF lists.
    rules: BTreeMap<String, Value>,
    /// Why files were not audited, without which an uploaded SARIF log would look complete.
    failures: Vec<String>,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        let renderer =
            if output::wants_colour(&std::io::stdout()) { Renderer::styled() } else { Renderer::plain() };
        Self { format, renderer, has_started: false, rules: BTreeMap::new(), failures: Vec::new() }
    }

    pub fn note_failure(&mut self, message: String) {
        self.failures.push(message);
    }

    pub fn file<'r>(&mut self, report: &'r Report) -> String {
        let (path, entries) = (report.path.as_str(), report.findings.iter());
        match self.format {
            Format::Text => entries.map(|entry| self.annotated(path, entry)).collect(),
            Format::Github => entries.map(|entry| github(path, entry)).collect(),
            Format::Json => self.element(JSON_START, &json!(report)),
            Format::Sarif => {
                let mut seen = BTreeMap::new();
                let result = |entry: &'r Entry| {
                    let occurrence =
                        seen.entry(&entry.fingerprint).and_modify(|count| *count += 1).or_insert(1);
                    self.sarif(path, entry, *occurrence)
                };
                entries.map(result).collect()
            }
        }
    }

    pub fn finish(&self) -> String {
        match self.format {
            Format::Text | Format::Github => String::new(),
            Format::Json => "\n]}\n".to_owned(),
            Format::Sarif => {
                let rules: Vec<&Value> = self.rules.values().collect();
                let tool = json!({"driver": {"name": "mdstep", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
                let notice = |text: &String| json!({"level": "error", "message": sarif_message(text)});
                let invocation = json!({
                    "executionSuccessful": self.failures.is_empty(),
                    "toolExecutionNotifications": Vec::from_iter(self.failures.iter().map(notice)),
                });
                let start = if self.has_started { "" } else { SARIF_START };
                format!("{start}\n],\"tool\":{tool},\"invocations\":[{invocation}]}}]}}\n")
            }
        }
    }

    /// The next element of the one long array, which `start` opens.
    fn element(&mut self, start: &str, value: &Value) -> String {
        let before = if std::mem::replace(&mut self.has_started, true) { "," } else { start };
        format!("{before}\n{value}")
    }

    fn annotated(&self, path: &str, entry: &Entry) -> String {
        let level = match entry.risk {
            Risk::Blocked => Level::ERROR,
            Risk::High => Level::WARNING,
            Risk::Medium | Risk::Low => Level::NOTE,
        };
        let (line, underline) = &entry.excerpt;
        let snippet = Snippet::source(line.as_str())
            .line_start(entry.line)
            .path(one_line(path))
            .annotation(AnnotationKind::Primary.span(underline.clone()));
        let title = level.with_name(entry.risk.to_string()).primary_title(one_line(&entry.message));
        let fix = entry.fix.iter().map(|fix| Level::HELP.message(one_line(fix)));
        self.renderer.render(&[title.id(entry.rule.as_str()).element(snippet).elements(fix)]) + "\n\n"
    }

    fn sarif(&mut self, path: &str, entry: &Entry, occurrence: usize) -> String {
        self.rules.entry(entry.rule.clone()).or_insert_with(|| sarif_rule(entry));
        let region = json!({
            "startLine": entry.line, "startColumn": entry.column, "endLine": entry.end_line, "endColumn": entry.end_column,
        });
        let result = json!({
            "ruleId": entry.rule,
            "level": severity(entry.risk, "note"),
            "message": sarif_message(&entry.message),
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(path)}, "region": region}}],
            "partialFingerprints": {"primaryLocationLineHash": format!("{}:{occurrence}", entry.fingerprint)},
            "properties": {"risk": entry.risk},
        });
        self.element(SARIF_START, &result)
    }
}

/// GitHub requires both descriptions and the help, and cuts a description at 1,024 characters.
fn sarif_rule(entry: &Entry) -> Value {
    const MAX_DESCRIPTION: usize = 1024;
    let fault =
        || format!("The guide has a fault ({}) that can keep it from running as it is written.", entry.rule);
    let (summary, help) = entry.about.clone().unwrap_or_else(|| (fault(), fault()));
    let description = |text: &str| {
        let text = Some(text).filter(|text| !text.trim().is_empty()).unwrap_or(&entry.rule);
        json!({"text": text.chars().take(MAX_DESCRIPTION).collect::<String>()})
    };
    json!({
        "id": entry.rule,
        "name": entry.rule,
        "shortDescription": description(&summary),
        "fullDescription": description(help.lines().next().unwrap_or_default()),
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": severity(entry.risk, "note")},
    })
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn sarif_message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn github(path: &str, entry: &Entry) -> String {
    let Entry { line, column, end_line, end_column, .. } = entry;
    // GitHub accepts columns only within one line.
    let columns =
        if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let place = format!("line={line},endLine={end_line}{columns}");
    output::annotation(severity(entry.risk, "notice"), path, &place, &entry.rule, &entry.message)
}

fn severity(risk: Risk, mildest: &str) -> &str {
    match risk {
        Risk::Blocked => "error",
        Risk::High => "warning",
        Risk::Medium | Risk::Low => mildest,
    }
}

fn uri(path: &str) -> String {
    let encode = |part: &str| {
        url::form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>().replace('+', "%20")
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", path.split('/').map(encode).collect::<Vec<_>>().join("/"))
}

fn one_line(text: &str) -> String {
    visible(text).replace('\n', "<U+000A>")
}
