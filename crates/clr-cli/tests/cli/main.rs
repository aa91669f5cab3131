//! The `clr` command, as a user runs it. All data is invented, except the credited
//! `code-search.csv`.

mod advice;
mod calls;
mod conversations;
mod cost;
mod directions;
mod fields;
mod files;
mod frozen;
mod guesses;
mod honest;
mod kinds;
mod layouts;
mod limits;
mod missing;
#[path = "../../../clr-llm/tests/common/mock.rs"]
mod mock;
mod nested;
mod outputs;
mod parts;
mod providers;
mod resuming;
mod rules;
mod serve;
mod signals;
mod solve;
mod stopped;
mod stored;
mod table;
mod tools;
mod tune;
mod unlabelled;
mod vote;

use std::{
    io::Write,
    process::{Command, Output, Stdio},
};

use serde_json::Value;

struct Run {
    status: i32,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Run {
    fn lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One field of every line, as a JSON list.
    fn field(&self, name: &str) -> Value {
        self.lines().iter().map(|line| line[name].clone()).collect()
    }

    #[track_caller]
    fn ends(self, status: i32, message: &str) -> Self {
        assert!(
            self.status == status && self.err.contains(message),
            "status {}: {}",
            self.status,
            self.err
        );
        self
    }
}

/// `@` in an argument stands for `folder`.
fn command(arguments: &str, folder: &std::path::Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clr"));
    command.args(
        arguments
            .split(' ')
            .map(|argument| argument.replace('@', folder.to_str().unwrap())),
    );
    command
        .env_remove("OPENAI_API_KEY")
        .env_remove("OPENAI_BASE_URL")
        .env_remove("CLR_VERIFIER_API_KEY")
        .env_remove("CLR_SERVE_API_KEY");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn clr_in(folder: &tempfile::TempDir, arguments: &str) -> Run {
    command(arguments, folder.path()).output().unwrap().into()
}

fn clr(arguments: &str, input: impl AsRef<[u8]>) -> Run {
    let mut child = command(arguments, "".as_ref()).spawn().unwrap();
    // The command may refuse its arguments without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap().into()
}
