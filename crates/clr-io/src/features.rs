//! Undoes what storing rows in columns did to them, by the features that Hugging Face notes beside
//! them.

use serde_json::Value;

use crate::{layout::Column, record::field_name, requests};

/// The key of a file's metadata that holds the features.
pub(crate) const KEY: &str = "huggingface";

/// By column. They are null in a file that another tool wrote.
pub(crate) struct Features(Value);

impl Features {
    pub(crate) fn of(metadata: Option<&String>) -> Self {
        let mut noted: Value = metadata
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default();
        let features = noted.pointer_mut("/info/features").map(Value::take);
        let Some(Value::Object(features)) = features else {
            return Self(Value::Null);
        };
        Self(
            features
                .into_iter()
                .map(|(name, feature)| (field_name(&name), feature))
                .collect(),
        )
    }

    /// The `value` of `column` as its user wrote it.
    pub(crate) fn restored(&self, column: &str, mut value: Value) -> Value {
        // In a sample, a null says that there is no answer. In a request it only pads a struct.
        let is_sent = requests::is_field(column) || Column::Problem.usual_names().contains(&column);
        restore(&mut value, &self.0[column], is_sent);
        value
    }
}

fn restore(value: &mut Value, feature: &Value, drops_padding: bool) {
    match (feature["_type"].as_str(), &mut *value) {
        (Some("Json"), Value::String(json)) => {
            if let Ok(written) = serde_json::from_str(json) {
                *value = written;
            }
        }
        // A hidden label is -1.
        (Some("ClassLabel"), Value::Number(index)) => {
            *value = index.as_u64().map_or(Value::Null, |index| {
                feature["names"][index as usize].clone()
            });
        }
        (_, Value::Array(items)) => {
            let feature = feature.get(0).unwrap_or(&feature["feature"]);
            items
                .iter_mut()
                .for_each(|item| restore(item, feature, drops_padding));
        }
        (_, Value::Object(fields)) => {
            fields.retain(|_, field| !(drops_padding && field.is_null()));
            fields
                .iter_mut()
                .for_each(|(name, field)| restore(field, &feature[name], drops_padding));
        }
        _ => {}
    }
}
