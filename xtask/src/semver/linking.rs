//! Joins the rustdoc JSON of a library with that of the workspace's libraries below it.
//!
//! cargo-semver-checks sees one crate at a time. It would call an item that moved down and is
//! re-exported "missing", and would never look inside it. Joined, such an item is checked in full.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

/// Each crate's ids are moved to a range of this size. Ours use a few thousand.
const IDS_PER_CRATE: u64 = 1 << 20;
/// The fields of rustdoc's JSON that hold the ids of items.
const ID_FIELDS: [&str; 10] = [
    "id",
    "root",
    "items",
    "impls",
    "fields",
    "variants",
    "implementations",
    "tuple",
    "parent",
    "links",
];
/// What rustdoc calls the crate that it documents.
const OWN_CRATE: u64 = 0;

/// The rustdoc JSON of several crates, by name, with ids that agree across all of them.
pub(super) struct Docs(Vec<(String, Value)>);

/// What identifies an item in every crate that knows it.
fn identity(summary: &Value) -> String {
    format!("{} {}", summary["kind"], summary["path"])
}

fn entries(table: &Value) -> impl Iterator<Item = (u64, &Value)> {
    let entries = table.as_object().into_iter().flatten();
    entries.filter_map(|(id, entry)| Some((id.parse().ok()?, entry)))
}

impl Docs {
    pub(super) fn new(mut crates: Vec<(String, Value)>) -> Self {
        let offsets = || (0..).map(|place| place * IDS_PER_CRATE);
        let mut definitions = HashMap::new();
        for ((_, doc), offset) in crates.iter().zip(offsets()) {
            let own = entries(&doc["paths"]).filter(|(_, item)| item["crate_id"] == OWN_CRATE);
            definitions.extend(own.map(|(id, item)| (identity(item), offset + id)));
        }
        for ((_, doc), offset) in crates.iter_mut().zip(offsets()) {
            let defined_elsewhere: HashMap<u64, u64> = entries(&doc["paths"])
                .filter(|(_, item)| item["crate_id"] != OWN_CRATE)
                .filter_map(|(id, item)| Some((id, *definitions.get(&identity(item))?)))
                .collect();
            let new_id = |id: u64| defined_elsewhere.get(&id).copied().unwrap_or(offset + id);
            for table in ["index", "paths"] {
                doc[table] = entries(&doc[table])
                    .filter(|(id, _)| !defined_elsewhere.contains_key(id))
                    .map(|(id, entry)| (new_id(id).to_string(), entry.clone()))
                    .collect();
            }
            doc["external_crates"] = entries(&doc["external_crates"])
                .map(|(id, entry)| ((offset + id).to_string(), entry.clone()))
                .collect();
            renumber(doc, &new_id, offset);
        }
        Self(crates)
    }

    /// The library `name`, as if it defined every item of the workspace that it can reach.
    pub(super) fn linked(&self, name: &str) -> Result<Value> {
        let found = self.0.iter().find(|(own, _)| own == name);
        let (_, library) = found.with_context(|| format!("{name} was not documented"))?;
        let is_used = |other: &str| {
            entries(&library["external_crates"]).any(|(_, external)| external["name"] == other)
        };
        let mut linked = library.clone();
        for table in ["index", "paths", "external_crates"] {
            let parts = self
                .0
                .iter()
                .filter(|(other, _)| other == name || is_used(other));
            let rows = parts
                .filter_map(|(_, doc)| doc[table].as_object())
                .flatten();
            let rows: Map<_, _> = rows.map(|(id, row)| (id.clone(), row.clone())).collect();
            linked[table] = rows.into();
        }
        Ok(linked)
    }
}

fn renumber(value: &mut Value, new_id: &impl Fn(u64) -> u64, offset: u64) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| renumber(item, new_id, offset)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if ID_FIELDS.contains(&name.as_str()) {
                    replace_numbers(field, new_id);
                } else if name == "crate_id" && *field != OWN_CRATE {
                    replace_numbers(field, &|id| offset + id);
                }
                renumber(field, new_id, offset);
            }
        }
        _ => {}
    }
}

/// Replaces `field` if it is a number, or else the numbers directly inside it.
fn replace_numbers(field: &mut Value, replacement: &impl Fn(u64) -> u64) {
    let places: Vec<&mut Value> = match field {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(named) => named.values_mut().collect(),
        single => vec![single],
    };
    for place in places {
        if let Some(number) = place.as_u64() {
            *place = replacement(number).into();
        }
    }
}
