//! The three roles of a group, as three types. Training takes the first two, and nothing turns one
//! into another.

use std::collections::BTreeMap;

use crate::{Error, Row, Table};

/// Past this, folds would take long and say little: each trains on nearly the same rows.
const MAX_GROUPS: usize = 100;
/// A group with fewer rows cannot set a threshold. If it is also so many times smaller than the mean, it
/// is more likely a slip than a group.
const FEW_ROWS: usize = 10;

pub(crate) struct Training<'a>(pub(crate) Vec<&'a Row>);
pub(crate) struct Validation<'a>(pub(crate) Vec<&'a Row>);

/// Shows features and hides outcomes.
pub(crate) struct HeldOut<'a> {
    places: Vec<usize>,
    table: &'a Table,
}

impl HeldOut<'_> {
    /// Writes the decision for each row at its place in the table.
    pub(crate) fn decide(&self, calls: &mut [bool], should_call: impl Fn(&[f64]) -> bool) {
        self.places
            .iter()
            .for_each(|&place| calls[place] = should_call(&self.table.rows[place].features));
    }
}

pub(crate) struct Fold<'a> {
    pub(crate) held_out_group: &'a str,
    pub(crate) validation_group: &'a str,
    pub(crate) training: Training<'a>,
    pub(crate) validation: Validation<'a>,
    pub(crate) held_out: HeldOut<'a>,
}

/// With groups in sorted order, fold `i` holds out group `i`, validates on the one before it, and
/// trains on the rest.
pub(crate) fn folds(table: &Table) -> Result<Vec<Fold<'_>>, Error> {
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    table
        .rows
        .iter()
        .enumerate()
        .for_each(|(place, row)| groups.entry(&row.group).or_default().push(place));
    let names: Vec<&str> = groups.keys().copied().collect();
    if !(3..=MAX_GROUPS).contains(&names.len()) {
        let found = names.len();
        return Err(Error::Table(format!(
            "column `group` has {found} different values; folds need from 3 to {MAX_GROUPS} groups"
        )));
    }
    let is_stray =
        |rows: usize| rows < FEW_ROWS && rows * FEW_ROWS * names.len() <= table.rows.len();
    if let Some((name, places)) = groups.iter().find(|(_, places)| is_stray(places.len())) {
        let (count, all, id) = (places.len(), table.rows.len(), &table.rows[places[0]].id);
        return Err(Error::Table(format!(
            "the group `{name}` has only {count} of {all} rows, starting with row {id}, which is too few for a fold; \
             check its spelling, or join it to another"
        )));
    }
    let mut folds = Vec::new();
    for (at, &held_out_group) in names.iter().enumerate() {
        let validation_group = names[(at + names.len() - 1) % names.len()];
        folds.push(Fold {
            held_out_group,
            validation_group,
            training: Training(
                table
                    .rows
                    .iter()
                    .filter(|row| row.group != held_out_group && row.group != validation_group)
                    .collect(),
            ),
            validation: Validation(
                groups[validation_group]
                    .iter()
                    .map(|&place| &table.rows[place])
                    .collect(),
            ),
            held_out: HeldOut {
                places: groups[held_out_group].clone(),
                table,
            },
        });
    }
    Ok(folds)
}
