#![doc = include_str!("../README.md")]

mod cost_files;
mod cost_table;
mod curiosity;
mod html;
mod plot;
mod prepare;
mod summary;
mod voter;

pub use cost_files::{
    CostDecision, apply_cost_policy, check_study_folder, read_cost_plan, read_cost_table,
    write_study,
};
pub use cost_table::verification_cost_table;
pub use curiosity::{Curiosity, WeightForm, share_budget};
pub use html::html_report;
pub use prepare::{Prepared, Preparer};
pub use summary::Summary;
pub use voter::{Audit, AuditedCluster, AuditedTrajectory, Outcome, Voter};
