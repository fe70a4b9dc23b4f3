//! Group buys.

mod model;
pub mod shop;

mod access;
mod audit;
mod checkout;
mod editing;
mod expiry;
mod forming;
mod leaving;
mod listing;
mod races;
mod random_run;
mod recovery;
mod seats;
