//! Points: kept in the books like money, so that they too can never go negative.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rewards;
use crate::{
    books::{Account, Books, Line, Why, in_turn},
    clock,
    digest::{derived_id, fingerprint},
    edge::{Access, Caller, Table},
    ledger::{Session, params},
    protocol::{Code, Key, Nothing, Page, Paging, Result, Text, Within},
};

#[derive(Serialize, JsonSchema)]
struct Balance {
    points: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spend {
    key: Key,
    points: Within<1, 1_000_000_000_000>,
    /// What they were spent on.
    reference: Option<Text<0, 128>>,
}

#[derive(Serialize, JsonSchema)]
struct StatementLine {
    kind: Why,
    points: i64,
    /// The reward, the campaign that was boosted in, or what the spender named.
    reference: String,
    at_ms: i64,
}

/// Each gift is a user, their points, a reference and a time.
pub async fn give_points(transaction: &mut Session, gifts: &[(&str, i64, &str, i64)]) -> anyhow::Result<()> {
    if gifts.is_empty() {
        return Ok(());
    }
    let mut books = Books::open(transaction).await?;
    for &(user, points, reference, at_ms) in gifts {
        books.post(
            Why::PointsEarned,
            reference,
            at_ms,
            [(Account::PointsIssued, Account::Points(user), points)],
        );
    }
    books.close(transaction).await
}

impl Rewards {
    pub(super) fn register_points(&'static self, table: &mut Table) {
        table.operation("points.get", Access::Shopper, move |caller: Caller, Nothing {}| async move {
            Ok(Balance {
                points: Account::Points(&caller.user).balance(&mut self.ledger.read().await?).await?,
            })
        });
        table.operation("points.statement", Access::Shopper, move |caller, paging| {
            self.points_statement(caller, paging)
        });
        table.operation("points.spend", Access::Shopper, move |caller, request| {
            in_turn(self.ledger, |transaction| Box::pin(spend(transaction, caller, request)))
        });
    }

    async fn points_statement(
        &self,
        caller: Caller,
        Paging { after, limit }: Paging<i64>,
    ) -> Result<Page<StatementLine, i64>> {
        let page = Account::Points(&caller.user)
            .statement(&mut self.ledger.read().await?, None, after, limit)
            .await?;
        let line = |Line { kind, amount, reference, at_ms }| StatementLine {
            kind,
            points: amount,
            reference,
            at_ms,
        };
        Ok(Page { items: page.items.into_iter().map(line).collect(), next: page.next })
    }
}

async fn spend(transaction: &mut Session, caller: Caller, spend: Spend) -> Result<Balance> {
    let (id, account) = (derived_id(&(&caller.user, &spend.key)), Account::Points(&caller.user));
    let mut books = Books::open(transaction).await?;
    let sql = "SELECT fingerprint, points_left FROM point_spends WHERE id = ?";
    match transaction.optional::<(String, i64)>(sql, params![&id]).await? {
        Some((first, points)) if first == fingerprint(&spend) => return Ok(Balance { points }),
        Some(_) => return Err(Code::Conflict.because("key: it was used for another spending")),
        None => {}
    }
    let balance = account.balance(transaction).await?;
    let points = balance - spend.points.0;
    if points < 0 {
        return Err(Code::InsufficientFunds.because(format!("the balance is {balance} points")));
    }
    let reference = spend.reference.as_deref().unwrap_or("");
    books.post(
        Why::PointsSpent,
        reference,
        clock::now_ms(),
        [(account, Account::PointsSpent, spend.points.0)],
    );
    books.close(transaction).await?;
    let sql = "INSERT INTO point_spends (id, fingerprint, points_left) VALUES (?, ?, ?)";
    transaction.execute(sql, params![id, fingerprint(&spend), points]).await?;
    Ok(Balance { points })
}
