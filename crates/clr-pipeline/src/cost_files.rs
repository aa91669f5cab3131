//! The files of a cost study: tables and plans in, results out.

use std::{collections::HashMap, fs, io, path::Path};

use clr_cost::{Plan, Policy, Quota, Row, Study, Table};
use clr_io::{Error, Location, Record};
use serde::Serialize;

const RECALL_AT: [f64; 2] = [1.0, 10.0];

fn is_column(name: &str) -> bool {
    name.starts_with("f_") || ["id", "group", "cost_without", "cost_with"].contains(&name)
}

/// Reads a table with `group`, `cost_without`, `cost_with` and features whose names start with `f_`.
///
/// `id` is optional. `rank_without` and `rank_with` add recall at 1 and at 10 as qualities, and each pair
/// `q_NAME_without` and `q_NAME_with` adds one more, of which higher is better.
pub fn read_cost_table(path: &Path) -> Result<Table, Error> {
    let mut records = clr_io::read_table(path, &is_column)?.peekable();
    let first = records
        .peek()
        .cloned()
        .ok_or_else(|| Location::of(path).error("the table has no rows"))??;
    let features: Vec<&str> = first
        .names()
        .filter(|name| name.starts_with("f_"))
        .collect();
    let mut paired: Vec<&str> = first
        .names()
        .filter_map(|name| name.strip_suffix("_without").or(name.strip_suffix("_with")))
        .collect();
    paired.sort_unstable();
    paired.dedup();
    let recalls = if paired.contains(&"rank") {
        &RECALL_AT[..]
    } else {
        &[]
    };
    paired.retain(|name| name.starts_with("q_"));
    let qualities = recalls
        .iter()
        .map(|k| format!("recall@{k}"))
        .chain(paired.iter().map(|name| name[2..].to_string()));
    let mut table = Table::new(features.iter().copied(), qualities);
    let mut groups = HashMap::new();
    for record in records {
        let record = record?;
        let pair = |name: &str| {
            Ok::<_, Error>([
                record.number(&format!("{name}_without"))?,
                record.number(&format!("{name}_with"))?,
            ])
        };
        let [without, with] = pair("cost")?;
        let mut row = Row::new(
            record.text("group")?,
            numbers(&record, &features)?,
            without,
            with,
        );
        let spelling = groups
            .entry(row.group.to_lowercase())
            .or_insert_with(|| row.group.clone());
        if *spelling != row.group {
            let cause = format_args!(
                "the groups `{spelling}` and `{}` differ only in letter case",
                row.group
            );
            return Err(record.location().error(cause));
        }
        row.id = record.text("id").unwrap_or_default();
        for &k in recalls {
            row.qualities
                .push(pair("rank")?.map(|rank| f64::from((1.0..=k).contains(&rank))));
        }
        for name in &paired {
            row.qualities.push(pair(name)?);
        }
        table
            .push(row)
            .map_err(|cause| record.location().error(cause))?;
    }
    Ok(table)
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
    let text = fs::read_to_string(path).map_err(|cause| location.error(cause))?;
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
            Err(Location::of(folder).error(cause))
        }
        _ => Ok(()),
    }
}

/// Writes each head and `results.json` into a new or empty folder, all or nothing.
pub fn write_study(folder: &Path, study: &Study) -> Result<(), Error> {
    check_study_folder(folder)?;
    let write = || -> io::Result<()> {
        let folder = std::path::absolute(folder)?;
        let parent = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let staging = tempfile::tempdir_in(parent)?;
        // A folder of its own, since a temporary one is readable by its owner alone.
        let staged = staging.path().join("study");
        fs::create_dir(&staged)?;
        for head in &study.heads {
            fs::write(
                staged.join(&head.file),
                serde_json::to_string_pretty(&head.policy)? + "\n",
            )?;
        }
        fs::write(
            staged.join("results.json"),
            serde_json::to_string_pretty(study)? + "\n",
        )?;
        fs::rename(staged, &folder)
    };
    write().map_err(|cause| Location::of(folder).error(cause))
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
