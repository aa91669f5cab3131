//! An invented world: a grid with hazards, a noisy heat sensor, and a planner that ignores both.

use clr_vote::{Claim, Trajectory};
use fastrand::Rng;

const SIDE: i32 = 10;
const GOAL: Cell = [SIDE - 1, SIDE - 1];
const SHARE_OF_HAZARDS: f32 = 0.2;
/// How often a plan's step heads for the goal, and not just anywhere.
const GREED: f32 = 0.6;
const MOVES: [Cell; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
/// A plan has a claim for each of its steps: that the cell is safe.
pub(crate) const CLAIMS: [&str; 3] = ["next cell", "second cell", "third cell"];

type Cell = [i32; 2];
/// Its outcome is its first move. Each claim's payload says whether it holds, which only the world
/// and the grader may read.
pub(crate) type Plan = Trajectory<u32, bool>;

#[derive(Clone, Copy)]
pub(crate) struct Sensor {
    /// What it reads on a safe cell.
    pub(crate) safe_heat: f32,
    /// Whether all plans of one step get the same error on a cell. Otherwise each gets its own.
    pub(crate) shares_errors: bool,
}

/// One agent on a map of its own.
pub(crate) struct Agent {
    hazards: Vec<bool>,
    at: Cell,
    /// The seed of the errors that the plans of this step share.
    glance: u64,
}

fn step(from: Cell, direction: usize) -> Option<Cell> {
    let to = [0, 1].map(|axis| from[axis] + MOVES[direction][axis]);
    to.iter()
        .all(|value| (0..SIDE).contains(value))
        .then_some(to)
}

fn noise(rng: &mut Rng) -> f32 {
    (0..4).map(|_| rng.f32()).sum::<f32>() - 2.0
}

impl Agent {
    pub(crate) fn new(rng: &mut Rng) -> Self {
        let mut hazards: Vec<bool> = (0..SIDE * SIDE)
            .map(|_| rng.f32() < SHARE_OF_HAZARDS)
            .collect();
        hazards[(SIDE * SIDE - 1) as usize] = false;
        Self {
            hazards,
            at: [0, 0],
            glance: rng.clone().u64(..),
        }
    }

    pub(crate) fn has_arrived(&self) -> bool {
        self.at == GOAL
    }

    fn is_safe(&self, [x, y]: Cell) -> bool {
        !self.hazards[(x + SIDE * y) as usize]
    }

    /// A few steps from where it stands. Further cells are read with more noise.
    pub(crate) fn plan(&self, sensor: Sensor, rng: &mut Rng) -> Plan {
        let mut at = self.at;
        let mut moves = Vec::new();
        let mut claims = Vec::new();
        while moves.len() < CLAIMS.len() && at != GOAL {
            let choices = if rng.f32() < GREED { 2 } else { 4 };
            let direction = rng.u32(..choices);
            let Some(next) = step(at, direction as usize) else {
                continue;
            };
            at = next;
            moves.push(direction);
            let is_safe = self.is_safe(at);
            let error = match sensor.shares_errors {
                true => noise(&mut Rng::with_seed(
                    self.glance ^ (at[0] + SIDE * at[1]) as u64,
                )),
                false => noise(rng),
            };
            let heat =
                sensor.safe_heat + if is_safe { 0.0 } else { 2.0 } + moves.len() as f32 * error;
            let light = 300.0 + 50.0 * noise(rng);
            claims.push(Claim::from_payload(is_safe).with_embedding([heat, light]));
        }
        // A plan that reaches the goal early makes no claim on the steps after that.
        claims.resize(CLAIMS.len(), Claim::absent());
        Trajectory::new(moves[0], moves.len()).with_claims(claims)
    }

    /// Makes the first move of `plan`, and says whether that cell was safe.
    pub(crate) fn act(&mut self, plan: &Plan) -> bool {
        self.at = step(self.at, plan.outcome as usize).unwrap_or(self.at);
        self.glance = Rng::with_seed(self.glance).u64(..);
        self.is_safe(self.at)
    }
}
