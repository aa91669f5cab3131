//! Files that hold no samples: any table, and questions to be solved.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use clr_record::{Conversation, Error, Location, Logged, Problem, Question};

use crate::{
    counting::ByteCount,
    dialect::Expected,
    layout::Column,
    options::ReadOptions,
    parts::digest,
    record::{Record, text},
    requests,
    row::{NextChunk, Row, Shapes},
    source::Source,
};

/// The rows of a table in any container. `is_column` knows some names of its header, which may have
/// titles above it.
///
/// ```
/// let mut rows = clr_io::read_table("tests/layouts/flat.csv".as_ref(), &|name| name == "score")?;
/// assert!(rows.next().unwrap()?.number("score")? <= 1.0);
/// # Ok::<(), clr_io::Error>(())
/// ```
pub fn read_table(
    path: &Path,
    is_column: &dyn Fn(&str) -> bool,
) -> Result<impl Iterator<Item = Result<Record, Error>> + use<>, Error> {
    records_of(Source::Path(path.into()), is_column)
}

pub(crate) fn records_of(
    source: Source,
    is_column: &dyn Fn(&str) -> bool,
) -> Result<impl Iterator<Item = Result<Record, Error>> + use<>, Error> {
    let (file, is_enough) = (source.location(), &|_: &[String]| false);
    let chunks = source.open(
        Expected {
            is_column,
            is_enough,
        },
        &ByteCount::default(),
    )?;
    Ok(chunks.flat_map(move |chunk| records_in(chunk, &file)))
}

fn records_in(chunk: NextChunk, file: &Location) -> Vec<Result<Record, Error>> {
    let chunk = match chunk {
        Ok(chunk) => chunk,
        Err(error) => return vec![Err(error)],
    };
    let (mut shapes, mut records) = (Shapes::default(), Vec::new());
    chunk.each_entry(&mut |line, entry| {
        let record = |row: Row<'_>| Ok(Record::of(row, file.at(line)));
        let record = entry.and_then(|entry| shapes.read(entry, record));
        records.push(record.map_err(|error| error.at(&file.at(line))));
        ControlFlow::Continue(())
    });
    records
}

/// The questions in a file or a folder whose rows have a problem, and perhaps an id and a gold answer. Ids must
/// differ. A row with `messages`, or with request fields such as `system` and `tools`, is a
/// conversation.
///
/// ```no_run
/// for question in clr_io::read_questions("questions.csv".as_ref())? {
///     println!("{}", question?.problem);
/// }
/// # Ok::<(), clr_io::Error>(())
/// ```
pub fn read_questions(
    path: &Path,
) -> Result<impl Iterator<Item = Result<Question, Error>> + use<>, Error> {
    let options = ReadOptions::default();
    if path.join("dataset_dict.json").is_file() {
        return Err(Location::of(path).error("this dataset has splits; give the folder of one"));
    }
    let open = |file: PathBuf| {
        let options = ReadOptions::default();
        read_table(&file, &|name| options.is_column(name) || name == "messages")
    };
    let tables: Vec<_> = crate::files_of(&[path])?
        .into_iter()
        .map(open)
        .collect::<Result<_, _>>()?;
    let records = tables.into_iter().flatten();
    let mut line_of_id = HashMap::new();
    Ok(records.enumerate().map(move |(place, record)| {
        let record = record?;
        let question = question(&record, &options, place)?;
        let id = &question.id;
        match line_of_id
            .insert(digest(id), record.location.line())
            .flatten()
        {
            Some(line) => Err(record
                .location
                .error(format_args!("the id `{id}` is also on line {line}"))),
            None => Ok(question),
        }
    }))
}

fn question(record: &Record, options: &ReadOptions, place: usize) -> Result<Question, Error> {
    let column = record
        .find(Column::Problem)
        .map_or("problem", |(name, _)| name);
    let request = requests::of_row(record, column)?;
    let mut id = record.text_of(Column::Id);
    let api = requests::api_of(record);
    let conversation = request
        .as_deref()
        .map(|request| Conversation::of_api(api, request))
        .transpose();
    let words = match conversation.map_err(|error| error.at(&record.location))? {
        Some(conversation) if record.text_of(Column::Problem).is_none() => {
            id = id.or(text(record.get("custom_id")));
            conversation.as_text()
        }
        _ => record.text(column)?,
    };
    let mut question = Question::new(id.unwrap_or(place.to_string()), words);
    (question.request, question.api) = (request, api);
    let elsewhere = [
        record.get("answer"),
        &record.get("reward_model")["ground_truth"],
    ];
    question.gold = record
        .text_of(Column::Gold)
        .or(elsewhere.into_iter().find_map(text));

    let mut kept = Problem::default();
    for (name, value) in &record.fields {
        let has_a_role = options.is_column(name) || requests::is_field(name);
        let is_of_a_vote = requests::is_logged(record) && Logged::FIELDS.contains(&name.as_str());
        if !has_a_role && !is_of_a_vote && !value.is_array() && !value.is_object() {
            kept.keep_field(name, &text(value).unwrap_or_default());
        }
    }
    question.fields = kept.fields;
    Ok(question)
}
