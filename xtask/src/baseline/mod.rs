//! G6: each entry point has the winners and the cost that were last accepted.

mod entry_points;
mod pools;

use anyhow::Result;
use clr_benches::Shape;
use clr_gates::{Baseline, Gate, Votes};
use clr_vote::{ClrScratch, Equivalence, ErrorKind, LazyScratch, OwnedEquivalence};

use crate::shell::root;
use entry_points::{Call, EntryPoint};
use pools::Pools;

const POOLS: usize = 100;

const METHOD: &str = "\
`xtask/baseline.txt` holds the winners of each way to vote on seeded pools, and what a vote costs. The
gate fails if a winner differs, or if a vote runs over 10% more instructions. valgrind counts those
with AVX2, so the figure is the same on every x86-64 machine. It also fails if a vote takes over 2.5
times as long, measured against fixed work in the same run. That catches waiting, and is all that is
left where valgrind is missing. `cargo xtask goat --accept` stores a change.

Every entry point is run, audited or not, with stored claims and with closures as extractor and
verifier. Each votes on 100 pools at K = 32, and on 400 close pools. Those are small, and have coarse
verdicts of which some are absent, so that ties and borrowing decide. They take each kind of
equivalence in turn. Each kind also has a cost of its own, and so has each type of embedding.";

/// Each kind of equivalence, with its name. Some join or leave out outcomes, so that they pick other
/// winners than `ids` does.
fn equivalences(owned: &OwnedEquivalence<u32>) -> [(&'static str, Equivalence<'_, u32>); 6] {
    [
        ("ids", Equivalence::ids()),
        ("hashed", Equivalence::hashed()),
        ("by", Equivalence::by(&|a, b| a / 2 == b / 2)),
        ("by_key", Equivalence::by_key(&|outcome: &u32| outcome % 3)),
        (
            "leaving_out",
            Equivalence::ids().leaving_out(&|&outcome| outcome == 0),
        ),
        ("OwnedEquivalence", owned.lend()),
    ]
}

/// One entry point on `pools`, which take the `equivalences` in turn.
fn votes<'a>(
    (name, vote): EntryPoint,
    suffix: &str,
    pools: &'a Pools,
    equivalences: Vec<&'a Equivalence<'a, u32>>,
) -> Votes<'a> {
    let Shape { k, m, .. } = Shape::GATED;
    let (mut scratch, mut lazy) = (ClrScratch::new(k, m), LazyScratch::new(k, m));
    Votes::new(
        format!("{name}{suffix}"),
        pools.pools.len(),
        move |number| {
            let call = Call {
                pools,
                pool: &pools.pools[number],
                same: equivalences[number % equivalences.len()],
                scratch: &mut scratch,
                lazy: &mut lazy,
            };
            match vote(call) {
                Err(error) if error.kind() == ErrorKind::NoAnswer => Ok(None),
                winner => winner.map(Some),
            }
        },
    )
}

pub(crate) fn gate(accepts: bool) -> Result<Gate> {
    let usual = Pools::usual(POOLS, Shape::GATED)?;
    let long = Pools::usual(POOLS / 10, Shape::LONG)?;
    let close = Pools::close()?;
    let owned = OwnedEquivalence::hashed().leaving_out(|&outcome| outcome == 1);
    let kinds = equivalences(&owned);
    let [(_, ids), other_kinds @ ..] = &kinds;

    let mut all = Vec::new();
    for entry_point in entry_points::ALL {
        let in_turn = kinds.iter().map(|(_, same)| same).collect();
        all.push(votes(entry_point, "", &usual, vec![ids]));
        all.push(votes(entry_point, " on close pools", &close, in_turn));
    }
    // Outcomes that lie side by side are clustered by other code than those in trajectories.
    for entry_point in [entry_points::FLAT, entry_points::CLOSURES] {
        for (kind, same) in other_kinds {
            all.push(votes(
                entry_point,
                &format!(" under {kind}"),
                &usual,
                vec![same],
            ));
        }
    }
    for entry_point in [entry_points::FLAT].into_iter().chain(entry_points::NARROW) {
        all.push(votes(entry_point, " at dimension 384", &long, vec![ids]));
    }
    let baseline = Baseline::at(root().join("xtask/baseline.txt")).accepting(accepts);
    Ok(baseline.run(all)?.with_details(METHOD))
}
