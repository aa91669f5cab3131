//! Makes a [`Projection`] of short vectors that do not lie together, as a trajectory's claims do not.
//!
//! Each vector is reduced where it lies to the four lanes of an unfinished dot product. Projected
//! onto ones, those give the bits that the vector itself would.

use clr_types::{Trajectory, internal::PackedDirections};

use crate::{Projection, dot::unfinished_dot, lanes::QUARTER};

/// Directions for up to 64 places.
static ONES: [[f32; QUARTER]; 64] = [[1.0; QUARTER]; 64];

/// Room for one vector.
#[doc(hidden)]
pub type Gathering = [f32; QUARTER];

impl<'a> Projection<'a> {
    /// That of the claims of `trajectories`, if each makes `per_row` claims of a short dimension.
    /// `room_for` gives just so many entries.
    #[doc(hidden)]
    #[inline]
    pub fn of_claims<T, P>(
        trajectories: &[Trajectory<T, P>],
        directions: &PackedDirections<'a>,
        per_row: usize,
        room_for: impl FnOnce(usize) -> &'a mut [Gathering],
    ) -> Option<Self> {
        let ones = ONES.get(..per_row)?.as_flattened();
        let values = directions.values.get(..per_row * directions.dim)?;
        let room = room_for(trajectories.len() * per_row);
        gather(trajectories, values, directions.dim, per_row, room)?;
        let shape = [trajectories.len(), per_row, QUARTER];
        let projection = Self::new(room.as_flattened(), ones, shape).ok()?;
        Some(projection.with_biases(directions.biases))
    }
}

/// Out of line, so that its loops have the registers to themselves.
#[inline(never)]
fn gather<T, P>(
    trajectories: &[Trajectory<T, P>],
    directions: &[f32],
    dim: usize,
    per_row: usize,
    room: &mut [Gathering],
) -> Option<()> {
    // The shortest dimensions get loops of their own, without the tests for what is left over.
    match dim {
        4 => gather_of_dim(trajectories, directions, 4, per_row, room),
        8 => gather_of_dim(trajectories, directions, 8, per_row, room),
        _ => gather_of_dim(trajectories, directions, dim, per_row, room),
    }
}

#[inline(always)]
fn gather_of_dim<T, P>(
    trajectories: &[Trajectory<T, P>],
    directions: &[f32],
    dim: usize,
    per_row: usize,
    mut room: &mut [Gathering],
) -> Option<()> {
    let mut any_is_absent = false;
    for Trajectory { claims, .. } in trajectories {
        if claims.len() != per_row {
            return None;
        }
        let mut directions = directions;
        for (claim, dot) in claims.iter().zip(room.split_off_mut(..per_row)?) {
            // Without a branch, which would cost as much as a short product.
            any_is_absent |= claim.is_absent();
            *dot = unfinished_dot(&claim.embedding, directions.split_off(..dim)?)?;
        }
    }
    (!any_is_absent).then_some(())
}
