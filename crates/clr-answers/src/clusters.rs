//! Which answers of a pool count as one, where some leave open what others say.

use foldhash::{HashMap, HashSet};

use crate::{
    fraction::Fraction,
    known,
    numbering::Numbering,
    value::{Detail, Value},
};

/// A cluster number for each answer of a pool, from 0 in order of appearance.
///
/// Equal answers share a number. A bare value also joins the same value with a unit, if the pool
/// holds just one unit for it. So it is with the name of a variable, and with the order of a list.
pub fn cluster_answers<'a>(answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
    let mut spellings = Numbering::default();
    let places: Vec<u32> = (answers.into_iter().map(|text| spellings.number(text))).collect();
    let clusters = cluster_with(&spellings.into_keys(), false);
    (places.into_iter().map(|place| clusters[place as usize])).collect()
}

/// [`cluster_answers`], where few of the `answers` are spelt alike. With `any_order`, that of a list
/// does not count.
pub(crate) fn cluster_with(answers: &[&str], any_order: bool) -> Vec<u32> {
    if answers.iter().all(|text| *text == answers[0]) {
        return vec![0; answers.len()];
    }
    let mut fractions = Numbering::default();
    let number = |text: &&str| Some(fractions.number(Fraction::parse(text)?));
    if let Some(clusters) = answers.iter().map(number).collect() {
        return clusters;
    }
    let known: Vec<_> = answers.iter().map(|text| known::parse(text)).collect();
    let parsed = || known.iter().map(|answer| &**answer);
    let counts = |detail: &&Detail| !(any_order && matches!(detail, Detail::Order(_)));

    let mut with_unit: HashMap<&Value, Option<&Value>> = HashMap::default();
    for answer in parsed() {
        if let Some(bare) = answer.without_unit() {
            let only = with_unit.entry(bare).or_insert(Some(&answer.value));
            *only = only.filter(|&known| *known == answer.value);
        }
    }
    let joined = |value| with_unit.get(value).copied().flatten().unwrap_or(value);
    // Only details of one sort can contradict each other, so the first of each sort tells.
    let mut firsts = HashMap::default();
    let mut disputed: HashSet<&Value> = HashSet::default();
    for answer in parsed() {
        if let Some(detail) = answer.detail.as_ref().filter(counts) {
            let value = joined(&answer.value);
            if *firsts
                .entry((value, std::mem::discriminant(detail)))
                .or_insert(detail)
                != detail
            {
                disputed.insert(value);
            }
        }
    }
    let mut numbers = Numbering::default();
    let mut clusters = Vec::with_capacity(known.len());
    for answer in parsed() {
        let value = joined(&answer.value);
        let detail = answer
            .detail
            .as_ref()
            .filter(counts)
            .filter(|_| disputed.contains(value));
        clusters.push(numbers.number((value, detail)));
    }
    clusters
}
