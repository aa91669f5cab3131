//! Keeps keys out of errors and files, without touching the words of a model.

use regex::Regex;
use reqwest::Url;
use serde_json::Value;

use crate::{endpoint::Endpoint, headers, settings::Settings, sources::Way};

pub(crate) const BLANK: &str = "[key]";

/// A shorter key is blanked only where it stands alone, since it may be a part of any word.
const SHORTEST_DISTINCT_KEY: usize = 8;

/// Nobody writes so many letters and digits by chance, nor twice as many letters alone.
const SHORTEST_RANDOM_KEY: usize = 16;

/// Parts of the names of a URL's parameters that hold a key.
const KEY_PARAMETERS: [&str; 6] = ["key", "token", "secret", "sig", "auth", "code"];

/// Some keys, and the means to keep them out of a text.
///
/// ```
/// let mut secrets = clr_llm::Secrets::default();
/// secrets.add("anything");
/// secrets.add("invented-key-0123456789");
/// let line = r#"{"text": "Send anything but invented-key-0123456789"}"#;
/// assert_eq!(secrets.blanked_in_record(line.into()), r#"{"text": "Send anything but [key]"}"#);
/// ```
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// Whether only its owner could have written `key`. A placeholder such as `anything` or `12345678`
/// is also a word that a model may use.
fn is_random(key: &str) -> bool {
    let mixes = key.contains(char::is_alphabetic) && key.contains(char::is_numeric);
    key.len() >= SHORTEST_RANDOM_KEY * if mixes { 1 } else { 2 }
}

/// Matches `key` as it is, and with its punctuation escaped as in JSON, a URL or a page.
fn spellings(key: &str) -> String {
    let of = |c: char| {
        let plain = regex::escape(c.encode_utf8(&mut [0; 4]));
        let code = u32::from(c);
        if c.is_ascii_alphanumeric() {
            plain
        } else {
            format!(r"(?:\\*{plain}|(?i:\\+u{code:04x}|%{code:02x}|&#x{code:x};)|&#{code};)")
        }
    };
    let pattern: String = key.chars().map(of).collect();
    if key.len() < SHORTEST_DISTINCT_KEY {
        format!(r"\b{{start-half}}{pattern}\b{{end-half}}")
    } else {
        pattern
    }
}

impl Secrets {
    /// Every key of `settings`, those in URLs and headers included.
    pub fn of(settings: &Settings) -> Self {
        let mut secrets = Self::default();
        secrets.add_all_of(settings);
        secrets
    }

    /// Adds every key of `settings`.
    pub fn add_all_of(&mut self, settings: &Settings) {
        settings
            .endpoints()
            .for_each(|endpoint| self.add_endpoint(endpoint));
        for scorer in &settings.scorers {
            if let Way::Url(url) = &scorer.way {
                self.add_from_url(url);
            }
        }
    }

    /// For an error, which can do without the value of any header that the user gave.
    pub(crate) fn of_endpoint(endpoint: &Endpoint) -> Self {
        let mut secrets = Self::default();
        secrets.add_endpoint(endpoint);
        let own = endpoint.headers.iter();
        own.for_each(|(_, value)| secrets.add_from_header(value));
        secrets
    }

    fn add_endpoint(&mut self, endpoint: &Endpoint) {
        self.add(endpoint.api_key.as_deref().unwrap_or_default());
        self.add_from_url(&endpoint.base_url);
        let own = endpoint.headers.iter();
        own.filter(|(name, value)| headers::is_a_credential(name, value))
            .for_each(|(_, value)| self.add_from_header(value));
        let forwarded = endpoint.forwarded.iter().flat_map(|own| own.keys());
        forwarded.for_each(|value| self.add_from_header(value));
    }

    /// Adds a header's value, without a scheme such as `Bearer`.
    fn add_from_header(&mut self, value: &str) {
        self.add(value.trim().split_once(' ').map_or(value, |(_, key)| key));
    }

    /// Adds a key. A blank one is none.
    pub fn add(&mut self, key: &str) {
        let key = key.trim();
        if !key.is_empty() && !self.0.iter().any(|known| known == key) {
            self.0.push(key.into());
        }
    }

    /// Adds the password of a URL, and the values of parameters that are named like keys.
    pub fn add_from_url(&mut self, url: &str) {
        if !url.contains(['@', '?']) {
            return;
        }
        let Ok(url) = Url::parse(url) else { return };
        self.add(url.password().unwrap_or(url.username()));
        for (name, value) in url.query_pairs() {
            let name = name.to_lowercase();
            if KEY_PARAMETERS.iter().any(|part| name.contains(part)) {
                self.add(&value);
            }
        }
    }

    /// Whether it holds no key.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A line of JSON that is about to be stored, without any key that a prompt or a reply quotes.
    /// A key that could be an ordinary word or number stays, and so do the words of the model.
    pub fn blanked_in_record(&self, mut line: String) -> String {
        for key in self.0.iter().filter(|key| is_random(key)) {
            let quoted = Value::from(key.as_str()).to_string();
            let written = &quoted[1..quoted.len() - 1];
            if line.contains(written) {
                line = line.replace(written, BLANK);
            }
        }
        line
    }

    /// An error message without any of the keys, however short or escaped.
    pub(crate) fn blanked(&self, message: &str) -> String {
        self.0.iter().fold(message.into(), |message, key| {
            match Regex::new(&spellings(key)) {
                Ok(pattern) => pattern.replace_all(&message, BLANK).into(),
                // The key is too long for a pattern.
                Err(_) => message.replace(key, BLANK),
            }
        })
    }
}

#[test]
fn a_key_is_blanked_in_an_error_however_it_is_escaped() {
    let mut secrets = Secrets::default();
    secrets.add("ab/cd+ef=12");
    secrets.add("ok");
    secrets.add_from_url("http://user:hunter2@127.0.0.1/v1?api-version=2&api_key=in-a-url");
    for spelling in [
        "ab/cd+ef=12",
        r"ab\/cd+ef\u003D12",
        r"ab\\\/cd+ef=12",
        "ab%2Fcd%2Bef%3D12",
        "ab&#47;cd+ef&#x3d;12",
        "ok",
        "hunter2",
        "in-a-url",
    ] {
        assert_eq!(
            secrets.blanked(&format!("token 2 is '{spelling}'")),
            "token 2 is '[key]'"
        );
    }
}
