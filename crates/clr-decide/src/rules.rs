//! The rules of a vote in one value, which travels with logs, solved files, models and strategies.

use std::{collections::BTreeMap, sync::LazyLock};

use clr_answers::{AnswerKind, AnswerRules, Pattern, asks_for_any_order};
use clr_methods::{FittedModel, Method, SignalChoice};
use clr_record::{Signal, is_same_name};
use clr_vote::{ClrConfig, Error, ErrorKind, Result, VerdictMode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What decides a vote besides its samples. Start from `default()`, which leaves all of it open, and
/// set fields. Serde names each field as its flag is named.
///
/// What the user gives comes first, then what a model or a strategy was made under, then what the
/// problem's own file says, and then the defaults.
///
/// ```
/// use clr_decide::Rules;
///
/// let mut given = Rules::default();
/// given.m = Some(2);
/// let of_the_file: Rules = serde_json::from_str(r#"{"m": 3, "exact": true}"#)?;
/// let rules = given.or(&of_the_file);
/// assert_eq!((rules.config().m, rules.answers().exact), (2, true));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Rules {
    /// What sort of thing an answer is. Left open, it is `auto`.
    #[serde(rename = "answer", with = "as_text")]
    pub kind: Option<AnswerKind>,
    /// The only answers that count.
    pub choices: Vec<String>,
    /// Fields of JSON answers, or of a tool's arguments, that do not count.
    #[serde(rename = "ignore_field")]
    pub ignored_fields: Vec<String>,
    /// If there are any, the only such fields that count.
    #[serde(rename = "field")]
    pub fields: Vec<String>,
    /// Compare answers as trimmed strings.
    pub exact: bool,
    /// Take the last number of a finished sample that marks no answer.
    pub last_number: bool,
    /// Finds answers before any marker does.
    #[serde(with = "as_text")]
    pub pattern: Option<Pattern>,
    /// The order of a bare list such as `1, 2` does not count, whatever the question says.
    pub any_order: bool,
    /// Build a JSON answer from each field's winner, though no sample may have said just that.
    pub merge_fields: bool,
    /// The exponent of the mean verdict.
    pub m: Option<usize>,
    /// Count a verdict as 1 above one half and as 0 otherwise.
    pub binary: bool,
    /// The signals that the vote sees. Without any, it sees all.
    #[serde(rename = "signal")]
    pub signals: Vec<SignalChoice>,
}

impl Rules {
    /// These rules, with whatever they leave open taken from `others`.
    #[must_use]
    pub fn or(&self, others: &Self) -> Self {
        fn either<T: Clone>(own: &[T], other: &[T]) -> Vec<T> {
            if own.is_empty() { other } else { own }.to_vec()
        }
        // Choices or fields would turn the maths that was asked for into another kind.
        let options = if self.kind == Some(AnswerKind::Math) {
            self
        } else {
            others
        };
        Self {
            kind: self.kind.or(others.kind),
            choices: either(&self.choices, &options.choices),
            ignored_fields: either(&self.ignored_fields, &options.ignored_fields),
            fields: either(&self.fields, &options.fields),
            exact: self.exact || others.exact,
            last_number: self.last_number || others.last_number,
            pattern: self.pattern.as_ref().or(others.pattern.as_ref()).cloned(),
            any_order: self.any_order || others.any_order,
            merge_fields: self.merge_fields || others.merge_fields,
            m: self.m.or(others.m),
            binary: self.binary || others.binary,
            signals: either(&self.signals, &others.signals),
        }
    }

    /// These rules with some [fields](Self::to_fields) changed, which may also turn one off.
    pub fn changed(&self, changes: &BTreeMap<String, Value>) -> Result<Self> {
        let mut fields = Self::from_fields(changes)?.or(self).to_fields();
        fields.extend(changes.clone());
        Self::from_fields(&fields)
    }

    /// These rules for a `question`, which may say that the order of a list does not count.
    #[must_use]
    pub fn for_question(mut self, question: &str) -> Self {
        self.any_order = self.any_order || asks_for_any_order(question);
        self
    }

    /// How answers are found and compared.
    pub fn answers(&self) -> AnswerRules {
        let mut answers = AnswerRules::default();
        answers.kind = self.kind.unwrap_or(AnswerKind::Auto);
        answers.choices.clone_from(&self.choices);
        answers.ignored_fields.clone_from(&self.ignored_fields);
        answers.fields.clone_from(&self.fields);
        answers.exact = self.exact;
        answers.any_order = self.any_order;
        answers.last_number = self.last_number;
        answers.pattern.clone_from(&self.pattern);
        answers
    }

    /// How verdicts become reliabilities.
    pub fn config(&self) -> ClrConfig {
        let config = ClrConfig::default();
        let mode = if self.binary {
            VerdictMode::Binary
        } else {
            VerdictMode::Soft
        };
        config
            .with_m(self.m.unwrap_or(config.m))
            .with_verdict_mode(mode)
    }

    /// Whether signals are chosen and the samples' own verdicts are not among them.
    pub fn ignores_verdicts(&self) -> bool {
        let is_other = |choice: &SignalChoice| choice.name() != Signal::VERDICTS;
        !self.signals.is_empty() && self.signals.iter().all(is_other)
    }

    /// Gives each signal that has no scale the one with which `method` goes by it.
    pub fn scale_signals_for(&mut self, method: Method) {
        for choice in &mut self.signals {
            *choice = choice.clone().for_method(method);
        }
    }

    /// The fields that are not left open, as a problem or a model stores them.
    pub fn to_fields(&self) -> BTreeMap<String, Value> {
        static OPEN: LazyLock<Value> = LazyLock::new(|| serde_json::json!(Rules::default()));
        let Value::Object(fields) = serde_json::json!(self) else {
            return BTreeMap::new();
        };
        let is_set = |(name, value): &(String, Value)| *value != OPEN[name];
        fields.into_iter().filter(is_set).collect()
    }

    /// The inverse of [`to_fields`](Self::to_fields).
    pub fn from_fields(fields: &BTreeMap<String, Value>) -> Result<Self> {
        if fields.is_empty() {
            return Ok(Self::default());
        }
        let stored = serde_json::json!(fields);
        Self::deserialize(&stored).map_err(|cause| {
            Error::new(
                ErrorKind::Input,
                format_args!("its rules {stored} cannot be read: {cause}"),
            )
        })
    }

    /// `model`, which then says that it was fitted under these rules. It has its own exponent and
    /// binary verdicts already.
    pub fn written_into(&self, model: FittedModel) -> FittedModel {
        let rest = Self {
            m: None,
            binary: false,
            ..self.clone()
        };
        model.with_rules(rest.to_fields())
    }

    /// The rules that `model` was fitted under, for the signals that it reads.
    pub fn of_model(model: &FittedModel) -> Result<Self> {
        Self::of_reader(model, &model.signals())
    }

    /// The rules that `model` was fitted under, for something that reads only `signals`.
    pub(crate) fn of_reader(model: &FittedModel, signals: &[&str]) -> Result<Self> {
        let mut rules = model
            .rules()
            .map(Self::from_fields)
            .transpose()?
            .unwrap_or_default();
        rules.m = Some(model.config().m);
        rules.binary = model.config().threshold().is_some();
        rules
            .signals
            .retain(|choice| signals.iter().any(|name| is_same_name(name, choice.name())));
        Ok(rules)
    }
}

/// Serde for an optional value that displays as it is parsed.
mod as_text {
    use std::{fmt::Display, str::FromStr};

    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(
        value: &Option<impl Display>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        value
            .as_ref()
            .map(ToString::to_string)
            .serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        text.map(|text| text.parse().map_err(D::Error::custom))
            .transpose()
    }
}
