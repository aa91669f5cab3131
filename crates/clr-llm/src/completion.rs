//! A reply as its server sent it, held as text.
//!
//! Its log-probs and token ids can be a thousand times the size of its words, and ten times that again as a
//! tree. So they are set aside as they arrive, a marker stands in for each list, and they go back in when
//! the winner is written.

use std::hash::{BuildHasher, RandomState};

use bytes::Bytes;
use clr_record::json::{Strings, parse_leniently};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::memory::tree_bytes;

/// How the names end of the fields that are set aside.
const BULKY: [&[u8]; 2] = [b"logprobs\"", b"token_ids\""];
/// A shorter one stays where it is.
const LEAST_BYTES_ASIDE: usize = 1 << 10;

/// A long one is held in blocks of this size, since a buffer that grows leaves its old room unused.
const BLOCK_BYTES: usize = 32 << 10;
/// No API has more lists than a reply has parts, and this bounds the search for a marker.
const MOST_ASIDE: usize = 256;
/// How the text of a marker starts.
const MARK: &str = "clr-aside-";

/// A field's value, and the JSON that stands in for it.
#[derive(Debug)]
struct Aside {
    marker: String,
    blocks: Vec<Bytes>,
    /// Whether it is called just `logprobs`, as the reply's own are.
    is_of_the_reply: bool,
}

/// Takes a body piece by piece.
#[derive(Default)]
pub(crate) struct Splitter {
    text: Vec<u8>,
    aside: Vec<Aside>,
    strings: Strings,
    bytes_aside: usize,
    /// Of the field that is being set aside: its full blocks, its last, and how many brackets are open.
    blocks: Vec<Bytes>,
    open: Vec<u8>,
    depth: usize,
}

impl Splitter {
    /// The text up to the end of a field's name, if a value is due.
    fn up_to_the_name(&self) -> &[u8] {
        let name = self.text.trim_ascii_end().strip_suffix(b":");
        name.unwrap_or_default().trim_ascii_end()
    }

    /// Adds bytes in which nothing is set aside.
    pub(crate) fn add_whole(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
    }

    pub(crate) fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let is_outside = self.strings.is_outside(byte);
            let opens = is_outside && matches!(byte, b'[' | b'{');
            let is_bulky = || {
                self.aside.len() < MOST_ASIDE
                    && BULKY.iter().any(|end| self.up_to_the_name().ends_with(end))
            };
            if self.depth == 0 && !(opens && is_bulky()) {
                self.text.push(byte);
            // An event of a stream must be on one line.
            } else if !(is_outside && byte.is_ascii_whitespace()) {
                self.open.push(byte);
                self.depth += usize::from(opens);
                self.depth -= usize::from(is_outside && matches!(byte, b']' | b'}'));
                if self.depth == 0 {
                    self.close();
                } else if self.open.len() == BLOCK_BYTES {
                    self.end_block();
                }
            }
        }
    }

    fn end_block(&mut self) {
        self.bytes_aside += self.open.len();
        self.blocks.push(Bytes::copy_from_slice(&self.open));
        self.open.clear();
    }

    fn close(&mut self) {
        if self.blocks.is_empty() && self.open.len() < LEAST_BYTES_ASIDE {
            return self.text.append(&mut self.open);
        }
        self.end_block();
        // No reply can guess it. It has the value's type, so that code on the tree need not know of it.
        let name = format!("\"{MARK}{:016x}\"", RandomState::new().hash_one(0));
        let marker = match self.blocks[0][0] {
            b'[' => format!("[{name}]"),
            _ => format!("{{{name}:null}}"),
        };
        let is_of_the_reply = self.up_to_the_name().ends_with(b"\"logprobs\"");
        self.text.extend_from_slice(marker.as_bytes());
        self.aside.push(Aside {
            marker,
            blocks: std::mem::take(&mut self.blocks),
            is_of_the_reply,
        });
    }

    /// How many bytes it holds as the text, and how many aside.
    pub(crate) fn sizes(&self) -> [usize; 2] {
        [self.text.len(), self.bytes_aside]
    }

    /// A field that never closes is lost, and the text is then no JSON, as it was none before.
    pub(crate) fn finish(self, headers: HeaderMap) -> Received {
        Received {
            text: String::from_utf8(self.text)
                .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into()),
            aside: self.aside,
            headers,
        }
    }
}

/// A response's headers and body.
#[derive(Debug)]
pub(crate) struct Received {
    pub(crate) text: String,
    aside: Vec<Aside>,
    pub(crate) headers: HeaderMap,
}

impl Received {
    /// Null if the text is no JSON.
    pub(crate) fn tree(&self) -> Value {
        let text = self.text.trim_start_matches('\u{feff}');
        parse_leniently(text, |text| serde_json::from_str(text)).unwrap_or_default()
    }

    /// The JSON of the reply's log-probs, if that was set aside.
    pub(crate) fn log_probs(&self) -> Option<Vec<u8>> {
        Some(
            self.aside
                .iter()
                .find(|own| own.is_of_the_reply)?
                .blocks
                .concat(),
        )
    }

    /// About how many bytes its tree and its joined log-probs take.
    pub(crate) fn bytes_to_read(&self) -> usize {
        let longest = self.aside.iter().map(|own| own.blocks.len()).max();
        tree_bytes(&self.text) + longest.unwrap_or(0) * BLOCK_BYTES
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.aside.is_empty()
    }

    pub(crate) fn opened(self) -> Completion {
        Completion {
            body: self.tree(),
            headers: self.headers,
            bulk: Bulk(self.aside),
        }
    }
}

/// The winning reply.
#[derive(Debug)]
#[non_exhaustive]
pub struct Completion {
    /// As its server sent it, but for what is in `bulk`.
    pub body: Value,
    /// The headers that came with it.
    pub headers: HeaderMap,
    /// Its log-probs and token ids, if they are long.
    pub bulk: Bulk,
}

/// The long lists of a [`Completion`].
#[derive(Debug)]
pub struct Bulk(Vec<Aside>);

impl Bulk {
    /// The pieces of `text`, which is JSON that was made of the body, with these lists in their places.
    pub fn put_into(&self, text: String) -> Vec<Bytes> {
        let mut places = Vec::new();
        for (found, _) in text.match_indices(MARK) {
            let start = found.saturating_sub("[\"".len());
            let is_here =
                |own: &&Aside| text.as_bytes()[start..].starts_with(own.marker.as_bytes());
            places.extend(self.0.iter().find(is_here).map(|own| (start, own)));
        }
        let (text, mut done, mut pieces) = (Bytes::from(text), 0, Vec::new());
        for (start, aside) in places {
            pieces.push(text.slice(done..start));
            pieces.extend_from_slice(&aside.blocks);
            done = start + aside.marker.len();
        }
        pieces.push(text.slice(done..));
        pieces
    }
}
