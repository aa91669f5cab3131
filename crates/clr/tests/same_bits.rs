//! A digest of many votes, which must be the same on every CPU, compiler and target. All pools are
//! invented.
//!
//! It has no harness and prints nothing unless it fails, so that it also runs as a bare WebAssembly
//! module.

use std::fmt::Write;

use clr::*;
use fastrand::Rng;

/// Version 0.1.0 gives this too.
const DIGEST: u64 = 13_464_256_804_394_661_160;

/// FNV-1a of all that is written. `Debug` writes every bit of a float.
struct Digest(u64);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        for byte in text.bytes() {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
        }
        Ok(())
    }
}

/// One pool through each kind of vote, a fit, and curiosity. Sizes are drawn as `u32`, since the
/// draws of a `usize` depend on its width.
fn results(rng: &mut Rng) -> Result<impl std::fmt::Debug + use<>> {
    let [k, m, dim] = [80, 6, 140].map(|most| rng.u32(1..most) as usize);
    let outcomes: Vec<u32> = (0..k).map(|_| rng.u32(..4)).collect();
    let lengths: Vec<usize> = (0..k).map(|_| rng.u32(1..9) as usize).collect();
    let verified: Vec<bool> = (0..k).map(|_| rng.u32(..4) > 0).collect();
    let features: Vec<f32> = (0..k * m * dim).map(|_| rng.f32() - 0.5).collect();
    let claims = features.chunks(dim).enumerate();
    let claims = claims.map(|(at, claim)| LabelledClaim::new(at % m, claim, claim[0] > -0.2));
    // A pool of few claims may lack one of the labels.
    let both = [true, false].map(|sound| LabelledClaim::new(0, &features[..dim], sound));
    let claims = claims.chain(both);
    let directions = DirectionPool::fit(claims, &FitOptions::default().with_penalty(1.0))?;

    let (config, same) = (ClrConfig::default().with_m(m), Equivalence::ids());
    let scratch = &mut ClrScratch::for_config(&config);
    let batch = Batch::new(&outcomes, &lengths).with_embeddings(&features, &directions);
    let full = clr_vote_flat_audited(batch, &config, &same, scratch)?;
    let partly = clr_vote_flat_audited(batch.with_verified(&verified), &config, &same, scratch)?;
    let verdicts = directions.verdicts(&features, k)?;
    let verify = |index: usize, out: &mut Vec<f32>| {
        out.extend(&verdicts[index * m..][..m]);
        Ok(())
    };
    let lazy = clr_vote_lazy(&outcomes, &lengths, verify, &config, &same)?;
    let points: Vec<&[f32]> = features.chunks(dim).take(k).collect();
    let on_points = Batch::new(&points, &lengths).with_verdicts(&verdicts);
    let near = Similarity::within(0.45 * (dim as f32).sqrt());
    let similar = clr_vote_flat_audited(on_points, &config, &near, scratch)?;
    let weights = verdicts
        .iter()
        .map(|&p| mgpo_kl_weight(p, 2.0))
        .collect::<Result<Vec<_>>>()?;
    let budget = allocate_budget(&weights, 1000)?;
    Ok((
        full.to_string(),
        [full, partly, lazy],
        similar.supports().map(<[_]>::to_vec),
        similar.winner,
        weights,
        budget,
    ))
}

fn main() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let mut digest = Digest(0xCBF2_9CE4_8422_2325);
    for _ in 0..40 {
        write!(digest, "{:?}", results(rng)?).map_err(Error::wrap)?;
    }
    assert_eq!(digest.0, DIGEST);
    Ok(())
}
