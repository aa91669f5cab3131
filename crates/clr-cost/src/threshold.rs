//! Where to cut a ranking of queries, under a cap on calls.

use crate::folds::Validation;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cut {
    /// Call at this score and above; never if `None`.
    pub(crate) threshold: Option<f64>,
    pub(crate) calls: usize,
    pub(crate) cost: f64,
}

/// The cheapest cut, and of those the one with fewest calls. Rows with equal scores are called
/// together or not at all.
pub(crate) fn calibrate(
    validation: &Validation<'_>,
    score: impl Fn(&[f64]) -> f64,
    cap_percent: usize,
) -> Cut {
    // Adding 0 turns -0 into 0, so that the two sort as equals.
    let mut ranked: Vec<(f64, f64)> = validation
        .0
        .iter()
        .map(|row| (score(&row.features) + 0.0, row.saved()))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut cut = Cut {
        threshold: None,
        calls: 0,
        cost: validation.0.iter().map(|row| row.cost_without).sum(),
    };
    let mut best = cut;
    for block in ranked.chunk_by(|a, b| a.0 == b.0) {
        cut = Cut {
            threshold: Some(block[0].0),
            calls: cut.calls + block.len(),
            cost: cut.cost - block.iter().map(|row| row.1).sum::<f64>(),
        };
        if cut.calls > cap_percent * ranked.len() / 100 {
            break;
        }
        if cut.cost < best.cost {
            best = cut;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Row;

    fn cut(scores_and_savings: &[(f64, f64)], cap_percent: usize) -> (Option<f64>, usize) {
        let rows: Vec<Row> = scores_and_savings
            .iter()
            .map(|&(score, saved)| Row::new("g", vec![score], 9.0, 9.0 - saved))
            .collect();
        let cut = calibrate(
            &Validation(rows.iter().collect()),
            |features| features[0],
            cap_percent,
        );
        (cut.threshold, cut.calls)
    }

    #[test]
    fn a_tied_block_over_the_cap_is_neither_split_nor_skipped() {
        let rows = [(3.0, 1.0), (2.0, 1.0), (2.0, 1.0), (1.0, 5.0)];
        assert_eq!(
            (cut(&rows, 50), cut(&rows, 75)),
            ((Some(3.0), 1), (Some(2.0), 3))
        );
    }

    #[test]
    fn a_tied_block_counts_by_its_net_saving_and_equal_cost_takes_fewer_calls() {
        assert_eq!(cut(&[(2.0, 1.0), (2.0, -1.0), (1.0, 0.0)], 100), (None, 0));
        assert_eq!(
            cut(&[(2.0, 3.0), (2.0, -1.0), (2.0, -1.0), (1.0, 0.0)], 100),
            (Some(2.0), 3)
        );
    }
}
