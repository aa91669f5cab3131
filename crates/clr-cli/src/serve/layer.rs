//! Settings as one source states them: the file, a route in it, or the flags and the environment.
//!
//! Layers are laid over each other as text, and clap reads the result. So every source has the same names, the same
//! checks and the same defaults.

use std::{collections::BTreeMap, ffi::OsString};

use clap::{
    Arg, ArgAction, ArgMatches, Command, FromArgMatches, builder::Resettable, error::ErrorKind,
    parser::ValueSource,
};

/// For each flag that is stated, by its name with underscores, its values. A switch that is on has an empty one,
/// and a flag that is turned off has none.
#[derive(Clone, Default)]
pub(super) struct Layer(pub(super) BTreeMap<String, Vec<OsString>>);

/// The flags of `A`, which take their values one by one and only from a [`Layer`].
pub(super) fn flags_of<A: clap::Args>() -> Command {
    let plain = |flag: Arg| {
        flag.env(Resettable::Reset)
            .required_unless_present(Resettable::Reset)
    };
    A::augment_args(Command::new("serve").no_binary_name(true)).mut_args(plain)
}

pub(super) fn is_a_switch(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::SetTrue)
}

/// What is wrong, without clap's advice on the command line.
fn cause_of(error: &clap::Error) -> String {
    match (error.kind(), std::error::Error::source(error)) {
        (ErrorKind::ValueValidation, Some(cause)) => cause.to_string(),
        _ => {
            let text = error.to_string();
            let first = text.lines().next().unwrap_or_default();
            first.trim_start_matches("error: ").into()
        }
    }
}

impl Layer {
    /// What the command line and the environment state, of these `flags`.
    pub(super) fn given(matches: &ArgMatches, flags: &Command) -> Self {
        let stated = |flag: &Arg| {
            let name = flag.get_id().as_str();
            (matches.value_source(name)? != ValueSource::DefaultValue).then_some(())?;
            let values = match is_a_switch(flag) {
                true => Vec::from_iter(matches.get_flag(name).then(OsString::new)),
                false => matches.get_raw(name)?.map(OsString::from).collect(),
            };
            Some((name.into(), values))
        };
        Self(flags.get_arguments().filter_map(stated).collect())
    }

    /// `self`, with all that `upper` states in the place of its own.
    pub(super) fn under(mut self, upper: &Self) -> Self {
        self.0.extend(upper.0.clone());
        self
    }

    pub(super) fn value(&self, name: &str) -> Option<&OsString> {
        self.0.get(name)?.first()
    }

    pub(super) fn is_off(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(Vec::is_empty)
    }

    pub(super) fn remove(&mut self, names: &[&str]) {
        self.0.retain(|name, _| !names.contains(&name.as_str()));
    }

    pub(super) fn turn_off(&mut self, names: &[&str]) {
        (self.0).extend(names.iter().map(|&name| (name.into(), Vec::new())));
    }

    /// Reads those of its settings that are among `flags`.
    pub(super) fn matches(&self, flags: &Command) -> Result<ArgMatches, String> {
        let mut words = Vec::new();
        for flag in flags.get_arguments() {
            for value in self.0.get(flag.get_id().as_str()).into_iter().flatten() {
                let mut word = OsString::from(format!("--{}", flag.get_long().unwrap_or_default()));
                if !is_a_switch(flag) {
                    word.extend(["=".as_ref(), value.as_os_str()]);
                }
                words.push(word);
            }
        }
        let whole_values = |flag: Arg| flag.value_delimiter(Resettable::Reset);
        let matches = flags
            .clone()
            .mut_args(whole_values)
            .try_get_matches_from(words);
        matches.map_err(|error| cause_of(&error))
    }

    pub(super) fn read<A: clap::Args + FromArgMatches>(&self) -> Result<A, String> {
        A::from_arg_matches(&self.matches(&flags_of::<A>())?).map_err(|error| cause_of(&error))
    }
}
