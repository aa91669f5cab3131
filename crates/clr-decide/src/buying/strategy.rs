//! A strategy, and its versioned and hashed file.

use std::sync::Arc;

use clr_record::Signal;
use clr_vote::{Error, ErrorKind, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use super::plan::{Buy, Plan, Prices, Verify};
use crate::model::Model;

const FORMAT: u32 = 1;
const HASH_FIELD: &str = "blake3";

/// Far above what tuning writes, and low enough that a slip is caught before it is paid for.
const MOST_SAMPLES: usize = 10_000;

/// The contents of a strategy's file, but for its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    clr_format: u32,
    pub plan: Plan,
    pub prices: Prices,
    /// Picks a ladder's answer, and gives any plan's confidence.
    pub model: Model,
}

/// What to buy next and when to stop, as `clr tune` learns it. Serde reads and writes its file, and
/// refuses one that was changed. A [`Procedure`](crate::Procedure) runs it. A clone is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Strategy(Arc<Contents>);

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

impl Strategy {
    #[doc(hidden)]
    pub fn new(plan: Plan, prices: Prices, model: Model) -> Result<Self> {
        let strategy = Self(
            Contents {
                clr_format: FORMAT,
                plan,
                prices,
                model,
            }
            .into(),
        );
        let is_labelled =
            strategy.0.model.is_calibrated() && strategy.0.model.parameters().is_some();
        if !is_labelled || !(1..=MOST_SAMPLES).contains(&strategy.most_samples()) {
            let cause = "a strategy needs a model fitted to grades, and from 1 to 10,000 samples";
            return Err(Error::new(ErrorKind::Input, cause));
        }
        Ok(strategy)
    }

    #[doc(hidden)]
    pub fn contents(&self) -> &Contents {
        &self.0
    }

    /// The hash in its file, which names it.
    pub fn hash(&self) -> String {
        hash_of(&serde_json::to_value(&*self.0).unwrap_or_default())
    }

    fn draws(&self) -> Vec<(Option<&str>, usize)> {
        match &self.0.plan {
            Plan::Counting(counting) => counting
                .generators
                .iter()
                .map(|name| (name.as_deref(), 1))
                .collect(),
            Plan::Ladder(ladder) => ladder
                .steps
                .iter()
                .filter_map(|step| match &step.buy {
                    Buy::Samples { generator, count } => Some((generator.as_deref(), *count)),
                    Buy::Scores => None,
                })
                .collect(),
        }
    }

    /// The most samples that it buys for one problem.
    pub fn most_samples(&self) -> usize {
        self.draws()
            .iter()
            .fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }

    /// The generators that it asks for by name. It names none if it was tuned on just one.
    pub fn generators(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .draws()
            .into_iter()
            .filter_map(|(name, _)| name)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The signals that it reads.
    pub fn signals(&self) -> Vec<&str> {
        match &self.0.plan {
            Plan::Ladder(_) => self.0.model.signals(),
            Plan::Counting(counting) if counting.verify == Verify::None => Vec::new(),
            Plan::Counting(_) => vec![Signal::VERDICTS],
        }
    }
}

#[derive(Serialize)]
struct Hashed<'a> {
    blake3: String,
    #[serde(flatten)]
    contents: &'a Contents,
}

impl Serialize for Strategy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Hashed {
            blake3: self.hash(),
            contents: &self.0,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Strategy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = Value::deserialize(deserializer)?;
        if file.get("plan").is_none() {
            return Err(D::Error::custom(
                "this is no strategy, since it has no `plan`",
            ));
        }
        if file["clr_format"] != FORMAT {
            let format = &file["clr_format"];
            return Err(D::Error::custom(format_args!(
                "strategy format {format} is not known to this clr, which reads format {FORMAT}"
            )));
        }
        if file[HASH_FIELD] != hash_of(&file) {
            return Err(D::Error::custom(
                "the strategy does not match its hash, so it was changed or damaged",
            ));
        }
        let Contents {
            plan,
            prices,
            model,
            ..
        } = Contents::deserialize(file).map_err(D::Error::custom)?;
        Self::new(plan, prices, model).map_err(D::Error::custom)
    }
}

/// What `--strategy` takes. Serde reads the file of either.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Learned {
    /// It only picks the answer.
    Model(Model),
    /// It also says what to buy.
    Strategy(Strategy),
}

impl<'de> Deserialize<'de> for Learned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = Value::deserialize(deserializer)?;
        let learned = match file.get("plan") {
            Some(_) => Strategy::deserialize(file).map(Self::Strategy),
            None => Model::deserialize(file).map(Self::Model),
        };
        learned.map_err(D::Error::custom)
    }
}

impl Learned {
    /// The fitted vote, which a strategy holds too.
    pub fn model(&self) -> &Model {
        match self {
            Self::Model(model) => model,
            Self::Strategy(strategy) => &strategy.0.model,
        }
    }

    /// The signals that it reads.
    pub fn signals(&self) -> Vec<&str> {
        match self {
            Self::Model(model) => model.signals(),
            Self::Strategy(strategy) => strategy.signals(),
        }
    }
}
