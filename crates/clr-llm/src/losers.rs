//! Deletes the replies that a provider has stored and no client will get, since nobody else knows their ids.

use std::sync::Arc;

use clr_record::{Api, Conversation};
use serde_json::Value;
use tokio::runtime::Handle;

use crate::{endpoint::Endpoint, servers::Servers};

/// A reply that is stored upstream. Dropping this deletes it, also where the caller has left.
pub(crate) struct StoredUpstream {
    path: String,
    /// `None` once it is to stay.
    place: Option<(Arc<Servers>, Endpoint)>,
}

/// Whether `text` has no dot, slash or escape, and so cannot lead to another path.
pub fn is_an_id(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-=".contains(&byte);
    !text.is_empty() && text.bytes().all(is_plain)
}

impl StoredUpstream {
    /// `None` unless `conversation` has its `reply` stored, as the Responses API does by default.
    pub(crate) fn of(
        reply: &Value,
        conversation: &Conversation,
        servers: &Arc<Servers>,
        endpoint: &Endpoint,
    ) -> Option<Self> {
        let api = conversation.api();
        let is_stored = conversation.field("store").unwrap_or(api == Api::Responses);
        let id = reply["id"].as_str().filter(|id| is_an_id(id))?;
        (is_stored && reply["store"] != false).then(|| Self {
            path: format!("{}/{id}", api.path()),
            place: Some((servers.clone(), endpoint.clone())),
        })
    }

    /// Keeps it, and any of the `others` to which a server gave the same id.
    pub(crate) fn spare_with<'a>(&mut self, others: impl Iterator<Item = &'a mut Self>) {
        self.place = None;
        let same = others.filter(|other| other.path == self.path);
        same.for_each(|other| other.place = None);
    }
}

impl Drop for StoredUpstream {
    fn drop(&mut self) {
        let (Some((servers, endpoint)), Ok(runtime)) = (self.place.take(), Handle::try_current())
        else {
            return;
        };
        let (chores, path) = (servers.chores.clone(), std::mem::take(&mut self.path));
        // Many servers store nothing and have no such route, so a failure is no news.
        let deleting = async move {
            servers
                .chat(&endpoint.base_url)
                .delete(&endpoint, &path, &servers.permits)
                .await
        };
        chores.spawn_on(deleting, &runtime);
    }
}
