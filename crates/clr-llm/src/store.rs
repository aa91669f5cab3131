//! Where a conversation's replies are kept, so that none is bought twice.

use clr_decide::StoppedBy;
use clr_record::{Outputs, Reply, Score, Signals};
use serde::{Deserialize, Serialize};

use crate::{error::Error, sources::Scorer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    Sample,
    Claims,
    Verify,
}

/// Which of a conversation's requests a reply belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(crate) stage: Stage,
    /// The sample's place.
    pub(crate) index: usize,
}

impl Slot {
    pub(crate) fn of(stage: Stage, index: usize) -> Self {
        Self { stage, index }
    }
}

/// How a conversation was decided while requests were still on their way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlyEnd {
    pub(crate) stopped_by: StoppedBy,
    /// In milliseconds. With another, a conversation that ran out of time goes on.
    pub(crate) deadline: Option<u64>,
}

/// One thing that is kept of a conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Kept {
    Reply {
        stage: Stage,
        index: usize,
        reply: Reply,
    },
    /// `signals` is empty where the scorer measured nothing.
    Score {
        scorer: String,
        /// The scorer's [fingerprint](crate::Scorer::fingerprint). Earlier journals have none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<String>,
        index: usize,
        signals: Signals,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outputs: Option<Outputs>,
    },
    End {
        end: EarlyEnd,
    },
}

/// What was bought for one conversation.
pub(crate) trait Store: Sync {
    /// From an earlier run.
    fn reply(&self, slot: Slot) -> Option<&Reply>;

    /// From an earlier run, unless another service had this name then.
    fn score(&self, scorer: &Scorer, index: usize) -> Option<&Score>;

    /// The highest place of a sample from an earlier run.
    fn last_sample(&self) -> Option<usize>;

    fn end(&self) -> Option<EarlyEnd>;

    /// Keeps what has just arrived.
    fn keep(&self, kept: Kept) -> Result<(), Error>;
}
