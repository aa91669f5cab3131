//! How a command ends.

use std::{error::Error, io, process::ExitCode};

use crate::output::{note, report};

/// The end of a command that ran to its last line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Clean,
    /// Something was wrong, and has been reported.
    Faulty,
}

/// What cuts a command short. It has not been reported yet.
pub(crate) type Failure = Box<dyn Error>;
pub(crate) type Ran = Result<Status, Failure>;

/// The one [`Failure`] that has been reported.
#[derive(Debug)]
pub(crate) struct AlreadyReported;

impl std::fmt::Display for AlreadyReported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the input could not be read")
    }
}

impl Error for AlreadyReported {}

pub(crate) fn exit_code(ran: Ran) -> ExitCode {
    let failure = match ran {
        Ok(Status::Clean) => return ExitCode::SUCCESS,
        Ok(Status::Faulty) => return ExitCode::FAILURE,
        Err(failure) if failure.is::<AlreadyReported>() => return ExitCode::FAILURE,
        Err(failure) => failure,
    };
    // As when the output goes to `head`, which has seen enough.
    if failure.downcast_ref::<io::Error>().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    match failure.downcast_ref() {
        Some(in_a_file) => report(in_a_file),
        None => note(format_args!("error: {failure}")),
    }
    ExitCode::FAILURE
}
