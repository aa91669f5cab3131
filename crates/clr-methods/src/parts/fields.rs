//! The step of a vote on parts that goes field by field.
//!
//! Each field holds two contests: whether it is filled at all, and which value it has. The first
//! keeps two empty lists from beating six that differ a little. Sides are taken in the order of their
//! support, so free text, which has little, comes last without being named. It takes time linear in
//! the number of fields, but for sorting them.

use clr_answers::{Field, Sort};

use super::{Round, Step};

/// The answers that agree on something, and their summed weight.
#[derive(Default)]
struct Side {
    members: Vec<usize>,
    support: f64,
}

/// The sides on one question. Answers that lack the field are a further side, which is not listed.
struct Contest {
    path: u32,
    sides: Vec<Side>,
    support_of_the_rest: f64,
    is_settled: bool,
}

impl Round<'_> {
    /// A contest in which all agree is left out.
    fn contests(&self) -> Vec<Contest> {
        let mut entries: Vec<(Field, usize)> = Vec::new();
        for &answer in &self.group {
            entries.extend(
                self.parts(answer)
                    .fields
                    .iter()
                    .map(|&field| (field, answer)),
            );
        }
        entries.sort_unstable_by_key(|&(field, answer)| (field.path, field.value, answer));
        let weight = |answer: &usize| self.weights[*answer];
        let whole: f64 = self.group.iter().map(weight).sum();
        let side = |members: Vec<usize>| Side {
            support: members.iter().map(weight).sum(),
            members,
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
        for of_path in entries.chunk_by(|a, b| a.0.path == b.0.path) {
            let path = of_path[0].0.path;
            let filled = || {
                of_path
                    .iter()
                    .filter(|(field, _)| field.sort != Sort::Empty)
            };
            if (1..self.group.len()).contains(&filled().count()) {
                add(
                    path,
                    vec![side(filled().map(|&(_, answer)| answer).collect())],
                );
            }
            let by_value = || of_path.chunk_by(|a, b| a.0.value == b.0.value);
            if by_value().all(|same| same.len() < self.group.len()) {
                add(
                    path,
                    by_value()
                        .map(|same| side(same.iter().map(|&(_, answer)| answer).collect()))
                        .collect(),
                );
            }
        }
        contests
    }

    /// Takes the best supported side that a remaining answer is on, keeps the answers that have as
    /// much support in that contest, and repeats.
    pub(super) fn vote_on_fields(&mut self) {
        let mut contests = self.contests();
        let mut sides: Vec<(f64, usize, Option<usize>)> = Vec::new();
        for (place, contest) in contests.iter().enumerate() {
            let listed = contest.sides.iter().enumerate();
            sides.extend(listed.map(|(side, own)| (own.support, place, Some(side))));
            sides.push((contest.support_of_the_rest, place, None));
        }
        sides.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut remaining = self.group.clone();
        for (support, place, side) in sides {
            let contest = &mut contests[place];
            if remaining.len() < 2 {
                break;
            }
            if contest.is_settled {
                continue;
            }
            let in_play = |side: &Side| {
                side.members
                    .iter()
                    .filter(|&&answer| self.remains(answer))
                    .count()
            };
            let is_held = match side {
                Some(side) => in_play(&contest.sides[side]) > 0,
                None => contest.sides.iter().map(in_play).sum::<usize>() < remaining.len(),
            };
            if is_held {
                contest.is_settled = true;
                self.settle(contest, self.floor(support), &mut remaining);
            }
        }
    }

    /// Removes the answers whose side has less support than `floor`.
    fn settle(&mut self, contest: &Contest, floor: f64, remaining: &mut Vec<usize>) {
        let step = Step::Field(contest.path);
        let members = |holds: bool| {
            let sides = contest
                .sides
                .iter()
                .filter(move |side| (side.support >= floor) == holds);
            sides.flat_map(|side| side.members.iter().copied())
        };
        let mut losers: Vec<usize> = members(false)
            .filter(|&answer| self.remains(answer))
            .collect();
        if contest.support_of_the_rest < floor {
            let mut winners: Vec<usize> = members(true).collect();
            winners.sort_unstable();
            losers = remaining
                .iter()
                .copied()
                .filter(|answer| winners.binary_search(answer).is_err())
                .collect();
        }
        if !losers.is_empty() {
            losers
                .into_iter()
                .for_each(|answer| self.removed_by[answer] = Some(step));
            remaining.retain(|&answer| self.remains(answer));
        }
    }
}
