//! The part of a completion that is meant as its reply.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, Anchored, Input, MatchKind, StartKind};
use memchr::memmem::Finder;

use super::delimiters::{
    BARE_DELIMITERS_START, BARE_REASONING_CHANNEL, BRACKETS, DELIMITERS, Signal,
};
use super::scan::places;
use crate::{json::quoted_spans, markdown::Markdown};

/// Finds any delimiter, and says what each signals.
static FINDER: LazyLock<(AhoCorasick, Vec<Signal>)> = LazyLock::new(|| {
    let mut spellings: Vec<&str> = Vec::new();
    let mut signals = Vec::new();
    for (signal, delimiters) in DELIMITERS {
        spellings.extend(delimiters);
        signals.extend(delimiters.iter().map(|_| signal));
    }
    let finder = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .start_kind(StartKind::Anchored)
        .ascii_case_insensitive(true)
        .build(spellings);
    (finder.expect("the table is small"), signals)
});
static BARE_START: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(BARE_DELIMITERS_START));

/// Each delimiter's place and signal, in order. Seeking their few first bytes is several times as
/// fast as seeking them.
fn delimiters(text: &str) -> impl Iterator<Item = (Range<usize>, Signal)> {
    let [a, b, c] = BRACKETS.map(|bracket| bracket.as_bytes()[0]);
    // Most brackets are those of `\[`, and have a blank after them.
    let mut starts = places(text.as_bytes(), |byte, next| {
        ((byte == a) | (byte == b) | (byte == c)) & (next > b' ')
    });
    starts.extend(BARE_START.find_iter(text.as_bytes()));
    starts.sort();
    let mut end = 0;
    starts.into_iter().filter_map(move |start| {
        let (finder, signals) = &*FINDER;
        let found = finder
            .find(Input::new(text).range(start..).anchored(Anchored::Yes))
            .filter(|_| start >= end)?;
        end = found.end();
        Some((found.range(), signals[found.pattern()]))
    })
}

fn opens_bare_reasoning(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix(BARE_REASONING_CHANNEL);
    rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Prompt,
    Reasoning,
    Reply,
}

pub(crate) struct Visible<'a> {
    pub(crate) text: Cow<'a, str>,
    /// Whether an end token closed it, so that nothing of it was cut off.
    pub(crate) is_whole: bool,
    /// `None` if it has no reasoning, or never left that which its chat template opened.
    pub(crate) opened: Option<Opened>,
}

/// The places in a reply where a delimiter is only quoted: in code, in JSON or in a string.
struct Literals<'a> {
    reply: Markdown<'a>,
    /// The end of the last line that was looked at, and the strings in that.
    line: (usize, Vec<Range<usize>>),
}

impl Literals<'_> {
    /// For places in rising order, which keeps the time linear.
    fn contain(&mut self, place: usize) -> bool {
        let text = self.reply.text;
        if place >= self.line.0 {
            let start = text[..place].rfind('\n').map_or(0, |at| at + 1);
            let end = text[place..].find('\n').map_or(text.len(), |at| place + at);
            let strings = quoted_spans(&text[start..end]);
            let strings = strings.map(|span| start + span.start..start + span.end);
            self.line = (end, strings.collect());
        }
        let strings = &self.line.1;
        let next = strings.get(strings.partition_point(|span| span.end <= place));
        next.is_some_and(|span| span.contains(&place))
            || self.reply.prose().as_bytes()[place] == b'`'
    }
}

impl<'a> Visible<'a> {
    /// `None` if the completion ends inside its reasoning.
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        let mut visible = Self {
            text: "".into(),
            is_whole: false,
            opened: None,
        };
        let mut place = if opens_bare_reasoning(text) {
            Place::Reasoning
        } else {
            Place::Reply
        };
        let mut from = 0;
        let mut literals = None;
        for (delimiter, signal) in delimiters(text) {
            if place == Place::Reply {
                let is_at_the_edge = delimiter.start == from || delimiter.end == text.len();
                if !is_at_the_edge {
                    let (start, literals) = literals.get_or_insert_with(|| {
                        let (reply, line) = (Markdown::new(&text[from..]), Default::default());
                        (from, Literals { reply, line })
                    });
                    if literals.contain(delimiter.start - *start) {
                        continue;
                    }
                }
                visible.add(&text[from..delimiter.start]);
            }
            from = delimiter.end;
            let has_begun = !visible.text.is_empty();
            place = match (signal, place) {
                (Signal::OwnTurn, Place::Prompt) => Place::Reply,
                (_, Place::Prompt) => Place::Prompt,
                (Signal::Reasoning, _) => Place::Reasoning,
                (Signal::Reply, _) => {
                    if place == Place::Reply {
                        visible.text = "".into();
                        visible.opened.get_or_insert(Opened::ByItsTemplate);
                    }
                    visible.opened.get_or_insert(Opened::ByItself);
                    Place::Reply
                }
                (Signal::End | Signal::OtherTurn, Place::Reply) if has_begun => {
                    return Some(Self {
                        is_whole: true,
                        ..visible
                    });
                }
                (Signal::OtherTurn, Place::Reply) => Place::Prompt,
                _ => place,
            };
        }
        if place == Place::Reply {
            visible.add(&text[from..]);
        }
        (place != Place::Reasoning).then_some(visible)
    }

    fn add(&mut self, piece: &'a str) {
        if piece.trim().is_empty() {
            return;
        }
        if self.text.is_empty() {
            self.text = piece.into();
        } else {
            self.text.to_mut().extend(["\n", piece]);
        }
    }
}

/// `text` without its reasoning, and without all from an end token on; `None` if reasoning is never
/// closed.
///
/// A closing tag without an opening one hides all before it, since chat templates often supply the
/// opening.
pub fn without_reasoning(text: &str) -> Option<Cow<'_, str>> {
    Visible::of(text).map(|visible| visible.text)
}

/// Whether the first thing in `text` opens its reasoning.
pub(crate) fn starts_by_reasoning(text: &str) -> bool {
    let text = text.trim_start();
    opens_bare_reasoning(text)
        || (delimiters(text).next())
            .is_some_and(|(at, signal)| at.start == 0 && signal == Signal::Reasoning)
}

/// Where the reasoning of a completion was opened, if the completion closes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opened {
    /// It has both tags.
    ByItself,
    /// It has only the closing tag. So other completions of that template are still reasoning
    /// unless they have one.
    ByItsTemplate,
}

/// `None` if `text` closes no reasoning.
pub fn closed_reasoning(text: &str) -> Option<Opened> {
    Visible::of(text)?.opened
}

#[test]
fn every_delimiter_of_the_table_is_found() {
    for (signal, spellings) in DELIMITERS {
        for spelling in spellings {
            assert_eq!(
                delimiters(spelling).collect::<Vec<_>>(),
                [(0..spelling.len(), signal)]
            );
        }
    }
}
