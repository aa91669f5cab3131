//! What `clr eval` prints first for a server's log: what voting cost and changed, and what it gained.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use clr_decide::rounded;
use clr_eval::{Group, Served};

use crate::{
    output::{cell, percent},
    table::section,
};

/// What voting did in a log, if the problems are from one, and then an empty line.
pub(super) fn print(
    out: &mut impl Write,
    all: Option<&Served>,
    by: &BTreeMap<String, Group>,
    field: Option<&str>,
) -> io::Result<()> {
    let Some(all) = all else { return Ok(()) };
    let requests = all.requests;
    match all.shadows {
        0 => writeln!(out, "{requests} requests were voted on."),
        shadows => writeln!(
            out,
            "{requests} requests were voted on. {shadows} were shadows, which count as what the vote would have served."
        ),
    }?;
    let groups = (by.iter()).filter_map(|(value, own)| Some((cell(value), own.served.as_ref()?)));
    let whole = (by.len() != 1).then(|| ("(all)".to_string(), all));
    let rows: Vec<_> = groups.chain(whole).collect();
    let head = || cell(field.unwrap_or("log"));
    let spending = rows.iter().map(|(name, own)| {
        let counts = [own.requests as u64, own.calls, own.tokens].map(|count| count.to_string());
        let rest = [
            rounded(own.cost),
            percent(own.changed),
            percent(own.abstained),
        ];
        [name.clone()]
            .into_iter()
            .chain(counts)
            .chain(rest)
            .collect()
    });
    let heads = [
        &head(),
        "requests",
        "calls",
        "tokens",
        "cost",
        "changed",
        "abstained",
    ];
    section(out, heads, spending)?;
    let accuracies = rows.iter().filter_map(|(name, own)| {
        let own = own.graded.as_ref()?;
        let [low, high] = own.vs_first.map(|end| 100.0 * end);
        let gain = 100.0 * (own.accuracy - own.first_accuracy);
        Some(vec![
            name.clone(),
            own.graded.to_string(),
            percent(own.first_accuracy),
            percent(own.accuracy),
            format!("{gain:+.1} ({low:+.1} to {high:+.1})"),
        ])
    });
    let heads = [
        &head(),
        "graded",
        "first sample",
        "served",
        "gain in points (95%)",
    ];
    section(out, heads, accuracies)?;
    writeln!(out)
}
