//! What must stay the same for the replies in a journal to be of use.

use clr_decide::Verify;
use regex::Regex;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{endpoint::Endpoint, secrets::BLANK, settings::Settings};

const REQUESTS: &str = "requests";
/// A journal without this name began before pools doubled.
pub(crate) const STOP_AT: &str = "stop_at";

struct Fact {
    name: &'static str,
    value: Value,
    /// What a journal that does not name it was made with. So a new setting leaves old journals
    /// usable, provided that its default is how runs behaved before it.
    default: Value,
}

/// The settings that shape requests, and a hash of the questions.
pub(crate) struct Identity(Vec<Fact>);

/// Our own prompts are left out. A journal holds those that it began with.
fn named_settings(settings: &Settings) -> [(&'static str, Value); 22] {
    let generators = settings
        .generators
        .iter()
        .map(|generator| json!([generator.name, generator.endpoint.model]));
    [
        ("model", json!(settings.sampler.model)),
        ("verifier_model", json!(settings.verifier.model)),
        ("k", json!(settings.k)),
        ("m", json!(settings.m())),
        ("seed", json!(settings.seed.unwrap_or(0))),
        ("verify_all", json!(settings.verify == Verify::All)),
        ("adaptive", json!(settings.adaptive)),
        ("json_schema", json!(settings.wording.json_schema)),
        (
            "sample_prompt",
            json!(
                settings
                    .wording
                    .sample_prompt
                    .as_deref()
                    .or(crate::prompts::answer_form(settings))
            ),
        ),
        ("verify_prompt", json!(settings.wording.verify_prompt)),
        ("temperature", json!(settings.sampling.temperature)),
        ("top_p", json!(settings.sampling.top_p)),
        ("top_k", json!(settings.sampling.top_k)),
        ("max_tokens", json!(settings.sampling.max_tokens)),
        ("verifies", json!(settings.verifies())),
        ("claims", json!(settings.claims)),
        ("logprobs", json!(settings.wants_log_probs())),
        ("generators", generators.collect()),
        (
            "strategy",
            json!(
                settings
                    .procedure(false)
                    .strategy()
                    .map(clr_decide::Strategy::hash)
            ),
        ),
        ("sends_seed", json!(settings.seed.is_some())),
        (STOP_AT, json!(settings.stop_at)),
        ("first", json!(settings.first)),
    ]
}

/// A journal blanks keys. A released one also blanked a model's name, if a header had it too.
fn differs_only_in_blanks(stored: &Value, now: &Value) -> bool {
    let stored = stored.to_string();
    let around: Vec<String> = stored.split(BLANK).map(regex::escape).collect();
    let pattern = format!("^{}$", around.join(r#"[^"]+"#));
    Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(&now.to_string()))
}

impl Identity {
    pub(crate) fn new(settings: &Settings, questions_hash: &str) -> Self {
        let defaults = named_settings(&Settings::new(Endpoint::new("", ""), 0));
        let pairs = named_settings(settings).into_iter().zip(defaults);
        let mut facts: Vec<Fact> = pairs
            .map(|((name, value), (_, default))| Fact {
                name,
                value,
                default,
            })
            .collect();
        facts.push(Fact {
            name: "questions",
            value: questions_hash.into(),
            default: Value::Null,
        });
        Self(facts)
    }

    /// Adds the hash of the requests, if any question is a conversation.
    pub(crate) fn with_requests(mut self, hash: Option<String>) -> Self {
        self.0.push(Fact {
            name: REQUESTS,
            value: hash.into(),
            default: Value::Null,
        });
        self
    }

    /// The first way in which this differs from the identity that a journal has `stored`.
    pub(crate) fn change_from(&self, stored: &Value) -> Option<String> {
        // Format 1 knew no conversations, and its runs go on without them.
        let is_known = |fact: &&Fact| fact.name != REQUESTS || stored.get(REQUESTS).is_some();
        self.0.iter().filter(is_known).find_map(
            |Fact {
                 name,
                 value,
                 default,
             }| {
                // Released journals hold a `top_k` of -1 among further fields of the request.
                let further = stored["request_fields"].get(name);
                let before = further.or(stored.get(name)).unwrap_or(default);
                // Through text and back, as the stored one came, since serde_json may read a float
                // one bit off.
                let now: Value = serde_json::from_str(&value.to_string()).ok()?;
                let is_too_long_to_show =
                    ["questions", REQUESTS, "strategy"].contains(name) || name.ends_with("prompt");
                let is_the_same = *before == now || differs_only_in_blanks(before, &now);
                match (is_the_same, is_too_long_to_show) {
                    (true, _) => None,
                    (false, true) => Some(format!("the {name} changed")),
                    (false, false) => Some(format!("{name} was {before} and is now {now}")),
                }
            },
        )
    }
}

impl Serialize for Identity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|fact| (fact.name, &fact.value)))
    }
}

#[test]
fn a_journal_from_before_a_setting_resumes_while_that_has_its_default() {
    let mut settings = Settings::new(Endpoint::new("", "toy"), 4);
    let mut stored = json!(Identity::new(&settings, "hash"));
    for later_setting in ["adaptive", "seed", "top_k"] {
        stored.as_object_mut().unwrap().remove(later_setting);
    }
    assert_eq!(Identity::new(&settings, "hash").change_from(&stored), None);
    settings.adaptive = true;
    let change = Identity::new(&settings, "hash").change_from(&stored);
    assert_eq!(
        change.as_deref(),
        Some("adaptive was false and is now true")
    );
}

#[test]
fn a_released_journal_with_top_k_turned_off_resumes() {
    let mut settings = Settings::new(Endpoint::new("", "toy"), 4);
    let mut stored = json!(Identity::new(&settings, "hash"));
    stored["request_fields"] = json!({"top_k": -1});
    let change = |settings: &Settings| Identity::new(settings, "hash").change_from(&stored);
    assert_eq!(change(&settings).unwrap(), "top_k was -1 and is now null");
    settings.sampling.top_k = Some(-1);
    assert_eq!(change(&settings), None);
}

#[test]
fn a_blank_in_a_journal_excuses_no_change_beside_it() {
    let mut settings = Settings::new(Endpoint::new("", "Invented2.5-72B-Instruct"), 4);
    settings.wording.sample_prompt = Some("Sign (with invented0123456789key).".into());
    let mut stored = json!(Identity::new(&settings, "hash"));
    stored["model"] = BLANK.into();
    stored["sample_prompt"] = format!("Sign (with {BLANK}).").into();
    let change = |settings: &Settings| Identity::new(settings, "hash").change_from(&stored);
    assert_eq!(change(&settings), None);
    settings.wording.sample_prompt = Some("Do not sign (with invented0123456789key).".into());
    assert_eq!(change(&settings).unwrap(), "the sample_prompt changed");
}
