//! Random work on a queue, checked against a plain model of its rules.

mod audience;
mod model;
mod run;

pub use audience::Audience;
pub use model::Boost;
pub use run::{Run, seeded_rng};
