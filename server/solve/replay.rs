//! The file of candidates that `--engine mock` replays.

use serde_json::Value;

pub use super::author::Draft;
use super::problem::as_typed;

const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Replay {
    pub drafts: Vec<Draft>,
}

impl Replay {
    /// Takes one command a line, JSON Lines, or one JSON list. The error completes "The file ...".
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = as_typed(bytes);
        let drafts = match serde_json::from_str::<Value>(&text) {
            Ok(value) if value.is_object() || (value.is_array() && !value[0].is_array()) => {
                from_json(&value)?
            }
            Err(error) if is_json_list(&text) => return Err(format!("is not valid JSON: {error}")),
            _ => from_lines(&text)?,
        };
        let drafts = with_searches_joined(drafts)?;
        if drafts.is_empty() {
            return Err("holds no candidate".to_owned());
        }
        Ok(Self { drafts })
    }

    /// Candidates are dealt out in turn, like cards, so a replay does not depend on which worker is faster.
    pub(super) fn dealt_to(&self, worker: usize, workers: usize) -> Vec<&Draft> {
        self.drafts.iter().skip(worker - 1).step_by(workers).collect()
    }
}

/// `[ -f x ]` and `{ a; b; }` are shell; JSON goes on with a quote, a brace or a new line.
fn is_json_list(text: &str) -> bool {
    let first = text.trim_start().lines().next().unwrap_or_default().trim_end();
    ["[", "{"].contains(&first) || first.starts_with("[\"") || first.starts_with("[{")
}

fn from_lines(text: &str) -> Result<Vec<Draft>, String> {
    let mut drafts = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let opens_object = line.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
        match serde_json::from_str::<Value>(line) {
            Ok(value @ (Value::Object(_) | Value::String(_))) => {
                drafts.extend(from_json(&value).map_err(|problem| format!("{problem}, on line {number}"))?);
            }
            Err(_) if opens_object => return Err(format!("has invalid JSON on line {number}")),
            _ if line.is_empty() || line.starts_with('#') || line.starts_with("```") => {}
            _ => drafts.push(Draft { command: line.to_owned(), ..Draft::default() }),
        }
    }
    Ok(drafts)
}

fn from_json(value: &Value) -> Result<Vec<Draft>, String> {
    if let Some(version) = value["version"].as_u64().filter(|&version| version > FORMAT_VERSION) {
        return Err(format!("has format version {version}, from a newer mdstep"));
    }
    let list =
        value.as_array().or_else(|| ["candidates", "commands"].iter().find_map(|key| value[key].as_array()));
    if let Some(list) = list {
        return Ok(list.iter().map(from_json).collect::<Result<Vec<_>, _>>()?.concat());
    }
    let field = |key: &str| value[key].as_str().map(str::to_owned);
    let command = value.as_str().map(str::to_owned).or_else(|| field("command")).or_else(|| field("script"));
    let draft = Draft {
        command: command.unwrap_or_default(),
        refusal: field("refusal"),
        search_knowledge: field("search_knowledge"),
    };
    if !answers(&draft) && draft.query().is_none() {
        return Err("has a candidate with no \"command\"".to_owned());
    }
    Ok(vec![draft])
}

fn answers(draft: &Draft) -> bool {
    !draft.command.trim().is_empty() || draft.refusal.is_some()
}

/// A search and the reply after it are one attempt.
fn with_searches_joined(drafts: Vec<Draft>) -> Result<Vec<Draft>, String> {
    let (mut joined, mut search) = (Vec::new(), None);
    for draft in drafts {
        if answers(&draft) {
            joined.push(Draft { search_knowledge: search.take().or(draft.search_knowledge), ..draft });
        } else {
            search = draft.search_knowledge;
        }
    }
    search.map_or(Ok(joined), |_| Err("ends with a search that no \"command\" follows".to_owned()))
}
