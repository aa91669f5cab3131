//! What a model is asked.

use serde::{Deserialize, Serialize};

/// One turn of a [`Conversation`]. Serde gives it as chat servers take it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    role: String,
    content: String,
}

impl Message {
    /// A turn of `role`, such as `system`, `user` or `assistant`.
    pub fn new(role: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            role: role.into(),
            content: text.into(),
        }
    }

    /// A turn of the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new("user", text)
    }

    /// Who speaks.
    pub fn role(&self) -> &str {
        &self.role
    }

    /// What is said.
    pub fn text(&self) -> &str {
        &self.content
    }
}

/// The turns so far. The last one is the question.
///
/// ```
/// use clr_record::{Conversation, Message};
///
/// let turns = [Message::new("system", "Be brief."), Message::user("What is 6 times 7?")];
/// assert_eq!(Conversation::new(turns).question(), "What is 6 times 7?");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversation {
    /// The oldest first.
    pub messages: Vec<Message>,
}

impl Conversation {
    /// A conversation of these turns.
    pub fn new(messages: impl Into<Vec<Message>>) -> Self {
        Self {
            messages: messages.into(),
        }
    }

    /// A conversation that is one question.
    pub fn asking(question: impl Into<String>) -> Self {
        Self::new([Message::user(question)])
    }

    /// The text of the last turn, which is empty if there is none.
    pub fn question(&self) -> &str {
        self.messages.last().map_or("", Message::text)
    }

    /// The turns before the question.
    pub fn history(&self) -> &[Message] {
        self.messages
            .split_last()
            .map_or(&[], |(_, earlier)| earlier)
    }
}
