//! From files to problems: streams those that come whole, and groups the rest.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    ops::ControlFlow,
    path::Path,
    rc::Rc,
};

use indexmap::IndexMap;

use crate::{
    Column, Error, Fault, FindAnswer, Layout, Location, Problem, Question, ReadOptions, Record,
    Sample, nested,
    numbers::{count, number},
    parallel, problems_file,
    record::text,
    rows::{self, Row},
    sample_rows::Fields,
};

/// What [`read_problems`] reports as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<T> {
    /// A whole problem, converted.
    Problem(T),
    /// A row or a file that could not be read. Reading goes on with the next.
    Error(Error),
    /// About how many bytes have been read, in all files together.
    Progress(u64),
}

/// Reads the problems in `paths`, where `-` is standard input, until `on_event` breaks.
///
/// Layouts with a row for each problem stream in constant memory. In the others the rows of a problem may be anywhere
/// in any of the files, so those problems come at the end, in order of first appearance.
///
/// Each problem goes through `convert`, for a large problems file on several threads. Events keep the file's order.
pub fn read_problems<T: Send>(
    paths: &[impl AsRef<Path>],
    options: &ReadOptions,
    find_answer: FindAnswer<'_>,
    convert: impl Fn(Problem) -> T + Sync,
    mut on_event: impl FnMut(Event<T>) -> ControlFlow<()>,
) {
    let mut reader = Reader {
        options,
        find_answer,
        groups: IndexMap::new(),
        progress: Rc::default(),
    };
    if paths
        .iter()
        .try_for_each(|path| reader.read_file(path.as_ref(), &convert, &mut on_event))
        .is_continue()
    {
        let _ = match reader.doubt() {
            Some(error) => on_event(Event::Error(error)),
            None => reader
                .groups
                .into_values()
                .try_for_each(|group| on_event(Event::Problem(convert(group.problem)))),
        };
    }
}

#[derive(Default)]
struct Group {
    problem: Problem,
    /// A hash of the question, where rows are matched by their place alone.
    question: Option<u64>,
    /// The first answer found in a text beside a doubtful `answer` column, and whether a later one differed.
    texts_say: Option<(String, bool)>,
}

struct Reader<'a> {
    options: &'a ReadOptions,
    find_answer: FindAnswer<'a>,
    groups: IndexMap<String, Group>,
    progress: Rc<Cell<u64>>,
}

#[derive(Default)]
struct FileState {
    layout: Option<Layout>,
    /// The place of the current row, from 0.
    place: usize,
    /// The places of empty objects, which in NeMo-Skills are samples that failed.
    empty: Vec<usize>,
    documents: HashSet<String>,
}

fn named(problem: Problem, place: usize) -> Problem {
    if problem.id.is_empty() {
        Problem {
            id: place.to_string(),
            ..problem
        }
    } else {
        problem
    }
}

fn digest(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

impl Reader<'_> {
    fn read_file<T: Send>(
        &mut self,
        path: &Path,
        convert: &(impl Fn(Problem) -> T + Sync),
        on_event: &mut impl FnMut(Event<T>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut rows = match rows::open(path, &|name| self.options.is_column(name), &self.progress)
        {
            Ok(rows) => rows,
            Err(error) => return on_event(Event::Error(error)),
        };
        let mut file = FileState::default();
        let mut reported = 0;
        let mut unrecognised = Vec::new();
        while let Some(row) = rows.next() {
            let is_json = matches!(row, Ok(Row::Json(..)));
            match row.and_then(|row| self.read_row(row, &mut file)) {
                Ok(None) => {}
                Ok(Some(problem)) => unrecognised
                    .drain(..)
                    .map(Event::Error)
                    .chain([Event::Problem(convert(problem))])
                    .try_for_each(&mut *on_event)?,
                // One odd first row is a bad line. Many are a file that we do not know, which one message covers.
                Err(error) if file.layout.is_none() => unrecognised.push(error),
                Err(error) => unrecognised
                    .drain(..)
                    .chain([error])
                    .map(Event::Error)
                    .try_for_each(&mut *on_event)?,
            }
            file.place += 1;
            if is_json && file.layout == Some(Layout::Problems) {
                unrecognised
                    .drain(..)
                    .map(Event::Error)
                    .try_for_each(&mut *on_event)?;
                let find_answer = self.find_answer;
                let parse = |place: usize, row: Result<Row, Error>| {
                    let problem = row.and_then(|row| problems_file::parse_row(row, find_answer));
                    problem.map_or_else(Event::Error, |problem| {
                        Event::Problem(convert(named(problem, file.place + place)))
                    })
                };
                return parallel::map_in_order(rows, parse, |events| {
                    events
                        .into_iter()
                        .chain([Event::Progress(self.progress.get())])
                        .try_for_each(&mut *on_event)
                });
            }
            if unrecognised.len() > 100 && file.layout.is_none() {
                break;
            }
            if self.progress.get() > reported + (1 << 20) {
                reported = self.progress.get();
                on_event(Event::Progress(reported))?;
            }
        }
        match file.layout {
            None if unrecognised.is_empty() => {
                unrecognised.push(Location::of(path).error("there are no rows of samples"))
            }
            None => unrecognised.truncate(1),
            Some(_) => {}
        }
        unrecognised
            .into_iter()
            .map(Event::Error)
            .try_for_each(on_event)
    }

    fn read_row(&mut self, row: Row, file: &mut FileState) -> Result<Option<Problem>, Error> {
        let original = if let Row::Json(text, _) = &row {
            Some(text.clone())
        } else {
            None
        };
        let record = row.into_record()?;
        let whole = self
            .read_record(&record, original, file)
            .map_err(|cause| record.location.error(cause))?;
        Ok(whole.map(|problem| {
            named(
                Problem {
                    location: record.location,
                    ..problem
                },
                file.place,
            )
        }))
    }

    fn read_record(
        &mut self,
        record: &Record,
        original: Option<String>,
        file: &mut FileState,
    ) -> Result<Option<Problem>, Fault> {
        if record.fields.is_empty() {
            file.empty.push(file.place);
            return match file.layout {
                None => Ok(None),
                Some(Layout::NemoSkills) => {
                    self.add_failed_seeds(file, &record.location);
                    Ok(None)
                }
                Some(_) => Err("the object is empty".into()),
            };
        }
        let layout = match file.layout {
            Some(layout) => layout,
            None => {
                self.options.check_columns(record)?;
                *file.layout.insert(self.options.recognise(record)?)
            }
        };
        let fields = Fields(record, self.options);
        let find_answer = self.find_answer;
        let one_sample = |id| {
            Ok::<_, Fault>(Problem {
                id,
                gold: fields.gold(),
                samples: vec![fields.sample(find_answer)?],
                ..Problem::default()
            })
        };
        match layout {
            Layout::Problems => {
                let text = original
                    .unwrap_or_else(|| serde_json::Value::from(record.fields.clone()).to_string());
                return problems_file::parse(&text, find_answer).map(Some);
            }
            Layout::SearchAndLearn => {
                return nested::completion_list(&fields, find_answer).map(Some);
            }
            Layout::Chat => {
                let mut problem = nested::chat(&fields, find_answer)?;
                if problem.id.is_empty() {
                    problem.id = file.place.to_string();
                }
                self.group(problem.id.clone(), problem, &record.location);
            }
            Layout::Batch => {
                let problem = nested::batch(record, find_answer)?;
                self.group(problem.id.clone(), problem, &record.location);
            }
            Layout::LmEval => {
                // A document has a row for each filter, and its number means nothing across tasks.
                let key = format!("{} {}", record.get("doc_id"), record.get("doc_hash"));
                if file.documents.insert(key.clone()) {
                    self.group(key, nested::lm_eval(record, find_answer)?, &record.location);
                }
            }
            Layout::NemoSkills => {
                self.add_failed_seeds(file, &record.location);
                let place = number(record.get("_async_position"))
                    .and_then(count)
                    .unwrap_or(file.place);
                let key = format!("seeds {place}");
                let question = fields.text(Column::Problem).map(|text| digest(&text));
                if self
                    .groups
                    .get(&key)
                    .and_then(|group| group.question)
                    .zip(question)
                    .is_some_and(|(a, b)| a != b)
                {
                    return Err("another seed file has a different problem on this line".into());
                }
                let problem = one_sample(text(record.get("id")).unwrap_or(place.to_string()))?;
                self.group(key, problem, &record.location).question = question;
            }
            Layout::Flat => {
                let key = fields.key()?;
                let group = self.group(key.clone(), one_sample(key)?, &record.location);
                if let Some(answer) = fields.second_opinion(find_answer) {
                    let (first, differs) = group.texts_say.get_or_insert((answer.clone(), false));
                    *differs |= *first != answer;
                }
            }
        }
        Ok(None)
    }

    fn add_failed_seeds(&mut self, file: &mut FileState, location: &Location) {
        for place in file.empty.drain(..) {
            let failed = Problem {
                id: place.to_string(),
                samples: vec![Sample::failed()],
                ..Problem::default()
            };
            self.group(format!("seeds {place}"), failed, location);
        }
    }

    fn group(&mut self, key: String, part: Problem, location: &Location) -> &mut Group {
        let new = || Group {
            problem: Problem {
                id: part.id,
                location: location.clone(),
                ..Problem::default()
            },
            ..Group::default()
        };
        let group = self.groups.entry(key).or_insert_with(new);
        group.problem.gold = group.problem.gold.take().or(part.gold);
        group.problem.samples.extend(part.samples);
        group
    }

    /// Voting on a column of gold answers would give a perfect and meaningless result.
    fn doubt(&self) -> Option<Error> {
        let disputed = self
            .groups
            .values()
            .find(|group| matches!(group.texts_say, Some((_, true))))?;
        let is_unanimous = |group: &Group| {
            group
                .problem
                .samples
                .windows(2)
                .all(|pair| pair[0].answer == pair[1].answer)
        };
        self.groups.values().all(is_unanimous).then(|| {
            disputed.problem.location.error(
                "column `answer` never varies within a problem although the texts do, so it may be the right answer. \
                 Pass --column gold=answer if so, and --column answer=answer if it is each sample's own",
            )
        })
    }
}

/// The rows of a table in any container. `is_column` knows some names of its header, which may have titles above it.
pub fn read_table(
    path: &Path,
    is_column: &dyn Fn(&str) -> bool,
) -> Result<impl Iterator<Item = Result<Record, Error>> + use<>, Error> {
    Ok(rows::open(path, is_column, &Rc::default())?.map(|row| row?.into_record()))
}

/// The questions in a file whose rows have a problem, and perhaps an id and a gold answer. Ids must differ.
pub fn read_questions(
    path: &Path,
) -> Result<impl Iterator<Item = Result<Question, Error>> + use<>, Error> {
    let options = ReadOptions::default();
    let mut lines = HashMap::new();
    Ok(read_table(path, &|name| options.is_column(name))?
        .enumerate()
        .map(move |(place, record)| {
            let record = record?;
            let fields = Fields(&record, &options);
            let problem = record.text(
                options
                    .find(Column::Problem, &record)
                    .map_or("problem", |(name, _)| name),
            )?;
            let id = fields.text(Column::Id).unwrap_or(place.to_string());
            if let Some(Some(line)) = lines.insert(digest(&id), record.location.line()) {
                return Err(record
                    .location
                    .error(format_args!("the id `{id}` is also on line {line}")));
            }
            Ok(Question {
                id,
                problem,
                gold: fields.text(Column::Gold).or(text(record.get("answer"))),
            })
        }))
}
