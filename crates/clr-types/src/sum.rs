//! A long sum, which the kernels and curiosity share.

/// The sum of `value_at(0..len)`, kept in `f64` so that long sequences do not drift.
///
/// ```
/// assert_eq!(clr_types::sum_f64(100, |index| index as f32), 4950.0);
/// ```
#[inline]
pub fn sum_f64(len: usize, mut value_at: impl FnMut(usize) -> f32) -> f64 {
    let mut sums = [0.0; 4];
    for index in 0..len {
        sums[index % 4] += f64::from(value_at(index));
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
