//! Climbing a learned ladder: after each step, a fitted vote's doubts say whether to take the next.

use clr_answers::AnswerRules;
use clr_record::log_probs;
use clr_vote::Result;

use super::{
    basket::{Basket, Stock},
    plan::{Buy, GoOn, Ladder, doubts},
    run::StoppedBy,
    strategy::Contents,
};

#[derive(Debug, Default)]
pub(super) struct Progress {
    steps_taken: usize,
}

impl Progress {
    /// Orders what is needed now, and says why it has ended if it has.
    pub(super) fn advance(
        &mut self,
        ladder: &Ladder,
        strategy: &Contents,
        rules: &AnswerRules,
        basket: &mut Basket,
    ) -> Result<Option<StoppedBy>> {
        let bought = strategy
            .model
            .signals()
            .into_iter()
            .filter(|name| !name.starts_with(log_probs::PREFIX));
        let (free, priced): (Vec<&str>, Vec<&str>) =
            bought.partition(|name| strategy.prices.of_signal(name) == 0.0);
        loop {
            for place in 0..basket.ordered() {
                free.iter()
                    .for_each(|name| basket.order_signal(place, name));
            }
            let awaits_samples = basket.awaited(false) + basket.awaited(true) > 0;
            let is_waiting = awaits_samples || basket.awaits_signals();
            let Some(step) = ladder.steps.get(self.steps_taken) else {
                return Ok((!is_waiting).then_some(StoppedBy::Limit));
            };
            // What is sure to be needed is ordered without waiting for earlier steps.
            match (&step.when, &step.buy) {
                (GoOn::Always, Buy::Samples { generator, count }) => {
                    (0..*count).for_each(|_| basket.order_sample(generator.clone()));
                    self.steps_taken += 1;
                    continue;
                }
                (GoOn::Always, Buy::Scores) if !awaits_samples => {}
                _ if is_waiting => return Ok(None),
                _ => {}
            }
            let stock = basket.stock(rules)?;
            let judged = stock
                .as_ref()
                .and_then(|stock| strategy.model.judge(&stock.pool, None));
            let unscored = match (&step.buy, ladder.scoring, &stock) {
                (Buy::Scores, Some(scoring), Some(Stock { places, pool })) => {
                    let mut marks = Vec::new();
                    scoring.mark(
                        pool.samples()
                            .iter()
                            .map(|ballot| Some(ballot.cluster? as usize)),
                        &mut marks,
                    );
                    let marked = places
                        .iter()
                        .zip(marks)
                        .filter(|(_, is_marked)| *is_marked)
                        .map(|(&place, _)| place);
                    marked
                        .filter(|&place| priced.iter().any(|name| basket.lacks(place, name)))
                        .collect()
                }
                _ => Vec::new(),
            };
            // A step with nothing to buy is no place to stop.
            let is_empty = step.buy == Buy::Scores && unscored.is_empty();
            let is_sure = judged.is_some_and(|judged| {
                !step
                    .when
                    .holds(&doubts(judged.confidence, judged.mass, judged.share))
            });
            if !is_empty && is_sure {
                return Ok(Some(StoppedBy::Strategy));
            }
            if let Buy::Samples { generator, count } = &step.buy {
                (0..*count).for_each(|_| basket.order_sample(generator.clone()));
            }
            for place in unscored {
                priced
                    .iter()
                    .for_each(|name| basket.order_signal(place, name));
            }
            self.steps_taken += 1;
        }
    }
}
