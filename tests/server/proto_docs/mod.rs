//! Keeps the reference pages true and whole. `proto-docs/README.md` explains the notation of the examples.

mod coverage;
mod notation;
mod replay;
