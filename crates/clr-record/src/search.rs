//! How a reader has the answer found in a reply, without knowing how that is done.

use crate::{
    reply::{Ending, Reply},
    sample::Form,
};

/// Finds the answer in a sample's text. The flag says that the sample was cut off.
pub type FindAnswer<'a> = &'a (dyn Fn(&str, bool) -> Option<String> + Sync);

/// What a search of a reply comes to. Start from `default()` and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The answer as written, if there is one.
    pub answer: Option<String>,
    /// See [`Sample::restated`](crate::Sample::restated).
    pub restated: Option<String>,
    /// See [`Sample::remark`](crate::Sample::remark).
    pub remark: Option<&'static str>,
    /// See [`Sample::form`](crate::Sample::form).
    pub form: Form,
    /// See [`Sample::is_broken`](crate::Sample::is_broken).
    pub is_broken: bool,
    /// See [`Sample::tentative`](crate::Sample::tentative).
    pub tentative: bool,
}

/// A way to find answers.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Search<'a> {
    /// It sees only the text, and gives only the answer.
    Text(FindAnswer<'a>),
    /// It sees the tool calls too, and says how it found the answer.
    Reply(&'a (dyn Fn(&Reply) -> Finding + Sync)),
}

impl Search<'_> {
    /// Searches `reply`.
    pub fn run(self, reply: &Reply) -> Finding {
        match self {
            Self::Reply(find) if reply.refusal.is_some() => find(reply),
            _ if reply.refusal.is_some() => Finding {
                remark: Some("it was refused"),
                ..Finding::default()
            },
            _ if reply.content.is_empty() && reply.tool_calls.is_none() => Finding::default(),
            Self::Text(find) => Finding {
                answer: find(&reply.content, reply.ending() != Ending::Finished),
                ..Finding::default()
            },
            Self::Reply(find) => find(reply),
        }
    }
}
