//! Who a conversation is solved for. That settles what is kept of it, and how patient it is.

use clr_record::Reply;

use crate::{prompts::Prompts, store::Store};

#[derive(Clone, Copy)]
pub(crate) enum Asker<'a> {
    /// A job of many questions, which another run can finish.
    Job {
        store: &'a dyn Store,
        prompts: &'a Prompts,
        /// Its journal began before pools doubled, and goes on as it did.
        draws_sparingly: bool,
    },
    /// A program that waits for whatever answer there is.
    Caller,
    /// A caller of the server, which has retries of its own.
    Client,
    /// Nobody, since the server's client has had this `reply`, under this `id`.
    Shadow { reply: &'a Reply, id: &'a str },
}

impl<'a> Asker<'a> {
    pub(crate) fn waits(self) -> bool {
        !matches!(self, Self::Job { .. })
    }

    pub(crate) fn store(self) -> Option<&'a dyn Store> {
        match self {
            Self::Job { store, .. } => Some(store),
            Self::Caller | Self::Client | Self::Shadow { .. } => None,
        }
    }
}
