//! Which samples of a problem get the signals that cost something. Models learn on such gaps, and
//! strategies leave them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Which samples get the signals that cost something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scoring {
    /// The first so many that give each answer; `None` is all.
    pub per_answer: Option<usize>,
    /// But only the first so many while every answer is the same.
    pub while_unanimous: Option<usize>,
}

impl Scoring {
    /// Says for each sample, given by its cluster, whether it is scored. More samples never take
    /// an earlier one out.
    pub fn mark(self, clusters: impl Iterator<Item = Option<usize>>, marks: &mut Vec<bool>) {
        let mut members = SmallVec::<[usize; 16]>::new();
        marks.clear();
        marks.reserve(clusters.size_hint().0);
        for cluster in clusters {
            let Some(cluster) = cluster else {
                marks.push(false);
                continue;
            };
            if members.len() <= cluster {
                members.resize(cluster + 1, 0);
            }
            members[cluster] += 1;
            marks.push(self.per_answer.is_none_or(|most| members[cluster] <= most));
        }
        if let Some(most) = self.while_unanimous
            && members.iter().filter(|&&count| count > 0).count() < 2
        {
            marks
                .iter_mut()
                .filter(|mark| **mark)
                .skip(most)
                .for_each(|mark| *mark = false);
        }
    }
}
