//! What a search for an answer comes to: the answer and the rule that found it, or why there is
//! none.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// What a search comes to. Graders take it as it is, and a vote makes a [`Reading`](crate::Reading) of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    /// As it is written.
    pub(crate) answer: String,
    pub(crate) rule: Rule,
    /// Another form in which the reply gives it, which grading accepts too: the text of its option,
    /// or the sentence that holds it.
    pub(crate) restated: Option<String>,
    pub(crate) flaw: Option<NoAnswer>,
}

impl Found {
    pub(crate) fn new(answer: impl Into<String>, rule: Rule) -> Self {
        Self {
            answer: answer.into(),
            rule,
            restated: None,
            flaw: None,
        }
    }

    /// `whole` takes the place of what was picked out of it, which grading still accepts.
    pub(crate) fn widened_to(self, whole: &str) -> Self {
        Self {
            answer: whole.into(),
            restated: Some(self.answer).filter(|picked| picked != whole),
            ..self
        }
    }
}

/// What marked an answer. It displays as audit trails name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// The user's regular expression.
    Pattern,
    /// `\boxed{}`, or a model's box tokens.
    Box,
    /// Several boxes that make one answer.
    Boxes,
    /// `<answer>` tags.
    Tags,
    /// The field `answer` of a JSON object.
    JsonField,
    /// `####`.
    Hashes,
    /// "Final answer", in any known language.
    FinalAnswer,
    /// "The answer is" and the like.
    Phrase,
    /// Bold text in the last line.
    Bold,
    /// A judge's score, rating, grade or verdict.
    Label,
    /// The last number.
    LastNumber,
    /// The whole of a reply.
    WholeReply,
    /// The only one of the given choices that the reply names.
    OnlyChoice,
    /// A JSON value.
    Json,
    /// Calls of tools.
    ToolCalls,
    /// The fenced block that holds the program.
    Fence,
    /// The whole of a reply that is code with no fence.
    Unfenced,
    /// Lines of `Name: value`.
    Lines,
    /// The one of the given choices that a field holds.
    Field,
    /// Words such as "I don't know". Only a vote takes those.
    Declining,
    /// The whole of a long reply that marks nothing. Only a vote takes that.
    Prose,
    /// What its server marks as a refusal. Only a vote takes that.
    Refusal,
}

impl Rule {
    /// Whether its marker leaves open where the answer ends.
    pub(crate) fn is_a_phrase(self) -> bool {
        matches!(self, Self::Phrase | Self::FinalAnswer | Self::Label)
    }
}

/// Why a sample has no answer. It displays as audit trails say it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NoAnswer {
    /// Its reasoning was opened and never closed.
    #[strum(serialize = "its reasoning never ends")]
    StillReasoning,
    /// It stops in the middle of its answer.
    #[strum(serialize = "it stops inside its answer")]
    CutShort,
    /// Its last box or tag is empty, or holds only punctuation.
    #[strum(serialize = "its answer is blank")]
    Blank,
    /// Nothing in it is an answer of the kind sought.
    #[strum(serialize = "it marks no answer")]
    Unmarked,
    /// It offers several values, and settles on none.
    #[strum(serialize = "it hedges between answers")]
    Hedged,
    /// It rejects what it marks.
    #[strum(serialize = "it denies what it marks")]
    Denied,
    /// It says that it does not know.
    #[strum(serialize = "it gives up")]
    GivenUp,
    /// What it marks is none of the choices.
    #[strum(serialize = "its answer is none of the choices")]
    NotAChoice,
    /// It calls tools, and another kind of answer was sought.
    #[strum(serialize = "it only calls tools")]
    OnlyToolCalls,
    /// Its JSON is over 1 MiB, or nested more than 64 deep.
    #[strum(serialize = "its JSON is too large or too deep")]
    PastLimits,
    /// Its server marks it as a refusal.
    #[strum(serialize = "it was refused")]
    Refused,
    /// Its answer may be a passing thought.
    #[strum(serialize = "it was cut off with no sign that its reasoning had ended")]
    Tentative,
    /// A value that was marked before a cut is whole, but a program or a text may have gone on.
    #[strum(serialize = "it is unfinished")]
    Unfinished,
    /// It is not what its request asked for.
    #[strum(serialize = "it breaks the request's format or a tool's schema")]
    BreaksFormat,
    /// The provider blocked it.
    #[strum(serialize = "it was blocked")]
    Blocked,
    /// No reply came.
    #[strum(serialize = "its request failed")]
    Failed,
}

impl std::error::Error for NoAnswer {}
