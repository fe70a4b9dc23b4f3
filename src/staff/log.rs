//! Who did what, when and why. A line is written before its action runs, so none can be missing.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    batch::Batcher,
    books::execute_in_turn,
    edge::{Access, Action, Table, Witness},
    ledger::{Ledger, NEWEST_FIRST, params, word},
    protocol::{Code, Cursor, Limit, Page, Result, UserId},
};

pub struct StaffLog {
    ledger: &'static Ledger,
    /// Then a power cut that loses a line loses its action too, and only the answer need wait for the disk.
    has_private_redis: bool,
    writes: Batcher<(), Action, (i64, String)>,
    syncs: Batcher<(), (), ()>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    user: Option<UserId>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "LogLine")]
struct Line {
    at_ms: i64,
    user: String,
    role: String,
    op: String,
    /// JSON, cut short.
    fields: String,
    reason: String,
    /// The error's code, if the action did not succeed.
    #[serde(skip_serializing_if = "String::is_empty")]
    refusal: String,
}

impl StaffLog {
    pub fn new(ledger: &'static Ledger, has_private_redis: bool) -> Self {
        Self { ledger, has_private_redis, writes: Batcher::default(), syncs: Batcher::default() }
    }

    pub fn register(&'static self, table: &mut Table) {
        table.witness(self);
        table.operation("log.list", Access::Admin, move |_, list| self.list(list));
    }

    async fn write(&self, actions: Vec<Action>) -> Result<Vec<(i64, String)>> {
        let (now, salt) = (jiff::Timestamp::now(), rand::random::<u32>());
        let id =
            |index| (now.as_millisecond(), format!("{:09}{index:03}{salt:08x}", now.subsec_nanosecond()));
        let lines = Vec::from_iter((0..actions.len()).map(id));
        let mut session = if self.has_private_redis {
            self.ledger.write_unsynced().await?
        } else {
            self.ledger.write().await?
        };
        let rows = actions.iter().zip(&lines).map(|(Action { by, op, fields, reason }, (at_ms, id))| {
            (*at_ms, &**id, &*by.user, word(&by.role), &**op, &**fields, reason.as_deref().unwrap_or(""))
        });
        session
            .insert_many(
                "staff_log",
                &["created_at_ms", "id", "user_id", "role", "op", "fields", "reason"],
                rows,
            )
            .await?;
        Ok(lines)
    }

    async fn list(&self, List { user, after, limit }: List) -> Result<Page<Line, Cursor>> {
        let (filter, params) =
            user.as_deref().map_or(("", params![]), |user| ("user_id = ? AND", params![user]));
        let sql = format!(
            "SELECT created_at_ms, id, user_id, role, op, fields, reason, refusal FROM staff_log WHERE {filter} {NEWEST_FIRST}"
        );
        let read = |(at_ms, id, user, role, op, fields, reason, refusal): (i64, String, _, _, _, _, _, _)| {
            (Cursor::at(at_ms, &id), Line { at_ms, user, role, op, fields, reason, refusal })
        };
        let rows = self.ledger.read().await?.all(&sql, params.newest_first(after.as_ref(), limit)?).await?;
        Ok(Page::of(rows.into_iter().map(read).collect(), limit))
    }
}

#[async_trait]
impl Witness for StaffLog {
    async fn note(&'static self, action: Action) -> Result<(i64, String)> {
        self.writes.submit((), action, move |(), actions| self.write(actions)).await
    }

    async fn note_outcome(&'static self, (at_ms, id): (i64, String), refusal: Option<Code>) -> Result<()> {
        let Some(code) = refusal else {
            let sync = move |(), askers| async move { Ok(self.ledger.sync().await.map(|()| askers)?) };
            return self.syncs.submit((), (), sync).await;
        };
        let sql = "UPDATE staff_log SET refusal = ? WHERE created_at_ms = ? AND id = ?";
        Ok(execute_in_turn(self.ledger, sql, params![word(&code), at_ms, id]).await.map(drop)?)
    }
}
