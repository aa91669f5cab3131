//! What moved between two votes, or between two sets of directions.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::{self, Formatter};

use clr_types::{Cluster, DirectionVectorSource, DirectionsId, Verdict};

use super::{VoteResult, outcome_text::are_close};
use crate::directions::DirectionPool;

/// What a [`Change`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moved {
    /// The winning outcome, or the trajectory that speaks for it.
    Winner,
    /// What settled the vote.
    DecidedBy,
    /// The winner's share.
    Share,
    /// The total of the cluster with this outcome, in its `Debug` form.
    Total(String),
    /// The verdicts on the claims at this place.
    Verdicts(usize),
    /// The trajectories' number, outcomes or lengths.
    Pool,
    /// The settings of the vote.
    Settings,
    /// Which directions were used, or their number or length.
    Directions,
    /// The weights of the direction at this place.
    Weights(usize),
    /// The bias of the direction at this place.
    Bias(usize),
}

/// One thing that moved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Which.
    pub moved: Moved,
    /// From what to what, in words.
    pub how: String,
}

/// What moved between two votes or two sets of directions. It displays a line for each change.
///
/// ```
/// use clr_vote::*;
///
/// // Invented: the second direction is refitted, and now distrusts the first plan.
/// let before = DirectionPool::new(&[[2.0, 0.0], [1.0, 1.0]])?;
/// let after = DirectionPool::new(&[[2.0, 0.0], [1.0, -1.0]])?;
/// let labels = ["reachable", "safe"];
/// assert_eq!(
///     before.diff(&after, 0.01).with_claim_labels(&labels).to_string(),
///     "direction 1 (safe): moved by 141.4% of its length, most in weight 1: 1 to -1",
/// );
///
/// let vote = |directions| {
///     let features = [1.0, 0.0, 0.0, 2.0, /**/ 1.0, 0.0, 0.5, 0.0];
///     let batch = Batch::new(&["hide", "flee"], &[4, 6]).with_embeddings(&features, directions);
///     let config = ClrConfig::default().with_m(2);
///     clr_vote_flat_audited(batch, &config, &Equivalence::hashed(), &mut ClrScratch::new(2, 2))
/// };
/// let diff = vote(&before)?.diff(&vote(&after)?, 0.01);
/// assert_eq!(diff.changes()[0].moved, Moved::Winner);
/// assert!(diff.to_string().contains("claim 1: 1 of 2 verdicts moved, most in trajectory 0: 0.881 to 0.119"));
/// assert!(vote(&before)?.diff(&vote(&before)?, 0.0).is_empty());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Diff<'a> {
    changes: Vec<Change>,
    claim_labels: &'a [&'a str],
}

impl Diff<'_> {
    /// Whether nothing moved.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// What moved. In a vote the decision comes first, and then what led to it.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Names the claims and directions by their places.
    #[must_use]
    pub fn with_claim_labels<'a>(self, claim_labels: &'a [&'a str]) -> Diff<'a> {
        Diff {
            changes: self.changes,
            claim_labels,
        }
    }

    fn push(&mut self, moved: Moved, how: String) {
        self.changes.push(Change { moved, how });
    }

    fn compare_words(&mut self, moved: Moved, [before, after]: [String; 2]) {
        if before != after {
            self.push(moved, format!("{before} to {after}"));
        }
    }

    fn compare_figures(&mut self, moved: Moved, figures: [Option<f64>; 2], tolerance: f64) {
        if distance(figures) > tolerance {
            self.push(moved, from_to(figures));
        }
    }
}

/// A figure that comes or goes has moved further than any other.
fn distance(figures: [Option<f64>; 2]) -> f64 {
    match figures {
        [Some(before), Some(after)] => (after - before).abs(),
        [None, None] => 0.0,
        _ => f64::INFINITY,
    }
}

/// Three decimals, or as many more as it takes to tell them apart.
fn from_to(figures: [Option<f64>; 2]) -> String {
    let with = |decimals: usize| {
        figures.map(|figure| figure.map_or("none".into(), |value| format!("{value:.decimals$}")))
    };
    let exact = || figures.map(|figure| format!("{:e}", figure.unwrap_or(0.0)));
    let [before, after] = (3..=9)
        .map(with)
        .find(|[a, b]| a != b)
        .unwrap_or_else(exact);
    format!("{before} to {after}")
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("nothing moved");
        }
        for (line, Change { moved, how }) in self.changes.iter().enumerate() {
            if line > 0 {
                writeln!(f)?;
            }
            let placed = |noun: &str, place: usize| match self.claim_labels.get(place) {
                Some(label) => format!("{noun} {place} ({label})"),
                None => format!("{noun} {place}"),
            };
            let subject = match moved {
                Moved::Winner => "winner".into(),
                Moved::DecidedBy => "decided by".into(),
                Moved::Share => "winner share".into(),
                Moved::Total(outcome) => format!("total of {outcome}"),
                Moved::Verdicts(place) => placed("claim", *place),
                Moved::Pool => "pool".into(),
                Moved::Settings => "settings".into(),
                Moved::Directions => "directions".into(),
                Moved::Weights(place) => placed("direction", *place),
                Moved::Bias(place) => placed("bias", *place),
            };
            write!(f, "{subject}: {how}")?;
        }
        Ok(())
    }
}

/// How the verdicts at one place have moved.
#[derive(Default)]
struct Place {
    verdicts: usize,
    moved: usize,
    /// The trajectory whose verdict moved furthest, and that verdict before and after.
    furthest: (usize, [Option<f64>; 2]),
}

impl<T: fmt::Debug> VoteResult<T> {
    /// What moved from this vote to a `later` one on the same trajectories. Outcomes are told apart
    /// by their `Debug` form. A figure, or a float in an outcome, counts if it moved by more than
    /// `tolerance`.
    pub fn diff(&self, later: &Self, tolerance: f64) -> Diff<'static> {
        let before = self.clone_with_texts(|_, text| text);
        let known = before.outcomes();
        // An outcome that has hardly moved keeps its earlier text.
        let after = later.clone_with_texts(|index, text| match known.get(index) {
            Some(Some(earlier)) if are_close(earlier, &text, tolerance) => (*earlier).clone(),
            _ => text,
        });
        before.diff_texts(&after, tolerance)
    }

    /// `text_of` gets a cluster's representative and the `Debug` form of its outcome.
    fn clone_with_texts(&self, text_of: impl Fn(usize, String) -> String) -> VoteResult<String> {
        let text = |own: &Cluster<T>| text_of(own.representative_idx, format!("{:?}", own.outcome));
        self.with_outcomes(text, self.seen.clone())
    }
}

impl VoteResult<String> {
    fn diff_texts(&self, later: &Self, tolerance: f64) -> Diff<'static> {
        let votes = [self, later];
        let mut diff = Diff::default();
        diff.compare_words(Moved::Winner, votes.map(Self::named_winner));
        diff.compare_words(
            Moved::DecidedBy,
            votes.map(|vote| vote.winner.decided_by.to_string()),
        );
        diff.compare_figures(
            Moved::Share,
            votes.map(|vote| Some(vote.winner.share)),
            tolerance,
        );
        let mut totals: BTreeMap<String, [Option<f64>; 2]> = BTreeMap::new();
        for (side, vote) in votes.iter().enumerate() {
            for cluster in &vote.all_clusters {
                totals.entry(cluster.outcome.clone()).or_default()[side] =
                    Some(cluster.total_reliability);
            }
        }
        for (outcome, totals) in totals {
            diff.compare_figures(Moved::Total(outcome), totals, tolerance);
        }
        self.diff_verdicts(later, tolerance, &mut diff);
        self.diff_pool(later, &mut diff);
        diff.compare_words(Moved::Settings, votes.map(Self::named_settings));
        diff.compare_words(
            Moved::Directions,
            votes.map(|vote| short_name(vote.directions)),
        );
        diff
    }

    fn named_winner(&self) -> String {
        let outcome = self
            .all_clusters
            .first()
            .map(|cluster| format!("{} ", cluster.outcome));
        format!(
            "{}(trajectory {})",
            outcome.unwrap_or_default(),
            self.winner.index
        )
    }

    fn named_settings(&self) -> String {
        let trail = self.trail();
        let further = trail.further_settings();
        let further: String = further
            .map(|(name, value)| format!(", {name} {value}"))
            .collect();
        format!(
            "(m {}, {}, tiebreak eps {}{further})",
            self.config.m,
            trail.verdict_mode(),
            self.config.tiebreak_eps
        )
    }

    fn diff_verdicts(&self, later: &Self, tolerance: f64, diff: &mut Diff<'_>) {
        let mut places: BTreeMap<usize, Place> = BTreeMap::new();
        for trajectory in 0..self.seen.len().min(later.seen.len()) {
            let mut pairs: BTreeMap<usize, [Option<Verdict>; 2]> = BTreeMap::new();
            for (side, vote) in [self, later].iter().enumerate() {
                for (place, verdict) in vote.seen.placed(trajectory) {
                    pairs.entry(place).or_default()[side] = Some(verdict);
                }
            }
            for (place, pair) in pairs {
                let pair = pair.map(|verdict| verdict.map(f64::from));
                let place = places.entry(place).or_default();
                place.verdicts += 1;
                place.moved += usize::from(distance(pair) > tolerance);
                if distance(pair) > distance(place.furthest.1) {
                    place.furthest = (trajectory, pair);
                }
            }
        }
        for (index, place) in places.into_iter().filter(|(_, place)| place.moved > 0) {
            let Place {
                verdicts,
                moved,
                furthest: (trajectory, pair),
            } = place;
            let how = format!(
                "{moved} of {verdicts} verdicts moved, most in trajectory {trajectory}: {}",
                from_to(pair)
            );
            diff.push(Moved::Verdicts(index), how);
        }
    }

    fn diff_pool(&self, later: &Self, diff: &mut Diff<'_>) {
        let [before, after] = [self, later].map(|vote| {
            let named = |(index, outcome): (usize, Option<&String>)| match outcome {
                Some(outcome) => format!("{outcome} of length {}", vote.seen.length(index)),
                None => "no answer".into(),
            };
            vote.outcomes()
                .into_iter()
                .enumerate()
                .map(named)
                .collect::<Vec<String>>()
        });
        if before.len() != after.len() {
            return diff.push(
                Moved::Pool,
                format!("{} to {} trajectories", before.len(), after.len()),
            );
        }
        let mut changed = (0..before.len()).filter(|&index| before[index] != after[index]);
        if let Some(first) = changed.next() {
            let (count, all) = (1 + changed.count(), before.len());
            let how = format!(
                "{count} of {all} trajectories changed, first trajectory {first}: {} to {}",
                before[first], after[first]
            );
            diff.push(Moved::Pool, how);
        }
    }
}

fn short_name(directions: Option<DirectionsId>) -> String {
    directions.map_or(
        "none".into(),
        |DirectionsId {
             version, blake3, ..
         }| {
            let start = u32::from_be_bytes([blake3[0], blake3[1], blake3[2], blake3[3]]);
            format!("version {version} ({start:08x})")
        },
    )
}

impl DirectionPool {
    /// What moved from these directions to `later` ones. A direction counts if it moved by more
    /// than `tolerance` times its length, and a bias by more than `tolerance`.
    pub fn diff(&self, later: &Self, tolerance: f64) -> Diff<'static> {
        let pools = [self, later];
        let mut diff = Diff::default();
        diff.compare_words(
            Moved::Directions,
            pools.map(|pool| format!("{} of dimension {}", pool.count(), pool.dim())),
        );
        if self.dim() != later.dim() {
            return diff;
        }
        for place in 0..self.count().min(later.count()) {
            let [before, after] = pools.map(|pool| pool.direction(place).unwrap_or_default());
            if let Some(how) = how_weights_moved(before, after, tolerance) {
                diff.push(Moved::Weights(place), how);
            }
            let biases = pools.map(|pool| Some(pool.bias(place).unwrap_or(0.0).into()));
            diff.compare_figures(Moved::Bias(place), biases, tolerance);
        }
        diff
    }
}

fn how_weights_moved(before: &[f32], after: &[f32], tolerance: f64) -> Option<String> {
    let step = |index: usize| (f64::from(after[index]) - f64::from(before[index])).abs();
    let length_of = |value_at: &dyn Fn(usize) -> f64| {
        libm::sqrt(
            (0..before.len())
                .map(|index| value_at(index) * value_at(index))
                .sum(),
        )
    };
    let (moved, length) = (length_of(&step), length_of(&|index| before[index].into()));
    if moved <= tolerance * length {
        return None;
    }
    let most = (0..before.len())
        .rev()
        .max_by(|&a, &b| step(a).total_cmp(&step(b)))?;
    let how_far = if length > 0.0 {
        format!("by {:.1}% of its length", 100.0 * moved / length)
    } else {
        "from zero".into()
    };
    Some(format!(
        "moved {how_far}, most in weight {most}: {} to {}",
        before[most], after[most]
    ))
}
