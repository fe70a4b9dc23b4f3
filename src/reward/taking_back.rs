//! Voiding a reward, reversing a redemption, and flagging what can no longer be taken back.
//! Every function here needs the books' lock, which keeps it apart from a redemption.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Rewards,
    record::{Reward, Status},
};
use crate::{
    books::{Account, Books, Why, in_turn},
    clock,
    digest::derived_id,
    edge::{Access, Caller, Table},
    ledger::{NEWEST_FIRST, Session, from_word, params},
    protocol::{Code, Cursor, Key, Page, Paging, Result, StoreId, Text},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Void {
    reward: Text<1, 32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reverse {
    reward: Text<1, 32>,
    key: Key,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TakenBack {
    /// There is no such reward.
    Nothing,
    Voided,
    /// It was used, and has been flagged for staff.
    Flagged,
}

/// Voids a reward if it is unused, and flags it otherwise. Safe to repeat.
pub async fn take_back(transaction: &mut Session, id: &str) -> anyhow::Result<TakenBack> {
    let Some(reward) = Reward::read(transaction, id).await? else { return Ok(TakenBack::Nothing) };
    if reward.status == Status::Void {
        return Ok(TakenBack::Voided);
    }
    if reward.flagged {
        return Ok(TakenBack::Flagged);
    }
    if reward.status != Status::Redeemed || take_points_back(transaction, &reward).await? {
        reward.change(transaction, Status::Void, "", "voided").await?;
        return Ok(TakenBack::Voided);
    }
    transaction
        .execute("INSERT INTO reward_flags (id, created_at_ms) VALUES (?, ?)", params![id, clock::now_ms()])
        .await?;
    reward
        .change(
            transaction,
            Status::Redeemed,
            reward.redemption.as_ref().map_or("", |used| &used.id),
            "flagged",
        )
        .await?;
    Ok(TakenBack::Flagged)
}

/// False unless the reward is points that its user still has.
async fn take_points_back(transaction: &mut Session, reward: &Reward) -> anyhow::Result<bool> {
    let (Some(points), account) = (reward.terms.offer.points, Account::Points(&reward.user)) else {
        return Ok(false);
    };
    if account.balance(transaction).await? < points.0 {
        return Ok(false);
    }
    let mut books = Books::open(transaction).await?;
    books.post(
        Why::PointsTakenBack,
        &reward.id,
        clock::now_ms(),
        [(account, Account::PointsIssued, points.0)],
    );
    books.close(transaction).await.map(|()| true)
}

/// Reverses the redemptions made on an order. Returns how many it ever had.
pub async fn reverse_order(transaction: &mut Session, order: &str) -> anyhow::Result<usize> {
    let sql = "SELECT reward, reversal FROM redemptions WHERE order_id = ?";
    let redemptions: Vec<(String, String)> = transaction.all(sql, params![order]).await?;
    for (id, _) in redemptions.iter().filter(|(_, reversal)| reversal.is_empty()) {
        let reward = Reward::read(transaction, id).await?.ok_or(sqlx::Error::RowNotFound)?;
        reverse(transaction, &reward, "order_refunded").await?;
    }
    Ok(redemptions.len())
}

/// A flagged reward was no longer earned, so it does not come back.
async fn reverse(transaction: &mut Session, reward: &Reward, reversal: &str) -> anyhow::Result<Reward> {
    let sql = "UPDATE redemptions SET reversal = ?, reversed_at_ms = ? WHERE reward = ? AND reversal = ''";
    transaction.execute(sql, params![reversal, clock::now_ms(), &reward.id]).await?;
    transaction.execute("DELETE FROM reward_flags WHERE id = ?", params![&reward.id]).await?;
    reward
        .change(transaction, if reward.flagged { Status::Void } else { Status::Available }, "", "reversed")
        .await
}

async fn existing(session: &mut Session, id: &str) -> Result<Reward> {
    Reward::read(session, id).await?.ok_or(Code::NotFound.because("there is no such reward"))
}

async fn void(transaction: &mut Session, Void { reward: id }: Void) -> Result<Reward> {
    if take_back(transaction, &id).await? == TakenBack::Flagged {
        return Err(Code::AlreadyRedeemed.because("this reward has been used; reverse that first"));
    }
    existing(transaction, &id).await
}

async fn reverse_by(
    transaction: &mut Session,
    caller: Caller,
    Reverse { reward: id, key }: Reverse,
) -> Result<Reward> {
    let (reward, reversal) = (existing(transaction, &id).await?, derived_id(&(&caller.user, key)));
    let sql = "SELECT id FROM redemptions WHERE reward = ? AND reversal = ?";
    if transaction.optional::<(String,)>(sql, params![&*id, &reversal]).await?.is_some() {
        return Ok(reward);
    }
    let redemption =
        reward.redemption.as_ref().ok_or(Code::Conflict.because("this reward is not redeemed"))?;
    let store: Option<StoreId> = redemption.store.as_deref().map(from_word).transpose()?;
    caller.check_owns(store.as_ref().map(std::slice::from_ref))?;
    Ok(reverse(transaction, &reward, &reversal).await?)
}

impl Rewards {
    pub(super) fn register_taking_back(&'static self, table: &mut Table) {
        table.operation("reward.void", Access::Admin, move |_, request| {
            in_turn(self.ledger, |transaction| Box::pin(void(transaction, request)))
        });
        table.operation("reward.reverse", Access::Staff, move |caller: Caller, request| async move {
            let by = caller.clone();
            let mut reward =
                in_turn(self.ledger, |transaction| Box::pin(reverse_by(transaction, by, request))).await?;
            reward.hide_code_from(&caller);
            Ok(reward)
        });
        table.operation("reward.flagged", Access::Staff, move |caller, paging| self.flagged(caller, paging));
    }

    /// A page may be short for staff, who see only their own stores' rewards.
    async fn flagged(
        &self,
        caller: Caller,
        Paging { after, limit }: Paging<Cursor>,
    ) -> Result<Page<Reward, Cursor>> {
        let mut session = self.ledger.read().await?;
        let sql = format!("SELECT created_at_ms, id FROM reward_flags WHERE {NEWEST_FIRST}");
        let flags: Vec<(i64, String)> =
            session.all(&sql, params![].newest_first(after.as_ref(), limit)?).await?;
        let Page { items: ids, next } =
            Page::of(flags.into_iter().map(|(at_ms, id)| (Cursor::at(at_ms, &id), id)).collect(), limit);
        let mut items = Vec::new();
        for id in ids {
            let mut reward = existing(&mut session, &id).await?;
            reward.hide_code_from(&caller);
            if caller.check_reaches(reward.terms.offer.stores.as_deref()).is_ok() {
                items.push(reward);
            }
        }
        Ok(Page { items, next })
    }
}
