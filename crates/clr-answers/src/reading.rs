//! What a vote reads from one reply: its answer, and how that stands to the reply.

use serde::{Deserialize, Serialize};

use crate::{
    found::{Found, NoAnswer, Rule},
    kinds::AnswerKind,
    rules::AnswerRules,
};

/// A marked answer of more words is a clause, and no label.
const LONGEST_LABEL: usize = 3;

/// How an answer stands to its reply, where that bears on the vote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Form {
    /// The reply marks it, or it was given as the answer.
    #[default]
    Marked,
    /// Only bold type or a long clause marks it, as may happen in any essay.
    Loose,
    /// It is the whole of a short reply.
    Unmarked,
    /// It is the whole of a long reply.
    Prose,
    /// It is a refusal, or says that the model does not know.
    Refusal,
}

/// Why a sample has the answer that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

impl AnswerRules {
    /// What a reply puts into a vote. `tool_calls` is the JSON of those that came with its `text`.
    pub fn read(
        &self,
        text: &str,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> (Option<String>, Reading) {
        let searched = match self.search(text, tool_calls, cut_off) {
            Err(why) if !cut_off => self.stand_in(text, why).ok_or(why),
            searched => searched,
        };
        match searched {
            Ok(found) => {
                let reading = Reading {
                    basis: Basis::Found(found.rule),
                    form: self.form_of(&found),
                    restated: found.restated,
                    flaw: found.flaw,
                };
                (Some(found.answer), reading)
            }
            Err(why) => (None, Reading::of(Basis::Lacking(why))),
        }
    }

    /// [`read`](Self::read) for a reply that its server marks as a refusal. It takes part in a vote on
    /// what the replies do.
    pub fn read_refusal(&self, words: &str, cut_off: bool) -> (Option<String>, Reading) {
        let is_a_value = matches!(self.effective_kind(), AnswerKind::Math | AnswerKind::Choice);
        if is_a_value || self.exact || cut_off {
            return (None, Reading::of(Basis::Lacking(NoAnswer::Refused)));
        }
        let reading = Reading {
            form: Form::Refusal,
            ..Reading::of(Basis::Found(Rule::Refusal))
        };
        (Some(words.into()), reading)
    }

    fn form_of(&self, found: &Found) -> Form {
        match found.rule {
            Rule::Prose => Form::Prose,
            Rule::Declining => Form::Refusal,
            // With any other kind, the user has said what an answer is.
            _ if self.effective_kind() != AnswerKind::Auto => Form::Marked,
            Rule::WholeReply | Rule::Json | Rule::Unfenced => Form::Unmarked,
            Rule::Bold => Form::Loose,
            Rule::Phrase if found.answer.split_whitespace().nth(LONGEST_LABEL).is_some() => {
                Form::Loose
            }
            _ => Form::Marked,
        }
    }
}
