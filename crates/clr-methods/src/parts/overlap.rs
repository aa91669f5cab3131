//! How much two answers have in common: the pieces that they share, over the mean of what each has.

use clr_answers::{Body, Parts};

use crate::ballot::Ballot;

/// Two answers that differ only in the order of their pieces are still not the same.
const MOST_OF_DIFFERENT_ANSWERS: f32 = 0.999;
/// In that mean, the other program counts so many times as much as one's own, as in the F2 measure. So
/// to lack a piece is worse than to add one, and of two programs the stub does not win.
const WEIGHT_OF_ANOTHER_PROGRAM: usize = 4;

/// Compares one answer with many, in time linear in their pieces.
#[derive(Default)]
pub(crate) struct Comparer {
    /// By its number, whether the one answer has a piece.
    has: Vec<bool>,
}

impl Comparer {
    /// Appends the overlap of `own` with each of `others` to `out`.
    pub(crate) fn overlaps<'a>(
        &mut self,
        own: &Ballot,
        others: impl Iterator<Item = &'a Ballot>,
        out: &mut Vec<f32>,
    ) {
        let pieces = own.parts.as_ref().map_or(&[][..], |parts| &parts.pieces);
        let room = pieces.iter().max().map_or(0, |&last| last as usize + 1);
        // One more stands for every later piece, so that looking one up takes no branch.
        self.has.resize(self.has.len().max(room + 1), false);
        pieces
            .iter()
            .for_each(|&piece| self.has[piece as usize] = true);
        out.extend(others.map(|other| match (&own.parts, &other.parts) {
            _ if own.cluster.is_some() && own.cluster == other.cluster => 1.0,
            (Some(own), Some(other)) => self.overlap(own, other),
            _ => 0.0,
        }));
        pieces
            .iter()
            .for_each(|&piece| self.has[piece as usize] = false);
    }

    fn overlap(&self, own: &Parts, other: &Parts) -> f32 {
        if !own.does_the_same_as(other) || own.body == Body::Label && other.body == Body::Label {
            return 0.0;
        }
        // A label's one field is its guess. A reply that seems to give just that has all of it.
        if own.body == Body::Label && !own.fields.is_empty() && own.fields == other.fields {
            return MOST_OF_DIFFERENT_ANSWERS;
        }
        let last = self.has.len() - 1;
        let shared: usize = other
            .pieces
            .iter()
            .map(|&piece| usize::from(self.has[last.min(piece as usize)]))
            .sum();
        let weight = if own.body == Body::Code {
            WEIGHT_OF_ANOTHER_PROGRAM
        } else {
            1
        };
        let all = (own.pieces.len() + weight * other.pieces.len()).max(1);
        (((1 + weight) * shared) as f32 / all as f32).min(MOST_OF_DIFFERENT_ANSWERS)
    }
}
