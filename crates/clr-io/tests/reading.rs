//! Files into problems, without the command line. All data is invented.

use std::{error::Error as _, fmt::Write, ops::ControlFlow, path::Path};

use clr_io::{
    Column, Error, ErrorKind, Event, Layout, Problem, ReadOptions, Sample, read_problems,
};
use indexmap::IndexMap;

fn read(path: &Path, options: &ReadOptions) -> (Vec<Problem>, Vec<Error>) {
    let mut problems = Vec::new();
    let mut errors = Vec::new();
    let last_word = |sample: &mut Sample| {
        if let Some(words) = &sample.transcript {
            sample.answer = words.text.rsplit(' ').next().map(String::from);
        }
    };
    read_problems(
        &[path],
        options,
        &last_word,
        |problem| problem,
        |event| {
            match event {
                Event::Problem(problem) => problems.push(problem),
                Event::Error(error) => errors.push(error),
                _ => {}
            }
            ControlFlow::Continue(())
        },
    );
    (problems, errors)
}

fn read_text(text: &str, options: &ReadOptions) -> (Vec<Problem>, Vec<Error>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read(file.path(), options)
}

#[test]
fn rows_are_grouped_by_problem_and_keep_no_text() {
    let table = "Id;Response;Score;Gold\nq1;so 4;0,5;4\nq2;so 7;;\nq1;it is 5;1;4\n";
    let (problems, errors) = read_text(table, &ReadOptions::default());
    assert_eq!(errors, []);
    let [first, second] = &problems[..] else {
        panic!("{problems:?}")
    };
    let seen: Vec<_> = first
        .samples
        .iter()
        .map(|sample| (sample.answer.as_deref(), sample.length))
        .collect();
    assert_eq!(seen, [(Some("4"), 2), (Some("5"), 3)]);
    assert_eq!(first.samples[0].verdicts, Some(vec![0.5]));
    assert_eq!(
        (first.gold.as_deref(), second.location.line()),
        (Some("4"), Some(3))
    );
    assert!(second.samples[0].verdicts.is_none() && first.samples[0].transcript.is_none());
}

#[test]
fn a_file_of_many_shares_keeps_its_order_and_line_numbers() {
    let mut text = String::new();
    for line in 1..=9000 {
        let samples = if line == 7000 {
            "3"
        } else {
            r#"[{"answer": "a"}]"#
        };
        writeln!(text, r#"{{"trajectories": {samples}}}"#).unwrap();
    }
    let (problems, errors) = read_text(&text, &ReadOptions::default());
    let ids: Vec<usize> = problems
        .iter()
        .map(|problem| problem.id.parse().unwrap())
        .collect();
    assert_eq!(
        ids,
        (0..9000).filter(|&place| place != 6999).collect::<Vec<_>>()
    );
    assert_eq!(
        errors
            .iter()
            .map(|error| error.location().line())
            .collect::<Vec<_>>(),
        [Some(7000)]
    );
}

#[test]
fn shuffled_rows_join_their_own_problem_in_the_order_of_the_file() {
    // Enough problems for their hashes to look alike, and enough rows for several chunks.
    let mut random = fastrand::Rng::with_seed(1);
    let mut table = String::from("id,answer\n");
    let mut expected = IndexMap::<String, Vec<String>>::new();
    for row in 0..100_000 {
        let id = format!("q{}", random.u32(..5000));
        writeln!(table, "{id},{row}").unwrap();
        expected.entry(id).or_default().push(row.to_string());
    }
    let (problems, errors) = read_text(&table, &ReadOptions::default());
    assert_eq!(errors, []);
    assert_eq!(problems.len(), expected.len());
    for (problem, expected) in problems.into_iter().zip(expected) {
        let answers = problem
            .samples
            .into_iter()
            .filter_map(|sample| sample.answer);
        assert_eq!((problem.id, answers.collect()), expected);
    }
}

#[test]
fn errors_have_a_kind_and_name_no_flag() {
    for (text, kind) in [
        ("item,guess\nq,1\n", ErrorKind::UnknownLayout),
        ("id,response,answer\nq,1,2\nq,2,2\n", ErrorKind::Ambiguous),
        ("id,answer,score\nq,1,high\n", ErrorKind::Invalid),
        ("id,answer\nq,1,2\n", ErrorKind::Malformed),
        ("PK\x03\x04", ErrorKind::Unsupported),
    ] {
        let (_, errors) = read_text(text, &ReadOptions::default());
        assert_eq!(
            errors.iter().map(Error::kind).collect::<Vec<_>>(),
            [kind],
            "{text}"
        );
        assert!(!errors[0].to_string().contains("--"), "{}", errors[0]);
    }
    let (_, errors) = read("no such file".as_ref(), &ReadOptions::default());
    let source = errors[0]
        .source()
        .and_then(|source| source.downcast_ref::<std::io::Error>());
    assert_eq!(
        source.map(std::io::Error::kind),
        Some(std::io::ErrorKind::NotFound)
    );
}

#[test]
fn names_of_layouts_and_roles_parse_in_any_spelling() {
    assert_eq!("Search and_learn".parse(), Ok(Layout::SearchAndLearn));
    assert_eq!(Layout::LmEval.to_string(), "lm-eval");
    assert!(
        "tabular"
            .parse::<Layout>()
            .unwrap_err()
            .contains("problems, flat")
    );
    let mut options = ReadOptions::default();
    options.columns = vec![
        (Column::Id, "Item".into()),
        ("ANSWER".parse().unwrap(), "guess".into()),
    ];
    let (problems, _) = read_text("item,guess\nq,1\n", &options);
    assert_eq!(problems[0].samples[0].answer.as_deref(), Some("1"));
}

#[test]
fn a_record_keeps_the_order_of_its_columns() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"{"z": 1, "A b": "2"}"#).unwrap();
    let record = clr_io::read_table(file.path(), &|_| false)
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(record.names().collect::<Vec<_>>(), ["z", "a_b"]);
}

#[test]
fn an_array_gives_the_same_problems_wherever_a_buffer_ends() {
    let row = |id: usize| {
        let text = format!(r#"{} \"}} {id}"#, "{".repeat(id % 700));
        format!(r#"{{"id": {id}, "trajectories": [{{"text": "{text}"}}]}}"#)
    };
    let rows: Vec<String> = (0..4000).map(row).collect();
    let (problems, errors) = read_text(&format!("[{}]", rows.join(",\n")), &ReadOptions::default());
    assert_eq!((problems.len(), errors), (rows.len(), vec![]));
    for (id, problem) in problems.iter().enumerate() {
        let words = problem.samples[0].transcript.as_ref().unwrap();
        assert!(words.text.ends_with(&format!("\"}} {id}")));
        assert_eq!(problem.location.line(), Some(id + 1));
    }
}
