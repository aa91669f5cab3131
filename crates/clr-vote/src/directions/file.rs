//! The stored form of a direction pool.

use alloc::{string::String, vec::Vec};

use clr_types::DirectionVectorSource;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::DirectionPool;

/// A pool without biases is written in the first format, so that every release reads it.
const FORMAT_WITHOUT_BIASES: u32 = 1;
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct DirectionsFile {
    /// Files written by hand have neither a format nor a hash.
    clr_format: Option<u32>,
    version: u64,
    blake3: Option<String>,
    directions: Vec<Vec<f32>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    biases: Option<Vec<f32>>,
}

fn hex(pool: &DirectionPool) -> String {
    blake3::Hash::from(pool.blake3()).to_hex().as_str().into()
}

impl Serialize for DirectionPool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let biases = (!self.biases.is_empty()).then(|| self.biases.clone());
        let file = DirectionsFile {
            clr_format: Some(if biases.is_some() {
                FORMAT
            } else {
                FORMAT_WITHOUT_BIASES
            }),
            version: self.version,
            blake3: Some(hex(self)),
            directions: self.rows.clone(),
            biases,
        };
        file.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for DirectionPool {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = DirectionsFile::deserialize(deserializer)?;
        if let Some(format) = file.clr_format.filter(|&format| format > FORMAT) {
            return Err(Error::custom(format_args!(
                "directions format {format} needs a newer clr"
            )));
        }
        let mut pool = Self::new(&file.directions)
            .map_err(Error::custom)?
            .with_version(file.version);
        if let Some(biases) = &file.biases {
            pool = pool.with_biases(biases).map_err(Error::custom)?;
        }
        match file.blake3 {
            Some(stored) if !stored.eq_ignore_ascii_case(&hex(&pool)) => Err(Error::custom(
                "the directions do not match their stored blake3 hash",
            )),
            _ => Ok(pool),
        }
    }
}
