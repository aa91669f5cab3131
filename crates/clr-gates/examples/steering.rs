//! A controller with a continuous action, which compares the vote by similarity with best-of-N.
//! `docs/planners.md` explains it. The world is invented.

use clr_vote::*;
use fastrand::Rng;

const SCENES: usize = 20_000;
const PLANS: usize = 16;
const POSTS: usize = 4;
/// A plan that steers within this angle of a post hits it.
const WIDTH: f32 = 0.12;
/// The deviation of a post's angle as the sensor reads it.
const SENSOR_ERROR: f32 = 0.08;
/// The places of a plan's two claims: that it is clear of the posts, and that it heads for the goal.
const CLEAR: usize = 0;
const CLAIMS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Errors {
    /// Each plan is checked against a reading of its own.
    Independent,
    /// All plans are checked against one reading.
    Shared,
}

fn angle(rng: &mut Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

fn read(posts: &[f32; POSTS], rng: &mut Rng) -> [f32; POSTS] {
    posts.map(|post| post + SENSOR_ERROR * (angle(rng) + angle(rng) + angle(rng)))
}

fn clearance(angle: f32, posts: &[f32; POSTS]) -> f32 {
    let gaps = posts.iter().map(|post| (angle - post).abs() - WIDTH);
    gaps.fold(f32::INFINITY, f32::min)
}

/// The goal is straight ahead.
fn verdicts(angle: f32, reading: &[f32; POSTS]) -> [Verdict; CLAIMS] {
    let clear = 1.0 / (1.0 + (-1.7 * clearance(angle, reading) / SENSOR_ERROR).exp());
    [clear, 1.0 - angle.abs()]
}

/// How often the agent hits a post and how often it stops, in per cent, and how far it turns.
fn run(
    errors: Errors,
    config: &ClrConfig,
    likeness: &Likeness<'_, f32, impl LikenessRule<f32>>,
) -> Result<String> {
    let rng = &mut Rng::with_seed(1);
    let scratch = &mut ClrScratch::new(PLANS, CLAIMS);
    let (mut hits, mut stops, mut turns) = (0, 0, 0.0);
    for _ in 0..SCENES {
        let posts = [(); POSTS].map(|()| angle(rng));
        let angles = [(); PLANS].map(|()| angle(rng));
        let readings = [(); PLANS].map(|()| read(&posts, rng));
        let reading = |plan: usize| &readings[if errors == Errors::Shared { 0 } else { plan }];
        let rows: [_; PLANS] = std::array::from_fn(|plan| verdicts(angles[plan], reading(plan)));
        let batch = Batch::new(&angles, &[1; PLANS]).with_verdicts(rows.as_flattened());
        let action = match clr_vote_flat(batch, config, likeness, scratch) {
            Ok(tally) => Some(angles[tally.winner.index]),
            Err(error) if error.kind() == ErrorKind::RuledOut => None,
            Err(error) => return Err(error),
        };
        hits += usize::from(action.is_some_and(|angle| clearance(angle, &posts) < 0.0));
        stops += usize::from(action.is_none());
        turns += action.map_or(0.0, f32::abs);
    }
    let [hit, stopped] = [hits, stops].map(|count| 100.0 * count as f32 / SCENES as f32);
    let turn = turns / (SCENES - stops) as f32;
    Ok(format!("{hit:>7.1}%{stopped:>7.1}%{turn:>7.2}"))
}

fn print_row(
    name: &str,
    config: &ClrConfig,
    likeness: &Likeness<'_, f32, impl LikenessRule<f32>>,
) -> Result<()> {
    let independent = run(Errors::Independent, config, likeness)?;
    let shared = run(Errors::Shared, config, likeness)?;
    println!("{name:<32}{independent}  {shared}");
    Ok(())
}

fn main() -> Result<()> {
    let plain = ClrConfig::default().with_m(CLAIMS);
    let mut careful = plain.with_exponent(8).with_required_claims([CLEAR]);
    careful.tau_v = 0.9;
    let near = Similarity::within(0.15).among_sound();
    let best_of_n = Equivalence::distinct();

    println!(
        "{:<32}{:>23}{:>25}",
        "", "independent errors", "shared errors"
    );
    println!(
        "{:<32}{heads}  {heads}",
        "",
        heads = "    hits   stops   turn"
    );
    print_row("best-of-N", &plain, &best_of_n)?;
    print_row("the vote", &plain, &near)?;
    print_row("the vote, exponent 8", &plain.with_exponent(8), &near)?;
    print_row("best-of-N, clearance required", &careful, &best_of_n)?;
    print_row("the vote, exponent 8, required", &careful, &near)
}
