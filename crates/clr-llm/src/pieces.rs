//! A request's body that shares its large parts with the conversation, and so with every other sample.

use std::{
    collections::VecDeque,
    convert::Infallible,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use serde_json::value::RawValue;

/// Anything smaller is copied, which is cheaper than sending it apart.
const LEAST_SHARED_BYTES: usize = 8 << 10;

struct Shared(Arc<RawValue>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        self.0.get().as_bytes()
    }
}

pub(crate) struct Pieces(VecDeque<Bytes>);

impl Pieces {
    /// A JSON object with these fields.
    pub(crate) fn of_object<'a>(
        fields: impl Iterator<Item = (&'a str, &'a Arc<RawValue>)>,
    ) -> Self {
        let mut pieces = VecDeque::new();
        let mut text = String::from("{");
        for (place, (name, value)) in fields.enumerate() {
            text.extend([
                if place == 0 { "" } else { "," },
                &serde_json::Value::from(name).to_string(),
                ":",
            ]);
            if value.get().len() < LEAST_SHARED_BYTES {
                text += value.get();
            } else {
                pieces.extend([
                    std::mem::take(&mut text).into(),
                    Bytes::from_owner(Shared(value.clone())),
                ]);
            }
        }
        pieces.push_back((text + "}").into());
        Self(pieces)
    }
}

impl http_body::Body for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(self.0.pop_front().map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|piece| piece.len() as u64).sum())
    }
}
