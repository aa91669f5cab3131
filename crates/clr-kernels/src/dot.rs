//! One dot product, and the order in which every dot product is added.
//!
//! Below [`LONG`] values, product `i` is added to lane `i % 8`, in order. From there it is added to
//! lane `i % 16`, and the two halves are then added together. The eight lanes are added as
//! `Lanes::sum_low_half` does.

use crate::{
    Backend, ShapeError,
    backend::Kernel,
    element::Element,
    lanes::{HALF, LANES, Lanes, QUARTER, one_nan, padded, sum_quarter},
};

pub(crate) const LONG: usize = 64;
/// In a shorter vector, taking a head and a tail apart costs more loads than aligning saves.
const WORTH_ALIGNING: usize = 128;

/// For each of `N` vectors as long as `direction`, which has at least sixteen values, the lanes of
/// its products. The memory so many bytes `ahead` of each is asked for meanwhile.
///
/// Taking a head apart rotates the lanes. That changes no bit of their sum, because each step of it
/// adds lanes that lie half the remaining width apart.
#[inline(always)]
pub(crate) fn long_products<L: Lanes, E: Element, const N: usize>(
    l: L,
    vectors: [&[E]; N],
    direction: &[f32],
    ahead: usize,
) -> [L::V; N] {
    let mut sums = [l.splat(0.0); N];
    let head = if E::IS_WIDE && direction.len() >= WORTH_ALIGNING {
        vectors[0].as_ptr().addr().wrapping_neg() % L::ALIGNMENT / size_of::<E>()
    } else {
        0
    };
    if head > 0 {
        for row in 0..N {
            let products = products_at(l, vectors[row], direction, 0);
            sums[row] = l.add(sums[row], l.first_to_end(products, head));
        }
    }
    let (body, tail) = direction[head..].as_chunks::<LANES>();
    let mut bodies: [&[[E; LANES]]; N] = [&[]; N];
    for row in 0..N {
        bodies[row] = &vectors[row][head..].as_chunks().0[..body.len()];
    }
    for (at, direction) in body.iter().enumerate() {
        let direction = l.load(direction);
        for row in 0..N {
            let values = &bodies[row][at];
            // Narrow values take so long to widen that the CPU's own prefetching falls behind. For
            // `f32` it does better.
            if !E::IS_WIDE {
                l.prefetch(values.as_ptr().cast::<i8>().wrapping_add(ahead));
            }
            sums[row] = l.add(sums[row], l.mul(E::load(l, values), direction));
        }
    }
    if !tail.is_empty() {
        for row in 0..N {
            let products = products_at(l, vectors[row], direction, direction.len() - LANES);
            sums[row] = l.add(sums[row], l.last_to_front(products, tail.len()));
        }
    }
    sums
}

/// The `N` values from `start`.
#[inline(always)]
pub(crate) fn part<E, const N: usize>(values: &[E], start: usize) -> &[E; N] {
    &values[start..][..N].as_chunks().0[0]
}

#[inline(always)]
fn products_at<L: Lanes, E: Element>(l: L, vector: &[E], direction: &[f32], start: usize) -> L::V {
    l.mul(
        E::load(l, part(vector, start)),
        l.load(part(direction, start)),
    )
}

struct LongDot<'a>(&'a [f32], &'a [f32]);

impl Kernel for LongDot<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) -> f32 {
        let [lanes] = long_products(l, [&self.0[..self.1.len()]], self.1, 0);
        l.sum_low_half(l.fold_halves(lanes, lanes))
    }
}

/// Four lanes in the instructions that every x86-64 has, which unlike wider ones can be inlined
/// into any caller.
#[cfg(target_arch = "x86_64")]
mod quarter {
    use pulp::{cast, core_arch::x86::Sse};

    use crate::lanes::QUARTER;

    type Quarter = [f32; QUARTER];

    #[inline(always)]
    pub(super) fn add(a: Quarter, b: Quarter) -> Quarter {
        match Sse::try_new() {
            Some(sse) => cast(sse._mm_add_ps(cast(a), cast(b))),
            None => core::array::from_fn(|i| a[i] + b[i]),
        }
    }

    #[inline(always)]
    pub(super) fn mul(a: Quarter, b: Quarter) -> Quarter {
        match Sse::try_new() {
            Some(sse) => cast(sse._mm_mul_ps(cast(a), cast(b))),
            None => core::array::from_fn(|i| a[i] * b[i]),
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod quarter {
    type Quarter = [f32; crate::lanes::QUARTER];

    #[inline(always)]
    pub(super) fn add(a: Quarter, b: Quarter) -> Quarter {
        core::array::from_fn(|i| a[i] + b[i])
    }

    #[inline(always)]
    pub(super) fn mul(a: Quarter, b: Quarter) -> Quarter {
        core::array::from_fn(|i| a[i] * b[i])
    }
}

/// A dot product of fewer than [`LONG`] values, up to its last step: the four lanes that are left
/// to add.
///
/// It is inlined into its caller, since a call into code for wider vectors would cost more than the
/// arithmetic. Vectors that are too long, or of different lengths, give `None`.
#[inline(always)]
pub(crate) fn unfinished_dot(a: &[f32], b: &[f32]) -> Option<[f32; QUARTER]> {
    use quarter::{add, mul};

    if a.len() != b.len() || b.len() >= LONG {
        return None;
    }
    let (a_halves, a_rest) = a.as_chunks::<HALF>();
    let (b_halves, b_rest) = b.as_chunks::<HALF>();
    let products = |a: &[f32], b: &[f32], start: usize| mul(*part(a, start), *part(b, start));
    if b.len() == HALF {
        return Some(add(products(a, b, 0), products(a, b, QUARTER)));
    }
    let mut low = [0.0; QUARTER];
    let mut high = [0.0; QUARTER];
    for (a, b) in a_halves.iter().zip(b_halves) {
        low = add(low, products(a, b, 0));
        high = add(high, products(a, b, QUARTER));
    }
    match b_rest.len() {
        0 => {}
        1..QUARTER => low = add(low, mul(padded(a_rest), padded(b_rest))),
        QUARTER => low = add(low, products(a_rest, b_rest, 0)),
        _ => {
            low = add(low, products(a_rest, b_rest, 0));
            high = add(
                high,
                mul(padded(&a_rest[QUARTER..]), padded(&b_rest[QUARTER..])),
            );
        }
    }
    Some(add(low, high))
}

struct AddScaled<'a> {
    sums: &'a mut [f32],
    values: &'a [f32],
    scale: f32,
}

impl Kernel for AddScaled<'_> {
    type Output = ();

    /// No lane depends on another, so the compiler may use whichever vectors the backend has.
    #[inline(always)]
    fn run<L: Lanes>(self, _: L) {
        for (sum, value) in self.sums.iter_mut().zip(self.values) {
            *sum += self.scale * value;
        }
    }
}

impl Backend {
    /// The dot product of two vectors of one length.
    ///
    /// # Errors
    ///
    /// If their lengths differ.
    #[inline(always)]
    pub fn dot(self, a: &[f32], b: &[f32]) -> Result<f32, ShapeError> {
        match unfinished_dot(a, b) {
            Some(lanes) => Ok(one_nan(sum_quarter(lanes))),
            None if a.len() == b.len() => Ok(one_nan(self.long_dot(a, b))),
            None => Err(ShapeError),
        }
    }

    #[inline(never)]
    fn long_dot(self, a: &[f32], b: &[f32]) -> f32 {
        self.run(LongDot(a, b))
    }

    /// Adds `scale` times each value to its sum, as far as both slices go.
    #[doc(hidden)]
    pub fn add_scaled(self, sums: &mut [f32], values: &[f32], scale: f32) {
        self.run(AddScaled {
            sums,
            values,
            scale,
        });
    }
}
