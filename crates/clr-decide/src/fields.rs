//! How far the samples agree with the winner, field by field.

use std::collections::BTreeMap;

use clr_answers::Parts;
use clr_methods::{FieldTally, field_tallies};

use crate::prepare::Prepared;

/// An outcome or an audit lists at most so many fields.
pub(crate) const MOST_FIELDS: usize = 200;

/// For each field that is not free text, the share of the samples that agree with the one at `winner`.
/// Lacking a field is a value too. Of very many fields, it has those with the least agreement.
pub(crate) fn shares(prepared: &Prepared, winner: usize) -> BTreeMap<String, f64> {
    let ballots = prepared.pool.samples();
    let Some(own) = ballots[winner]
        .parts
        .as_deref()
        .filter(|own| !own.fields.is_empty())
    else {
        return BTreeMap::new();
    };
    let parts = |place: usize| ballots[place].parts.as_deref();
    let is_alike = |place: &usize| parts(*place).is_some_and(|other| own.does_the_same_as(other));
    let alike = (0..ballots.len()).filter(is_alike).count();
    let agreeing = |tally: &FieldTally| {
        let sides = tally.sides.iter().map(|(_, members)| members);
        let listed = sides.clone().flatten().copied().filter(is_alike).count();
        let own_side = sides
            .clone()
            .find(|members| members.binary_search(&winner).is_ok());
        // The arguments of other tools are not the winner's business.
        (listed > 0).then(|| (own_side.map_or(alike - listed, Vec::len), tally.path))
    };
    let fields = (0..ballots.len())
        .filter_map(|place| parts(place).map(|parts: &Parts| (place, &parts.fields[..])));
    let tallies = field_tallies(fields);
    let mut counts: Vec<(usize, u32)> = tallies
        .iter()
        .filter(|tally| !tally.is_free_text())
        .filter_map(agreeing)
        .collect();
    counts.sort_unstable();
    let samples = ballots.iter().filter(|ballot| !ballot.failed).count() as f64;
    let share = |(count, path)| (prepared.names.path(path), count as f64 / samples);
    counts.into_iter().take(MOST_FIELDS).map(share).collect()
}
