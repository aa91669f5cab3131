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

/// How an answer stands to its reply, where that bears on the vote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Form {
    /// The reply marks it plainly, or it was given as the answer.
    #[default]
    Marked,
    /// The reply marks it and puts it in quotes, so it is a string and no maths.
    Quoted,
    /// It is the whole of a reply that is short, or is code or has fields.
    Unmarked,
    /// It is the whole of a reply in which bold type, a judge's label or a long clause may be the answer.
    Loose,
    /// It is the whole of a long text.
    Prose,
    /// It is the whole of a reply that never gets past its reasoning.
    Reasoning,
    /// It is a refusal, or says that the model does not know.
    Refusal,
    /// It is a call whose arguments are no JSON, or break the tool's schema.
    BrokenCall,
    /// There is none, since the reply was cut off inside its JSON or its call.
    Unfinished,
    /// There is none, since the provider blocked the reply.
    Blocked,
}

/// Why a sample has the answer that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    /// It came with its answer, or with the statement that it has none.
    #[default]
    Given,
    /// Its reply has yet to be read.
    Unread,
    /// This rule found the answer in its reply.
    Found(Rule),
    /// Its reply has no answer that can vote.
    Lacking(NoAnswer),
}

/// What was read from a reply, beside its answer. The default is that of an answer which was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// Why it has that answer, or none.
    pub basis: Basis,
    /// How the answer stands to the reply.
    pub form: Form,
    /// For grading alone: another form in which the reply gives the answer, such as its option's text.
    pub restated: Option<String>,
    /// Why the answer votes only if no sound one is there.
    pub flaw: Option<NoAnswer>,
}

impl Reading {
    /// One that knows nothing but its `basis`.
    pub fn of(basis: Basis) -> Self {
        Self {
            basis,
            ..Self::default()
        }
    }
}

/// An answer, if there is one, and what else was read.
pub(crate) type Read = (Option<String>, Reading);

/// One answer of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Said<'a> {
    /// As it is written.
    pub text: &'a str,
    /// How it stands to its reply.
    pub form: Form,
}

impl<'a> Said<'a> {
    /// An answer that was marked or given as one.
    pub fn new(text: &'a str) -> Self {
        let form = Form::Marked;
        Self { text, form }
    }
}
