//! The one table of a study, as it is printed and as it is exported.

use clr_decide::rounded;
use clr_eval::{Evaluation, Row, percent};

use crate::table_formats::{Rows, TableFormat};

/// A heading, and what each row has under it.
type Column<'a> = (String, Box<dyn Fn(&Row) -> String + 'a>);

fn column<'a>(heading: impl Into<String>, cell: impl Fn(&Row) -> String + 'a) -> Column<'a> {
    (heading.into(), Box::new(cell))
}

fn cells(evaluation: &Evaluation, columns: &[Column<'_>]) -> Rows {
    let head = columns.iter().map(|(heading, _)| heading.clone()).collect();
    let row = |row: &Row| columns.iter().map(|(_, cell)| cell(row)).collect();
    [head]
        .into_iter()
        .chain(evaluation.rows.iter().map(row))
        .collect()
}

fn costs<'a>() -> [Column<'a>; 3] {
    [
        column("cost", |row| rounded(row.cost)),
        column("samples", |row| format!("{:.1}", row.samples)),
        column("verifications", |row| format!("{:.1}", row.verifications)),
    ]
}

/// The table for a person to read, with its head first.
pub fn readable_table(evaluation: &Evaluation) -> Vec<Vec<String>> {
    let baseline = &evaluation.rows.baseline().name;
    let count = |count: fn(&Row) -> usize| {
        move |row: &Row| match row.name.leaves_it_to_chance() {
            true => "-".into(),
            false => count(row).to_string(),
        }
    };
    let mut columns = vec![
        column("method", |row| row.name.to_string()),
        column("accuracy", |row| percent(row.accuracy)),
        column("95% interval", |row| {
            row.accuracy_interval.map(points).join(" to ")
        }),
        column(format!("vs {baseline} (95%)"), |row| {
            row.vs_baseline
                .map(|end| format!("{:+.1}", 100.0 * end))
                .join(" to ")
        }),
    ];
    columns.extend(costs());
    columns.extend([
        column("tokens", |row| format!("{:.0}", row.tokens)),
        column("rescued", count(|row| row.rescued)),
        column("spoiled", count(|row| row.spoiled)),
    ]);
    cells(evaluation, &columns)
}

fn points(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

/// The table with one number in each cell, and a column for each group. Shares are in per cent.
pub fn table(evaluation: &Evaluation, format: TableFormat) -> String {
    let baseline = &evaluation.rows.baseline().name;
    let mut columns = vec![
        column("method", |row| row.name.to_string()),
        column("accuracy", |row| points(row.accuracy)),
        column("accuracy low", |row| points(row.accuracy_interval[0])),
        column("accuracy high", |row| points(row.accuracy_interval[1])),
        column(format!("vs {baseline} low"), |row| {
            points(row.vs_baseline[0])
        }),
        column(format!("vs {baseline} high"), |row| {
            points(row.vs_baseline[1])
        }),
    ];
    columns.extend(costs());
    if evaluation.rows.frozen().is_some() {
        columns.extend([
            column("answered", |row| points(row.answered)),
            column("error", |row| row.error.map(points).unwrap_or_default()),
        ]);
    }
    columns.extend(evaluation.graded_groups().map(|(value, group)| {
        column(value, |row| {
            let gain = group.methods.get(&row.name.to_string());
            gain.map(|own| points(own.accuracy)).unwrap_or_default()
        })
    }));
    format.write(&cells(evaluation, &columns))
}
