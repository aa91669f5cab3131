//! A budget in bytes for the bodies that many conversations hold at once.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use clr_record::{Conversation, json::Strings};
use serde_json::value::RawValue;

/// New requests may fill so many quarters. The rest is for the replies to those that were let in,
/// which are paid for.
const QUARTERS_FOR_REQUESTS: usize = 3;

/// With what any request is counted for, this is about 16 KiB of replies or 24 KiB of a request.
const LARGE_BYTES: usize = 112 << 10;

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

/// Part of an [`Allowance`] that is given back when it is dropped, unless it is kept.
pub(crate) struct Loan<'a> {
    allowance: Option<&'a Allowance>,
    bytes: usize,
}

impl<'a> Loan<'a> {
    /// Without an `allowance`, there is always room.
    pub(crate) fn new(allowance: Option<&'a Allowance>) -> Self {
        Self {
            allowance,
            bytes: 0,
        }
    }

    /// Makes it so many `bytes`, if there is room.
    pub(crate) fn resize(&mut self, bytes: usize) -> bool {
        let Some(allowance) = self.allowance else {
            return true;
        };
        if bytes <= self.bytes {
            allowance.own.fetch_sub(self.bytes - bytes, Relaxed);
            allowance
                .memory
                .taken
                .fetch_sub(self.bytes - bytes, Relaxed);
        } else if !allowance.take_within(bytes - self.bytes, allowance.memory.most) {
            return false;
        }
        self.bytes = bytes;
        true
    }

    pub(crate) fn keep(mut self) {
        self.bytes = 0;
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.resize(0);
    }
}

/// About how many bytes `json` takes once it is parsed.
pub(crate) fn tree_bytes(json: &str) -> usize {
    json.len() + node_bytes(json)
}

/// What the tree of `json` takes beyond its text.
fn node_bytes(json: &str) -> usize {
    /// A map allocates room for eleven fields at once, and a list for four items.
    const OF_AN_OBJECT: usize = 640;
    const OF_A_LIST: usize = 128;
    const OF_AN_ITEM: usize = 64;
    let mut strings = Strings::default();
    let marks = json.bytes().filter(|&byte| strings.is_outside(byte));
    let nodes = marks.map(|byte| match byte {
        b'{' => OF_AN_OBJECT,
        b'[' => OF_A_LIST,
        b',' => OF_AN_ITEM,
        _ => 0,
    });
    nodes.sum()
}

/// About how many bytes a vote on `request` takes beyond its text, and before any reply. All of it may be
/// parsed, but of its tools only those that are called.
pub fn bytes_to_vote_on(request: &Conversation) -> usize {
    /// A schema is held as it was written, as it was mended, and compiled.
    const COPIES_OF_A_SCHEMA: usize = 3;
    let of_field = |(name, json): (&str, &Arc<RawValue>)| match name {
        "tools" | "functions" => {
            let tools: Vec<&RawValue> = serde_json::from_str(json.get()).unwrap_or_default();
            let largest = tools
                .iter()
                .map(|tool| tool.get())
                .max_by_key(|tool| tool.len());
            COPIES_OF_A_SCHEMA * tree_bytes(largest.unwrap_or_default())
        }
        _ => COPIES_OF_A_SCHEMA * node_bytes(json.get()),
    };
    let messages = request.written_messages().map_or("", |own| own.get());
    node_bytes(messages) + request.fields().map(of_field).sum::<usize>()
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

    fn most_for_requests(&self) -> usize {
        self.memory.most / 4 * QUARTERS_FOR_REQUESTS
    }

    /// Takes `bytes` for a request, if there is room for it and for replies.
    pub fn admit(&self, bytes: usize) -> bool {
        self.take_within(bytes, self.most_for_requests())
    }

    /// Whether so many more `bytes` would be admitted if no other conversation held any.
    pub fn could_admit(&self, bytes: usize) -> bool {
        self.held().saturating_add(bytes) <= self.most_for_requests()
    }

    /// Whether it holds so much that work on it may take long.
    pub fn is_large(&self) -> bool {
        self.held() > LARGE_BYTES
    }

    fn held(&self) -> usize {
        self.own.load(Relaxed)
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
