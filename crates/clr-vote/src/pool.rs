//! A pool's outcomes and lengths, whether they lie in trajectories or in slices.

use clr_types::Trajectory;

pub(crate) trait Pool<T>: Copy {
    fn len(&self) -> usize;
    fn outcome(&self, index: usize) -> &T;
    fn length(&self, index: usize) -> usize;
    /// All the outcomes, if they lie side by side.
    fn outcomes(&self) -> Option<&[T]>;
}

impl<T, P> Pool<T> for &[Trajectory<T, P>] {
    #[inline(always)]
    fn len(&self) -> usize {
        <[_]>::len(self)
    }
    #[inline(always)]
    fn outcome(&self, index: usize) -> &T {
        &self[index].outcome
    }
    #[inline(always)]
    fn length(&self, index: usize) -> usize {
        self[index].tokens_or_steps
    }
    #[inline(always)]
    fn outcomes(&self) -> Option<&[T]> {
        None
    }
}

/// Outcomes, and as many lengths.
impl<T> Pool<T> for (&[T], &[usize]) {
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }
    #[inline(always)]
    fn outcome(&self, index: usize) -> &T {
        &self.0[index]
    }
    #[inline(always)]
    fn length(&self, index: usize) -> usize {
        self.1[index]
    }
    #[inline(always)]
    fn outcomes(&self) -> Option<&[T]> {
        Some(self.0)
    }
}
