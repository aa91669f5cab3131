//! An invented pool in which one sound trajectory outweighs two flawed ones.

use clr::*;

fn main() -> Result<()> {
    let directions = DirectionPool::new(&[[4.0, 0.0], [0.0, 4.0]])?;
    let sample = |answer, claims: [[f32; 2]; 2]| {
        Trajectory::new(answer, 100).with_claims(claims.map(Claim::new))
    };
    let pool = [
        sample("41", [[1.0, 0.0], [0.0, -1.0]]),
        sample("41", [[-1.0, 0.0], [0.0, 1.0]]),
        sample("42", [[1.0, 0.0], [0.0, 1.0]]),
    ];
    let config = ClrConfig::default().with_m(2);
    let mut verifier = SigmoidProjectionVerifier::new(&directions);
    let mut scratch = ClrScratch::for_config(&config);
    let winner = clr_vote_minimal(
        &pool,
        &mut StoredClaims,
        &mut verifier,
        &config,
        &Equivalence::hashed(),
        &mut scratch,
    )?;
    println!(
        "{} wins with {:.0}% of the reliability, from 1 sample of 3",
        pool[winner.index].outcome,
        100.0 * winner.share
    );
    Ok(())
}
