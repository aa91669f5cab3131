//! Carries what a user added to a line of the output, or changed there, over to its next version.
//!
//! A resumed run makes the same of a reply as the run before it did. So where the two versions of a sample
//! differ, the earlier one was edited, unless the options for answers or a scorer have changed.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

/// Values stay as they were written, so that no number loses a digit.
type Object = IndexMap<String, Box<RawValue>>;

/// The field of a line that holds the options for answers that its rules leave out.
pub(crate) const FOUND_BY: &str = "found_by";

/// With a scorer's name after it, the field of a line that holds the scorer's fingerprint.
pub(crate) const SCORED_BY: &str = "scored_by.";

/// The fields of a sample that belong together: its answer, and its check.
const OF_THE_ANSWER: [&str; 2] = ["answer", "clr_form"];
const OF_THE_CHECK: [&str; 3] = ["verdicts", "claims", "fallback"];
/// What a server says about a reply, which stays when its text is edited.
const OF_THE_SERVER: [&str; 2] = ["tokens", "finish_reason"];

fn is_an_option(name: &str) -> bool {
    name.starts_with("clr_") || name == FOUND_BY
}

fn parsed<T: serde::de::DeserializeOwned + Default>(object: &Object, name: &str) -> T {
    let value = object.get(name).map(|raw| serde_json::from_str(raw.get()));
    value.and_then(Result::ok).unwrap_or_default()
}

/// Gives `new` each field of `old` that it lacks and that `is_the_users`.
fn fill_gaps(new: &mut Object, old: &Object, is_the_users: impl Fn(&str) -> bool) {
    for (name, value) in old.iter().filter(|(name, _)| is_the_users(name)) {
        if new.get(name).is_none_or(|own| own.get() == "null") {
            new.insert(name.clone(), value.clone());
        }
    }
}

/// Gives `new` these fields just as `old` has or lacks them.
fn take_over(new: &mut Object, old: &Object, names: &[&str]) {
    for &name in names {
        match old.get(name) {
            Some(value) => new.insert(name.into(), value.clone()),
            None => new.shift_remove(name),
        };
    }
}

fn has_verdicts(sample: &Object) -> bool {
    let claims: Vec<Object> = parsed(sample, "claims");
    let of_claims = claims.iter().map(|claim| parsed(claim, "verdict"));
    let listed: Vec<Option<f64>> = parsed(sample, "verdicts");
    // Early releases wrote a half where a check gave none.
    let is_measured = |verdict: f64| verdict != 0.5 || !sample.contains_key("fallback");
    listed
        .into_iter()
        .chain(of_claims)
        .flatten()
        .any(is_measured)
}

/// Where a line differs from its earlier version because the run does.
struct Changes {
    has_new_options: bool,
    new_scorers: Vec<String>,
}

impl Changes {
    fn between(old: &Object, new: &Object) -> Self {
        let differs = |name: &&String| parsed::<Value>(old, name) != parsed::<Value>(new, name);
        let mut names = old.keys().chain(new.keys()).filter(differs);
        let scorers = new.keys().filter(differs);
        Self {
            has_new_options: names.any(|name| is_an_option(name)),
            new_scorers: scorers
                .filter_map(|name| Some(name.strip_prefix(SCORED_BY)?.into()))
                .collect(),
        }
    }
}

/// Gives `new` each field of `old`, but for those that it has and that `is_the_runs`.
fn overwrite(new: &mut Object, old: &Object, is_the_runs: impl Fn(&str) -> bool) {
    for (name, value) in old {
        if !(is_the_runs(name) && new.contains_key(name)) {
            new.insert(name.clone(), value.clone());
        }
    }
}

fn fill_sample(new: &mut Object, old: &Object, changes: &Changes) -> serde_json::Result<()> {
    let mut signals: Object = parsed(new, "signals");
    overwrite(&mut signals, &parsed(old, "signals"), |name| {
        changes.new_scorers.iter().any(|scorer| scorer == name)
    });
    if !signals.is_empty() {
        new.insert("signals".into(), to_raw_value(&signals)?);
    }
    if !changes.has_new_options && old.contains_key("answer") {
        take_over(new, old, &OF_THE_ANSWER);
    }
    // A check that failed or was left out may have been made since.
    if has_verdicts(old) {
        take_over(new, old, &OF_THE_CHECK);
    }
    let mut rest = old.clone();
    rest.retain(|name, _| !OF_THE_ANSWER.contains(&&**name) && !OF_THE_CHECK.contains(&&**name));
    overwrite(new, &rest, |name| {
        name == "signals" || name == "outputs" && !changes.new_scorers.is_empty()
    });
    Ok(())
}

/// Whether `old` is `new` in other words. A sample that was added by hand must not push out a paid one.
fn is_reworded(old: &Object, new: &Object) -> bool {
    let is_alike = |name: &&str| parsed::<Value>(old, name) == parsed::<Value>(new, name);
    OF_THE_SERVER.iter().all(is_alike)
}

/// The `new` line of a problem, with the edits of its `old` one. A sample is known by its text, since
/// its place can change between runs.
pub(crate) fn carried_over(new: &[u8], old: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut new: Object = serde_json::from_slice(new)?;
    let old: Object = serde_json::from_slice(old)?;
    let changes = Changes::between(&old, &new);
    fill_gaps(&mut new, &old, |name| !is_an_option(name));

    let text_of = |sample: &Object| parsed::<String>(sample, "text");
    let mut by_text: HashMap<String, Vec<(usize, Object)>> = HashMap::new();
    let earlier = parsed::<Vec<Object>>(&old, "trajectories").into_iter();
    for (place, sample) in earlier.enumerate().rev() {
        if parsed::<String>(&sample, "finish_reason") != "error" {
            by_text
                .entry(text_of(&sample))
                .or_default()
                .push((place, sample));
        }
    }
    let mut samples: Vec<Object> = parsed(&new, "trajectories");
    let mut is_new = vec![true; samples.len()];
    for (sample, is_new) in samples.iter_mut().zip(&mut is_new) {
        let has_failed = parsed::<String>(sample, "finish_reason") == "error";
        let alike = by_text.get_mut(&text_of(sample)).filter(|_| !has_failed);
        if let Some((_, old)) = alike.and_then(Vec::pop) {
            fill_sample(sample, &old, &changes)?;
            *is_new = false;
        }
    }
    // What is left had its text edited, or was added by hand.
    let mut left: Vec<(usize, Object)> = by_text.into_values().flatten().collect();
    left.sort_unstable_by_key(|&(place, _)| place);
    for (place, sample) in left {
        if is_new.get(place) == Some(&true) && is_reworded(&sample, &samples[place]) {
            samples[place] = sample;
        } else {
            samples.push(sample);
        }
    }
    new.insert("trajectories".into(), to_raw_value(&samples)?);
    serde_json::to_vec(&new)
}
