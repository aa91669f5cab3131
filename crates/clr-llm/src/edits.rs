//! Carries what a user added to a line of the output, or changed there, over to its next version.
//!
//! A resumed run makes the same of a reply as the run before it did. So where the two versions of a sample
//! differ, the earlier one was edited, unless the options for answers or a scorer have changed.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::sources::Fingerprints;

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
    /// An `old` line that does not say who scored it has the scores of the journal's `last_scorers`.
    fn between(old: &Object, new: &Object, last_scorers: &Fingerprints) -> Self {
        let differs = |name: &String| parsed::<Value>(old, name) != parsed::<Value>(new, name);
        let names = old.keys().chain(new.keys());
        let new_scorer = |field: &String| {
            let name = field.strip_prefix(SCORED_BY)?;
            let stated: Option<String> = parsed(old, field);
            let earlier = stated.or_else(|| last_scorers.get(name).cloned())?;
            (earlier != parsed::<String>(new, field)).then(|| name.into())
        };
        Self {
            has_new_options: names.filter(|name| is_an_option(name)).any(differs),
            new_scorers: new.keys().filter_map(new_scorer).collect(),
        }
    }
}

fn fill_sample(new: &mut Object, old: &Object, changes: &Changes) -> serde_json::Result<()> {
    let mut signals: Object = parsed(new, "signals");
    let earlier = parsed::<Object>(old, "signals").into_iter();
    signals.extend(earlier.filter(|(name, _)| !changes.new_scorers.contains(name)));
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
    let has_new_outputs = new.contains_key("outputs") && !changes.new_scorers.is_empty();
    let is_settled = |name: &str| match name {
        "signals" => true,
        "outputs" => has_new_outputs,
        _ => OF_THE_ANSWER.contains(&name) || OF_THE_CHECK.contains(&name),
    };
    new.extend(
        old.clone()
            .into_iter()
            .filter(|(name, _)| !is_settled(name)),
    );
    Ok(())
}

/// Whether `old` is `new` in other words. A sample that was added by hand must not push out a paid one.
fn is_reworded(old: &Object, new: &Object) -> bool {
    let is_alike = |name: &&str| parsed::<Value>(old, name) == parsed::<Value>(new, name);
    OF_THE_SERVER.iter().all(is_alike)
}

/// The `new` line of a problem, with the edits of its `old` one. A sample is known by its text, since
/// its place can change between runs.
pub(crate) fn carried_over(
    new: &[u8],
    old: &[u8],
    last_scorers: &Fingerprints,
) -> serde_json::Result<Vec<u8>> {
    let mut new: Object = serde_json::from_slice(new)?;
    let old: Object = serde_json::from_slice(old)?;
    let changes = Changes::between(&old, &new, last_scorers);
    for (name, value) in old.iter().filter(|(name, _)| !is_an_option(name)) {
        if new.get(name).is_none_or(|own| own.get() == "null") {
            new.insert(name.clone(), value.clone());
        }
    }

    let text_of = |sample: &Object| parsed::<String>(sample, "text");
    let mut by_text: HashMap<String, BTreeMap<usize, Object>> = HashMap::new();
    let earlier = parsed::<Vec<Object>>(&old, "trajectories").into_iter();
    for (place, sample) in earlier.enumerate() {
        if parsed::<String>(&sample, "finish_reason") != "error" {
            by_text
                .entry(text_of(&sample))
                .or_default()
                .insert(place, sample);
        }
    }
    let mut samples: Vec<Object> = parsed(&new, "trajectories");
    let mut is_new = vec![true; samples.len()];
    // Many samples may have one text, so those that kept their place are matched first.
    for may_have_moved in [false, true] {
        for (place, (sample, is_new)) in samples.iter_mut().zip(&mut is_new).enumerate() {
            let is_open = *is_new && parsed::<String>(sample, "finish_reason") != "error";
            let Some(alike) = by_text.get_mut(&text_of(sample)).filter(|_| is_open) else {
                continue;
            };
            let old = match may_have_moved {
                true => alike.pop_first().map(|(_, old)| old),
                false => alike.remove(&place),
            };
            if let Some(old) = old {
                fill_sample(sample, &old, &changes)?;
                *is_new = false;
            }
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

#[test]
fn a_sample_that_came_at_last_takes_nothing_from_another_with_its_text() {
    use serde_json::json;
    let sample =
        |generator, score| json!({"text": "yes", "generator": generator, "signals": {"rm": score}});
    let old = json!({"trajectories": [{"finish_reason": "error"}, sample("b", 9)]});
    let new = json!({"trajectories": [sample("a", 1), sample("b", 2)]});
    let [new, old] = [new, old].map(|line| line.to_string().into_bytes());
    let line = carried_over(&new, &old, &Fingerprints::new()).unwrap();
    let line: Value = serde_json::from_slice(&line).unwrap();
    assert_eq!(
        line["trajectories"],
        json!([sample("a", 1), sample("b", 9)])
    );
}
