//! The user's choices on how answers are found and compared, in one value that every front end
//! shares.

use std::{fmt, rc::Rc, str::FromStr, sync::Arc};

use regex::Regex;

use crate::{
    answer::Answer,
    extract::{Visible, last_number, may_be_cut_short},
    found::{Found, NoAnswer, Rule},
    kind::AnswerKind,
    kinds::{calls, structured},
    known,
    languages::{
        Role::{AnyOrder, SomeOrder},
        expressions,
    },
};

/// A regular expression that finds answers: its last match, or that match's first group.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Regex>);

/// Why a text is no [`Pattern`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(#[source] regex::Error);

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(pattern: &str) -> Result<Self, PatternError> {
        let regex = Regex::new(pattern).map_err(PatternError)?;
        Ok(Self(Arc::new(regex)))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Pattern {
    fn find(&self, visible: &str) -> Option<String> {
        let matches = self.0.captures_iter(visible);
        let answers = matches.filter_map(|groups| groups.get(1).or(groups.get(0)));
        let last = answers.filter(|answer| !answer.is_empty()).last()?;
        Some(last.as_str().trim().into())
    }
}

expressions! {
    ANY_ORDER = "{AnyOrder}";
    SOME_ORDER = "{SomeOrder}";
}

/// Whether a question asks for values in any order, as "find all roots" does.
///
/// ```
/// assert!(clr_answers::asks_for_any_order("Find all roots of x^2 = 4."));
/// assert!(!clr_answers::asks_for_any_order("List all roots in increasing order."));
/// ```
pub fn asks_for_any_order(question: &str) -> bool {
    ANY_ORDER.is_match(question) && !SOME_ORDER.is_match(question)
}

/// How answers are found and compared. Start from `default()` and set fields.
///
/// ```
/// let mut rules = clr_answers::AnswerRules::default();
/// rules.exact = true;
/// rules.pattern = Some(r"move=(\w+)".parse()?);
/// assert_eq!(rules.find("I choose move=left.", false).as_deref(), Some("left"));
/// assert_eq!(rules.cluster(["0.5", "1/2", " 0.5"]), [0, 1, 0]);
/// # Ok::<(), clr_answers::PatternError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AnswerRules {
    /// What sort of thing an answer is.
    pub kind: AnswerKind,
    /// The only answers that count. With any, the default kind is [`AnswerKind::Choice`].
    pub choices: Vec<String>,
    /// Fields of JSON answers, or of a tool's arguments, that do not count, such as `meta.id` or
    /// `items.*.id`. With any, the default kind is [`AnswerKind::Json`].
    pub ignored_fields: Vec<String>,
    /// If there are any, the only such fields that count.
    pub fields: Vec<String>,
    /// In grading alone, a number within this share of the gold one is right, or within this much
    /// of a gold 0.
    pub tolerance: Option<f64>,
    /// In grading alone, a gold answer may have only some of the fields of a right one.
    pub partial_gold: bool,
    /// The order of a bare list such as `1, 2` does not count. See [`asks_for_any_order`].
    pub any_order: bool,
    /// Compare answers as trimmed strings, for code, labels and actions.
    pub exact: bool,
    /// Take the last number of a finished sample that marks no answer.
    pub last_number: bool,
    /// Is tried before any marker.
    pub pattern: Option<Pattern>,
}

impl AnswerRules {
    /// The answer in `text`. If that was `cut_off`, an answer that runs to its very end may be
    /// incomplete, and is none.
    pub fn find(&self, text: &str, cut_off: bool) -> Option<String> {
        self.find_with_calls(text, None, cut_off)
    }

    /// [`find`](Self::find), for a message that may have `tool_calls`, as JSON.
    pub fn find_with_calls(
        &self,
        text: &str,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> Option<String> {
        Some(self.search(text, tool_calls, cut_off).ok()?.answer)
    }

    pub(crate) fn search(
        &self,
        text: &str,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> Result<Found, NoAnswer> {
        self.search_in(text, Visible::of(text).as_ref(), tool_calls, cut_off)
    }

    /// `visible` is that part of `text`, unless it ends inside its reasoning.
    pub(crate) fn search_in(
        &self,
        text: &str,
        visible: Option<&Visible<'_>>,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> Result<Found, NoAnswer> {
        let takes_calls = matches!(
            self.effective_kind(),
            AnswerKind::ToolCall | AnswerKind::Auto
        );
        let is_all_visible = visible.is_some_and(|visible| visible.text.len() == text.len());
        if takes_calls
            && !is_all_visible
            && let Some(start) =
                memchr::memmem::rfind(text.as_bytes(), calls::ON_A_CHANNEL.as_bytes())
            && let Ok(found) = structured::find_calls(&text[start..])
        {
            return Ok(found);
        }
        let visible = visible.ok_or(NoAnswer::StillReasoning)?;
        let cut_off = cut_off && !visible.is_whole;
        let by_pattern = self
            .pattern
            .as_ref()
            .and_then(|pattern| pattern.find(&visible.text));
        let found = match by_pattern {
            Some(answer) => Ok(Found::new(answer, Rule::Pattern)),
            None => self.search_by_kind(&visible.text, tool_calls),
        };
        let is_cut_short = |found: &Found| match found.rule {
            Rule::WholeReply | Rule::OnlyChoice | Rule::Unfenced | Rule::Lines => true,
            _ => may_be_cut_short(text, &found.answer) && !found.answer.ends_with("```"),
        };
        match found {
            Ok(found) if cut_off && is_cut_short(&found) => Err(NoAnswer::CutShort),
            Ok(found) => Ok(Found {
                flaw: (cut_off && visible.opened.is_none())
                    .then_some(NoAnswer::Tentative)
                    .or(found.flaw),
                ..found
            }),
            // A guess must not overrule a reply that hedges, denies or gives up.
            Err(reason @ (NoAnswer::Hedged | NoAnswer::Denied | NoAnswer::GivenUp)) => Err(reason),
            Err(reason) if self.last_number && !cut_off => last_number(text)
                .map(|number| Found::new(number, Rule::LastNumber))
                .ok_or(reason),
            Err(reason) => Err(reason),
        }
    }

    /// The answer in a field that is meant to hold nothing else, though it may still be boxed or
    /// introduced.
    pub fn find_in_field(&self, field: &str) -> Option<String> {
        let marked = self
            .search(field, None, false)
            .ok()
            .filter(|found| match found.rule {
                Rule::WholeReply => self.effective_kind() != AnswerKind::Math,
                Rule::Label => self.effective_kind() != AnswerKind::Auto,
                rule => rule != Rule::LastNumber,
            });
        let whole = || Some(field.trim().to_string()).filter(|text| !text.is_empty());
        marked.map(|found| found.answer).or_else(whole)
    }

    pub(crate) fn parse(&self, answer: &str) -> Rc<Answer> {
        match self.any_order {
            true => Answer::parse(answer).in_any_order().into(),
            false => known::parse(answer),
        }
    }
}
