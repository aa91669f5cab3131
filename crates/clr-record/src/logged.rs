//! What a line of a server's log says beside its samples.

use serde::{Deserialize, Serialize};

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
