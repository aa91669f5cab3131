//! `clr serve`, over HTTP on loopback, in front of a scripted upstream.

mod apis;
#[path = "../../../../clr-serve/tests/serve/client.rs"]
mod client;
mod limits;
mod log;
mod relay;
mod routes;
mod traffic;
mod votes;
mod voting_did;

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Child,
};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{command, mock::Mock};
use client::*;

pub(crate) struct Served {
    child: Child,
    client: Client,
    pub(crate) folder: TempDir,
}

impl std::ops::Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Served {
    pub(crate) fn start(mock: &Mock, flags: &str, variables: &[(&str, &str)]) -> Self {
        Self::start_in(tempdir().unwrap(), mock, flags, variables)
    }

    fn with_config(mock: &Mock, config: &str, flags: &str, variables: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("clr.toml"), config).unwrap();
        Self::start_in(
            folder,
            mock,
            &format!("--config @/clr.toml {flags}"),
            variables,
        )
    }

    fn start_in(folder: TempDir, mock: &Mock, flags: &str, variables: &[(&str, &str)]) -> Self {
        let retries = if flags.contains("--retries") {
            ""
        } else {
            "--retries 0"
        };
        let arguments = format!("serve --base-url {} --port 0 {retries} {flags}", mock.url);
        let arguments = arguments.split_whitespace().collect::<Vec<_>>().join(" ");
        let child = command(&arguments, folder.path())
            .envs(variables.iter().copied())
            .spawn();
        Self::once_listening(child.unwrap(), folder)
    }

    fn once_listening(mut child: Child, folder: TempDir) -> Self {
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .split('/')
            .nth(2)
            .unwrap_or_else(|| panic!("{line}"))
            .into();
        Self {
            child,
            client: Client(address),
            folder,
        }
    }

    fn ask(&self, route: &str, fields: Value) -> Answer {
        self.send(
            &format!("POST /{route}/v1/chat/completions"),
            JSON,
            &asking(fields),
        )
    }

    fn log(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.folder.path().join(name)).unwrap();
        text.lines().map_while(|line| line.parse().ok()).collect()
    }

    fn wait_for_lines(&self, name: &str, count: usize) {
        assert!((0..6000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            self.log(name).len() == count
        }));
    }

    #[cfg(unix)]
    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Ends the server, and gives what it wrote to standard error after its first line.
    #[cfg(unix)]
    fn stop(&mut self) -> String {
        self.signal("TERM");
        let mut text = String::new();
        self.child
            .stderr
            .take()
            .unwrap()
            .read_to_string(&mut text)
            .unwrap();
        assert!(self.child.wait().unwrap().success(), "{text}");
        text
    }
}
