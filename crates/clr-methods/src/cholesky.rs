//! Small symmetric systems of linear equations, solved by Cholesky's method.

use crate::{fit::terms::quick_dot, numbers::add_scaled};

/// A symmetric positive definite matrix, of which the lower triangle is kept.
#[derive(Clone, Debug)]
pub struct Curvature(Vec<Vec<f64>>);

impl Curvature {
    /// A matrix of this `size` with `value` on its diagonal, and 0 elsewhere.
    pub fn diagonal(size: usize, value: f64) -> Self {
        let row = |place: usize| {
            let mut row = vec![0.0; place + 1];
            row[place] = value;
            row
        };
        Self((0..size).map(row).collect())
    }

    /// Adds `weight` times the outer product of `inputs` with itself.
    pub fn add(&mut self, weight: f64, inputs: &[f64]) {
        for (row, &input) in self.0.iter_mut().zip(inputs) {
            if input != 0.0 {
                add_scaled(row, weight * input, inputs);
            }
        }
    }

    /// Factorises it, so that many systems can be solved with it.
    pub fn factorise(self) -> Factors {
        let mut rows = self.0;
        for place in 0..rows.len() {
            let (above, rest) = rows.split_at_mut(place);
            let row = &mut rest[0];
            for (column, earlier) in above.iter().enumerate() {
                row[column] = (row[column] - quick_dot(&row[..column], earlier)) / earlier[column];
            }
            row[place] = (row[place] - quick_dot(&row[..place], row))
                .max(f64::EPSILON)
                .sqrt();
        }
        Factors(rows)
    }
}

/// The lower triangular factor of a [`Curvature`].
#[derive(Clone, Debug)]
pub struct Factors(Vec<Vec<f64>>);

impl Factors {
    /// Replaces `target` with the vector that the matrix takes to it.
    pub fn solve(&self, target: &mut [f64]) {
        for (place, row) in self.0.iter().enumerate() {
            target[place] = (target[place] - quick_dot(&target[..place], row)) / row[place];
        }
        for (place, row) in self.0.iter().enumerate().rev() {
            target[place] /= row[place];
            let solved = target[place];
            add_scaled(&mut target[..place], -solved, row);
        }
    }
}
