//! The audit of a vote: how it is recorded, and how it is read, shown and compared.

mod bounds;
mod diff;
mod outcome_text;
mod record;
mod result;
mod seen;
mod shown;
mod trail;

pub use diff::{Change, Diff, Moved};
pub(crate) use record::{record, record_clusters};
pub use result::{Support, VoteResult};
pub(crate) use seen::Seen;
pub use trail::Trail;
