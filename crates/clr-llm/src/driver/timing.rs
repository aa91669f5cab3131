//! Samples that are late, and conversations that an earlier run ended without them.

use std::time::Duration;

use clr_decide::{Drawing, Item, Purchase, Run, StoppedBy};
use clr_record::Signal;
use tokio::time::{Instant, sleep_until};

use super::stages::Supplier;
use crate::store::{EarlyEnd, Slot, Stage};

/// No sample is late before this.
const LEAST_PATIENCE: Duration = Duration::from_millis(500);

pub(super) async fn until(moment: Option<Instant>) {
    match moment {
        Some(moment) => sleep_until(moment).await,
        None => std::future::pending().await,
    }
}

impl Supplier<'_> {
    /// Waits for a sample that is due in `run` to become late. Only early stopping asks.
    pub(super) async fn next_late(&self, run: &Run) -> usize {
        loop {
            let (earliest, slowest) = {
                let account = self.calls.account();
                (
                    account
                        .sent
                        .iter()
                        .filter(|&(&index, _)| run.is_due(index))
                        .map(|(&index, &sent)| (sent, index))
                        .min(),
                    account.slowest,
                )
            };
            let watches = matches!(self.procedure.drawing, Drawing::Doubling(_))
                && self.procedure.strategy().is_none();
            let patience = slowest
                .filter(|_| watches)
                .map(|slowest| LEAST_PATIENCE.max(Run::PATIENCE * slowest));
            // One that waits for a permit is not sent yet, so it is looked for again.
            until(
                patience.map(|patience| {
                    earliest.map_or_else(Instant::now, |(sent, _)| sent) + patience
                }),
            )
            .await;
            if let Some((_, index)) = earliest {
                return index;
            }
        }
    }

    pub(super) fn has_stored(&self, purchase: &Purchase) -> bool {
        let index = purchase.sample();
        match purchase.item() {
            Item::Signal(name) if name == Signal::VERDICTS => {
                self.calls.stored(Slot::of(Stage::Verify, index)).is_some()
            }
            Item::Signal(name) => {
                let scorer = self.calls.settings.scorer(name);
                self.calls
                    .asker
                    .store()
                    .zip(scorer)
                    .is_some_and(|(store, scorer)| store.score(scorer, index).is_some())
            }
            _ => self.calls.stored(Slot::of(Stage::Sample, index)).is_some(),
        }
    }

    pub(super) fn deadline_in_millis(&self) -> Option<u64> {
        self.calls
            .settings
            .limits
            .deadline
            .map(|deadline| deadline.as_millis() as u64)
    }

    pub(super) fn earlier_end(&self) -> Option<EarlyEnd> {
        let still_stands = |end: &EarlyEnd| {
            end.stopped_by != StoppedBy::Deadline || end.deadline == self.deadline_in_millis()
        };
        self.calls.asker.store()?.end().filter(still_stands)
    }
}
