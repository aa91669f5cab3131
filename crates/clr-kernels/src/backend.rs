//! Chooses an instruction set at run time, and runs kernels on it.

use crate::lanes::{LANES, Lanes, Scalar};

/// An instruction set that this CPU is known to have. The kernels are its methods.
#[derive(Clone, Copy, Debug)]
pub struct Backend(Arch);

#[derive(Clone, Copy, Debug)]
enum Arch {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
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
            pulp::x86::V3::try_new().map(Arch::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Arch::Avx512),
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
        }
    }

    /// Needs no CPU feature to be enabled, so it is inlined into any caller.
    #[inline(always)]
    pub(crate) fn dot_of_eight(self, a: &[f32; LANES], b: &[f32; LANES]) -> f32 {
        match self.0 {
            Arch::Scalar => Scalar.sum(Scalar.mul(*a, *b)),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx2(simd) => crate::x86::sse_dot(simd, a, b),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx512(simd) => crate::x86::sse_dot(*simd, a, b),
        }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Arch::Scalar => run_scalar(kernel),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx2(simd) => simd.vectorize(crate::x86::Call(simd, kernel)),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx512(simd) => simd.vectorize(crate::x86::Call(simd, kernel)),
        }
    }
}

/// Out of line, so that its stack frame is not set up on the way to another backend.
#[inline(never)]
fn run_scalar<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Scalar)
}
