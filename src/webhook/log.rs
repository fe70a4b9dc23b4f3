//! The log of delivery attempts.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::{Endpoint, Webhooks};
use crate::{
    clock::{self, DAY_MS},
    edge::{Access, Table},
    ledger::{NEWEST_FIRST, params},
    protocol::{Cursor, Limit, Page, Result, Text},
};

const KEPT_MS: i64 = 30 * DAY_MS;
const TRIM_INTERVAL: Duration = Duration::from_secs(60);
const MAX_CAUSE_CHARS: usize = 500;

#[derive(Serialize, JsonSchema)]
pub struct Attempt {
    /// Its URL, without any password or query.
    pub endpoint: String,
    pub seq: i64,
    #[serde(rename = "type")]
    pub kind: String,
    pub attempt: i64,
    pub at_ms: i64,
    /// The HTTP status; 0 without an answer.
    pub status: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    endpoint: Option<Text<1, 2048>>,
    after: Option<Cursor>,
    #[serde(default)]
    limit: Limit,
}

impl Endpoint {
    fn shown(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path()
    }
}

impl Webhooks {
    pub fn register(&'static self, table: &mut Table) {
        table.operation("webhook.log", Access::Admin, move |_, list| self.list(list));
    }

    /// A line that is lost is no reason to send a message again.
    pub(super) async fn log(&'static self, attempt: Attempt) {
        let write = move |(), attempts: Vec<Attempt>| async move {
            let first_id = rand::random::<u32>() as usize;
            let texts = attempts.iter().enumerate().map(|(index, attempt)| {
                let cause = attempt.cause.iter().flat_map(|cause| cause.chars()).take(MAX_CAUSE_CHARS);
                (format!("{:012}", first_id + index), String::from_iter(cause))
            });
            let texts = Vec::from_iter(texts);
            let columns = ["created_at_ms", "id", "endpoint", "seq", "kind", "attempt", "status", "cause"];
            let mut transaction = self.ledger.begin().await?;
            let rows = attempts.iter().zip(&texts);
            let rows = rows.map(|(one, (id, cause))| {
                (one.at_ms, &**id, &*one.endpoint, one.seq, &*one.kind, one.attempt, one.status, &**cause)
            });
            transaction.insert_many("deliveries", &columns, rows).await?;
            Ok(vec![transaction.commit().await?; attempts.len()])
        };
        self.attempts.submit((), attempt, write).await.ok();
    }

    async fn list(&self, List { endpoint, after, limit }: List) -> Result<Page<Attempt, Cursor>> {
        let id_of = |name: &str| {
            self.endpoints
                .iter()
                .find(|known| known.shown() == name)
                .map_or(name.into(), |known| known.id.clone())
        };
        let params = params![endpoint.as_deref().map(id_of).unwrap_or_default()]
            .newest_first(after.as_ref(), limit)?;
        let sql = format!(
            "SELECT created_at_ms, id, endpoint, seq, kind, attempt, status, cause FROM deliveries \
             WHERE ? IN ('', endpoint) AND {NEWEST_FIRST}"
        );
        let read = |(at_ms, id, endpoint, seq, kind, attempt, status, cause): (
            i64,
            String,
            String,
            _,
            _,
            _,
            _,
            String,
        )| {
            let endpoint =
                self.endpoints.iter().find(|known| known.id == endpoint).map_or(endpoint, Endpoint::shown);
            (
                Cursor::at(at_ms, &id),
                Attempt {
                    endpoint,
                    seq,
                    kind,
                    attempt,
                    at_ms,
                    status,
                    cause: (!cause.is_empty()).then_some(cause),
                },
            )
        };
        Ok(Page::of(
            self.ledger.read().await?.all(&sql, params).await?.into_iter().map(read).collect(),
            limit,
        ))
    }

    pub(super) async fn trim_log_forever(&self) {
        loop {
            sleep(TRIM_INTERVAL).await;
            if let Ok(mut session) = self.ledger.write().await {
                session
                    .execute(
                        "DELETE FROM deliveries WHERE created_at_ms < ?",
                        params![clock::now_ms() - KEPT_MS],
                    )
                    .await
                    .ok();
            }
        }
    }
}
