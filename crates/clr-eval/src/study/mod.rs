//! The parts of an evaluation beyond the table of methods.

pub(crate) mod agreement;
pub(crate) mod confidence;
pub(crate) mod groups;
pub(crate) mod log;
pub(crate) mod served;
pub(crate) mod sources;
