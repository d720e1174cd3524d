//! The settings that the editor passes in.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::lsp::protocol;
use crate::lsp::wire::lenient;

#[derive(Clone, Default)]
pub struct Options {
    pub settings: Vec<(String, String)>,
    pub workspace_settings: Vec<(String, String)>,
    pub audit_only: bool,
}

impl Options {
    pub fn read(options: &Value) -> Self {
        let options: protocol::Options = lenient::read(options);
        Self {
            settings: variables(options.settings),
            workspace_settings: variables(options.workspace_settings),
            audit_only: options.audit_only,
        }
    }
}

fn variables(values: BTreeMap<String, Value>) -> Vec<(String, String)> {
    let pairs = values.into_iter().map(|(name, value)| (name, text(&value)));
    pairs.filter(|(_, value)| !value.is_empty()).collect()
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
