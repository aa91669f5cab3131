#![doc = include_str!("../README.md")]

mod cost_files;
mod cost_table;
mod curiosity;
mod dataset;
mod directions;
mod frozen;
mod graded;
mod groups;
mod judge;
mod page;
mod per_problem;
mod preparer;
mod repeats;
mod summary;
mod table;
mod table_formats;
mod voting;

pub use clr_curiosity::Budget;
pub use clr_decide::{Outcome, Prepared};
pub use cost_files::{
    CostDecision, apply_cost_policy, check_study_folder, read_cost_plan, read_cost_table,
    write_study,
};
pub use cost_table::verification_cost_table;
pub use curiosity::{Curiosity, WeightForm, share_budget};
pub use dataset::{Dataset, Measured};
pub use directions::fit_directions;
pub use graded::Graded;
pub use judge::Judge;
pub use page::{chart_files, html_report};
pub use per_problem::PerProblem;
pub use preparer::{Preparer, fault_in};
pub use summary::{OnWarning, Summary, Warning};
pub use table::{readable_table, table};
pub use table_formats::TableFormat;
pub use voting::Voting;
