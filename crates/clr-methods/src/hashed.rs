//! The hash by which a model's or a strategy's file shows that nobody changed it.

use serde::Serialize;
use serde_json::Value;

const HASH_FIELD: &str = "blake3";

/// Numbers count at single precision, since not every JSON reader keeps the last bit of a double.
fn absorb(hasher: &mut blake3::Hasher, value: &Value) {
    match value {
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields
                .iter()
                .filter(|(name, _)| *name != HASH_FIELD)
                .collect();
            fields.sort_by_key(|(name, _)| *name);
            hasher.update(b"{");
            for (name, field) in fields {
                absorb(hasher, &name.as_str().into());
                absorb(hasher, field);
            }
            hasher.update(b"}");
        }
        Value::Array(items) => {
            hasher.update(b"[");
            items.iter().for_each(|item| absorb(hasher, item));
            hasher.update(b"]");
        }
        Value::Number(number) => {
            // Adding 0 makes -0 into 0, as some editors do.
            let single = number.as_f64().unwrap_or_default() as f32 + 0.0;
            hasher.update(b"#").update(&single.to_le_bytes());
        }
        other => {
            hasher.update(other.to_string().as_bytes());
        }
    }
}

fn hash_of(file: &Value) -> String {
    let mut hasher = blake3::Hasher::new();
    absorb(&mut hasher, file);
    hasher.finalize().to_hex().to_string()
}

/// The hash of what `contents` serialises to.
pub fn hash(contents: &impl Serialize) -> String {
    hash_of(&serde_json::to_value(contents).unwrap_or_default())
}

/// Whether `file` holds the hash of its other fields.
pub fn is_unchanged(file: &Value) -> bool {
    file[HASH_FIELD] == hash_of(file)
}

/// Serialises as its contents, with their hash in front.
#[derive(Serialize)]
pub struct Hashed<'a, T> {
    blake3: String,
    #[serde(flatten)]
    contents: &'a T,
}

impl<'a, T: Serialize> Hashed<'a, T> {
    /// Works out the hash of `contents`.
    pub fn new(contents: &'a T) -> Self {
        Self {
            blake3: hash(contents),
            contents,
        }
    }
}
