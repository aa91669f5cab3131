//! Every format gives back the rows that were written, wherever its chunks end. All data is invented.

use std::{collections::BTreeMap, ops::ControlFlow};

use clr_io::{Event, ReadOptions, Source, read_sources};
use serde_json::json;

/// An id, an answer and a length.
type Row = (String, String, usize);

/// Enough for several chunks, with all that could be taken for the end of a cell, a row or an object.
fn rows(seed: u64) -> Vec<Row> {
    let pieces = [
        "\"", "\"\"", ",", ";", "\t", "\n", "\r\n", "\\", "{", "}", "é", "😀", " ", "word ",
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let row = |place: usize| {
        let len = if place == 900 {
            150_000
        } else {
            random.usize(..120)
        };
        let inside: String = (0..len)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        (format!("q{}", random.u8(..)), format!("<{inside}>"), place)
    };
    (0..5000).map(row).collect()
}

/// Each problem's line, and its samples.
fn read(source: Source) -> BTreeMap<String, (usize, Vec<Row>)> {
    let mut problems = BTreeMap::new();
    read_sources(
        vec![source],
        &ReadOptions::default(),
        &|_| {},
        |problem| problem,
        |event| {
            match event {
                Event::Problem(problem) => {
                    let row =
                        |own: clr_io::Sample| (problem.id.clone(), own.answer.unwrap(), own.length);
                    let rows = problem.samples.into_iter().map(row).collect();
                    problems.insert(problem.id, (problem.location.line().unwrap(), rows));
                }
                Event::Error(error) => panic!("{error}"),
                _ => {}
            }
            ControlFlow::Continue(())
        },
    );
    problems
}

fn grouped(
    rows: &[Row],
    lines: impl IntoIterator<Item = usize>,
) -> BTreeMap<String, (usize, Vec<Row>)> {
    let mut problems = BTreeMap::new();
    for (row, line) in rows.iter().zip(lines) {
        let (_, own) = problems.entry(row.0.clone()).or_insert((line, Vec::new()));
        own.push(row.clone());
    }
    problems
}

/// Writes each row after `start`, and checks what is read.
fn check(seed: u64, [start, end]: [&str; 2], line_end: char, write: impl Fn(&Row) -> String) {
    let (rows, mut text, mut lines) = (rows(seed), start.to_string(), Vec::new());
    let mut line = 1 + start.matches(line_end).count();
    for written in rows.iter().map(write) {
        lines.push(line);
        line += written.matches(line_end).count();
        text += &written;
    }
    let source = Source::Text("text".into(), (text + end).into());
    assert!(read(source) == grouped(&rows, lines), "{start:?}");
}

#[test]
fn tables() {
    for (seed, (separator, end)) in
        (0..).zip([(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n\n")])
    {
        let header = format!(
            "A title{end}{}{end}",
            ["Problem ID", "ANSWER", "tokens"].join(separator)
        );
        check(
            seed,
            [&header, ""],
            end.chars().last().unwrap(),
            |(id, answer, tokens)| {
                format!(
                    "{id}{separator}\"{}\"{separator}{tokens}{end}",
                    answer.replace('"', "\"\"")
                )
            },
        );
    }
}

#[test]
fn json() {
    let object = |(id, answer, tokens): &Row| match tokens % 3 {
        0 => json!({"id": id, "answer": answer, "tokens": tokens}),
        _ => json!({"Tokens": tokens, "other": {"answer": [answer]}, "ID": id, "answer": answer}),
    };
    check(1, ["", ""], '\n', |row| format!("{}\r\n", object(row)));
    check(2, ["[\n", "]"], '\n', |row| format!("{:#},\n", object(row)));
}

#[cfg(feature = "parquet")]
#[test]
fn arrow_and_parquet() {
    use std::sync::Arc;

    use arrow_array::{
        ArrayRef, DictionaryArray, RecordBatch, RecordBatchIterator, StringViewArray, UInt64Array,
        types::Int16Type,
    };
    use parquet::{arrow::ArrowWriter, file::properties::WriterProperties};

    let rows = rows(3);
    let ids: DictionaryArray<Int16Type> = rows.iter().map(|row| row.0.as_str()).collect();
    let answers: StringViewArray = rows.iter().map(|row| Some(&row.1)).collect();
    let tokens: UInt64Array = rows.iter().map(|row| row.2 as u64).collect();
    let columns: [ArrayRef; 4] = [
        Arc::new(answers.clone()),
        Arc::new(ids),
        Arc::new(answers),
        Arc::new(tokens),
    ];
    let batch = RecordBatch::try_from_iter(
        ["unused", "Id", "answer", "tokens"]
            .into_iter()
            .zip(columns),
    )
    .unwrap();
    let parts = [
        batch.slice(0, 0),
        batch.slice(0, 65),
        batch.slice(65, rows.len() - 65),
    ];
    let table = RecordBatchIterator::new(parts.map(Ok), batch.schema());
    assert!(read(Source::Table("table".into(), Box::new(table))) == grouped(&rows, 1..));

    let file = tempfile::NamedTempFile::new().unwrap();
    for group in [20, 4000] {
        let properties = WriterProperties::builder().set_max_row_group_row_count(Some(group));
        let mut writer = ArrowWriter::try_new(
            std::fs::File::create(&file).unwrap(),
            batch.schema(),
            Some(properties.build()),
        )
        .unwrap();
        writer.write(&batch).unwrap();
        writer.close().unwrap();
        assert!(read(Source::Path(file.path().into())) == grouped(&rows, 1..));
    }
}
