//! Rewards, points, orders and batch issue.

mod counter;

mod access;
mod batches;
mod earning;
mod lists;
mod orders;
mod points;
mod redeeming;
mod searching;
