//! The files of a cost study: tables and plans in, results out.

use std::{
    collections::{BTreeSet, HashMap},
    fs, io,
    path::Path,
};

use clr_cost::{Plan, Policy, Quota, Row, Study, Table};
use clr_io::{Error, Location, Record};
use serde::Serialize;

/// A table with ranks gets recall at these as qualities.
const RECALL_AT: [f64; 2] = [1.0, 10.0];

fn is_column(name: &str) -> bool {
    name.starts_with("f_") || ["id", "group", "cost_without", "cost_with"].contains(&name)
}

/// Reads a table with `group`, `cost_without`, `cost_with` and features whose names start with
/// `f_`.
///
/// `id` is optional. `rank_without` and `rank_with` add recall at 1 and at 10 as qualities, and
/// each pair `q_NAME_without` and `q_NAME_with` adds one more, of which higher is better.
pub fn read_cost_table(path: &Path) -> Result<Table, Error> {
    let mut records = clr_io::read_table(path, &is_column)?.peekable();
    let Some(first) = records.peek().cloned().transpose()? else {
        return Err(Location::of(path).error("the table has no rows"));
    };
    let columns = Columns::of(&first);
    let mut table = Table::new(columns.features.iter().copied(), columns.quality_names());
    let mut spellings = HashMap::new();
    for record in records {
        let record = record?;
        let row = columns.row(&record)?;
        let group = &row.group;
        let spelling = spellings
            .entry(group.to_lowercase())
            .or_insert_with(|| group.clone());
        if spelling != group {
            let cause =
                format_args!("the groups `{spelling}` and `{group}` differ only in letter case");
            return Err(record.location().error(cause));
        }
        table
            .push(row)
            .map_err(|cause| record.location().error(cause))?;
    }
    Ok(table)
}

/// The optional columns that a cost table has.
struct Columns<'a> {
    features: Vec<&'a str>,
    recall_at: &'static [f64],
    /// Each `NAME` of `q_NAME_without` and `q_NAME_with`.
    qualities: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    fn of(record: &'a Record) -> Self {
        let stem = |name: &'a str| name.strip_suffix("_without").or(name.strip_suffix("_with"));
        let paired: BTreeSet<&str> = record.names().filter_map(stem).collect();
        Self {
            features: record
                .names()
                .filter(|name| name.starts_with("f_"))
                .collect(),
            recall_at: if paired.contains("rank") {
                &RECALL_AT
            } else {
                &[]
            },
            qualities: paired
                .iter()
                .filter_map(|name| name.strip_prefix("q_"))
                .collect(),
        }
    }

    fn quality_names(&self) -> impl Iterator<Item = String> {
        let recalls = self.recall_at.iter().map(|k| format!("recall@{k}"));
        recalls.chain(self.qualities.iter().map(|name| name.to_string()))
    }

    fn row(&self, record: &Record) -> Result<Row, Error> {
        let pair = |name: &str| -> Result<[f64; 2], Error> {
            let without = record.number(&format!("{name}_without"))?;
            Ok([without, record.number(&format!("{name}_with"))?])
        };
        let [without, with] = pair("cost")?;
        let mut row = Row::new(
            record.text("group")?,
            numbers(record, &self.features)?,
            without,
            with,
        );
        row.id = record.text("id").unwrap_or_default();
        for &k in self.recall_at {
            let is_found = |rank: f64| f64::from((1.0..=k).contains(&rank));
            row.qualities.push(pair("rank")?.map(is_found));
        }
        for name in &self.qualities {
            row.qualities.push(pair(&format!("q_{name}"))?);
        }
        Ok(row)
    }
}

fn numbers(record: &Record, columns: &[impl AsRef<str>]) -> Result<Vec<f64>, Error> {
    columns
        .iter()
        .map(|column| record.number(column.as_ref()))
        .collect()
}

/// Reads a plan from TOML. What it does not set keeps its default.
pub fn read_cost_plan(path: &Path) -> Result<Plan, Error> {
    let location = Location::of(path);
    let text = fs::read_to_string(path).map_err(|cause| location.io_error(cause))?;
    toml::from_str(&text).map_err(|error| {
        let line = error
            .span()
            .map_or(0, |span| text[..span.start].matches('\n').count())
            + 1;
        location.error(format_args!("line {line}: {}", error.message()))
    })
}

/// Refuses a folder that holds anything, so that results are never mixed or overwritten.
pub fn check_study_folder(folder: &Path) -> Result<(), Error> {
    match fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
        Ok(true) => Err(Location::of(folder)
            .error("the folder already holds results or other files; choose a new one")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Location::of(folder).io_error(cause))
        }
        _ => Ok(()),
    }
}

/// Writes each head and `results.json` into a new or empty folder, all or nothing.
pub fn write_study(folder: &Path, study: &Study) -> Result<(), Error> {
    check_study_folder(folder)?;
    let write = || -> io::Result<()> {
        let folder = folder
            .canonicalize()
            .or_else(|_| std::path::absolute(folder))?;
        let parent = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let staging = tempfile::tempdir_in(parent)?;
        // A folder of its own, since a temporary one is readable by its owner alone.
        let staged = staging.path().join("study");
        fs::create_dir(&staged)?;
        for head in study.heads.iter().chain(&study.promoted_rule) {
            fs::write(
                staged.join(&head.file),
                serde_json::to_string_pretty(&head.policy)? + "\n",
            )?;
        }
        fs::write(
            staged.join("results.json"),
            serde_json::to_string_pretty(study)? + "\n",
        )?;
        if !folder.exists() {
            return fs::rename(staged, &folder);
        }
        // It may be someone's working directory, so it stays, and gets the finished files.
        fs::read_dir(staged)?.try_for_each(|entry| {
            let entry = entry?;
            fs::rename(entry.path(), folder.join(entry.file_name()))
        })
    };
    write().map_err(|cause| Location::of(folder).io_error(cause))
}

/// What a policy says of one row. Serde gives a line of `clr cost apply --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CostDecision {
    /// The row's id, or else its place.
    pub id: String,
    /// Whether to call the helper.
    pub call: bool,
    /// The policy's score, which is not a probability.
    pub score: f64,
}

/// Decides each row of a table that has the policy's features, making at most `quota` calls.
pub fn apply_cost_policy(
    policy: &Policy,
    path: &Path,
    quota: Option<u64>,
) -> Result<impl Iterator<Item = Result<CostDecision, Error>>, Error> {
    let quota = Quota::new(quota.unwrap_or(u64::MAX));
    let mut records = clr_io::read_table(path, &is_column)?.peekable();
    if let Some(Ok(first)) = records.peek()
        && let Some(missing) = policy
            .features()
            .iter()
            .find(|&feature| !first.names().any(|name| name == feature))
    {
        first.number(missing)?;
    }
    Ok(records.enumerate().map(move |(place, record)| {
        let record = record?;
        let features = numbers(&record, policy.features())?;
        let decided = policy
            .score(&features)
            .and_then(|score| Ok((score, policy.should_call_within(&features, &quota)?)));
        let (score, call) = decided.map_err(|cause| record.location().error(cause))?;
        Ok(CostDecision {
            id: record.text("id").unwrap_or(place.to_string()),
            call,
            score,
        })
    }))
}
