//! Finds the final answer in a completion, in five steps:
//!
//! 1. `visible` drops the reasoning, and `run_on` a question that the model goes on to set itself.
//! 2. `enclosed`, `phrases` and `labels` collect marks in the prose, each with its marker's strength.
//! 3. `holding` says what each mark holds: a value, options, a name, or only words.
//! 4. `stance` says how the reply stands to it: stated, corrected, hedged, denied, given up or
//!    only mentioned.
//! 5. `choose` goes through these candidates in order, with one table.
//!
//! What is particular to a model is in `delimiters`, and every word is in `languages`.

mod candidate;
mod choose;
mod clause;
mod clean;
pub(crate) mod declining;
mod delimiters;
mod enclosed;
mod holding;
mod labels;
mod last_number;
pub(crate) mod options;
mod phrases;
mod run_on;
mod scan;
mod sentence;
mod stance;
mod visible;

use crate::{found::NoAnswer, markdown::Markdown};
pub(crate) use candidate::Sought;
pub(crate) use choose::marked;
pub(crate) use clean::clean;
pub(crate) use enclosed::with_closed_tag;
pub use last_number::last_number;
pub use visible::{Opened, closed_reasoning, without_reasoning};
pub(crate) use visible::{Visible, starts_by_reasoning};

/// The final answer in `text`, as it is written there.
///
/// A box, `<answer>` tags, a JSON field `answer`, `####` and "Final answer" are strong markers, and
/// the last of them wins. "The answer is" is weak, and overrules a strong one only where it plainly
/// corrects it. A judge's label on the last line is a marker too. Without any marker, bold text in the
/// last line counts. Reasoning, code and JSON strings mark nothing.
/// Unclosed reasoning, an unclosed or empty last box, a hedge between values, a denied value, giving
/// up, or no marker at all gives `None`.
pub fn extract_answer(text: &str) -> Option<String> {
    let found = marked(&Markdown::new(&without_reasoning(text)?), Sought::Values);
    found.ok().map(|found| found.answer)
}

/// The value with which a reply that marks nothing concludes. Only grading takes that.
pub(crate) fn conclusion(visible: &str) -> Option<String> {
    let reply = Markdown::new(visible);
    let value = sentence::conclusion(reply.prose())?;
    (marked(&reply, Sought::Values) == Err(NoAnswer::Unmarked)).then(|| value.into())
}

/// Whether `answer` runs to the very end of `text`. If the text was cut off, a `12` there might
/// have become `123`.
pub fn may_be_cut_short(text: &str, answer: &str) -> bool {
    text.ends_with(answer) && !text.ends_with(&format!("{{{answer}}}"))
}
