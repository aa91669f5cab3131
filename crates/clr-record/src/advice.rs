//! What a user can do about a fault, in words that suit any front end.
//!
//! A library names a setting. The command line spells it as a flag, and Python as a keyword.

use std::fmt;

/// A setting that a user could give, such as `column` with the value `id=NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// In lower case, with `_` between words.
    pub name: &'static str,
    /// `None` where the name alone says enough.
    pub value: Option<String>,
}

impl Setting {
    /// A setting without a value.
    pub fn named(name: &'static str) -> Self {
        Self { name, value: None }
    }

    /// A setting with the value to give it.
    pub fn with_value(name: &'static str, value: impl Into<String>) -> Self {
        Self {
            name,
            value: Some(value.into()),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "`{}` set to `{value}`", self.name),
            None => write!(f, "the setting `{}`", self.name),
        }
    }
}

/// A sentence about some settings.
///
/// ```
/// use clr_record::{Advice, Setting};
///
/// let advice = Advice::new("Try {}", [Setting::named("exact")]);
/// assert_eq!(advice.spelled(|setting| format!("{}=True", setting.name)), "Try exact=True");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    sentence: &'static str,
    settings: Vec<Setting>,
}

impl Advice {
    /// Each `{}` in `sentence` stands for the next of `settings`.
    pub fn new(sentence: &'static str, settings: impl Into<Vec<Setting>>) -> Self {
        Self {
            sentence,
            settings: settings.into(),
        }
    }

    /// The sentence, with each setting as `spell` writes it.
    pub fn spelled(&self, spell: impl Fn(&Setting) -> String) -> String {
        let mut settings = self.settings.iter();
        let mut sentence = String::new();
        for words in self.sentence.split("{}") {
            sentence += words;
            sentence.extend(settings.next().map(&spell));
        }
        sentence
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Setting::to_string))
    }
}
