//! The shims' types and the protocol's reference are what the server's own types say.

use std::fmt::Write;
use std::path::Path;

use mdstep::lsp::protocol::{self, Description};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

const NOTICE: &str = "Generated from server/lsp/protocol: UPDATE_GENERATED=1 cargo test --test lsp generated";

#[test]
fn the_typescript_types_are_current() {
    let (messages, types) = describe();
    let mut text = format!(
        "// {NOTICE}\nimport * as lsp from \"vscode-languageclient\";\n\n\
         export const PROTOCOL_VERSION = {};\nexport const OUTPUT_SCHEME = {:?};\n",
        protocol::VERSION,
        protocol::OUTPUT_SCHEME
    );
    for (name, schema) in &types {
        write!(text, "\n{}export {}", comment(schema, "/** ", " */"), declaration(name, schema)).unwrap();
    }
    for Description { method, doc, params, result, .. } in &messages {
        let (name, params) =
            (method.trim_start_matches("mdstep/"), Language::TypeScript.name(params.as_value()));
        let class = match result {
            Some(result) => {
                format!("RequestType<{params}, {}, void>", Language::TypeScript.name(result.as_value()))
            }
            None => format!("NotificationType<{params}>"),
        };
        write!(text, "\n/**{doc} */\nexport const {name} = new lsp.{class}({method:?});\n").unwrap();
    }
    is_current("editors/vscode/src/protocol.ts", |_| text);
}

#[test]
fn the_lua_types_are_current() {
    let mut text = format!("---@meta\n-- {NOTICE}\n-- A null arrives as nil.\n");
    for (name, schema) in &describe().1 {
        write!(text, "\n{}", comment(schema, "---", "")).unwrap();
        if schema["properties"].is_null() {
            writeln!(text, "---@alias mdstep.{name} {}", Language::Lua.name(schema)).unwrap();
            continue;
        }
        writeln!(text, "---@class mdstep.{name}").unwrap();
        // LuaCATS has no tagged unions, so the variants' fields are all optional.
        let variants = || items(&schema["oneOf"]);
        let tags: Vec<_> =
            variants().map(|variant| Language::Lua.name(&variant["properties"]["kind"])).collect();
        if !tags.is_empty() {
            writeln!(text, "---@field kind {}", tags.join("|")).unwrap();
        }
        let varying = variants().flat_map(fields).filter(|field| field.0 != "kind");
        for (name, field, is_required) in
            fields(schema).chain(varying.map(|(name, field, _)| (name, field, false)))
        {
            let kind = Language::Lua.name(field);
            let (kind, is_nullable) = kind.strip_suffix("|nil").map_or((&*kind, false), |kind| (kind, true));
            let mark = if is_required && !is_nullable { "" } else { "?" };
            let note = comment(field, " # ", "").replace('\n', "");
            writeln!(text, "---@field {name}{mark} {kind}{note}").unwrap();
        }
    }
    is_current("editors/nvim/lua/mdstep/protocol.lua", |_| text);
}

#[test]
fn the_reference_is_current() {
    let (messages, types) = describe();
    let mut text = format!(
        "<!-- {NOTICE} -->\n\n| Message | From | Parameters | Result | Notes |\n|---|---|---|---|---|\n"
    );
    for Description { method, doc, is_to_shim, params, result } in &messages {
        let name = |schema: &schemars::Schema| {
            format!("`{}`", Language::TypeScript.name(schema.as_value()).replace('|', "\\|"))
        };
        let (from, result) =
            (if *is_to_shim { "server" } else { "shim" }, result.as_ref().map(name).unwrap_or_default());
        writeln!(text, "| `{method}` | {from} | {} | {result} |{doc} |", name(params)).unwrap();
    }
    let declarations =
        types.iter().map(|(name, schema)| comment(schema, "/** ", " */") + &declaration(name, schema));
    write!(text, "\n```ts\n{}```\n", declarations.collect::<Vec<_>>().join("\n")).unwrap();
    is_current("docs/protocol.md", |page| format!("{}{text}", page.split("<!-- Generated").next().unwrap()));
}

fn is_current(path: &str, make: impl FnOnce(&str) -> String) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    let text = make(&std::fs::read_to_string(&file).unwrap());
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, &text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "{path} is stale; run with UPDATE_GENERATED=1");
}

fn describe() -> (Vec<Description>, Map<String, Value>) {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let messages = protocol::describe(&mut generator);
    let mut types = generator.take_definitions(false);
    types.sort_keys();
    (messages, types)
}

fn declaration(name: &str, schema: &Value) -> String {
    if schema["properties"].is_null() {
        return format!("type {name} = {};\n", Language::TypeScript.name(schema));
    }
    let member = |(name, field, is_required)| {
        format!("{name}{}: {}", if is_required { "" } else { "?" }, Language::TypeScript.name(field))
    };
    let body: String = fields(schema)
        .map(|field| format!("{}  {};\n", comment(field.1, "  /** ", " */"), member(field)))
        .collect();
    let variant = |variant| {
        let members: Vec<_> = fields(variant).map(member).collect();
        format!("{}  | {{ {} }}\n", comment(variant, "  // ", ""), members.join("; "))
    };
    match items(&schema["oneOf"]).map(variant).collect::<String>() {
        variants if variants.is_empty() => format!("interface {name} {{\n{body}}}\n"),
        variants => format!("type {name} = {{\n{body}}} & (\n{variants});\n"),
    }
}

#[derive(Clone, Copy)]
enum Language {
    TypeScript,
    Lua,
}

impl Language {
    fn name(self, schema: &Value) -> String {
        let choices = [&schema["anyOf"], &schema["oneOf"]].into_iter().flat_map(items);
        let mut names: Vec<_> = choices.map(|choice| self.name(choice)).collect();
        let constants = items(&schema["enum"]).chain(schema.get("const"));
        names.extend(constants.map(|value| value.to_string().replace('"', self.pick("\"", "'"))));
        if let Some(reference) = schema["$ref"].as_str() {
            names.push(reference.replace("#/$defs/", self.pick("", "mdstep.")));
        }
        if names.is_empty() {
            let kinds = items(&schema["type"]).chain(schema.get("type")).filter_map(Value::as_str);
            names.extend(kinds.map(|kind| match kind {
                "array" => format!("{}[]", self.name(&schema["items"])),
                "object" => self.pick("Record<string, unknown>", "table<string, any>").to_owned(),
                "integer" => self.pick("number", "integer").to_owned(),
                "null" => self.pick("null", "nil").to_owned(),
                other => other.to_owned(),
            }));
        }
        assert!(!names.is_empty(), "{schema} has no name");
        names.join(self.pick(" | ", "|"))
    }

    fn pick(self, typescript: &'static str, lua: &'static str) -> &'static str {
        match self {
            Self::TypeScript => typescript,
            Self::Lua => lua,
        }
    }
}

/// Each with its schema, and whether it is always there.
fn fields(schema: &Value) -> impl Iterator<Item = (&str, &Value, bool)> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(|(name, field)| {
        (name.as_str(), field, items(&schema["required"]).any(|item| item == name.as_str()))
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn comment(schema: &Value, opening: &str, closing: &str) -> String {
    let description = schema["description"].as_str();
    description.map(|text| format!("{opening}{}{closing}\n", text.replace('\n', " "))).unwrap_or_default()
}
