//! The settings table as a Markdown reference and as a JSON schema.

use clap::ValueEnum;
use serde_json::{Map, Value as Json, json};

use super::table::{self, Folder, GROUPS, Setting};
use super::toml_file::{POLICY_KEYS, VERSION};
use super::value::{Kind, Value};
use crate::audit::Risk;

/// One table for each group of settings.
pub fn markdown() -> String {
    let section = |(group, settings): &(&str, &[Setting])| {
        let rows: String = settings.iter().map(row).collect();
        format!(
            "### {group}\n\n| Variable | Type | Default | Untrusted folder | Meaning |\n|---|---|---|---|---|\n{rows}"
        )
    };
    GROUPS.iter().map(section).collect::<Vec<_>>().join("\n")
}

/// The schema of `config.toml` and `.mdstep.toml`.
pub fn schema() -> Json {
    let mut properties = Map::new();
    properties
        .insert("version".into(), json!({"const": VERSION, "description": "The version of this format."}));
    properties.extend(table::all().map(|setting| (setting.key.to_owned(), property(setting))));
    properties.extend(POLICY_KEYS.map(str::to_owned).into_iter().zip(policy_properties()));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "mdstep settings",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
    })
}

/// In the order of [`POLICY_KEYS`].
fn policy_properties() -> [Json; 2] {
    let risk = json!({"enum": Risk::value_variants()});
    let (text, list) = (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
    let rule = json!({
        "type": "object",
        "required": ["name", "risk", "message", "commands"],
        "properties": {
            "name": text, "risk": risk, "message": text, "advice": text,
            "commands": list, "catches": list, "ignores": list,
        },
        "additionalProperties": false,
    });
    [
        json!({"type": "object", "additionalProperties": risk, "description": "New levels for audit rules."}),
        json!({"type": "array", "items": rule, "description": "Your own audit rules."}),
    ]
}

fn row(setting: &Setting) -> String {
    let kind = match setting.kind {
        Kind::Count(min, max) => format!("{min} to {max}"),
        Kind::Number(min, max) => format!("{min:.1} to {max:.1}"),
        Kind::OneOf(names) => format!("`{}`", names.join("`, `")),
        Kind::Name => "text".to_owned(),
        Kind::Url => "URL".to_owned(),
        other => format!("{other:?}").to_lowercase(),
    };
    let folder = match setting.folder {
        Folder::Any => "may set it".to_owned(),
        Folder::Only(rule) => format!("may {}", rule.summary),
        Folder::Never => "ignored".to_owned(),
    };
    let default = setting.default.map_or(String::new(), |default| format!("`{default}`"));
    format!("| `{}` | {kind} | {default} | {folder} | {} |\n", setting.variable(), setting.description)
}

fn property(setting: &Setting) -> Json {
    let mut property = match setting.kind {
        Kind::Switch => json!({"type": "boolean"}),
        Kind::Count(min, max) => json!({"type": "integer", "minimum": min, "maximum": max}),
        Kind::Number(min, max) => json!({"type": "number", "minimum": min, "maximum": max}),
        Kind::Size => json!({"type": ["integer", "string"], "minimum": 1}),
        Kind::Time => json!({"type": ["number", "string"], "minimum": 0}),
        Kind::OneOf(names) => json!({"enum": names}),
        Kind::List => {
            json!({"type": ["array", "string", "integer"], "items": {"type": ["string", "integer"]}})
        }
        Kind::Secret => json!({"type": "string", "writeOnly": true}),
        Kind::Text | Kind::Name | Kind::Url | Kind::Path | Kind::Program => json!({"type": "string"}),
    };
    property["description"] = json!(setting.description);
    property["default"] = match setting.default_value() {
        Value::Unset => return property,
        Value::Switch(on) => json!(on),
        Value::Count(count) => json!(count),
        Value::Number(number) => json!(number),
        _ => json!(setting.default),
    };
    property
}
