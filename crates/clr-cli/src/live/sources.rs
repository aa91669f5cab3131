//! `--generator`, `--scorer`, and where keys come from.

use std::env;

use clr_llm::{Endpoint, Generator, Price, Scorer};

/// `NAME[=URL][,model=M][,key=VARIABLE][,price=P][,prompt-price=P][,completion-price=P]`
#[derive(Clone)]
pub(super) struct GeneratorArg {
    name: String,
    url: Option<String>,
    model: Option<String>,
    key_variable: Option<String>,
    price: Option<Price>,
}

impl std::str::FromStr for GeneratorArg {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split(',').map(str::trim);
        let first = parts.next().unwrap_or_default();
        let (name, url) = first
            .split_once('=')
            .map_or((first, None), |(name, url)| (name, Some(url.into())));
        if name.is_empty() {
            return Err("a generator needs a name".into());
        }
        let mut generator = Self {
            name: name.into(),
            url,
            model: None,
            key_variable: None,
            price: None,
        };
        for part in parts {
            let (option, value) = part.split_once('=').unwrap_or((part, ""));
            let amount = || {
                value
                    .parse()
                    .ok()
                    .filter(|price: &f64| price.is_finite() && *price >= 0.0)
                    .ok_or(format!("{option} must be a number from 0 up"))
            };
            match option {
                "model" => generator.model = Some(value.into()),
                "key" => generator.key_variable = Some(value.into()),
                "price" => generator.price.get_or_insert_default().call = amount()?,
                "prompt-price" => generator.price.get_or_insert_default().prompt = amount()?,
                "completion-price" => {
                    generator.price.get_or_insert_default().completion = amount()?
                }
                _ => {
                    return Err(
                        "after NAME or NAME=URL, expected model=, key=, price=, prompt-price= \
                     or completion-price="
                            .into(),
                    );
                }
            }
        }
        Ok(generator)
    }
}

/// The key in the variable that a user `named`, which must be set, or else any in the `usual` one.
pub(super) fn key_in(named: Option<&str>, usual: &str) -> Result<Option<String>, String> {
    let key = |name| env::var(name).ok().filter(|key| !key.trim().is_empty());
    // The variable is not named, in case it is the key itself.
    let unset = || format!("the variable that is named in the place of {usual} is not set");
    match named {
        None => Ok(key(usual)),
        Some("") => Ok(None),
        Some(name) => key(name).map(Some).ok_or_else(unset),
    }
}

/// One server's key is never sent to another.
pub(super) fn endpoint(
    url: Option<&str>,
    model: &str,
    key: Option<String>,
    sampler: &Endpoint,
) -> Endpoint {
    let mut endpoint = Endpoint::new(url.unwrap_or(&sampler.base_url), model);
    let is_same_server = endpoint.base_url == sampler.base_url;
    endpoint.api_key = key.or(sampler.api_key.clone().filter(|_| is_same_server));
    if is_same_server {
        endpoint.headers.clone_from(&sampler.headers);
    }
    endpoint
}

impl GeneratorArg {
    pub(super) fn generator(&self, sampler: &Endpoint) -> Result<Generator, String> {
        // The variable is not named, in case it is the key itself.
        let unset = |_| {
            format!(
                "the `key` of the generator {} must name an environment variable that is set",
                self.name
            )
        };
        let key = self
            .key_variable
            .as_ref()
            .map(env::var)
            .transpose()
            .map_err(unset)?;
        let model = self.model.as_ref().unwrap_or(&self.name);
        let mut generator = Generator::new(
            &self.name,
            endpoint(self.url.as_deref(), model, key, sampler),
        );
        generator.price = self.price;
        Ok(generator)
    }
}

pub(super) fn scorer(text: &str) -> Result<Scorer, &'static str> {
    let named = text
        .split_once('=')
        .filter(|(name, _)| !name.trim().is_empty() && !name.contains("://"));
    let (name, url) = named.ok_or("expected NAME=URL, such as rm=http://127.0.0.1:9000/score")?;
    Ok(Scorer::at(name.trim(), url))
}
