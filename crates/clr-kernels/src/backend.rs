use crate::lanes::{Lanes, Scalar};

/// An instruction set that this CPU is known to have. The kernels are its methods.
#[derive(Clone, Copy, Debug)]
pub struct Backend(Arch);

#[derive(Clone, Copy, Debug)]
enum Arch {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

/// A struct rather than a closure, so that `run` is surely inlined into the caller that enables the CPU features.
pub(crate) trait Kernel {
    type Output;
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

impl Backend {
    /// The fastest backend on this CPU.
    #[inline]
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return Self(Arch::Avx2(simd));
        }
        Self::scalar()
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
        }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Arch::Scalar => run_scalar(kernel),
            #[cfg(target_arch = "x86_64")]
            Arch::Avx2(simd) => simd.vectorize(crate::avx2::Call(simd, kernel)),
        }
    }
}

/// Out of line, so that its stack frame is not set up on the way to another backend.
#[inline(never)]
fn run_scalar<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Scalar)
}
