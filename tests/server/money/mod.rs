//! Red packets, wallets and payments. Most tests end with the audit and the totals that it must show.

pub mod shop;

mod audit;
mod callbacks;
mod chats;
mod creating;
mod expiry;
mod faults;
mod grabbing;
mod guards;
mod jobs;
mod lists;
mod merchant_wallet;
mod payments;
mod splits;
mod withdrawals;
