//! What a line of a server's log says beside its samples.

use serde::{Deserialize, Serialize};

use crate::{
    numbers::{count, parse_number},
    problem::Problem,
};

/// The bill for one line of a log, over all of its calls. Start from `default()` and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Requests to models and scorers, retries included.
    pub calls: u64,
    /// The tokens that models read, cached ones included.
    pub prompt_tokens: u64,
    /// The tokens that they wrote.
    pub completion_tokens: u64,
    /// The price, if any is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

/// What became of a request that a server voted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Logged {
    /// The sample that the vote picked; `None` if it abstained.
    pub winner: Option<usize>,
    /// Whether the client got the first sample, whatever the vote said.
    pub is_shadow: bool,
}

impl Logged {
    /// The fields of a line that are about its vote, and say nothing of its question.
    pub const FIELDS: [&str; 6] = ["reply_id", "served", "winner", "shadow", "changed", "api"];
}

impl Problem {
    /// `None` unless it is a line of a server's log.
    pub fn logged(&self) -> Option<Logged> {
        let sample = |name| {
            let place = count(parse_number(self.field(name)?)?)?;
            (place < self.samples.len()).then_some(place)
        };
        let has = |name| self.field(name).is_some();
        // Other files have these names too, so it takes several. An abstention has no `served`.
        let has_a_bill = self.usage.is_some();
        let was_served = sample("served").is_some() && (has("route") || has("time") || has_a_bill);
        let is_a_vote = has("shadow") && has("route") && has_a_bill;
        let is_shadow = self.field("shadow") == Some("true");
        (was_served || is_a_vote).then(|| Logged {
            winner: sample(if is_shadow { "winner" } else { "served" }),
            is_shadow,
        })
    }
}
