//! The Markdown prompts: embedded defaults, overridden one by one from `PROMPT_DIR`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use crate::config::{self, Settings};
use crate::error::{Error, Result};
use crate::text::{self, Edit, Span};

/// An override must keep every `{placeholder}` of its default.
const DEFAULTS: &[(&str, &str)] = &[
    ("ask.md", include_str!("../../prompts/ask.md")),
    ("distill.md", include_str!("../../prompts/distill.md")),
    ("executor.md", include_str!("../../prompts/executor.md")),
    ("explain.md", include_str!("../../prompts/explain.md")),
    ("planner.md", include_str!("../../prompts/planner.md")),
    ("solve-planner.md", include_str!("../../prompts/solve-planner.md")),
    ("solve-search.md", include_str!("../../prompts/solve-search.md")),
    ("solve-worker.md", include_str!("../../prompts/solve-worker.md")),
];

#[derive(Debug, Clone)]
pub struct Prompts(BTreeMap<&'static str, Cow<'static, str>>);

impl Prompts {
    /// Reports a missing placeholder by file and name.
    pub fn load(settings: &Settings) -> Result<Self> {
        let mut prompts: BTreeMap<_, _> = DEFAULTS.iter().map(|&(file, text)| (file, text.into())).collect();
        let Some(folder) = &settings.prompt_dir else { return Ok(Self(prompts)) };
        if !folder.is_dir() {
            let message =
                format!("PROMPT_DIR names {}, which is not a folder. Correct it.", folder.display());
            return Err(Error::bad_input(message));
        }
        for &(file, default) in DEFAULTS {
            if let Some(text) = read_override(&folder.join(file), default)? {
                prompts.insert(file, Cow::Owned(text));
            }
        }
        Ok(Self(prompts))
    }

    /// Fills `{name}` placeholders in one pass, so that values stay text.
    pub fn render(&self, file: &str, values: &[(&str, &str)]) -> String {
        let template = self.0.get(file).map_or("", |text| text.trim());
        let fill = |(span, name)| {
            let (_, value) = values.iter().find(|(key, _)| *key == name)?;
            Some(Edit { span, text: (*value).to_owned() })
        };
        text::apply(template, &placeholders(template).filter_map(fill).collect::<Vec<_>>())
    }
}

fn read_override(path: &Path, default: &str) -> Result<Option<String>> {
    if !path.exists() {
        return Ok(None);
    }
    let text = config::read_text(path)?.replace("\r\n", "\n");
    let mut missing: Vec<&str> = placeholders(default)
        .filter(|(_, wanted)| !placeholders(&text).any(|(_, name)| name == *wanted))
        .map(|(span, _)| &default[span])
        .collect();
    missing.dedup();
    match missing.as_slice() {
        [] => Ok(Some(text)),
        _ => Err(Error::bad_input(format!(
            "The prompt {} lacks {}. Add that, or remove the file.",
            path.display(),
            missing.join(" and ")
        ))),
    }
}

/// `{lower_case}`, but not the shell's `${name}`.
fn placeholders(template: &str) -> impl Iterator<Item = (Span, &str)> {
    template.match_indices('{').filter_map(|(start, _)| {
        let rest = &template[start + 1..];
        let length = rest.find(|c: char| !c.is_ascii_lowercase() && c != '_')?;
        let is_placeholder =
            length > 0 && rest[length..].starts_with('}') && !template[..start].ends_with('$');
        is_placeholder.then(|| (start..start + length + 2, &rest[..length]))
    })
}
