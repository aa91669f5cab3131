//! Takes a ladder's steps on one trial, as a `Run` would, but on numbers alone and so much faster.

use clr_decide::{
    Pool,
    parts::{DOUBTS, Judge, Labelled, Scoring, Sheet, Vocabulary, doubts},
};

use super::market::{Market, Trial};
use crate::learn::labelled::Example;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Draw { generator: usize, count: usize },
    Score,
}

/// A ladder without its rules for stopping.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Route {
    pub(super) moves: Vec<Move>,
    pub(super) scoring: Option<Scoring>,
}

/// Where a trial stands after a move.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    pub(super) confidence: f32,
    mass: f32,
    share: f32,
    pub(super) cost: f32,
    pub(super) is_right: bool,
    pub(super) has_answer: bool,
    /// The move found nothing to buy.
    pub(super) was_idle: bool,
}

impl State {
    pub(super) fn doubts(&self) -> [f64; DOUBTS] {
        doubts(self.confidence.into(), self.mass.into(), self.share.into())
    }

    /// Whether a rule has a say in going from here to `next`.
    pub(super) fn may_stop_before(&self, next: &Self) -> bool {
        self.has_answer && !next.was_idle
    }
}

pub(super) struct Walker<'a> {
    market: &'a Market<'a>,
    /// For each measure.
    is_free: Vec<bool>,
    /// Of all priced signals on one sample.
    score_price: f64,
    judge: Judge<'a>,
    view: Sheet,
    drawn: Vec<usize>,
    by_generator: Vec<usize>,
    scored: Vec<bool>,
    marks: Vec<bool>,
    cost: f64,
}

impl<'a> Walker<'a> {
    pub(super) fn new(market: &'a Market<'a>, vocabulary: &'a Vocabulary) -> Self {
        Self {
            market,
            is_free: vocabulary
                .measures
                .iter()
                .map(|measure| market.prices.of_signal(&measure.signal) == 0.0)
                .collect(),
            score_price: vocabulary
                .signals()
                .map(|name| market.prices.of_signal(name))
                .sum(),
            judge: Judge::new(vocabulary),
            view: Sheet::default(),
            drawn: Vec::new(),
            by_generator: vec![0; market.generators.len()],
            scored: Vec::new(),
            marks: Vec::new(),
            cost: 0.0,
        }
    }

    pub(super) fn begin(&mut self) {
        self.drawn.clear();
        self.by_generator.fill(0);
        self.scored.clear();
        self.cost = 0.0;
    }

    /// Says whether it bought anything.
    pub(super) fn take(
        &mut self,
        step: Move,
        scoring: Option<Scoring>,
        example: &Example<'_>,
        trial: &Trial,
    ) -> bool {
        match (step, scoring) {
            (Move::Draw { generator, count }, _) => {
                self.draw(example.pool, trial, generator, count);
                true
            }
            (Move::Score, Some(scoring)) => self.score(scoring, &example.sheet),
            (Move::Score, None) => false,
        }
    }

    fn draw(&mut self, pool: &Pool, trial: &Trial, generator: usize, count: usize) {
        let before = self.by_generator[generator];
        self.by_generator[generator] += count;
        self.cost += self.market.draw(
            pool,
            trial,
            generator,
            before..before + count,
            &mut self.drawn,
        );
        self.scored.resize(self.drawn.len(), false);
    }

    fn score(&mut self, scoring: Scoring, sheet: &Sheet) -> bool {
        scoring.mark(
            self.drawn.iter().map(|&row| sheet.rows[row].cluster),
            &mut self.marks,
        );
        let bought = self
            .marks
            .iter()
            .zip(&self.scored)
            .filter(|(now, before)| now > before)
            .count();
        self.scored.copy_from_slice(&self.marks);
        self.cost += self.score_price * bought as f64;
        bought > 0
    }

    /// What has been paid for, and nothing else.
    pub(super) fn view(&mut self, whole: &Sheet) -> &Sheet {
        self.view.select(whole, &self.drawn, |row, measure| {
            self.is_free[measure] || self.scored[row]
        });
        &self.view
    }

    pub(super) fn state(&mut self, rule: &Labelled, example: &Example<'_>) -> State {
        self.view(&example.sheet);
        let unanswered = State {
            cost: self.cost as f32,
            ..State::default()
        };
        self.judge
            .judge(rule, &self.view)
            .map_or(unanswered, |judged| State {
                confidence: judged.confidence as f32,
                mass: judged.mass as f32,
                share: judged.share as f32,
                is_right: example.is_right(judged.first),
                has_answer: true,
                ..unanswered
            })
    }

    /// The state after `step`, given the one before it.
    pub(super) fn advance(
        &mut self,
        before: State,
        step: Move,
        scoring: Option<Scoring>,
        rule: &Labelled,
        example: &Example<'_>,
        trial: &Trial,
    ) -> State {
        if self.take(step, scoring, example, trial) {
            self.state(rule, example)
        } else {
            State {
                was_idle: true,
                ..before
            }
        }
    }
}
