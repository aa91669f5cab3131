//! A budget in bytes for the bodies that many conversations hold at once.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

/// New requests may fill so many quarters. The rest is for the replies to those that were let in,
/// which are paid for.
const QUARTERS_FOR_REQUESTS: usize = 3;

/// The budget. Its clones share it.
#[derive(Clone, Debug)]
pub struct Memory {
    most: usize,
    taken: Arc<AtomicUsize>,
}

/// One conversation's part of a [`Memory`], which is given back when it is dropped.
#[derive(Debug)]
pub struct Allowance {
    memory: Memory,
    own: AtomicUsize,
}

impl Memory {
    /// A budget of so many bytes.
    pub fn new(most: usize) -> Self {
        Self {
            most,
            taken: Arc::default(),
        }
    }

    /// How many bytes are taken.
    pub fn taken(&self) -> usize {
        self.taken.load(Relaxed)
    }

    /// A part that starts empty.
    pub fn allowance(&self) -> Allowance {
        Allowance {
            memory: self.clone(),
            own: 0.into(),
        }
    }
}

impl Allowance {
    fn take_within(&self, bytes: usize, most: usize) -> bool {
        let fitting = |taken: usize| taken.checked_add(bytes).filter(|&sum| sum <= most);
        let fits = self
            .memory
            .taken
            .fetch_update(Relaxed, Relaxed, fitting)
            .is_ok();
        self.own.fetch_add(if fits { bytes } else { 0 }, Relaxed);
        fits
    }

    /// Takes `bytes` for a request, if there is room for it and for replies.
    pub fn admit(&self, bytes: usize) -> bool {
        self.take_within(bytes, self.memory.most / 4 * QUARTERS_FOR_REQUESTS)
    }

    /// Takes `bytes` for a reply, if there is any room.
    pub(crate) fn take(&self, bytes: usize) -> bool {
        self.take_within(bytes, self.memory.most)
    }

    /// Holds just so many `bytes` from now on, which are in memory already.
    pub fn settle_at(&self, bytes: usize) {
        self.memory.taken.fetch_add(bytes, Relaxed);
        self.memory
            .taken
            .fetch_sub(self.own.swap(bytes, Relaxed), Relaxed);
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.settle_at(0);
    }
}
