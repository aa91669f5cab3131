//! Two invented plans that are equally sound, so the shorter wins. Prints the audit trail.

use clr::*;

fn main() -> Result<()> {
    let plan = |name, steps| {
        Trajectory::new(name, steps).with_claims([Claim::from_payload("the door is open")])
    };
    let pool = [plan("round the lake", 40), plan("over the bridge", 12)];
    let mut verifier = |claim: ClaimRef<&str>, _| claim.payload.ends_with("open");
    let config = ClrConfig::default().with_m(1);
    let mut scratch = ClrScratch::for_config(&config);
    let result = clr_vote(
        &pool,
        &mut StoredClaims,
        &mut verifier,
        &config,
        &Equivalence::hashed(),
        &mut scratch,
    )?;
    println!("{result}");
    let best = brevity_tiebreak(&result.all_clusters, &pool, config.tiebreak_eps)?;
    println!(
        "\nbrevity_tiebreak agrees: {}",
        result.all_clusters[best].outcome
    );
    Ok(())
}
