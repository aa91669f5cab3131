//! Where a conversation's replies are kept, so that none is bought twice.

use clr_record::Reply;
use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    Sample,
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
    pub(crate) fn sample(index: usize) -> Self {
        Self {
            stage: Stage::Sample,
            index,
        }
    }

    pub(crate) fn verification(index: usize) -> Self {
        Self {
            stage: Stage::Verify,
            index,
        }
    }
}

/// The replies of one conversation.
pub(crate) trait Store: Sync {
    /// The reply that was bought for `slot` in an earlier run.
    fn get(&self, slot: Slot) -> Option<Reply>;
    /// Keeps a reply that has just arrived.
    fn keep(&self, slot: Slot, reply: &Reply) -> Result<(), Error>;
}

/// Keeps nothing.
pub(crate) struct NoStore;

impl Store for NoStore {
    fn get(&self, _: Slot) -> Option<Reply> {
        None
    }

    fn keep(&self, _: Slot, _: &Reply) -> Result<(), Error> {
        Ok(())
    }
}
