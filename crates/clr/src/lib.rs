#![doc = include_str!("../README.md")]
#![no_std]

#[cfg(feature = "answers")]
pub use clr_answers as answers;
#[cfg(feature = "cost")]
pub use clr_cost as cost;
#[cfg(feature = "curiosity")]
pub use clr_curiosity::*;
#[cfg(feature = "decide")]
pub use clr_decide as decide;
#[cfg(feature = "eval")]
pub use clr_eval as eval;
#[cfg(feature = "io")]
pub use clr_io as io;
#[cfg(feature = "kernels")]
pub use clr_kernels as kernels;
#[cfg(feature = "llm")]
pub use clr_llm as llm;
#[cfg(feature = "methods")]
pub use clr_methods as methods;
#[cfg(feature = "pipeline")]
pub use clr_pipeline as pipeline;
#[cfg(feature = "record")]
pub use clr_record as record;
#[cfg(feature = "serve")]
pub use clr_serve as serve;
#[cfg(not(feature = "vote"))]
pub use clr_types::*;
#[cfg(feature = "vote")]
pub use clr_vote::*;
