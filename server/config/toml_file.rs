//! Reads `config.toml` and `.mdstep.toml` into keys and texts, with their lines.

use toml::de::{DeTable, DeValue};

use super::PolicyFile;
use super::dotenv::Variable;
use crate::error::{Error, Result};
use crate::text::LineIndex;

pub const VERSION: u32 = 1;

/// These hold audit rules, which the policy reads.
pub const POLICY_KEYS: [&str; 2] = ["rules", "rule"];

/// A table's name goes in front of its keys, so `type` under `[sandbox]` is `sandbox_type`.
pub fn parse(file: &PolicyFile) -> Result<Vec<Variable>> {
    let lines = LineIndex::new(&file.text);
    let refuse =
        |line: usize, reason: &str| Error::bad_input(format!("{}:{line}: {reason}", file.path.display()));
    // The error's own display quotes the line, which may hold a key.
    let table = DeTable::parse(&file.text).map_err(|error| {
        let line = error.span().map_or(0, |span| lines.line_of(span.start)) + 1;
        refuse(line, &format!("this is not valid TOML: {}.", error.message().trim().replace('\n', "; ")))
    })?;
    let mut variables = Vec::new();
    flatten(table.get_ref(), "", &lines, &mut variables);
    variables.sort_by_key(|variable| variable.line);
    if let Some(at) = variables.iter().position(|variable| variable.name == "version") {
        let version = variables.remove(at);
        if version.value != Some(VERSION.to_string()) {
            return Err(refuse(
                version.line,
                &format!("this mdstep reads only version {VERSION}. Upgrade it."),
            ));
        }
    }
    Ok(variables)
}

fn flatten(table: &DeTable<'_>, prefix: &str, lines: &LineIndex, variables: &mut Vec<Variable>) {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref().replace('-', "_"));
        match value.get_ref() {
            _ if POLICY_KEYS.contains(&name.as_str()) => {}
            DeValue::Table(inner) if super::table::find(&name).is_none() => {
                flatten(inner, &format!("{name}_"), lines, variables);
            }
            value => {
                variables.push(Variable {
                    name,
                    line: lines.line_of(key.span().start) + 1,
                    value: text_of(value),
                });
            }
        }
    }
}

fn text_of(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => {
            Some(i64::from_str_radix(number.as_str(), number.radix()).ok()?.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        DeValue::Boolean(on) => Some(on.to_string()),
        DeValue::Array(items) => {
            Some(items.iter().map(|item| text_of(item.get_ref())).collect::<Option<Vec<_>>>()?.join(","))
        }
        DeValue::Datetime(_) | DeValue::Table(_) => None,
    }
}
