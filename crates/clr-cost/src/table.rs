//! The rows of a study: features, and what each row costs with and without the helper.

use crate::Error;

/// One query, with what it costs either way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// Names it in reports.
    pub id: String,
    /// Folds never split a group.
    pub group: String,
    /// What is known before the helper is called.
    pub features: Vec<f64>,
    /// The cost without the helper.
    pub cost_without: f64,
    /// The cost with the helper.
    pub cost_with: f64,
    /// Each of the table's qualities without and with the helper. Higher is better.
    pub qualities: Vec<[f64; 2]>,
}

impl Row {
    /// A row without an id or qualities.
    pub fn new(
        group: impl Into<String>,
        features: Vec<f64>,
        cost_without: f64,
        cost_with: f64,
    ) -> Self {
        Self {
            id: String::new(),
            group: group.into(),
            features,
            cost_without,
            cost_with,
            qualities: Vec::new(),
        }
    }

    pub(crate) fn saved(&self) -> f64 {
        self.cost_without - self.cost_with
    }
}

/// Rows that are known to be finite and of one shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(crate) features: Vec<String>,
    pub(crate) qualities: Vec<String>,
    pub(crate) rows: Vec<Row>,
}

impl Table {
    /// An empty table with these columns. A promoted policy must not lower the total of any
    /// quality.
    pub fn new(
        features: impl IntoIterator<Item: Into<String>>,
        qualities: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let features = features.into_iter().map(Into::into);
        let qualities = qualities.into_iter().map(Into::into);
        Self {
            features: features.collect(),
            qualities: qualities.collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row. One without an id gets its place, counted from 0.
    pub fn push(&mut self, mut row: Row) -> Result<(), Error> {
        if row.id.is_empty() {
            row.id = self.rows.len().to_string();
        }
        let fits = row.features.len() == self.features.len()
            && row.qualities.len() == self.qualities.len();
        let values = row
            .features
            .iter()
            .chain(row.qualities.as_flattened())
            .chain([&row.cost_without, &row.cost_with]);
        if !fits || !values.into_iter().all(|value| value.abs() < 1e100) {
            return Err(Error::Table(format!(
                "row {} must have a finite value, below 1e100, in each column",
                row.id
            )));
        }
        self.rows.push(row);
        Ok(())
    }

    pub(crate) fn column(&self, name: &str) -> Result<usize, Error> {
        let found = self
            .features
            .iter()
            .position(|own| own.eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            Error::Table(format!(
                "there is no feature column `{name}`; found {}",
                self.features.join(", ")
            ))
        })
    }

    /// Of the values, so the same table has the same hash however it was saved.
    pub(crate) fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(
            serde_json::json!([self.features, self.qualities])
                .to_string()
                .as_bytes(),
        );
        for row in &self.rows {
            hasher
                .update(&(row.group.len() as u64).to_le_bytes())
                .update(row.group.as_bytes());
            for value in row
                .features
                .iter()
                .chain([&row.cost_without, &row.cost_with])
                .chain(row.qualities.as_flattened())
            {
                hasher.update(&value.to_le_bytes());
            }
        }
        hasher.finalize().to_hex().to_string()
    }
}

pub(crate) fn hash_of(value: &impl serde::Serialize) -> String {
    blake3::hash(&serde_json::to_vec(value).unwrap_or_default())
        .to_hex()
        .to_string()
}
