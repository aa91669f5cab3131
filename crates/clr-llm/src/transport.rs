//! One request to one server: a reply, or a typed failure. It never tries again.

use std::time::Duration;

use clr_record::{Ending, Reply};
use reqwest::{Response, StatusCode, Url, redirect};
use serde::Serialize;
use serde_json::Value;

use crate::{
    error::Error,
    failure::{Failure, with_causes},
    settings::Endpoint,
};

/// Several times the longest completion that any model writes.
const MOST_REPLY_BYTES: usize = 16 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Local servers are given placeholders such as `x` or `EMPTY`, whose removal would damage answers.
const SHORTEST_REAL_KEY: usize = 8;
const PATH: &str = "/chat/completions";

pub(crate) struct Transport {
    http: reqwest::Client,
    url: Url,
    api_key: Option<String>,
}

fn completions_url(base_url: &str) -> Option<Url> {
    let mut url = Url::parse(base_url).ok()?;
    let base = url.path().trim_end_matches('/').trim_end_matches(PATH);
    url.set_path(&format!("{base}{PATH}"));
    ["http", "https"].contains(&url.scheme()).then_some(url)
}

/// Stops a little past the limit.
async fn read_body(response: &mut Response) -> reqwest::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() <= MOST_REPLY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

impl Transport {
    pub(crate) fn new(endpoint: &Endpoint, timeout: Duration) -> Result<Self, Error> {
        let Some(url) = completions_url(&endpoint.base_url) else {
            return Err(Error::Settings(
                "the base URL must look like http://127.0.0.1:8000/v1".into(),
            ));
        };
        let mut builder = reqwest::Client::builder()
            // A redirect would send the problems to a host that the user never named.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout);
        if url.scheme() == "http" {
            // Plain HTTP must work on a machine that has no certificates.
            builder = builder.tls_certs_only([]);
        }
        let http = builder
            .build()
            .map_err(|error| Error::Settings(with_causes(&error)))?;
        let api_key = endpoint
            .api_key
            .as_deref()
            .map(str::trim)
            .filter(|key| !key.is_empty());
        Ok(Self {
            http,
            url,
            api_key: api_key.map(String::from),
        })
    }

    pub(crate) async fn send(&self, body: &impl Serialize) -> Result<Reply, Failure> {
        let mut request = self.http.post(self.url.clone()).json(body);
        if let Some(key) = &self.api_key {
            request = request.bearer_auth(key);
        }
        let mut response = request.send().await.map_err(Failure::of_connection)?;
        let bytes = read_body(&mut response)
            .await
            .map_err(Failure::of_connection)?;
        let is_ok = response.status() == StatusCode::OK;
        if is_ok && bytes.len() > MOST_REPLY_BYTES {
            // It was paid for, so it is kept as a sample without an answer, and not bought again.
            let mut reply = Reply::default();
            reply.finish_reason = Some("oversized".into());
            return Ok(reply);
        }

        let text = String::from_utf8_lossy(&bytes);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let error = [&body["error"], &body["choices"][0]["error"]]
            .into_iter()
            .find(|error| !error.is_null());
        if is_ok
            && error.is_none()
            && let Some(reply) = self.first_reply(&body)
        {
            return Ok(reply);
        }
        let error = error.unwrap_or(&body);
        let said = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or(text.trim());
        Err(Failure::of_response(
            response.status().as_u16(),
            response.headers(),
            error,
            &self.without_key(said),
        ))
    }

    /// `None` if there is none, or the server gave up on it.
    fn first_reply(&self, body: &Value) -> Option<Reply> {
        body["choices"][0].as_object()?;
        let mut reply = Reply::all_in(&body["choices"], &body["usage"])?
            .into_iter()
            .next()?;
        reply.content = self.without_key(&reply.content);
        reply.finish_reason = reply.finish_reason.map(|reason| self.without_key(&reason));
        (reply.ending() != Ending::Failed).then_some(reply)
    }

    fn without_key(&self, text: &str) -> String {
        match &self.api_key {
            Some(key) if key.len() >= SHORTEST_REAL_KEY => text.replace(key, "[key]"),
            _ => text.into(),
        }
    }
}
