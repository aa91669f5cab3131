//! Carries what a user added to a line of the output, such as `gold`, over to its next version.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};

/// Values stay as they were written, so that no number loses a digit.
type Object = IndexMap<String, Box<RawValue>>;

/// A run writes these fields of a sample only where they apply, so one that it leaves out is gone.
const OF_THE_RUN: [&str; 4] = ["answer", "verdicts", "fallback", "cost"];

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

fn fill_sample(new: &mut Object, old: &Object) -> serde_json::Result<()> {
    let mut signals: Object = parsed(new, "signals");
    fill_gaps(&mut signals, &parsed(old, "signals"), |_| true);
    if !signals.is_empty() {
        new.insert("signals".into(), to_raw_value(&signals)?);
    }
    fill_gaps(new, old, |name| !OF_THE_RUN.contains(&name));
    Ok(())
}

/// The `new` line of a problem, with the fields that only its `old` one has. A sample is known by
/// its text, since its place can change between runs.
pub(crate) fn carried_over(new: &[u8], old: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut new: Object = serde_json::from_slice(new)?;
    let old: Object = serde_json::from_slice(old)?;
    fill_gaps(&mut new, &old, |name| !name.starts_with("clr_"));

    let text_of = |sample: &Object| parsed::<String>(sample, "text");
    let mut by_text: HashMap<String, Vec<Object>> = HashMap::new();
    for sample in parsed::<Vec<Object>>(&old, "trajectories")
        .into_iter()
        .rev()
    {
        by_text.entry(text_of(&sample)).or_default().push(sample);
    }
    let mut samples: Vec<Object> = parsed(&new, "trajectories");
    for sample in &mut samples {
        if let Some(old) = by_text.get_mut(&text_of(sample)).and_then(Vec::pop) {
            fill_sample(sample, &old)?;
        }
    }
    new.insert("trajectories".into(), to_raw_value(&samples)?);
    serde_json::to_vec(&new)
}
