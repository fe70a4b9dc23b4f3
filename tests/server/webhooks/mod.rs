//! Webhooks, and the event log that feeds them.

mod endpoint;

mod delivery;
mod event_log;
mod failures;
mod nearly_your_turn;
