//! The free signals that a reply's log-probs give.

use std::ops::ControlFlow;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};

use crate::{
    json::each_item,
    numbers::{number, numbers},
    signals::Signals,
};

/// The names of these signals start with this.
pub const PREFIX: &str = "logprob:";
/// The mean over all tokens.
pub const MEAN: &str = "logprob:mean";
/// The mean over the last window.
pub const TAIL: &str = "logprob:tail";
/// The lowest mean of any window.
pub const LOWEST_WINDOW: &str = "logprob:lowest-window";
/// Minus the mean of a token's top log-probs, averaged over tokens.
pub const CERTAINTY: &str = "logprob:certainty";
/// The lowest certainty of any window, where a reply is longer than one. It is DeepConf's measure.
pub const LOWEST_CERTAINTY: &str = "logprob:lowest-certainty";

/// In tokens, as in DeepConf (Fu et al., arXiv 2508.15260). A shorter reply is one window.
const WINDOW: usize = 2048;

/// Some servers write this, or less, for a log-prob that they do not know.
const FLOOR: f64 = -9999.0;

fn is_known(log_prob: &f64) -> bool {
    *log_prob > FLOOR && log_prob.is_finite()
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, count), value| {
        (sum + value, count + 1)
    });
    (count > 0).then(|| sum / count as f64)
}

/// Sets the signals that need only each token's own log-prob. Where most of those are missing, the
/// rest say nothing of the reply: servers drop the lowest ones.
pub(crate) fn summarise(log_probs: &[f32], signals: &mut Signals) {
    let known = log_probs.iter().map(|&own| own.into()).filter(is_known);
    let count = known.clone().count();
    let Some(of_all) = mean(known.clone()).filter(|_| 2 * count >= log_probs.len()) else {
        return;
    };
    let [tail, lowest] = last_and_lowest_window(known, count);
    signals.set(MEAN, of_all);
    signals.set(TAIL, tail);
    signals.set(LOWEST_WINDOW, lowest);
}

/// Their means. There are `count` values, and at least one.
fn last_and_lowest_window(values: impl Iterator<Item = f64> + Clone, count: usize) -> [f64; 2] {
    let window = WINDOW.min(count);
    let mut ahead = values.clone();
    let mut sum: f64 = ahead.by_ref().take(window).sum();
    let mut lowest = sum;
    for (entering, leaving) in ahead.zip(values) {
        sum += entering - leaving;
        lowest = lowest.min(sum);
    }
    [sum, lowest].map(|sum| sum / window as f64)
}

/// The list of tokens, in a choice's `logprobs` or standing alone.
fn tokens(field: &Value) -> Option<&Vec<Value>> {
    let alone = field
        .as_array()
        .filter(|tokens| tokens.iter().any(Value::is_object));
    field["content"].as_array().or(alone)
}

/// Each token's own log-prob. NaN is one that is missing.
pub(crate) fn of_tokens(field: &Value) -> Vec<f32> {
    let own = |token: &Value| number(&token["logprob"]).map_or(f32::NAN, |value| value as f32);
    match (tokens(field), &field["token_logprobs"]) {
        (Some(tokens), _) => tokens.iter().map(own).collect(),
        (_, older_form @ Value::Array(_)) => numbers(older_form).unwrap_or_default(),
        _ if field.is_null() => Vec::new(),
        _ => numbers(field).unwrap_or_default(),
    }
}

fn certainty(top: impl Iterator<Item = f64>) -> Option<f64> {
    mean(top.filter(is_known)).map(|mean| -mean)
}

/// That of one token, from its `top` log-probs in either form.
fn certainty_of(top: &Value) -> Option<f64> {
    let listed = top.as_array().into_iter().flatten();
    let older_form = top.as_object().into_iter().flat_map(|own| own.values());
    let values = listed.map(|entry| &entry["logprob"]).chain(older_form);
    certainty(values.filter_map(number))
}

/// That of each token that has top log-probs.
pub(crate) fn certainties(field: &Value) -> Vec<f64> {
    let tops = tokens(field)
        .into_iter()
        .flatten()
        .map(|token| &token["top_logprobs"]);
    let older_form = field["top_logprobs"].as_array().into_iter().flatten();
    tops.chain(older_form).filter_map(certainty_of).collect()
}

/// The log-probs of a reply, gathered a token at a time.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    /// NaN is one that is missing.
    pub(crate) own: Vec<f32>,
    /// That of each token that has top log-probs.
    pub(crate) certainties: Vec<f64>,
}

impl Tokens {
    /// Adds a token with its `own` log-prob, if that is known, and any `top` ones.
    pub fn push(&mut self, own: Option<f64>, top: impl IntoIterator<Item = f64>) {
        self.own.push(own.map_or(f32::NAN, |value| value as f32));
        self.certainties.extend(certainty(top.into_iter()));
    }
}

/// [`of_tokens`] and [`certainties`] from JSON, a token at a time. A tree of it all would take ten times
/// the room of its text.
pub(crate) fn of_json(json: &str) -> serde_json::Result<Tokens> {
    #[derive(Deserialize)]
    struct Field<'a> {
        #[serde(borrow)]
        content: Option<&'a RawValue>,
        token_logprobs: Option<&'a RawValue>,
        top_logprobs: Option<&'a RawValue>,
    }
    #[derive(Default, Deserialize)]
    struct Token {
        #[serde(default)]
        logprob: Value,
        top_logprobs: Option<Vec<Token>>,
    }
    let mut read = Tokens::default();
    let mut tokens = json;
    if json.trim_start().starts_with('{') {
        let field: Field<'_> = serde_json::from_str(json)?;
        tokens = (field.content.or(field.token_logprobs)).map_or("", RawValue::get);
        each_item(field.top_logprobs.map_or("", RawValue::get), |top| {
            read.certainties
                .extend(certainty_of(&serde_json::from_str(top).unwrap_or_default()));
            ControlFlow::Continue(())
        });
    } else {
        serde_json::from_str::<IgnoredAny>(json)?;
    }
    each_item(tokens, |json| {
        let mut token = Token::default();
        if json.starts_with('{') {
            token = serde_json::from_str(json).unwrap_or_default();
        } else {
            token.logprob = serde_json::from_str(json).unwrap_or_default();
        }
        let top = token.top_logprobs.iter().flatten();
        read.push(
            number(&token.logprob),
            top.filter_map(|entry| number(&entry.logprob)),
        );
        ControlFlow::Continue(())
    });
    Ok(read)
}

/// Sets the signals that need top log-probs, if there are any.
pub(crate) fn set_certainty(certainties: &[f64], signals: &mut Signals) {
    if let Some(of_all) = mean(certainties.iter().copied()) {
        signals.set(CERTAINTY, of_all);
    }
    if certainties.len() > WINDOW {
        let [_, lowest] = last_and_lowest_window(certainties.iter().copied(), certainties.len());
        signals.set(LOWEST_CERTAINTY, lowest);
    }
}
