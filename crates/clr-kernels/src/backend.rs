//! Chooses an instruction set at run time, and runs kernels on it.

use pulp::NullaryFnOnce;

use crate::lanes::{self, Lanes};

/// An instruction set that this CPU is known to have. The kernels are its methods.
///
/// ```
/// use clr_kernels::Backend;
///
/// println!("{} is the fastest here", Backend::detect().name());
/// for backend in Backend::available().chain([Backend::scalar()]) {
///     let mut verdicts = [backend.dot(&[1.0, 2.0], &[0.5, -0.25])?, 30.0];
///     backend.sigmoid(&mut verdicts);
///     let mut reliabilities = [0.0; 2];
///     assert_eq!(backend.powers(&verdicts, 2, &mut reliabilities)?, 1.25);
///     assert_eq!(reliabilities, [0.25, 1.0]);
/// }
/// # Ok::<(), clr_kernels::ShapeError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Backend(Arch);

#[derive(Clone, Copy, Debug)]
enum Arch {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(lanes::avx2::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

/// A struct rather than a closure, so that `run` is surely inlined into the caller that enables the
/// CPU features.
pub(crate) trait Kernel {
    type Output;
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

impl Backend {
    /// The fastest backend on this CPU.
    #[inline]
    pub fn detect() -> Self {
        Self::available().last().unwrap_or(Self::scalar())
    }

    /// Every backend that this CPU can run, the fastest last.
    #[inline]
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [
            Some(Arch::Scalar),
            #[cfg(target_arch = "x86_64")]
            lanes::avx2::V3::try_new().map(Arch::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Arch::Avx512),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Arch::Neon),
        ];
        all.into_iter().flatten().map(Self)
    }

    /// The backend that runs everywhere.
    pub const fn scalar() -> Self {
        Self(Arch::Scalar)
    }

    /// A short name for reports, such as `avx2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Arch::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Arch::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Arch::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => "neon",
        }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Arch::Scalar => run_scalar(kernel),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx2(simd) => simd.vectorize(Call(lanes::avx2::Avx2(simd), kernel)),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx512(simd) => simd.vectorize(Call(lanes::avx512::Avx512(simd), kernel)),
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(simd) => simd.vectorize(Call(lanes::neon::Neon(simd), kernel)),
        }
    }
}

struct Call<L, K>(L, K);

impl<L: Lanes, K: Kernel> NullaryFnOnce for Call<L, K> {
    type Output = K::Output;

    #[inline(always)]
    fn call(self) -> K::Output {
        self.1.run(self.0)
    }
}

/// Out of line, so that its stack frame is not set up on the way to another backend.
#[inline(never)]
fn run_scalar<K: Kernel>(kernel: K) -> K::Output {
    Call(lanes::scalar::Scalar, kernel).call()
}
