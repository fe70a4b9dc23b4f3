//! Black-box tests: the real binary on real Redis and SQL servers, seen only as a client or an operator sees it.
//!
//! They need `redis-server`, `redis-cli`, the PostgreSQL server, and `nginx`.
//! A failed random run prints its seed, and `TEST_SEED` sets it.

mod simulation;
mod support;

mod access;
mod bad_input;
mod boosts;
mod campaigns;
mod cli;
mod cluster;
mod commit_rules;
mod demo;
mod faults;
mod http;
mod joining;
mod limits;
mod logs;
mod me;
mod private_redis;
mod proto_docs;
mod proxy;
mod random_run;
mod releases;
mod settings;
mod slow_readers;
mod sockets;
mod tokens;
mod topics;
