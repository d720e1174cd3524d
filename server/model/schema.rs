//! JSON schemas in the strict subset that every provider documents.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub fn response_format<T: JsonSchema>(max_items: Option<usize>) -> Value {
    let bound = move |schema: &mut Schema| {
        if let Some(most) = max_items.filter(|_| schema.get("items").is_some()) {
            schema.insert("maxItems".to_owned(), most.into());
        }
    };
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(make_strict))
        .with_transform(RecursiveTransform(bound))
        .with_transform(RecursiveTransform(split_types));
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let name: String = T::schema_name().chars().filter(char::is_ascii_alphanumeric).take(64).collect();
    json!({ "type": "json_schema", "json_schema": { "name": name, "strict": true, "schema": schema } })
}

/// Gemini's schemas have one type each, so a list of types becomes a choice of schemas.
fn split_types(schema: &mut Schema) {
    let Some(Value::Array(types)) = schema.get("type").cloned() else { return };
    let description = schema.remove("description");
    let variant = |kind: Value| {
        let mut variant = if kind == "null" { json!({}) } else { schema.as_value().clone() };
        variant["type"] = kind;
        variant
    };
    let variants: Vec<Value> = types.into_iter().map(variant).collect();
    *schema = schemars::json_schema!({ "anyOf": variants });
    if let Some(description) = description {
        schema.insert("description".to_owned(), description);
    }
}

/// Every property is required, so an optional one is nullable instead.
fn make_strict(schema: &mut Schema) {
    for keyword in ["title", "format", "default"] {
        schema.remove(keyword);
    }
    if let Some(variants) = schema.remove("oneOf") {
        schema.insert("anyOf".to_owned(), variants);
    }
    if let Some(properties) = schema.get("properties").and_then(Value::as_object) {
        let names: Vec<String> = properties.keys().cloned().collect();
        schema.insert("required".to_owned(), names.into());
        schema.insert("additionalProperties".to_owned(), false.into());
    }
}
