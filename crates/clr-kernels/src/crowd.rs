//! The whole tally of points with few coordinates: their weights, their supports and the leader.
//!
//! It is to points what `sums` is to keys. The supports have the bits that `support` gives.

use core::array::from_fn;

use crate::{
    Backend, Coordinate, ShapeError,
    backend::Kernel,
    lanes::{LANES, Lanes, QUARTER, first_lanes},
    reliability::powers,
    support::{Grid, similarities, squares},
};

/// Sixteen points, as a column for each of four coordinates. That is enough for a position, a steering
/// command or a rotation.
#[doc(hidden)]
pub type Columns<C> = [[C; LANES]; 4];

/// What [`Backend::weigh_by_nearness`] adds up.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Crowd<'a, C> {
    /// The points, which are finite. Columns that they do not use hold zeros, and lanes past the last
    /// point any finite values.
    pub blocks: &'a [Columns<C>],
    /// How many points there are.
    pub len: usize,
    /// How many coordinates each has.
    pub dim: usize,
    /// One over the squared radius.
    pub sharpness: f32,
    /// One for each point, and then any others up to a whole number of vectors.
    pub bases: &'a [f32],
    /// A weight is its base to this power.
    pub exponent: usize,
    /// Only a point whose weight is above this share of the largest may lead.
    pub bar: f32,
}

/// How the best supported point of a [`Crowd`] stands. Supports are multiples of `top`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct CrowdLead {
    /// The first of the best supported points that may lead.
    pub index: usize,
    /// How many points support it at all.
    pub count: u32,
    /// Its support.
    pub best: f64,
    /// The largest support of the others that may lead, or 0.
    pub second: f64,
    /// All the weights together.
    pub all: f64,
    /// The largest weight, or NaN if one is.
    pub largest: f32,
    /// The least power of two above that.
    pub top: f64,
}

/// The points have up to `DIM` coordinates, and lie in the first `USED` lanes of their blocks.
struct WeighByNearness<'a, C, const DIM: usize, const USED: usize> {
    crowd: &'a Crowd<'a, C>,
    weights: &'a mut [[f32; LANES]],
    supports: &'a mut [[f64; LANES]],
    lead: &'a mut CrowdLead,
}

/// How similar the point at `other` is to each of the sixteen `own`.
#[inline(always)]
fn near<L: Lanes, C: Coordinate, const DIM: usize>(
    l: L,
    own: &Columns<C>,
    other: [C; DIM],
    sharpness: f32,
) -> L::V {
    let mut squared = squares(l, &own[0], other[0]);
    for axis in 1..DIM {
        squared = l.add(squared, squares(l, &own[axis], other[axis]));
    }
    similarities(l, squared, sharpness)
}

impl<C: Coordinate, const DIM: usize, const USED: usize> Kernel
    for WeighByNearness<'_, C, DIM, USED>
{
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self {
            crowd,
            weights,
            supports,
            lead,
        } = self;
        let Crowd {
            blocks,
            len,
            sharpness,
            ..
        } = *crowd;
        // Knowing that there is one block, the compiler drops the loops over blocks.
        let count = if USED < LANES { 1 } else { blocks.len() };
        let (blocks, weights, supports) = (
            &blocks[..count],
            &mut weights[..count],
            &mut supports[..count],
        );
        let filled = |block: usize| (len - block * LANES).min(USED);

        let mut largest = l.splat(0.0);
        let mut are_numbers = u16::MAX;
        for (block, (bases, out)) in crowd
            .bases
            .as_chunks()
            .0
            .iter()
            .zip(&mut *weights)
            .enumerate()
        {
            let bases = l.keep(l.load(bases), first_lanes(filled(block)));
            let [own] = powers(l, [bases], crowd.exponent);
            *out = l.store(own);
            are_numbers &= l.at_least(own, own);
            largest = l.max(largest, own);
        }
        if are_numbers != u16::MAX {
            lead.largest = f32::NAN;
            return;
        }
        let largest = l.largest(largest);
        let top = 2.0 * f64::from(f32::from_bits(largest.to_bits() & f32::INFINITY.to_bits()));
        let grid = Grid::up_to(top);

        for (own, out) in blocks.iter().zip(&mut *supports) {
            let mut sums = [0; LANES];
            for (block, (others, weights)) in blocks.iter().zip(&*weights).enumerate() {
                for lane in 0..filled(block) {
                    let other: [C; DIM] = from_fn(|axis| others[axis][lane]);
                    grid.add(l, &mut sums, near(l, own, other, sharpness), weights[lane]);
                }
            }
            out[..USED]
                .iter_mut()
                .zip(sums)
                .for_each(|(out, sum)| *out = grid.value(sum, len));
        }

        // Supports order as their bits do, and integers are compared without a branch.
        let (mut best, mut second, mut index, mut all) = (0, 0, 0, 0_u64);
        let bar = crowd.bar * largest;
        let both = supports.as_flattened().iter().zip(weights.as_flattened());
        for (place, (support, &weight)) in both.take(len.min(count * USED)).enumerate() {
            let support = core::hint::select_unpredictable(weight > bar, support.to_bits(), 0);
            second = support.min(best).max(second);
            index = core::hint::select_unpredictable(support > best, place, index);
            best = support.max(best);
            all = all.wrapping_add(grid.term(1.0, weight));
        }

        let leader: [C; DIM] = from_fn(|axis| blocks[index / LANES][axis][index % LANES]);
        let mut count = 0;
        for (block, own) in blocks.iter().enumerate() {
            let far = l.at_least(l.splat(0.0), near(l, own, leader, sharpness));
            count += (!far & first_lanes(filled(block))).count_ones();
        }
        *lead = CrowdLead {
            index,
            count,
            best: f64::from_bits(best),
            second: f64::from_bits(second),
            all: grid.value(all, len),
            largest,
            top,
        };
    }
}

impl Backend {
    /// Writes each point's weight and support, which need room for a whole number of vectors, and how
    /// the leader stands.
    #[doc(hidden)]
    #[inline]
    pub fn weigh_by_nearness<C: Coordinate>(
        self,
        crowd: &Crowd<'_, C>,
        weights: &mut [f32],
        supports: &mut [f64],
        lead: &mut CrowdLead,
    ) -> Result<(), ShapeError> {
        let blocks = crowd.blocks.len();
        if blocks == 0 || blocks != crowd.len.div_ceil(LANES) || crowd.bases.len() < blocks * LANES
        {
            return Err(ShapeError);
        }
        let weights = weights
            .as_chunks_mut()
            .0
            .get_mut(..blocks)
            .ok_or(ShapeError)?;
        let supports = supports
            .as_chunks_mut()
            .0
            .get_mut(..blocks)
            .ok_or(ShapeError)?;
        macro_rules! up_to {
            ($dim:expr, $used:expr) => {
                self.run(WeighByNearness::<C, $dim, $used> {
                    crowd,
                    weights,
                    supports,
                    lead,
                })
            };
        }
        match (crowd.dim, crowd.len) {
            (..=2, ..=QUARTER) => up_to!(2, QUARTER),
            (..=2, _) => up_to!(2, LANES),
            (..=4, ..=QUARTER) => up_to!(4, QUARTER),
            (..=4, _) => up_to!(4, LANES),
            _ => return Err(ShapeError),
        }
        Ok(())
    }
}
