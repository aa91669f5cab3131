//! Recognises a file's layout and its columns, unless the user has named them.

use clr_record::{Advice, Error, ErrorKind, Setting, Signal, are_outputs_of};
use serde_json::Value;
use strum::VariantArray;

use crate::{
    layout::{Column, Layout},
    nested,
    record::{Record, field_name},
};

/// The names that a list of completions goes by.
const COMPLETION_LISTS: [&str; 4] = ["completions", "responses", "generations", "outputs"];
/// What the layouts read besides the columns that have a role.
const LAYOUT_FIELDS: &str = "trajectories clr_format clr_m clr_answer choices usage custom_id object status \
    resps doc_hash reward_model code _async_position samples error attachments \
    step doc predictions example full_prompt eval epoch uuid model_response";
/// NeMo-Skills writes at least one of these beside `generation`.
const NEMO_FIELDS: [&str; 4] = [
    "num_generated_tokens",
    "generation_time",
    "symbolic_correct",
    "expected_answer",
];

/// Overrules what would be recognised.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The layout of every file.
    pub layout: Option<Layout>,
    /// The name that a column has in the file. An empty name says that it has none.
    pub columns: Vec<(Column, String)>,
    /// Finds the problem's name in a sample's id.
    pub id_pattern: Option<IdPattern>,
    /// Columns to read as signals of the same names, where a file has them.
    pub signals: Vec<String>,
    /// Columns to keep among each problem's fields. A problems file in JSON keeps all of them.
    pub fields: Vec<String>,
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

    /// Whether any layout reads the value of a column with this name.
    pub(crate) fn is_used(&self, name: &str) -> bool {
        self.is_column(name)
            || signal_in_column(name).is_some()
            || self.fields.iter().any(|field| field_name(field) == name)
            || name == "metadata" && !self.fields.is_empty()
            || COMPLETION_LISTS.contains(&name)
            || LAYOUT_FIELDS.split(' ').any(|field| field == name)
    }

    fn gives_a_role_to(&self, name: &str) -> bool {
        // Verdicts are a signal in whichever column they stand.
        let signals = self
            .signals
            .iter()
            .filter(|signal| *signal != Signal::VERDICTS);
        let mut given = self.columns.iter().map(|(_, given)| given).chain(signals);
        given.any(|given| field_name(given) == name)
    }

    /// The name that the user gave for `column`.
    pub(crate) fn mapped(&self, column: Column) -> Option<String> {
        let (_, name) = self.columns.iter().rfind(|(role, _)| *role == column)?;
        Some(field_name(name))
    }

    /// The name and value of `column` in `record`.
    pub(crate) fn find<'r>(
        &self,
        column: Column,
        record: &'r Record,
    ) -> Option<(&'r str, &'r Value)> {
        if let Some(name) = self.mapped(column) {
            return record.entry(&name);
        }
        let is_misleading = |name: &str| match name {
            // The dataset's worked solution, where the samples stand beside it.
            "solution" => record.get("code").is_array() && record.get("pred").is_array(),
            // It names a sample, and not its problem.
            "uid" => is_from_verl(record),
            _ => false,
        };
        let usual = column.usual_names().iter();
        usual
            .filter(|name| !self.gives_a_role_to(name) && !is_misleading(name))
            .find_map(|name| record.entry(name))
    }

    /// The name of the problem that a sample with this `id` belongs to.
    pub(crate) fn problem_name(&self, id: String) -> Result<String, Error> {
        let Some(IdPattern(pattern)) = &self.id_pattern else {
            return Ok(id);
        };
        let name = pattern
            .captures(&id)
            .and_then(|groups| groups.get(1).or(groups.get(0)));
        name.map(|name| name.as_str().into()).ok_or_else(|| {
            Error::invalid(format_args!("the id {id:?} does not match the id pattern"))
        })
    }

    /// Refuses a role that is given to two columns.
    pub(crate) fn check_roles(&self) -> Result<(), Error> {
        let is_overruled =
            |(role, name): &&(Column, String)| self.mapped(*role) != Some(field_name(name));
        match self.columns.iter().find(is_overruled) {
            Some((role, _)) => Err(Error::invalid(format_args!(
                "the column for `{role}` is named more than once"
            ))),
            None => Ok(()),
        }
    }

    /// Refuses a record that lacks a column that the user named.
    pub(crate) fn check_columns(&self, record: &Record) -> Result<(), Error> {
        let mut names = self.columns.iter().map(|(_, name)| name);
        match names.find(|name| !name.is_empty() && !record.has(&field_name(name))) {
            Some(name) => Err(record.lacks(name)),
            None => Ok(()),
        }
    }

    pub(crate) fn recognise(&self, record: &Record) -> Result<Layout, Error> {
        let has = |column| self.find(column, record).is_some();
        let names_a_problem = has(Column::Id) || has(Column::Problem);
        let holds_a_sample = has(Column::Text) || has(Column::Answer);
        let holds_a_result = record.get("response").is_object() || record.has("error");
        Ok(match self.layout {
            Some(layout) => layout,
            _ if record.has("trajectories") => Layout::Problems,
            _ if record.has("custom_id") && record.has("url") => {
                return Err(Error::invalid(
                    "this file holds a batch's requests; give its output file",
                ));
            }
            _ if record.has("custom_id") && holds_a_result => Layout::Batch,
            _ if record.get("choices")[0].is_object() || is_a_response(record) => Layout::Chat,
            _ if record.get("eval").is_object()
                && ["samples", "plan", "stats"]
                    .iter()
                    .any(|name| record.has(name))
                || record.has("epoch") && record.get("output")["choices"].is_array() =>
            {
                Layout::Inspect
            }
            _ if self.mapped(Column::Text).is_none()
                && nested::lighteval_texts(record).is_some() =>
            {
                Layout::Lighteval
            }
            _ if record.has("resps") && record.has("doc_id") => Layout::LmEval,
            _ if self
                .completions(record)
                .filter(|_| !self.has_outputs_of_a_program(record))
                .or(self.predictions(record))
                .is_some() =>
            {
                Layout::SearchAndLearn
            }
            _ if self.is_from_nemo_skills(record) => Layout::NemoSkills,
            _ if names_a_problem && holds_a_sample => Layout::Flat,
            _ => return Err(unknown_layout(record)),
        })
    }

    fn is_from_nemo_skills(&self, record: &Record) -> bool {
        let is_grouped_by_id = record.has("problem_id") || self.mapped(Column::Id).is_some();
        record.has("generation")
            && NEMO_FIELDS.iter().any(|name| record.has(name))
            && !is_grouped_by_id
    }

    /// Whether the row's only list of samples would be `outputs`, and that is really what one program gave.
    /// `answer` and `solution` are often the gold answer, which must never pass for a sample. So beside
    /// those, it takes outputs that cannot be replies.
    fn has_outputs_of_a_program(&self, record: &Record) -> bool {
        let is_the_list = |list: &&Vec<Value>| {
            (record.get("outputs").as_array()).is_some_and(|outputs| std::ptr::eq(outputs, *list))
        };
        let Some(outputs) = self.completions(record).filter(is_the_list) else {
            return false;
        };
        let is_a_program = |(name, value): (&str, &Value)| {
            let may_be_gold = ["answer", "solution"].contains(&name);
            (value.as_str()).is_some_and(|text| !may_be_gold || are_outputs_of(outputs, text))
        };
        let mut columns = [Column::Answer, Column::Text]
            .into_iter()
            .filter_map(|column| self.find(column, record))
            .peekable();
        self.mapped(Column::Outputs).is_some()
            || columns.peek().is_some() && columns.all(is_a_program)
    }

    pub(crate) fn completions<'r>(&self, record: &'r Record) -> Option<&'r Vec<Value>> {
        match self.mapped(Column::Text) {
            Some(name) => record.get(&name).as_array(),
            None => COMPLETION_LISTS
                .iter()
                .find_map(|name| record.get(name).as_array())
                .or_else(|| {
                    self.find(Column::Text, record)?
                        .1
                        .as_array()
                        .filter(|texts| texts.iter().any(Value::is_string))
                }),
        }
    }

    /// A list of answers, one for each sample. It takes a list of scores or texts beside it to tell
    /// that from one answer that is a list.
    pub(crate) fn predictions<'r>(&self, record: &'r Record) -> Option<&'r Vec<Value>> {
        let (name, predictions) = self.find(Column::Answer, record)?;
        let predictions = predictions
            .as_array()
            .filter(|_| name != "answer" || self.mapped(Column::Answer).is_some())?;
        let is_as_long = |list: &Value| {
            list.as_array()
                .is_some_and(|list| list.len() == predictions.len())
        };
        let beside = |column| self.find(column, record).map(|(_, value)| value);
        let has_one_text = beside(Column::Text).is_some_and(Value::is_string);
        let lists = [
            beside(Column::Score),
            beside(Column::Correct),
            beside(Column::Text),
            Some(record.get("code")),
        ];
        (!has_one_text && lists.into_iter().flatten().any(is_as_long)).then_some(predictions)
    }
}

/// Whether it is a row of verl's dumps, which always have these.
pub(crate) fn is_from_verl(record: &Record) -> bool {
    ["input", "output", "step"]
        .iter()
        .all(|name| record.has(name))
}

/// The signal's name, if a column is one of those that flattening `signals` gives.
pub(crate) fn signal_in_column(name: &str) -> Option<&str> {
    name.strip_prefix("signals.")
        .or(name.strip_prefix("signal."))
}

pub(crate) fn unknown_layout(record: &Record) -> Error {
    let column = |value| Setting::with_value("column", value);
    let advice = Advice::new(
        "Say which is which with {} and {} or {}, or choose a layout with {}",
        [
            column("id=NAME"),
            column("text=NAME"),
            column("answer=NAME"),
            Setting::named("format"),
        ],
    );
    let cause = format_args!(
        "the layout is not known; found the fields {}",
        record.listing()
    );
    Error::new(ErrorKind::UnknownLayout, cause).with_advice(advice)
}

/// An object of the Responses API, even if only its `output` was kept.
fn is_a_response(record: &Record) -> bool {
    let is_an_item = |item: &Value| {
        ["message", "reasoning", "function_call"]
            .iter()
            .any(|name| item["type"] == *name)
    };
    record.get("object") == "response" || is_an_item(&record.get("output")[0])
}
