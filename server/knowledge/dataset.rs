//! Records, and the JSON Lines files that hold them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{self, Limit};
use crate::text;

pub(super) const FORMAT_VERSION: u64 = 1;
const LIMIT: Limit = Limit { bytes: 1 << 30, remedy: "Split it." };
const STARTER: &str = include_str!("../../config/knowledge/idioms.jsonl");

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// `idiom`, `command`, `option` or `section` in our own data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The tool that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Every spelling, such as `-k, --key=KEYDEF`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    pub text: String,
    /// `text` by language code.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub translations: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Example {
    pub script: String,
    pub input: String,
    pub output: String,
}

#[derive(Debug, Clone, Default)]
pub struct Dataset {
    pub records: Vec<Record>,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    record: &'a Record,
}

impl Record {
    /// One line, for people and prompts.
    pub fn summary(&self) -> String {
        let line = match &self.example {
            Some(example) => format!("{}: {}", self.text, example.script),
            None => self.meaning(),
        };
        line.replace(['\n', '\r'], " ")
    }

    /// What is embedded. Shell syntax is left out, since a sentence model makes nothing of it.
    pub(super) fn meaning(&self) -> String {
        let subject: Vec<&str> = self.command.iter().chain(&self.option).map(String::as_str).collect();
        if subject.is_empty() || self.example.is_some() {
            return self.text.clone();
        }
        format!("{}: {}", subject.join(" "), self.text)
    }

    /// What the text search reads.
    pub(super) fn wording(&self) -> String {
        let script = self.example.iter().map(|example| &example.script);
        let name = self.id.rsplit(':').next().unwrap_or_default().to_owned();
        let parts = self.command.iter().chain(&self.option).chain([&name, &self.text]);
        parts.chain(self.translations.values()).chain(script).cloned().collect::<Vec<_>>().join("\n")
    }
}

impl Dataset {
    pub fn starter() -> Result<Self> {
        Self::parse(STARTER, "the starter idioms")
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?, &path.display().to_string())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let lines =
            self.records.iter().map(|record| json_line(&Versioned { version: FORMAT_VERSION, record }));
        publish(path, &lines.collect::<Result<String>>()?)
    }

    /// Covers what the vectors depend on, so saving the file another way does not change it.
    pub fn fingerprint(&self) -> String {
        let digests =
            self.records.iter().map(|record| text::sha256(record.id.clone() + "\0" + &record.meaning()));
        text::sha256(digests.collect::<String>())
    }

    pub(super) fn joined(mut self, other: Self) -> Self {
        self.records.extend(other.records);
        self
    }

    fn parse(text: &str, name: &str) -> Result<Self> {
        let mut records = Vec::new();
        let mut ids = HashSet::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let wrong = |problem: String| Error::bad_input(format!("Line {number} of {name} {problem}"));
            let record = parse_record(line.trim()).map_err(wrong)?;
            if !ids.insert(record.id.clone()) {
                return Err(wrong(format!("repeats the id {:?}. Give each record its own.", record.id)));
            }
            records.push(record);
        }
        if records.is_empty() {
            let remedy = "Add some, or make them with `mdstep knowledge man`.";
            return Err(Error::bad_input(format!("There are no records in {name}. {remedy}")));
        }
        Ok(Self { records })
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = files::read(path, LIMIT)?;
    // Follows a byte order mark, for UTF-16 too.
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(files::unreadable(path, "it is not UTF-8 text. Save it as UTF-8.")),
    }
}

pub(super) fn json_line(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(|error| Error::unavailable(error.to_string()))? + "\n")
}

/// Replaces the file in one step, unless a newer mdstep wrote it.
pub(super) fn publish(path: &Path, contents: &str) -> Result<()> {
    check_replaceable(path)?;
    let folder = path.parent().map_or(Ok(()), files::create_private_dir);
    folder.and_then(|()| files::replace(path, contents.as_bytes())).map_err(|error| {
        Error::unavailable(format!(
            "Cannot write {}: {error}. Check the folder and its space.",
            path.display()
        ))
    })
}

pub(super) fn check_replaceable(path: &Path) -> Result<()> {
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
    let first = file.and_then(|file| {
        serde_json::Deserializer::from_reader(std::io::BufReader::new(file)).into_iter().next()?.ok()
    });
    let refuse = |problem| Error::bad_input(format!("{} {problem}", path.display()));
    first.map_or(Ok(()), |value| check_version(&value).map_err(refuse))
}

pub(super) fn check_version(value: &serde_json::Value) -> Result<(), String> {
    match value.get("version").and_then(serde_json::Value::as_u64) {
        Some(version) if version > FORMAT_VERSION => {
            Err(format!("has format version {version}, from a newer mdstep. Upgrade, or name another file."))
        }
        _ => Ok(()),
    }
}

fn parse_record(line: &str) -> Result<Record, String> {
    let remedy = r#"Write one object a line, such as {"id":"a","text":"..."}."#;
    let malformed = |error: serde_json::Error| format!("is not a record ({error}). {remedy}");
    let value = serde_json::from_str(line).map_err(malformed)?;
    check_version(&value)?;
    let record: Record = serde_json::from_value(value).map_err(malformed)?;
    if record.id.trim().is_empty() || record.text.trim().is_empty() {
        return Err(format!("has an empty id or text. {remedy}"));
    }
    Ok(record)
}
