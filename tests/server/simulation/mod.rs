//! Random work on a queue, checked against a plain model of its rules.

mod audience;
mod model;
mod rules;
mod run;
mod staff;

pub use audience::Audience;
pub use rules::{Boost, Mode};
pub use run::{Run, seeded_rng};
