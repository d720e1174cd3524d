//! The settings that the editor passes in.

use serde_json::Value;

#[derive(Clone, Default)]
pub struct Options {
    pub settings: Vec<(String, String)>,
    pub workspace_settings: Vec<(String, String)>,
    pub audit_only: bool,
}

impl Options {
    pub fn read(options: &Value) -> Self {
        Self {
            settings: variables(&options["settings"]),
            workspace_settings: variables(&options["workspaceSettings"]),
            audit_only: options["auditOnly"] == true,
        }
    }
}

fn variables(object: &Value) -> Vec<(String, String)> {
    let pairs = object.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), text(value)));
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
