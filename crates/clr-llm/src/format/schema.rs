//! A JSON schema as clients write it, which is often not quite the standard.
//!
//! A check that is wrong takes sound replies out of the vote. So what cannot be understood is passed
//! over, and never makes the rest stricter or turns it off.

use std::sync::OnceLock;

use indexmap::IndexMap;
use jsonschema::Validator;
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

/// A larger schema is not checked. The largest that providers take have a fraction of this.
const MOST_SCHEMA_BYTES: usize = 1 << 20;
/// Defaults are followed through at most so many levels and references.
const MOST_DEPTH: usize = 32;

/// The keywords that hold a schema for each name.
const BY_NAME: [&str; 5] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "$defs",
    "definitions",
];
/// The keywords that hold a schema, or a list of them.
const NESTING: [&str; 15] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

pub(super) struct Schema {
    written: Value,
    /// Most of a request's tools are never called.
    compiled: OnceLock<Option<Validator>>,
}

fn compile(schema: &Value) -> Option<Validator> {
    let options = jsonschema::options()
        // This engine takes linear time on any pattern.
        .with_pattern_options(jsonschema::PatternOptions::regex())
        // To a model a format is a hint, and clients take a time without its zone.
        .should_validate_formats(false);
    options.build(schema).ok()
}

/// The schemas that one keyword holds.
fn held_by<'a>(keyword: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    if BY_NAME.contains(&keyword) {
        return value
            .as_object_mut()
            .into_iter()
            .flat_map(Map::values_mut)
            .collect();
    }
    match value {
        _ if !NESTING.contains(&keyword) => Vec::new(),
        Value::Array(listed) => listed.iter_mut().collect(),
        only => vec![only],
    }
}

/// Rewrites OpenAPI's `nullable`, and Gemini's types in capitals.
fn standardise(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    for (keyword, value) in keywords.iter_mut() {
        held_by(keyword, value).into_iter().for_each(standardise);
    }
    if let Some(Value::String(name)) = keywords.get_mut("type") {
        name.make_ascii_lowercase();
    }
    if keywords.get("nullable") == Some(&Value::Bool(true)) {
        // The other keywords let null pass, and stay where references expect them.
        let strict = [
            "type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf", "not",
        ];
        let strict: Map<String, Value> = strict
            .iter()
            .filter_map(|name| keywords.remove_entry(*name))
            .collect();
        keywords.insert("anyOf".into(), json!([{"type": "null"}, strict]));
    }
}

/// Whether a keyword compiles, apart from any schemas that it holds.
fn compiles(keyword: &str, value: &Value, root: &Value) -> bool {
    if keyword == "$ref" {
        let pointer = value
            .as_str()
            .and_then(|reference| reference.strip_prefix('#'));
        return pointer.is_some_and(|pointer| root.pointer(pointer).is_some());
    }
    let mut outline = value.clone();
    held_by(keyword, &mut outline)
        .into_iter()
        .for_each(|held| *held = json!({}));
    !["$schema", "$id"].contains(&keyword) && compile(&json!({keyword: outline})).is_some()
}

/// Removes each keyword that does not compile, and says whether there was one.
fn prune(schema: &mut Value, root: &Value) -> bool {
    let Value::Object(keywords) = schema else {
        let is_no_schema = !schema.is_boolean();
        if is_no_schema {
            *schema = true.into();
        }
        return is_no_schema;
    };
    let mut weakened = Vec::new();
    keywords.retain(|keyword, value| {
        let stays = compiles(keyword, value, root);
        let held = held_by(keyword, value).into_iter().filter(|_| stays);
        if held.fold(!stays, |any, held| prune(held, root) | any) {
            weakened.push(keyword.clone());
        }
        stays
    });
    // Under these, a weaker part would make the whole stricter.
    for keyword in &weakened {
        match keyword.as_str() {
            "not" | "if" => drop(keywords.remove(keyword)),
            "patternProperties" => drop(keywords.remove("additionalProperties")),
            "oneOf" => {
                if let Some(branches) = keywords.remove(keyword) {
                    keywords.entry("anyOf").or_insert(branches);
                }
            }
            _ => {}
        }
    }
    !weakened.is_empty()
}

impl Schema {
    pub(super) fn new(written: &Value) -> Self {
        Self {
            written: written.clone(),
            compiled: OnceLock::new(),
        }
    }

    fn validator(&self) -> Option<Validator> {
        if !self.written.is_object() || self.written.to_string().len() > MOST_SCHEMA_BYTES {
            return None;
        }
        let mut schema = self.written.clone();
        standardise(&mut schema);
        compile(&schema).or_else(|| {
            let root = schema.clone();
            prune(&mut schema, &root);
            compile(&schema)
        })
    }

    pub(super) fn admits(&self, json: &str) -> bool {
        let validator = self.compiled.get_or_init(|| self.validator());
        let is_valid = |value: Value| {
            validator
                .as_ref()
                .is_none_or(|schema| schema.is_valid(&value))
        };
        serde_json::from_str(json).is_ok_and(is_valid)
    }

    /// `json` with the defaults of the properties that it lacks; `None` if there are none.
    pub(super) fn with_defaults(&self, json: &str) -> Option<String> {
        Some(self.filled(json, &self.written, MOST_DEPTH)?.get().into())
    }

    /// Values stay as they were written, so that no number loses a digit.
    fn filled(&self, json: &str, schema: &Value, depth: usize) -> Option<Box<RawValue>> {
        let depth = depth.checked_sub(1)?;
        let mut has_changed = false;
        let mut fill = |value: &mut Box<RawValue>, schema: &Value| {
            if let Some(filled) = self.filled(value.get(), schema, depth) {
                (*value, has_changed) = (filled, true);
            }
        };
        if let Some(properties) = schema["properties"].as_object() {
            let mut fields: IndexMap<String, Box<RawValue>> = serde_json::from_str(json).ok()?;
            let count = fields.len();
            for (name, property) in properties {
                match (fields.get_mut(name), property.get("default")) {
                    (Some(value), _) => fill(value, property),
                    (None, Some(default)) => {
                        drop(fields.insert(name.clone(), to_raw_value(default).ok()?))
                    }
                    (None, None) => {}
                }
            }
            return to_raw_value(&fields)
                .ok()
                .filter(|_| has_changed || fields.len() > count);
        }
        if schema["items"].is_object() {
            let mut items: Vec<Box<RawValue>> = serde_json::from_str(json).ok()?;
            items
                .iter_mut()
                .for_each(|item| fill(item, &schema["items"]));
            return to_raw_value(&items).ok().filter(|_| has_changed);
        }
        // Pydantic writes a nested model as a reference, and an optional one as a choice of that and null.
        let meant = match schema["$ref"].as_str() {
            Some(reference) => self.written.pointer(reference.strip_prefix('#')?)?,
            None => {
                let branches = schema.get("anyOf").or(schema.get("allOf"))?.as_array()?;
                let mut branches = branches.iter().filter(|branch| branch["type"] != "null");
                branches.next().filter(|_| branches.next().is_none())?
            }
        };
        self.filled(json, meant, depth)
    }
}
