//! Issues one reward to a list of users. The list is stored whole, and a job issues it a chunk
//! at a time, so that other work goes on in between.

mod recipients;

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    campaign::Offer,
    clock,
    digest::{derived_id, fingerprint},
    edge::{Access, Caller, Table},
    events,
    jobs::{self, Jobs, Step},
    ledger::{Ledger, NEWEST_FIRST, Params, Session, params},
    protocol::{Code, Cursor, Error, Key, Page, Paging, Result, Text, UserId},
    reward::{Cause, Grant, Issuer},
};
use recipients::{Problem, Recipients, Source};

const LANE: &str = "batch_issue";
const CHUNK_USERS: usize = 500;
const SAMPLE_USERS: usize = 10;
const PROBLEMS_IN_A_REFUSAL: usize = 5;

pub struct Batches {
    pub ledger: &'static Ledger,
}

/// The preview takes the same fields as the issue, and needs only the list.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Request {
    key: Option<Key>,
    title: Option<Text<1, 128>>,
    reward: Option<Offer>,
    /// Pasted text.
    text: Option<String>,
    /// A CSV or xlsx file, in base64.
    file: Option<String>,
    /// The header or the letter of the column that holds the users.
    column: Option<Text<1, 128>>,
}

#[derive(Serialize, JsonSchema)]
struct Preview {
    count: usize,
    duplicates: usize,
    column: Option<String>,
    sample: Vec<UserId>,
    problems: Vec<Problem>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Issuing,
    Done,
}

#[derive(Serialize, JsonSchema)]
struct Batch {
    batch: String,
    title: String,
    reward: Offer,
    count: i64,
    issued: i64,
    status: Status,
    created_at_ms: i64,
    #[serde(skip)]
    fingerprint: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    batch: Text<1, 32>,
}

impl Request {
    async fn recipients(&mut self) -> Result<Recipients> {
        let (text, file, column) = (self.text.take(), self.file.take(), self.column.take());
        let read = move || match (text, file) {
            (Some(text), None) => recipients::read(Source::Text(&text), column.as_deref()),
            (None, Some(file)) => {
                let bytes = BASE64
                    .decode(file.replace(['\r', '\n'], ""))
                    .map_err(|_| Error::bad_request("file: not base64"))?;
                recipients::read(Source::File(&bytes), column.as_deref())
            }
            _ => Err(Error::bad_request("give either `text` or `file`")),
        };
        tokio::task::spawn_blocking(read).await.map_err(|_| Error::bad_request("file: it cannot be read"))?
    }
}

impl Batch {
    async fn all(session: &mut Session, filter: &str, params: Params) -> anyhow::Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, title, offer, user_count, issued, created_at_ms, fingerprint FROM batches WHERE {filter}"
        );
        let read =
            |(batch, title, offer, count, issued, created_at_ms, fingerprint): (_, _, String, _, _, _, _)| {
                let status = if issued == count { Status::Done } else { Status::Issuing };
                Ok(Self {
                    batch,
                    title,
                    reward: serde_json::from_str(&offer)?,
                    count,
                    issued,
                    status,
                    created_at_ms,
                    fingerprint,
                })
            };
        session.all(&sql, params).await?.into_iter().map(read).collect()
    }

    async fn read(session: &mut Session, id: &str) -> Result<Self> {
        Self::all(session, "id = ?", params![id])
            .await?
            .pop()
            .ok_or(Code::NotFound.because("there is no such batch"))
    }
}

impl Batches {
    pub fn register(&'static self, table: &mut Table) {
        table.operation("batch.preview", Access::Admin, |_, mut request: Request| async move {
            let Recipients { mut users, duplicates, column, problems } = request.recipients().await?;
            let count = users.len();
            users.truncate(SAMPLE_USERS);
            Ok(Preview { count, duplicates, column, sample: users, problems })
        });
        table.operation("batch.issue", Access::Admin, move |caller, request| self.issue(caller, request));
        ["batch.preview", "batch.issue"].into_iter().for_each(|name| table.make_heavy(name));
        table.operation("batch.get", Access::Admin, move |_, Named { batch }| async move {
            Batch::read(&mut self.ledger.read().await?, &batch).await
        });
        table.operation("batch.list", Access::Admin, move |_, Paging { after, limit }| async move {
            let params = params![].newest_first(after.as_ref(), limit)?;
            let batches = Batch::all(&mut self.ledger.read().await?, NEWEST_FIRST, params).await?.into_iter();
            Ok(Page::of(
                batches.map(|batch| (Cursor::at(batch.created_at_ms, &batch.batch), batch)).collect(),
                limit,
            ))
        });
    }

    pub fn start(&'static self, jobs: &Jobs) {
        jobs.serve(LANE, 1, move |id, _| self.issue_chunk(id));
    }

    async fn issue(&self, caller: Caller, mut request: Request) -> Result<Batch> {
        let missing = |field| Error::bad_request(format!("missing field `{field}`"));
        let key = request.key.take().ok_or_else(|| missing("key"))?;
        let title = request.title.take().ok_or_else(|| missing("title"))?;
        let offer = request.reward.take().ok_or_else(|| missing("reward"))?;
        offer.check("reward")?;
        let Recipients { users, problems, .. } = request.recipients().await?;
        if !problems.is_empty() {
            let named = problems
                .iter()
                .take(PROBLEMS_IN_A_REFUSAL)
                .map(|one| format!("row {} `{}` {}", one.row, one.text, one.problem));
            return Err(Error::bad_request(format!(
                "nothing was issued: {}",
                Vec::from_iter(named).join("; ")
            )));
        }
        let (id, content) = (derived_id(&(&caller.user, key)), fingerprint(&(&title, &offer, &users)));
        if Batch::all(&mut self.ledger.read().await?, "id = ?", params![&id]).await?.is_empty() {
            offer.check_expiry("reward", None)?;
        }
        let batch = self.store(&id, &content, &title, &offer, &users).await?;
        if batch.fingerprint != content {
            return Err(Code::Conflict.because("key: it was used for a different batch"));
        }
        Ok(batch)
    }

    /// Returns the batch with this id, which is made unless it is there.
    async fn store(
        &self,
        id: &str,
        content: &str,
        title: &str,
        offer: &Offer,
        users: &[UserId],
    ) -> anyhow::Result<Batch> {
        let chunks = users.chunks(CHUNK_USERS).map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        let mut transaction = events::begin(self.ledger).await?;
        if Batch::all(&mut transaction, "id = ?", params![id]).await?.is_empty() {
            let sql = "INSERT INTO batches (id, fingerprint, title, offer, created_at_ms, user_count, issued) VALUES (?, ?, ?, ?, ?, ?, 0)";
            let params = params![
                id,
                content,
                title,
                serde_json::to_string(offer)?,
                clock::now_ms(),
                users.len() as i64
            ];
            transaction.execute(sql, params).await?;
            let rows = chunks.iter().enumerate().map(|(number, users)| (id, number as i64, &**users));
            transaction.insert_many("batch_chunks", &["batch", "number", "users"], rows).await?;
            jobs::add(&mut transaction, LANE, &[(id, clock::now_ms())]).await?;
        }
        let batch = Batch::read(&mut transaction, id).await?;
        transaction.commit().await.map(|()| batch)
    }

    async fn issue_chunk(&self, id: String) -> anyhow::Result<Step> {
        let mut transaction = events::begin(self.ledger).await?;
        let sql = "SELECT number, users FROM batch_chunks WHERE batch = ? ORDER BY number LIMIT 1";
        let Some::<(i64, String)>((number, users)) = transaction.optional(sql, params![&id]).await? else {
            return Ok(Step::Done);
        };
        let (batch, users) =
            (Batch::read(&mut transaction, &id).await?, serde_json::from_str::<Vec<String>>(&users)?);

        let (grant, mut issuer, now_ms) =
            (Grant::new(&batch.reward, &batch.title)?, Issuer::default(), clock::now_ms());
        let events = (batch.issued..)
            .zip(&users)
            .map(|(position, user)| issuer.add(&grant, Cause::Batch { batch: &id, position }, user, now_ms));
        let events = events.collect::<anyhow::Result<Vec<_>>>()?;
        issuer.write(&mut transaction).await?;
        transaction
            .execute("DELETE FROM batch_chunks WHERE batch = ? AND number = ?", params![&id, number])
            .await?;
        transaction
            .execute("UPDATE batches SET issued = issued + ? WHERE id = ?", params![users.len() as i64, &id])
            .await?;
        events::record(&mut transaction, &events).await?;
        transaction.commit().await?;
        Ok(Step::Again(Duration::ZERO))
    }
}
