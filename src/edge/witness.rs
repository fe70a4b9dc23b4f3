//! Shows the actions of staff and admins to whoever keeps the log.

use async_trait::async_trait;
use serde_json::Value;

use super::{Caller, Role};
use crate::protocol::{
    Code, Error, Result, Text,
    frame::{self, Fields},
};

/// The last word of an operation that changes nothing. Any other is logged.
const READS: &[&str] = &[
    "audit",
    "describe",
    "find",
    "flagged",
    "get",
    "grabs",
    "list",
    "log",
    "members",
    "open_list",
    "ping",
    "preview",
    "qr",
    "renew",
    "sales",
    "search",
    "ticket_boosts",
];
/// Secrets, and lists of people.
const UNLOGGED_FIELDS: &[&str] = &["code", "file", "text", "orders", "payouts", "value"];
const MAX_FIELDS_CHARS: usize = 1000;

pub type Reason = Text<0, 256>;

pub struct Action {
    pub by: Caller,
    pub op: String,
    pub fields: String,
    pub reason: Option<Reason>,
}

#[async_trait]
pub trait Witness: Sync {
    /// Returns what names the line.
    async fn note(&'static self, action: Action) -> Result<(i64, String)>;

    /// Comes before the action's answer.
    async fn note_outcome(&'static self, line: (i64, String), refusal: Option<Code>) -> Result<()>;
}

impl Action {
    /// Takes the `reason` out of a staff request. None if the request needs no line.
    pub(super) fn of(by: &Caller, op: &str, fields: &mut Fields) -> Result<Option<Self>> {
        if !matches!(by.role, Role::Staff | Role::Admin) {
            return Ok(None);
        }
        let reason = fields.take("reason").map(|reason| frame::typed(&reason)).transpose();
        let reason = reason.map_err(|cause| Error::bad_request(format!("reason: {cause}")))?;
        if READS.contains(&op.rsplit('.').next().unwrap_or(op)) {
            return Ok(None);
        }
        let kept = fields.iter().filter(|(name, _)| !UNLOGGED_FIELDS.contains(&name.as_str()));
        // A name beside a user is that user's, and the log is never erased.
        let is_about_user = fields.iter().any(|(name, _)| name == "user");
        let kept = kept.filter(|(name, _)| !(is_about_user && *name == "name"));
        let kept = Value::from_iter(kept.map(|(name, value)| (name.clone(), value.clone())));
        let fields = kept.to_string().chars().take(MAX_FIELDS_CHARS).collect();
        Ok(Some(Self { by: by.clone(), op: op.into(), fields, reason }))
    }

    pub(super) async fn around<T>(
        self,
        witness: &'static dyn Witness,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let line = witness.note(self).await?;
        let outcome = work.await;
        let noted = witness.note_outcome(line, outcome.as_ref().err().map(|refusal| refusal.code)).await;
        outcome.and_then(|result| noted.map(|()| result))
    }
}
