//! The stored form of a direction pool.

use alloc::{string::String, vec::Vec};

use clr_types::DirectionVectorSource;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::DirectionPool;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct DirectionsFile {
    /// Files written by hand have neither a format nor a hash.
    clr_format: Option<u32>,
    version: u64,
    blake3: Option<String>,
    directions: Vec<Vec<f32>>,
}

fn hex(pool: &DirectionPool) -> String {
    blake3::Hash::from(pool.blake3()).to_hex().as_str().into()
}

impl Serialize for DirectionPool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let directions = (0..)
            .map_while(|index| self.direction(index))
            .map(<[f32]>::to_vec)
            .collect();
        DirectionsFile {
            clr_format: Some(FORMAT),
            version: self.version(),
            blake3: Some(hex(self)),
            directions,
        }
        .serialize(serializer)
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
        let pool = Self::new(&file.directions)
            .map_err(Error::custom)?
            .with_version(file.version);
        match file.blake3 {
            Some(stored) if !stored.eq_ignore_ascii_case(&hex(&pool)) => Err(Error::custom(
                "the directions do not match their stored blake3 hash",
            )),
            _ => Ok(pool),
        }
    }
}
