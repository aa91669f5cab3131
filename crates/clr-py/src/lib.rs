//! The native half of the Python package. Results cross as dicts, and `python/clr_vote` gives them
//! their classes.
#![cfg(feature = "python")]

mod answers;
mod batch;
mod curiosity;
mod directions;
mod engine;
mod errors;
mod fitting;
mod input;
mod judge;
mod plain;
mod replies;
mod samples;
mod stored;
mod strategy;
mod tables;
mod values;
mod voting;

/// A vote is mostly small allocations. It serves this module alone, and Python keeps its own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        answers::Rules,
        batch::vote_batch,
        curiosity::{
            allocate_budget, learning_potential, long2short_shifts, mgpo_kl_weight,
            mgpo_sampling_weight, should_write_memory,
        },
        directions::{fit_directions, fit_directions_to_arrays},
        engine::{Engine, Scoring, Solving, holds_key},
        fitting::{evaluate, fit, tune},
        replies::{closes_reasoning, is_reasoning, question_in, whole_sample},
        stored::{Directions, Model, Policy, Strategy},
        strategy::Run,
        tables::{Outcomes, vote_table},
        voting::{Lazy, Settings, Vote},
    };
}
