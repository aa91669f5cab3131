//! Each kernel against f64 arithmetic, and every backend against the scalar one, bit for bit.

use clr_kernels::{Backend, Embeddings, KeyedSums, Projection, SIGMOID_MAX_ERROR, mean, sum_f64};
use fastrand::Rng;

fn floats(rng: &mut Rng, len: usize, low: f32, high: f32) -> Vec<f32> {
    (0..len).map(|_| low + (high - low) * rng.f32()).collect()
}

fn on_every_backend(kernel: impl Fn(Backend) -> Vec<f32>) -> Vec<f32> {
    let bits = |values: &[f32]| {
        values
            .iter()
            .map(|value| value.to_bits())
            .collect::<Vec<_>>()
    };
    let scalar = kernel(Backend::scalar());
    Backend::available()
        .for_each(|backend| assert_eq!(bits(&scalar), bits(&kernel(backend)), "{backend:?}"));
    scalar
}

fn exact_sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[test]
fn sigmoid_keeps_its_stated_error_across_all_magnitudes() {
    let positive = (0..f32::INFINITY.to_bits())
        .step_by(9973)
        .map(f32::from_bits);
    let dense = (0..200_000).map(|i| i as f32 * 1e-4);
    let logits: Vec<f32> = positive.chain(dense).flat_map(|x| [x, -x]).collect();
    let values = on_every_backend(|backend| {
        let mut values = logits.clone();
        backend.sigmoid(&mut values);
        values
    });
    for (&x, &value) in logits.iter().zip(&values) {
        let exact = exact_sigmoid(x.into());
        let error = (f64::from(value) - exact).abs();
        assert!(
            (0.0..=1.0).contains(&value) && error <= SIGMOID_MAX_ERROR.into(),
            "{x}: {value}"
        );
        assert!(x < -87.0 || error < 1e-5 * exact, "{x}: {value}");
    }
}

#[test]
fn values_that_are_not_finite_never_become_verdicts() {
    for backend in Backend::available() {
        let mut values = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
        let projection = Projection::new(&values, &[1.0], [3, 1, 1]).unwrap();
        let mut means = [0.0; 3];
        backend
            .project_means(&projection, Some(0.5), &mut means)
            .unwrap();
        backend.sigmoid(&mut values);
        assert!(values.iter().chain(&means).all(|value| value.is_nan()));
    }
}

#[test]
fn projection_agrees_with_f64_and_with_its_own_parts_in_any_shape() {
    let mut rng = Rng::with_seed(1);
    for case in 0..150 {
        let dim = [8, rng.usize(60..130), rng.usize(1..50)][case % 3];
        let rows = rng.usize(0..80);
        let per_row = [5, rng.usize(1..12)][case % 2];
        // Bits must not depend on where the vectors lie in memory.
        let offset = rng.usize(..16);
        let vectors = &floats(&mut rng, offset + rows * per_row * dim, -1.0, 1.0)[offset..];
        let directions = floats(&mut rng, per_row * dim, -1.0, 1.0);
        let projection = Projection::new(vectors, &directions, [rows, per_row, dim]).unwrap();
        let pairs = || vectors.chunks(dim).zip(directions.chunks(dim).cycle());
        let values = on_every_backend(|backend| {
            let mut out = vec![0.0; rows * per_row];
            backend.project(&projection, &mut out).unwrap();
            let mut by_parts: Vec<f32> = pairs().map(|(a, b)| backend.dot(a, b).unwrap()).collect();
            backend.sigmoid(&mut by_parts);
            assert_eq!(out, by_parts);
            out
        });
        for ((a, b), &value) in pairs().zip(&values) {
            let logit = a
                .iter()
                .zip(b)
                .map(|(&a, &b)| f64::from(a) * f64::from(b))
                .sum();
            assert!((f64::from(value) - exact_sigmoid(logit)).abs() < 1e-6);
        }
        let threshold = rng.bool().then_some(0.5);
        let means = on_every_backend(|backend| {
            let mut out = vec![0.0; rows];
            backend
                .project_means(&projection, threshold, &mut out)
                .unwrap();
            out
        });
        assert_eq!(
            means,
            values
                .chunks(per_row)
                .map(|row| mean(row, threshold))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn powers_agree_with_f64() {
    let mut rng = Rng::with_seed(2);
    for len in 0..70 {
        let bases = floats(&mut rng, len, 0.5, 1.0);
        let exponent = len % 20;
        let out = on_every_backend(|backend| {
            let mut out = vec![0.0; len];
            let sum = backend.powers(&bases, exponent, &mut out).unwrap();
            out.push(sum);
            out
        });
        let mut exact: Vec<f64> = bases
            .iter()
            .map(|&base| f64::from(base).powi(exponent as i32))
            .collect();
        exact.push(exact.iter().sum());
        assert!(
            out.iter()
                .zip(exact)
                .all(|(&got, exact)| (f64::from(got) - exact).abs() <= 3e-6 * exact)
        );
    }
}

fn sums_by_key(backend: Backend, keys: &[u32], values: &[f32], skipped: u64) -> Option<KeyedSums> {
    let mut bases = values.to_vec();
    bases.resize(values.len().max(KeyedSums::CAPACITY), 0.0);
    let weighing = clr_kernels::Weighing {
        keys,
        skipped,
        bases: &bases,
        exponent: 1,
        nearness: 0.7,
    };
    let mut out = KeyedSums::default();
    let weighed = backend.weigh_by_key(&weighing, &mut bases.clone(), &mut out);
    weighed.ok().map(|()| out)
}

#[test]
fn keyed_sums_and_their_lead_agree_with_plain_loops() {
    let mut rng = Rng::with_seed(3);
    for len in (1..=64).chain(1..=64) {
        let keys: Vec<u32> = (0..len).map(|_| rng.u32(0..6)).collect();
        let values = floats(&mut rng, len, 0.0, 1.0);
        let mask_of =
            |has: &dyn Fn(usize) -> bool| (0..len).filter(|&i| has(i)).map(|i| 1 << i).sum::<u64>();
        let skip = rng.bool().then_some(2);
        let skipped = mask_of(&|i| Some(keys[i]) == skip);
        on_every_backend(|backend| {
            let out = sums_by_key(backend, &keys, &values, skipped).unwrap();
            assert_eq!(
                out.masks().iter().sum::<u64>(),
                mask_of(&|_| true) - skipped
            );
            for (&mask, &sum) in out.masks().iter().zip(out.sums()) {
                let is_member = |i: usize| keys[i] == keys[mask.trailing_zeros() as usize];
                let own = || (0..len).filter(|&i| is_member(i)).map(|i| values[i]);
                assert_eq!(mask, mask_of(&is_member));
                assert!((sum - own().sum::<f32>()).abs() < 1e-5);
                if out.sums().iter().all(|&other| other <= sum) {
                    let floor = 0.7 * own().fold(0.0, f32::max);
                    assert_eq!(
                        out.lead().near_largest,
                        mask_of(&|i| is_member(i) && values[i] >= floor)
                    );
                }
            }
            out.sums().to_vec()
        });
    }
}

#[test]
fn bad_shapes_and_values_are_reported() {
    let backend = Backend::detect();
    assert!(backend.dot(&[1.0; 8], &[1.0; 9]).is_err());
    assert!(backend.powers(&[1.0], 2, &mut []).is_err());
    assert!(sums_by_key(backend, &[0; 65], &[0.0; 65], 0).is_none());
    assert!(Projection::new(&[0.0; 7], &[0.0; 4], [2, 1, 4]).is_err());
    assert!(Projection::new(&[], &[0.0; 4], [usize::MAX, usize::MAX, 4]).is_err());
    assert_eq!(sum_f64(1_000_000, |_| 0.25), 250_000.0);
}

fn projected(projection: &Projection, len: usize) -> Vec<u32> {
    let values = on_every_backend(|backend| {
        let mut out = vec![0.0; len];
        backend.project(projection, &mut out).unwrap();
        out
    });
    values.into_iter().map(f32::to_bits).collect()
}

fn assert_as_if_widened<'a, E: Copy + Into<f32>>(values: &'a [E], rng: &mut Rng)
where
    &'a [E]: Into<Embeddings<'a>>,
{
    for dim in [1, 3, 4, 8, 13, 64, 100] {
        let per_row = rng.usize(1..4);
        let rows = values.len() / (per_row * dim);
        let values = &values[..rows * per_row * dim];
        let widened: Vec<f32> = values.iter().map(|&value| value.into()).collect();
        let directions = floats(rng, per_row * dim, -0.1, 0.1);
        let [narrow, wide] = [values.into(), Embeddings::F32(&widened)]
            .map(|vectors| Projection::of(vectors, &directions, [rows, per_row, dim]).unwrap());
        assert_eq!(
            projected(&narrow, rows * per_row),
            projected(&wide, rows * per_row),
            "{dim}"
        );
    }
}

#[test]
fn narrow_types_give_the_bits_of_their_widened_values() {
    let mut rng = Rng::with_seed(4);
    let bytes: Vec<i8> = (0..6000).map(|_| rng.i8(..)).collect();
    assert_as_if_widened(&bytes, &mut rng);
    #[cfg(feature = "half")]
    {
        let every_f16: Vec<_> = (0..=u16::MAX).map(half::f16::from_bits).collect();
        assert_as_if_widened(&every_f16, &mut rng);
        let some_bf16: Vec<_> = (0..=u16::MAX)
            .step_by(7)
            .map(half::bf16::from_bits)
            .collect();
        assert_as_if_widened(&some_bf16, &mut rng);
    }
}

/// Folds the bits of every kernel's results on every small shape into one number.
fn digest(backend: Backend, hostile: &[f32]) -> u64 {
    let mut rng = Rng::with_seed(5);
    let mut digest = 0u64;
    let mut add = |values: &[f32]| {
        for value in values {
            digest = (digest ^ u64::from(value.to_bits())).wrapping_mul(0x0100_0000_01B3);
        }
    };
    for dim in (1..=33).chain([63, 64, 65, 79, 80, 384]) {
        for per_row in [1, 2, 5, 9] {
            let rows = rng.u32(1..40) as usize;
            let mut vectors = floats(&mut rng, rows * per_row * dim, -2.0, 2.0);
            for &value in hostile {
                let at = rng.u32(..vectors.len() as u32);
                vectors[at as usize] = value;
            }
            let directions = floats(&mut rng, per_row * dim, -1.0, 1.0);
            let projection = Projection::new(&vectors, &directions, [rows, per_row, dim]).unwrap();
            let mut verdicts = vec![0.0; rows * per_row];
            backend.project(&projection, &mut verdicts).unwrap();
            add(&verdicts);
            let mut means = vec![0.0; rows];
            let mut weights = vec![0.0; rows];
            for threshold in [Some(0.5), None] {
                backend
                    .project_means(&projection, threshold, &mut means)
                    .unwrap();
                add(&means);
            }
            add(&[backend.powers(&means, per_row, &mut weights).unwrap()]);
            add(&weights);
            add(&[backend.dot(&vectors[..dim], &directions[..dim]).unwrap()]);
            backend.sigmoid(&mut vectors);
            add(&vectors);
        }
    }
    digest
}

/// No CPU has every backend, so they meet in these constants. The first is what the first release
/// gives.
#[test]
fn every_backend_on_every_cpu_gives_the_same_bits_nan_included() {
    let hostile = [
        f32::NAN,
        -f32::NAN,
        f32::from_bits(0x7FA0_1234),
        f32::INFINITY,
        -3e38,
        1e-44,
        -0.0,
    ];
    for backend in Backend::available() {
        println!("checking {}", backend.name());
        assert_eq!(
            [digest(backend, &[]), digest(backend, &hostile)],
            [3_027_705_703_561_457_398, 4_862_585_629_104_298_679],
            "{backend:?}"
        );
    }
    let names: Vec<_> = Backend::available().map(Backend::name).collect();
    assert_eq!(names.contains(&"neon"), cfg!(target_arch = "aarch64"));
}

/// Each size of block, with places on both sides of the end of its tile, at any alignment.
#[test]
fn every_block_gives_the_bits_of_single_dot_products() {
    let mut rng = Rng::with_seed(6);
    for dim in [2, 4, 7, 8, 19, 64, 131] {
        for (rows, per_row) in (1..=21).zip([33, 1, 4, 37, 17, 2, 16, 3, 9].into_iter().cycle()) {
            let values = floats(&mut rng, rows * per_row * dim + rows, -1.0, 1.0);
            let directions = floats(&mut rng, per_row * dim, -1.0, 1.0);
            let biases = floats(&mut rng, per_row - 1, -1.0, 1.0);
            let vectors = &values[rows..];
            let verdict = |(claim, vector): (usize, &[f32])| {
                let (place, scalar) = (claim % per_row, Backend::scalar());
                let dot = scalar.dot(vector, &directions[place * dim..][..dim]);
                let mut verdict = [dot.unwrap() + biases.get(place).unwrap_or(&0.0)];
                scalar.sigmoid(&mut verdict);
                verdict[0]
            };
            let verdicts: Vec<f32> = vectors.chunks(dim).enumerate().map(verdict).collect();
            let means = verdicts
                .chunks(per_row)
                .map(|row| clr_kernels::mean(row, None));
            let expected: Vec<f32> = verdicts.iter().copied().chain(means).collect();
            let projection = Projection::new(vectors, &directions, [rows, per_row, dim]).unwrap();
            let projection = projection.with_biases(&biases);
            let found = on_every_backend(|backend| {
                let mut out = vec![0.0; expected.len()];
                let (verdicts, means) = out.split_at_mut(rows * per_row);
                backend.project(&projection, verdicts).unwrap();
                backend.project_means(&projection, None, means).unwrap();
                out
            });
            assert_eq!(found, expected, "{rows} x {per_row} x {dim}");
        }
    }
}
