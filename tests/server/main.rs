//! Black-box tests: the real binary on real Redis and SQL servers, seen only as a client or an operator sees it.
//!
//! They need `redis-server`, `redis-cli`, the PostgreSQL and MariaDB servers, `nginx` and `openssl`.
//! `TEST_MYSQLD` names another `mysqld`, such as that of MySQL 8.
//! A failed random run prints its seed, and `TEST_SEED` sets it.

mod simulation;
mod support;

mod access;
mod bad_input;
mod board_tokens;
mod boosts;
mod campaigns;
mod cli;
mod commit_rules;
mod console;
mod deadlines;
mod demo;
mod deployed_proxy;
mod editing;
mod entry;
mod estimates;
mod eviction;
mod examples;
mod faults;
mod groups;
mod http;
mod invites;
mod joining;
mod limits;
mod logs;
mod me;
mod money;
mod operator;
mod private_redis;
mod production;
mod proto_docs;
mod proxy;
mod random_run;
mod release_rules;
mod releases;
mod rewards;
mod schedules;
mod series;
mod settings;
mod slow_readers;
mod sockets;
mod staff;
mod stores;
mod tokens;
mod topics;
mod topologies;
mod webhooks;
