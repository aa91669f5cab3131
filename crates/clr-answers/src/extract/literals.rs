//! The places in a reply where a model's delimiter is only quoted: in a fenced block, a code span or
//! a string.

use std::ops::Range;

use super::fences::blocks;
use crate::json::quoted_spans;

/// Answers for one place after another, in rising order and in linear time.
pub(super) struct Literals<'a> {
    text: &'a str,
    /// Where the reply starts, after any reasoning.
    start: usize,
    blocks: Option<Vec<Range<usize>>>,
    /// The end of the last line that was looked at, and what is quoted in that.
    line: (usize, Vec<Range<usize>>),
}

fn is_in(spans: &[Range<usize>], place: usize) -> bool {
    let next = spans.partition_point(|span| span.end <= place);
    spans.get(next).is_some_and(|span| span.contains(&place))
}

impl<'a> Literals<'a> {
    pub(super) fn from(start: usize, text: &'a str) -> Self {
        Self {
            text,
            start,
            blocks: None,
            line: (start, Vec::new()),
        }
    }

    pub(super) fn contain(&mut self, place: usize) -> bool {
        let (text, start) = (self.text, self.start);
        if place >= self.line.0 {
            let first = text[start..place]
                .rfind('\n')
                .map_or(start, |at| start + at + 1);
            let end = text[place..].find('\n').map_or(text.len(), |at| place + at);
            let spans = quoted_spans(&text[first..end]);
            let spans = spans.map(|span| first + span.start..first + span.end);
            self.line = (end, spans.collect());
        }
        let blocks = self.blocks.get_or_insert_with(|| {
            let all = blocks(&text[start..]).unwrap_or_default().into_iter();
            all.map(|block| start + block.start..start + block.start + block.whole.len())
                .collect()
        });
        is_in(&self.line.1, place) || is_in(blocks, place)
    }
}
