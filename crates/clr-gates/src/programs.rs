//! Runs the other programs that some gates need.

use std::process::Command;

use clr_vote::{Error, Result};

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let ran = command.output().map_err(|cause| {
        Error::wrap(format!(
            "cannot run `{program}`; is it installed and on the PATH? {cause}"
        ))
    })?;
    if !ran.status.success() {
        let said = String::from_utf8_lossy(&ran.stderr);
        return Err(Error::wrap(format!("{command:?} failed:\n{said}")));
    }
    Ok(String::from_utf8_lossy(&ran.stdout).into())
}
