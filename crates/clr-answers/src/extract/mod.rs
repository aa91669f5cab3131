//! Finds the final answer in a completion, in four steps:
//!
//! 1. `visible` drops the reasoning, and all from an end token on.
//! 2. `enclosed` and `phrases` collect candidates, each with the strength of its marker.
//! 3. `choose` picks one, and stops where the model runs on into a question of its own.
//! 4. `clean` takes off what is no part of the answer.
//!
//! All that is particular to a model or a language is in `table`.

mod choose;
mod clause;
mod clean;
mod enclosed;
pub(crate) mod fences;
mod last_number;
mod phrases;
mod table;
mod visible;

pub(crate) use choose::marked;
pub(crate) use clean::{Letters, clean, option_letter};
pub use last_number::last_number;
pub use visible::without_reasoning;
pub(crate) use visible::{Reasoning, Visible};

/// The final answer in `text`, as it is written there.
///
/// A box, `<answer>` tags, a JSON field `answer`, `####` and "Final answer" are strong markers, and
/// the last of them wins. "The answer is" is weak, and overrules a strong one only where it plainly
/// corrects it. Without any marker, bold text in the last line counts. Reasoning is ignored.
/// Unclosed reasoning, an unclosed or empty last box, or no marker at all gives `None`.
pub fn extract_answer(text: &str) -> Option<String> {
    let found = marked(&without_reasoning(text)?, Letters::NameOptions);
    found.ok().map(|found| found.answer)
}

/// Whether `answer` runs to the very end of `text`. If the text was cut off, a `12` there might
/// have become `123`.
pub fn may_be_cut_short(text: &str, answer: &str) -> bool {
    text.ends_with(answer) && !text.ends_with(&format!("{{{answer}}}"))
}
