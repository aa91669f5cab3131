//! Keeps the largest of many changing keys at hand, in time logarithmic in their number.

use alloc::vec::Vec;

/// A player's place, and its key.
pub(super) type Entry<K> = Option<(usize, K)>;

/// A complete binary tree whose leaves are the players. Node 1 is the root, and node `n` holds the
/// winner of `2n` and `2n + 1`. Of equal keys the earlier player wins.
#[derive(Clone, Debug, Default)]
pub(super) struct Tournament<K> {
    nodes: Vec<Entry<K>>,
}

#[inline]
fn winner<K: PartialOrd + Copy>(earlier: Entry<K>, later: Entry<K>) -> Entry<K> {
    match (earlier, later) {
        (Some((_, a)), Some((_, b))) if b > a => later,
        (None, _) => later,
        _ => earlier,
    }
}

impl<K: PartialOrd + Copy> Tournament<K> {
    /// Starts again with so many `players`, each with its key or, where that is `None`, sitting
    /// out.
    pub(super) fn reset(&mut self, players: usize, key_of: impl Fn(usize) -> Option<K>) {
        let leaves = players.next_power_of_two();
        self.nodes.clear();
        self.nodes.resize(2 * leaves, None);
        for player in 0..players {
            self.nodes[leaves + player] = key_of(player).map(|key| (player, key));
        }
        for node in (1..leaves).rev() {
            self.replay(node);
        }
    }

    fn leaf(&self, player: usize) -> usize {
        self.nodes.len() / 2 + player
    }

    fn replay(&mut self, node: usize) {
        self.nodes[node] = winner(self.nodes[2 * node], self.nodes[2 * node + 1]);
    }

    pub(super) fn set(&mut self, player: usize, key: Option<K>) {
        let mut node = self.leaf(player);
        self.nodes[node] = key.map(|key| (player, key));
        while node > 1 {
            node /= 2;
            self.replay(node);
        }
    }

    pub(super) fn best(&self) -> Entry<K> {
        self.nodes[1]
    }

    pub(super) fn best_except(&self, player: usize) -> Entry<K> {
        let mut best = None;
        let mut node = self.leaf(player);
        while node > 1 {
            let sibling = self.nodes[node ^ 1];
            best = if node.is_multiple_of(2) {
                winner(best, sibling)
            } else {
                winner(sibling, best)
            };
            node /= 2;
        }
        best
    }

    /// How many keys are `high`, counted up to `most`. A key above a high one must be high too.
    pub(super) fn count(&self, high: &impl Fn(K) -> bool, most: usize) -> usize {
        self.count_under(1, high, most)
    }

    fn count_under(&self, node: usize, high: &impl Fn(K) -> bool, most: usize) -> usize {
        if most == 0 || !self.nodes[node].is_some_and(|(_, key)| high(key)) {
            return 0;
        }
        if node >= self.leaf(0) {
            return 1;
        }
        let left = self.count_under(2 * node, high, most);
        left + self.count_under(2 * node + 1, high, most - left)
    }
}
