//! Keeps the largest of many changing keys at hand, in time logarithmic in their number.

use alloc::vec::Vec;

/// The key of a player who sits out.
pub(super) const OUT: f64 = f64::NEG_INFINITY;
/// So many players are counted one by one sooner than searched.
const FEW: usize = 16;

/// A complete binary tree whose leaves are the players, who have a key in each of `N` contests. Node 1
/// is the root, and node `n` holds the larger keys of `2n` and `2n + 1`.
#[derive(Clone, Debug, Default)]
pub(super) struct Tournament<const N: usize> {
    nodes: Vec<[f64; N]>,
}

/// No key is NaN, and so a plain comparison does for `f64::max`, in one instruction.
#[inline(always)]
fn larger<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    core::array::from_fn(|contest| {
        if a[contest] > b[contest] {
            a[contest]
        } else {
            b[contest]
        }
    })
}

impl<const N: usize> Tournament<N> {
    /// Starts again with players who have these `keys`.
    #[inline(always)]
    pub(super) fn reset(&mut self, keys: impl ExactSizeIterator<Item = [f64; N]>) {
        // Small pools all get one depth, so that the CPU can predict the walks through it.
        let leaves = keys.len().next_power_of_two().max(4);
        self.nodes.resize(2 * leaves, [OUT; N]);
        let padded = keys.chain(core::iter::repeat([OUT; N]));
        for (leaf, keys) in self.nodes[leaves..].iter_mut().zip(padded) {
            *leaf = keys;
        }
        for node in (1..leaves).rev() {
            self.nodes[node] = larger(self.nodes[2 * node], self.nodes[2 * node + 1]);
        }
    }

    #[inline(always)]
    fn leaves(&self) -> usize {
        self.nodes.len() / 2
    }

    #[inline(always)]
    pub(super) fn set(&mut self, player: usize, mut keys: [f64; N]) {
        let mut node = self.leaves() + player;
        let nodes = &mut self.nodes[..];
        while node > 1 {
            nodes[node] = keys;
            keys = larger(keys, nodes[node ^ 1]);
            node /= 2;
        }
        nodes[1] = keys;
    }

    #[inline(always)]
    pub(super) fn best_key(&self, contest: usize) -> f64 {
        self.nodes[1][contest]
    }

    /// The earliest player with the best key.
    #[inline(always)]
    pub(super) fn winner(&self, contest: usize) -> usize {
        let (best, mut node) = (self.best_key(contest), 1);
        while let Some(left) = self.nodes.get(2 * node) {
            node = 2 * node + usize::from(left[contest] < best);
        }
        node - self.leaves()
    }

    /// How many keys are `high`, counted up to `most`. A key above a high one must be high too.
    #[inline]
    pub(super) fn count(&self, contest: usize, high: impl Fn(f64) -> bool, most: usize) -> usize {
        let (mut count, mut node) = (0, 1_usize);
        // Depth first, past every node that has no high key.
        while node > 0 && count < most {
            let width = self.leaves() >> node.ilog2();
            if high(self.nodes[node][contest]) {
                if width > FEW {
                    node *= 2;
                    continue;
                }
                let players = &self.nodes[node * width..][..width];
                count += players.iter().filter(|keys| high(keys[contest])).count();
            }
            // Up past every right child, and on to the next sibling. Above the root it is 0.
            node >>= node.trailing_ones();
            node += usize::from(node > 0);
        }
        count.min(most)
    }
}
