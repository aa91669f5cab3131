//! The part of a completion that is meant as its reply.

use std::{borrow::Cow, sync::LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::table::{BARE_REASONING_CHANNEL, DELIMITERS, Signal};

/// Finds any delimiter, and says what each signals.
static FINDER: LazyLock<(AhoCorasick, Vec<Signal>)> = LazyLock::new(|| {
    let mut spellings = Vec::new();
    let mut signals = Vec::new();
    for (signal, delimiters) in DELIMITERS {
        // Whole spellings, unlike a search that ignores case, can be sought with SIMD.
        for &delimiter in delimiters {
            let mut cases = vec![
                delimiter.into(),
                delimiter.to_lowercase(),
                delimiter.to_uppercase(),
                capitalised(delimiter),
            ];
            cases.sort();
            cases.dedup();
            signals.extend(cases.iter().map(|_| signal));
            spellings.extend(cases);
        }
    }
    let finder = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(spellings);
    (finder.expect("the table is small"), signals)
});

fn capitalised(delimiter: &str) -> String {
    let mut text = delimiter.to_lowercase();
    if let Some(first) = text.find(|c: char| c.is_ascii_alphabetic()) {
        text[first..=first].make_ascii_uppercase();
    }
    text
}

/// What a completion shows of its reasoning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reasoning {
    /// It has none, or it never left the reasoning that its chat template opened.
    NoSign,
    Ended,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Prompt,
    Reasoning,
    Reply,
}

pub(crate) struct Visible<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) reasoning: Reasoning,
    /// Whether an end token closed it, so that nothing of it was cut off.
    pub(crate) is_whole: bool,
}

impl<'a> Visible<'a> {
    /// `None` if the completion ends inside its reasoning.
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        let mut visible = Self {
            text: "".into(),
            reasoning: Reasoning::NoSign,
            is_whole: false,
        };
        let opens_bare = text
            .trim_start()
            .strip_prefix(BARE_REASONING_CHANNEL)
            .is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let mut place = if opens_bare {
            Place::Reasoning
        } else {
            Place::Reply
        };
        let mut from = 0;
        let (finder, signals) = &*FINDER;
        for delimiter in finder.find_iter(text) {
            if place == Place::Reply {
                visible.add(&text[from..delimiter.start()]);
            }
            from = delimiter.end();
            let has_begun = !visible.text.is_empty();
            place = match (signals[delimiter.pattern()], place) {
                (Signal::OwnTurn, Place::Prompt) => Place::Reply,
                (_, Place::Prompt) => Place::Prompt,
                (Signal::Reasoning, _) => Place::Reasoning,
                (Signal::Reply, _) => {
                    if place == Place::Reply {
                        visible.text = "".into();
                    }
                    visible.reasoning = Reasoning::Ended;
                    Place::Reply
                }
                (Signal::End | Signal::OtherTurn, Place::Reply) if has_begun => {
                    return Some(Self {
                        reasoning: Reasoning::Ended,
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
