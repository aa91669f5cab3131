//! What a user says of how files are laid out.

use clr_record::{Error, ErrorKind, Signal};
use strum::VariantArray;

use crate::{
    layout::{Column, Layout},
    path::PARENT,
    row::field_name,
};

/// Overrules what would be recognised.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The layout of every file.
    pub layout: Option<Layout>,
    /// The path of the rows in a nested file, such as `results.results`. `.` is an object keyed by id.
    pub rows: Option<String>,
    /// The name or the path that a column has in a row. An empty one says that there is none.
    pub columns: Vec<(Column, String)>,
    /// Finds the problem's name in a sample's id.
    pub id_pattern: Option<IdPattern>,
    /// Columns to read as signals of the same names, where a file has them.
    pub signals: Vec<String>,
    /// Columns to keep among each problem's fields. A problems file in JSON keeps all of them.
    pub fields: Vec<String>,
    /// Keep the start of each reply, which is otherwise dropped with the rest of its words.
    pub keep_openings: bool,
}

/// A regular expression whose first group, or else whole match, is the part of an id that names the
/// problem.
#[derive(Clone, Debug)]
pub struct IdPattern(regex::Regex);

impl std::str::FromStr for IdPattern {
    type Err = Error;

    fn from_str(pattern: &str) -> Result<Self, Error> {
        regex::Regex::new(pattern)
            .map(Self)
            .map_err(|cause| Error::caused_by(ErrorKind::Invalid, cause))
    }
}

impl ReadOptions {
    /// Whether a header that holds `name` is likely to be the header.
    pub(crate) fn is_column(&self, name: &str) -> bool {
        let is_usual = |column: &Column| column.usual_names().contains(&name);
        Column::VARIANTS.iter().any(is_usual) || self.gives_a_role_to(name)
    }

    /// The place among a table's `names` of the column for `role`, where it has a row for each sample.
    pub fn place_of(&self, role: Column, names: &[impl AsRef<str>]) -> Option<usize> {
        let place = |name: &str| (names.iter()).position(|own| field_name(own.as_ref()) == name);
        match self.mapped(role) {
            Some("") => None,
            Some(given) => place(&field_name(given)),
            None => role.usual_names().iter().find_map(|name| place(name)),
        }
    }

    /// Whether a header with these `names` has all that a file of samples needs.
    pub(crate) fn has_needed_columns(&self, names: &[String]) -> bool {
        let has = |role| self.place_of(role, names).is_some();
        (has(Column::Id) || has(Column::Problem)) && (has(Column::Text) || has(Column::Answer))
    }

    /// The columns to read as signals. Verdicts are a signal in whichever column they stand.
    pub(crate) fn chosen_signals(&self) -> impl Iterator<Item = &str> {
        (self.signals.iter().map(String::as_str)).filter(|name| *name != Signal::VERDICTS)
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        let columns = self.columns.iter().map(|(_, given)| given.as_str());
        columns.chain(self.chosen_signals())
    }

    pub(crate) fn gives_a_role_to(&self, name: &str) -> bool {
        self.paths().any(|given| field_name(given) == name)
    }

    /// Whether any path leads out of a row, to the fields around it.
    pub(crate) fn names_parents(&self) -> bool {
        let mut paths = self.paths().chain(self.fields.iter().map(String::as_str));
        paths.any(|path| path.starts_with(PARENT))
    }

    /// The path that the user gave for `column`.
    pub(crate) fn mapped(&self, column: Column) -> Option<&str> {
        let (_, path) = self.columns.iter().rfind(|(role, _)| *role == column)?;
        Some(path.trim())
    }

    /// The name of the problem that a sample with this `id` belongs to.
    #[inline]
    pub(crate) fn problem_name<'a>(&self, id: &'a str) -> Result<&'a str, Error> {
        let Some(IdPattern(pattern)) = &self.id_pattern else {
            return Ok(id);
        };
        let name = pattern
            .captures(id)
            .and_then(|groups| groups.get(1).or(groups.get(0)));
        name.map(|name| name.as_str()).ok_or_else(|| {
            Error::invalid(format_args!("the id {id:?} does not match the id pattern"))
        })
    }

    /// Refuses a role that is given to two columns.
    pub(crate) fn check_roles(&self) -> Result<(), Error> {
        let is_overruled = |(role, name): &&(Column, String)| {
            self.mapped(*role).map(field_name) != Some(field_name(name))
        };
        match self.columns.iter().find(is_overruled) {
            Some((role, _)) => Err(Error::invalid(format_args!(
                "the column for `{role}` is named more than once"
            ))),
            None => Ok(()),
        }
    }
}

/// The signal's name, if a column is one of those that flattening `signals` gives.
pub(crate) fn signal_in_column(name: &str) -> Option<&str> {
    name.strip_prefix("signals.")
        .or(name.strip_prefix("signal."))
}
