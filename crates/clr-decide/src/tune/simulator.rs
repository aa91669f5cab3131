//! Drives plans on recorded problems. It reads no answer again, so it is much faster than a replay.

use clr_methods::{
    Ballot, FeatureMatrix, FittedModel, Judgement, Method, Picker, Pool, Scoring, Subset,
    SubsetJudge,
};
use clr_record::Signal;
use clr_vote::{ClrConfig, Result};

use super::trials::{Score, Trial, Trials};
use crate::buying::{
    plan::{DOUBTS, Plan, doubts},
    step::{Next, Out, Position, View, to_score},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Draw { generator: usize, count: usize },
    Score,
}

/// A ladder without its rules for stopping.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Course {
    pub(super) moves: Vec<Move>,
    pub(super) scoring: Option<Scoring>,
}

/// Where a trial stands after a move.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    pub(super) confidence: f32,
    pub(super) mass: f32,
    pub(super) share: f32,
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
        self.has_answer & !next.was_idle
    }
}

/// What one trial has bought so far.
pub(super) struct Simulator<'a> {
    trials: &'a Trials<'a>,
    /// The signals that scoring a sample buys.
    priced: &'a [&'a str],
    /// How many samples each generator was asked for, whether or not it had them.
    by_generator: Vec<usize>,
    /// The places in the pool of those that it had.
    drawn: Vec<usize>,
    /// For each of those its cluster, parts and length, and its verdicts once a fixed plan has bought them.
    ballots: Vec<Ballot>,
    /// For each of those, whether it has an answer and was not scored.
    is_open: Vec<bool>,
    cost: f64,
}

impl<'a> Simulator<'a> {
    pub(super) fn new(trials: &'a Trials<'a>, priced: &'a [&'a str]) -> Self {
        Self {
            trials,
            priced,
            by_generator: vec![0; trials.generators.len()],
            drawn: Vec::new(),
            ballots: Vec::new(),
            is_open: Vec::new(),
            cost: 0.0,
        }
    }

    pub(super) fn begin(&mut self) {
        self.by_generator.fill(0);
        self.drawn.clear();
        self.ballots.clear();
        self.is_open.clear();
        self.cost = 0.0;
    }

    fn draw(&mut self, pool: &Pool, trial: &Trial, generator: usize) {
        let nth = self.by_generator[generator];
        self.by_generator[generator] += 1;
        if let Some(&(place, price)) = trial.queues[generator].get(nth) {
            let ballot = &pool.samples()[place];
            self.cost += price;
            self.drawn.push(place);
            self.ballots.push(ballot.answer_alone());
            self.is_open.push(ballot.cluster.is_some());
        }
    }

    fn score(&mut self, pool: &Pool, index: usize) {
        let ballot = &pool.samples()[self.drawn[index]];
        let measured = self.priced.iter().filter(|name| ballot.has_signal(name));
        self.cost += measured
            .map(|name| self.trials.prices.of_signal(name))
            .sum::<f64>();
        self.is_open[index] = false;
    }

    /// What has been paid for, and nothing else.
    pub(super) fn subset(&self) -> Subset<'_> {
        Subset {
            samples: &self.drawn,
            is_unscored: &self.is_open,
        }
    }

    /// Follows `plan` to its end on one trial. `judge` says what a ladder's model makes of a subset.
    fn follow(
        &mut self,
        plan: &Plan,
        pool: &Pool,
        trial: &Trial,
        config: &ClrConfig,
        mut judge: impl FnMut(Subset<'_>) -> Option<Judgement>,
    ) -> Result<()> {
        self.begin();
        let mut position = Position::default();
        loop {
            let view = View {
                ordered: self.by_generator.iter().sum(),
                out: Out::default(),
                are_flawed: false,
                ballots: &self.ballots,
                is_open: &self.is_open,
                judgement: plan
                    .asks_the_model(&position)
                    .then(|| judge(self.subset()))
                    .flatten(),
                config,
            };
            match plan.next(&mut position, &view)? {
                Next::Samples(generators) => {
                    for name in generators {
                        self.draw(pool, trial, self.trials.place_of(name));
                    }
                }
                Next::Scores(indices) => {
                    for index in indices {
                        self.score(pool, index);
                        if let Plan::Fixed(_) = plan {
                            let verdicts = &pool.samples()[self.drawn[index]].verdicts;
                            self.ballots[index].verdicts.clone_from(verdicts);
                        }
                    }
                }
                Next::Wait | Next::WaitForAll | Next::Stop(_) => return Ok(()),
            }
        }
    }

    fn score_of(&self, is_right: bool) -> Score {
        Score {
            accuracy: is_right.into(),
            cost: self.cost,
        }
    }

    fn is_right(&self, pool: &Pool, choice: Option<usize>) -> bool {
        choice.is_some_and(|index| pool.samples()[self.drawn[index]].correct)
    }

    /// What a fixed `plan` comes to on one trial. `counting` is the majority vote on `pool`.
    pub(super) fn try_fixed(
        &mut self,
        plan: &Plan,
        pool: &Pool,
        trial: &Trial,
        config: &ClrConfig,
        counting: &mut Picker<'_>,
    ) -> Result<Score> {
        let config = pool.own_config(config);
        self.follow(plan, pool, trial, &config, |_| None)?;
        if let Some(is_right) = pool.common_grade(self.drawn.iter().copied()) {
            return Ok(self.score_of(is_right));
        }
        if self.ballots.iter().all(|ballot| ballot.verdicts.is_none()) {
            let winner = counting.pick(self.drawn.iter().copied())?;
            return Ok(self.score_of(self.is_right(pool, winner.map(|winner| winner.index))));
        }
        // Only a tie needs the generators, so most trials do without copying them.
        let mut ballots = self.ballots.clone();
        for (ballot, &place) in ballots.iter_mut().zip(&self.drawn) {
            ballot
                .generator
                .clone_from(&pool.samples()[place].generator);
        }
        let winner = Method::Clr.winner(&Pool::new(ballots)?, &config)?;
        Ok(self.score_of(self.is_right(pool, winner.map(|winner| winner.index))))
    }

    /// What a ladder comes to on one trial, with the `model` that `judge` and `example` are of.
    pub(super) fn try_ladder(
        &mut self,
        plan: &Plan,
        model: &FittedModel,
        judge: &mut SubsetJudge<'_>,
        example: &Example<'_>,
        trial: &Trial,
    ) -> Result<Score> {
        let Example { pool, features } = example;
        self.follow(plan, pool, trial, &model.config(), |subset| {
            judge.judge(features, subset)
        })?;
        let judged = judge.judge(features, self.subset());
        let chosen = judged.and_then(|judged| pool.samples()[judged.first].cluster);
        let members = self
            .drawn
            .iter()
            .copied()
            .filter(|&place| pool.samples()[place].cluster == chosen);
        if let Some(is_right) = pool.common_grade(members) {
            return Ok(self.score_of(is_right));
        }
        let choice = model.choose(&self.bought(pool)?)?;
        Ok(self.score_of(self.is_right(pool, choice.map(|choice| choice.index()))))
    }

    /// The drawn samples of `pool`, less the signals that were not paid for.
    fn bought(&self, pool: &Pool) -> Result<Pool> {
        let ballot = |(&place, &is_open): (&usize, &bool)| {
            let is_there = |name: &str| {
                self.trials.prices.of_signal(name) == 0.0 || !is_open && self.priced.contains(&name)
            };
            let mut ballot = pool.samples()[place].clone();
            ballot.signals.retain(is_there);
            ballot.verdicts.take_if(|_| !is_there(Signal::VERDICTS));
            ballot
        };
        Pool::new(self.drawn.iter().zip(&self.is_open).map(ballot).collect())
    }

    /// Makes one move of a course, whatever the doubts, and says whether it bought anything.
    pub(super) fn take(
        &mut self,
        step: Move,
        scoring: Option<Scoring>,
        pool: &Pool,
        trial: &Trial,
    ) -> bool {
        match step {
            Move::Draw { generator, count } => {
                (0..count).for_each(|_| self.draw(pool, trial, generator));
                true
            }
            Move::Score => {
                let indices = to_score(scoring, &self.ballots, &self.is_open);
                indices.iter().for_each(|&index| self.score(pool, index));
                !indices.is_empty()
            }
        }
    }

    pub(super) fn state(&self, judge: &mut SubsetJudge<'_>, example: &Example<'_>) -> State {
        let unanswered = State {
            cost: self.cost as f32,
            ..State::default()
        };
        judge
            .judge(&example.features, self.subset())
            .map_or(unanswered, |judged| State {
                confidence: judged.confidence as f32,
                mass: judged.mass as f32,
                share: judged.share as f32,
                is_right: example.pool.samples()[judged.first].correct,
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
        judge: &mut SubsetJudge<'_>,
        example: &Example<'_>,
        trial: &Trial,
    ) -> State {
        if self.take(step, scoring, example.pool, trial) {
            self.state(judge, example)
        } else {
            State {
                was_idle: true,
                ..before
            }
        }
    }
}

/// A graded problem, and what one model reads of it.
pub(super) struct Example<'a> {
    pub(super) pool: &'a Pool,
    pub(super) features: FeatureMatrix,
}

impl<'a> Example<'a> {
    pub(super) fn new(pool: &'a Pool, judge: &SubsetJudge<'_>) -> Self {
        Self {
            pool,
            features: judge.features(pool),
        }
    }
}
