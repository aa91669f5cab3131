//! The step of a vote on parts that goes field by field, or tool by tool.
//!
//! Each field holds two contests: whether it is filled at all, and which value it has. The first
//! keeps two empty lists from beating six that differ a little.
//!
//! What most answers have is settled before what they lack. Otherwise six that each add something of
//! their own would all drop out, and two that differ from them in the main would win. After that,
//! contests go by their winners' support, so free text, which has little, comes last without being named.
//! Those with equal support are settled together, so that no field comes first by its name. It takes
//! time linear in the number of fields, but for sorting them.

use clr_answers::{Field, Parts, Sort};

use super::{Round, Step};

/// How the answers of a pool stand on one field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldTally {
    /// See [`Field::path`].
    pub path: u32,
    /// For each of its values, in order of appearance, the places of the answers that have it.
    pub sides: Vec<(Field, Vec<usize>)>,
}

impl FieldTally {
    /// Whether its values are mostly too long to be repeated, or it is only a guess. That they differ
    /// does not make it so.
    pub fn is_free_text(&self) -> bool {
        let count = |sorts: &[Sort]| -> usize {
            let sides = self
                .sides
                .iter()
                .filter(|(field, _)| sorts.contains(&field.sort));
            sides.map(|(_, members)| members.len()).sum()
        };
        count(&[Sort::FreeText, Sort::Guess]) >= count(&[Sort::Value]).max(1)
    }
}

/// The tally of each path, in order of appearance. `answers` has each one's place and fields.
pub fn field_tallies<'a>(answers: impl Iterator<Item = (usize, &'a [Field])>) -> Vec<FieldTally> {
    let with_place =
        |(place, fields): (usize, &'a [Field])| fields.iter().map(move |&field| (field, place));
    let mut entries: Vec<(Field, usize)> = answers.flat_map(with_place).collect();
    entries.sort_unstable_by_key(|&(field, place)| (field.path, field.value, place));
    let side =
        |same: &[(Field, usize)]| (same[0].0, same.iter().map(|&(_, place)| place).collect());
    let tally = |of_path: &[(Field, usize)]| FieldTally {
        path: of_path[0].0.path,
        sides: of_path
            .chunk_by(|a, b| a.0.value == b.0.value)
            .map(side)
            .collect(),
    };
    entries
        .chunk_by(|a, b| a.0.path == b.0.path)
        .map(tally)
        .collect()
}

/// The answers that agree on something, and their summed weight.
struct Side {
    members: Vec<usize>,
    support: f64,
    /// Whether it is a majority, and for something that is there.
    comes_first: bool,
}

/// The sides on one question. Answers that lack the field are a further side, which is not listed.
struct Contest {
    path: u32,
    sides: Vec<Side>,
    support_of_the_rest: f64,
    is_settled: bool,
}

/// How one answer has done in some contests that are settled together.
#[derive(Clone, Copy, Default)]
struct Record {
    /// In the contests that those who lack the field win, the path of the first that it lost.
    first_loss: Option<u32>,
    /// Its losses in those, less its wins in the others.
    balance: isize,
    /// How many of the others it won, from the first on.
    streak: usize,
}

impl Round<'_> {
    /// A contest in which all of `group` agree is left out.
    fn contests(&self, group: &[usize], fields_of: fn(&Parts) -> &[Field]) -> Vec<Contest> {
        let whole = self.weight_of(group.iter().copied());
        let side = |members: Vec<usize>, sort: Sort| {
            let support = self.weight_of(members.iter().copied());
            Side {
                comes_first: sort != Sort::Empty && whole - support < self.floor(support),
                support,
                members,
            }
        };
        let mut contests = Vec::new();
        let mut add = |path, sides: Vec<Side>| {
            let listed: f64 = sides.iter().map(|side| side.support).sum();
            contests.push(Contest {
                path,
                sides,
                support_of_the_rest: (whole - listed).max(0.0),
                is_settled: false,
            });
        };
        let fields = group
            .iter()
            .map(|&answer| (answer, fields_of(self.answers[answer].parts())));
        for FieldTally { path, sides } in field_tallies(fields) {
            let filled = sides.iter().filter(|(field, _)| field.sort != Sort::Empty);
            let filled: Vec<usize> = filled.flat_map(|(_, members)| members).copied().collect();
            // With one value, both contests would be the same.
            if (1..group.len()).contains(&filled.len()) && sides.len() > 1 {
                add(path, vec![side(filled, Sort::Value)]);
            }
            if sides[0].1.len() < group.len() {
                add(
                    path,
                    sides
                        .into_iter()
                        .map(|(field, members)| side(members, field.sort))
                        .collect(),
                );
            }
        }
        contests
    }

    /// Takes the best supported sides that a remaining answer is on, keeps the answers that are on most of
    /// them, and repeats.
    pub(super) fn vote_on_fields(
        &mut self,
        group: &[usize],
        fields_of: fn(&Parts) -> &[Field],
        step: fn(u32) -> Step,
    ) {
        let mut contests = self.contests(group, fields_of);
        let mut sides: Vec<(bool, f64, usize, Option<usize>)> = Vec::new();
        for (place, contest) in contests.iter().enumerate() {
            let listed = contest.sides.iter().enumerate();
            sides.extend(
                listed.map(|(side, own)| (own.comes_first, own.support, place, Some(side))),
            );
            sides.push((false, contest.support_of_the_rest, place, None));
        }
        sides.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let mut sides = &sides[..];
        let mut records = vec![Record::default(); self.answers.len()];
        while let (&[(comes_first, best, ..), ..], [_, _, ..]) = (sides, &self.remaining[..]) {
            let floor = self.floor(best);
            let is_level = |side: &(bool, f64, _, _)| side.0 == comes_first && side.1 >= floor;
            let level;
            (level, sides) = sides.split_at(sides.partition_point(is_level));
            let mut due = Vec::new();
            for &(.., place, side) in level {
                if !contests[place].is_settled && self.is_held(&contests[place], side) {
                    contests[place].is_settled = true;
                    due.push(place);
                }
            }
            let due = due.iter().map(|&place| &contests[place]);
            self.settle(due, floor, step, &mut records);
        }
    }

    fn in_play<'s>(&'s self, side: &'s Side) -> impl Iterator<Item = usize> {
        let members = side.members.iter().copied();
        members.filter(|&answer| self.removed_by[answer].is_none())
    }

    /// Whether a remaining answer is on this side, or with `None` lacks the field.
    fn is_held(&self, contest: &Contest, side: Option<usize>) -> bool {
        match side {
            Some(side) => self.in_play(&contest.sides[side]).next().is_some(),
            None => {
                contest
                    .sides
                    .iter()
                    .flat_map(|side| self.in_play(side))
                    .count()
                    < self.remaining.len()
            }
        }
    }

    /// Keeps the answers that are on the fewest sides with less support than `floor`. Only listed answers
    /// are looked at, since most may lack most fields. `records` is blank before and after.
    fn settle<'c>(
        &mut self,
        contests: impl Iterator<Item = &'c Contest>,
        floor: f64,
        step: fn(u32) -> Step,
        records: &mut [Record],
    ) {
        let mut is_any_listed = false;
        let mut needed = Vec::new();
        for contest in contests {
            let is_needed = contest.support_of_the_rest < floor;
            let sides = contest
                .sides
                .iter()
                .filter(|side| (side.support >= floor) == is_needed);
            for answer in sides.flat_map(|side| self.in_play(side)) {
                let record = &mut records[answer];
                is_any_listed = true;
                if is_needed {
                    record.balance -= 1;
                    record.streak += usize::from(record.streak == needed.len());
                } else {
                    record.balance += 1;
                    record.first_loss.get_or_insert(contest.path);
                }
            }
            needed.extend(is_needed.then_some(contest.path));
        }
        if !is_any_listed {
            return;
        }
        let best = self.remaining.iter().map(|&own| records[own].balance).min();
        self.remaining.retain(|&answer| {
            let record = std::mem::take(&mut records[answer]);
            let path = needed.get(record.streak).copied().or(record.first_loss);
            self.removed_by[answer] = path.filter(|_| Some(record.balance) > best).map(step);
            self.removed_by[answer].is_none()
        });
    }
}
