//! The speed baseline is a fair one.

use clr_benches::{Shape, Workload};

#[test]
fn the_baseline_and_the_product_do_the_same_job() {
    let workload = Workload::new(
        64,
        Shape {
            k: 32,
            m: 5,
            dim: 8,
        },
    );
    let mut voter = workload.voter();
    for pool in &workload.pools {
        let (index, total) = workload.plain(pool);
        let winner = voter.flat(pool);
        assert_eq!(winner, voter.minimal(pool));
        // The baseline's wider tie band may pick a cluster with a slightly lower total.
        assert!((winner.total_reliability - f64::from(total)).abs() < 1e-3);
        assert!(
            pool.outcomes[index] == pool.outcomes[winner.index]
                || winner.total_reliability > total.into()
        );
    }
}
