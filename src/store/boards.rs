//! Gives boards their read-only tokens, and takes them back.

use std::{collections::BTreeSet, sync::OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    clock,
    digest::fingerprint,
    edge::{Access, Caller, Edge, Identity, Role, Secret, Table},
    events::{self, Event, Events},
    ledger::{Ledger, Params, Session, from_word, params, question_marks},
    protocol::{Code, Error, Key, Nothing, Page, Paging, Result, StoreId, Text, UserId},
};

/// A board is paired once, and stays paired until it is revoked.
const TOKEN_LIFETIME_S: i64 = 20 * 365 * 86_400;

pub struct Boards {
    ledger: &'static Ledger,
    secret: Secret,
    edge: OnceLock<&'static Edge>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pair {
    stores: Vec<StoreId>,
    name: Text<1, 128>,
    key: Key,
}

#[derive(Serialize, JsonSchema)]
struct Paired {
    board: UserId,
    token: String,
}

#[derive(Serialize, JsonSchema)]
struct Board {
    board: UserId,
    name: String,
    stores: Vec<StoreId>,
    paired_at_ms: i64,
    revoked: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Revoke {
    /// The `sub` of its token.
    board: UserId,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Revoked {
    BoardRevoked { board: UserId, at_ms: i64 },
}

impl Boards {
    pub fn new(ledger: &'static Ledger, secret: Secret) -> Self {
        Self { ledger, secret, edge: OnceLock::new() }
    }

    pub fn register(&'static self, table: &mut Table) {
        table.operation("board.pair", Access::Staff, move |caller, pair| self.pair(caller, pair));
        table.operation("board.list", Access::Staff, move |caller, list| self.list(caller, list));
        table.operation("board.revoke", Access::Staff, move |caller, revoke| self.revoke(caller, revoke));
    }

    /// Files the boards that an earlier version paired under their stores.
    pub async fn file_by_store(&self) -> anyhow::Result<()> {
        let unfiled = "stores <> '[]' AND id NOT IN (SELECT board FROM board_stores)";
        if self.read(unfiled, params![]).await?.is_empty() {
            return Ok(());
        }
        let mut transaction = events::begin(self.ledger).await?;
        for board in Board::all(&mut transaction, unfiled, params![]).await? {
            board.file_by_store(&mut transaction).await?;
        }
        transaction.commit().await
    }

    /// Keeps the edge told of every revocation, past and future.
    pub async fn guard(&self, edge: &'static Edge, events: &Events) -> anyhow::Result<()> {
        self.edge.get_or_init(|| edge);
        events.on(|Revoked::BoardRevoked { board, .. }| edge.revoke_board(board));
        self.read("revoked = 1", params![])
            .await?
            .into_iter()
            .for_each(|board| edge.revoke_board(board.board));
        Ok(())
    }

    async fn pair(&self, caller: Caller, Pair { stores, name, key }: Pair) -> Result<Paired> {
        if stores.is_empty() {
            return Err(Error::bad_request("stores: name at least one"));
        }
        caller.check_owns(Some(&stores))?;
        let id = format!("board-{}", fingerprint(&(&caller.user, key)));
        let board = self.enter(from_word(&id)?, &name, &stores).await?;
        if board.name != *name || board.stores != stores {
            return Err(Code::Conflict.because("key: it was used for another board"));
        }
        let expires_at_s = (board.paired_at_ms / 1000 + TOKEN_LIFETIME_S).into();
        let identity = Identity { stores, ..Identity::new(board.board.clone(), Role::Board, expires_at_s) };
        Ok(Paired { board: board.board, token: self.secret.sign(&identity)? })
    }

    async fn revoke(&self, caller: Caller, Revoke { board }: Revoke) -> Result<Nothing> {
        if caller.is_scoped() {
            let paired = self.read("id = ?", params![&*board]).await?.pop();
            caller.check_owns(
                paired.as_ref().map(|paired| &*paired.stores).filter(|stores| !stores.is_empty()),
            )?;
        }
        self.enter(board.clone(), "", &[]).await?;
        let mut transaction = self.ledger.begin().await?;
        if transaction
            .execute("UPDATE boards SET revoked = 1 WHERE id = ? AND revoked = 0", params![&*board])
            .await?
            == 1
        {
            let revoked = Revoked::BoardRevoked { board: board.clone(), at_ms: clock::now_ms() };
            events::record(&mut transaction, &[Event::general(&revoked)?]).await?;
        }
        transaction.commit().await?;
        self.edge.get().inspect(|edge| edge.revoke_board(board));
        Ok(Nothing {})
    }

    async fn list(
        &self,
        caller: Caller,
        Paging { after, limit }: Paging<UserId>,
    ) -> Result<Page<Board, UserId>> {
        let mut params = params![after.as_deref().unwrap_or("")];
        let filter = if caller.is_scoped() {
            caller.stores.iter().map(|store| &**store).chain([""]).for_each(|store| params.push(store));
            format!(
                "id IN (SELECT board FROM (SELECT DISTINCT board FROM board_stores WHERE board > ? AND store IN ({}) \
                 ORDER BY board LIMIT ?) page) ORDER BY id",
                question_marks(caller.stores.len() + 1)
            )
        } else {
            "id > ? ORDER BY id LIMIT ?".into()
        };
        params.push(limit.to_fetch() as i64);
        let boards = self.read(&filter, params).await?;
        Ok(Page::of(boards.into_iter().map(|board| (board.board.clone(), board)).collect(), limit))
    }

    /// The board's row, which is made unless it is there.
    async fn enter(&self, id: UserId, name: &str, stores: &[StoreId]) -> anyhow::Result<Board> {
        let mut transaction = events::begin(self.ledger).await?;
        if let Some(known) = Board::all(&mut transaction, "id = ?", params![&*id]).await?.pop() {
            return Ok(known);
        }
        let board = Board {
            board: id,
            name: name.into(),
            stores: stores.into(),
            paired_at_ms: clock::now_ms(),
            revoked: false,
        };
        let sql = "INSERT INTO boards (id, name, stores, paired_at_ms, revoked) VALUES (?, ?, ?, ?, 0)";
        transaction
            .execute(sql, params![&*board.board, name, serde_json::to_string(stores)?, board.paired_at_ms])
            .await?;
        board.file_by_store(&mut transaction).await?;
        transaction.commit().await.map(|()| board)
    }

    async fn read(&self, filter: &str, params: Params) -> anyhow::Result<Vec<Board>> {
        Board::all(&mut self.ledger.read().await?, filter, params).await
    }
}

impl Board {
    async fn all(session: &mut Session, filter: &str, params: Params) -> anyhow::Result<Vec<Self>> {
        let sql = format!("SELECT id, name, stores, paired_at_ms, revoked FROM boards WHERE {filter}");
        let read = |(id, name, stores, paired_at_ms, revoked): (String, String, String, i64, i64)| {
            Ok(Self {
                board: from_word(&id)?,
                name,
                stores: serde_json::from_str(&stores)?,
                paired_at_ms,
                revoked: revoked != 0,
            })
        };
        session.all(&sql, params).await?.into_iter().map(read).collect()
    }

    async fn file_by_store(&self, transaction: &mut Session) -> anyhow::Result<()> {
        let rows = BTreeSet::from_iter(self.stores.iter().map(|store| (&**store, &*self.board)));
        transaction.insert_many("board_stores", &["store", "board"], rows.into_iter()).await
    }
}
