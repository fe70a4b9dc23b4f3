//! At the counter: looking a code up, and redeeming it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Rewards, code,
    record::{Reward, Status},
};
use crate::{
    books::in_turn,
    clock,
    digest::{derived_id, fingerprint},
    edge::{Access, Caller, Table},
    ledger::{Session, params},
    protocol::{Code, Error, Fen, Key, Result, StoreId, Text},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Find {
    code: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Order {
    id: Text<1, 128>,
    amount_fen: Fen,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Redeem {
    code: String,
    key: Key,
    /// The staff's store, if they have just one.
    store: Option<StoreId>,
    order: Option<Order>,
}

async fn by_code(session: &mut Session, typed: &str) -> Result<Reward> {
    let found = Reward::all(session, "code = ?", params![code::from_typed(typed)]).await?.pop();
    found.ok_or(Code::NotFound.because("no reward has this code"))
}

fn wrong_store() -> Error {
    Code::WrongStore.because("this reward is not valid in this store")
}

fn check_redeemable(reward: &Reward, store: Option<&StoreId>, order: Option<&Order>) -> Result<()> {
    let offer = &reward.terms.offer;
    match (reward.status, &offer.stores, store) {
        (Status::Redeemed, ..) => Err(Code::AlreadyRedeemed.because("this reward has been used")),
        (Status::Expired, ..) => Err(Code::Expired.because("this reward has expired")),
        (Status::Void, ..) => Err(Code::Expired.because("this reward is void")),
        (_, Some(_), None) => {
            Err(Error::bad_request("store: name the store, since this reward is not valid in all"))
        }
        (_, Some(stores), Some(store)) if !stores.contains(store) => Err(wrong_store()),
        _ => {
            match offer.min_spend_fen.filter(|least| order.map_or(0, |order| order.amount_fen.0) < least.0) {
                Some(least) => Err(Code::NotEligible
                    .because(format!("this reward needs an `order` of at least {} fen", least.0))),
                None => Ok(()),
            }
        }
    }
}

impl Rewards {
    pub(super) fn register_redeeming(&'static self, table: &mut Table) {
        table.operation("reward.find", Access::Staff, move |caller: Caller, Find { code }| async move {
            let reward = by_code(&mut self.ledger.read().await?, &code).await?;
            caller
                .check_reaches(reward.terms.offer.stores.as_deref())
                .map_err(|_| wrong_store())
                .map(|()| reward)
        });
        table.operation("reward.redeem", Access::Staff, move |caller, request| {
            in_turn(self.ledger, |transaction| Box::pin(redeem(transaction, caller, request)))
        });
    }
}

async fn redeem(
    transaction: &mut Session,
    caller: Caller,
    Redeem { code, key, store, order }: Redeem,
) -> Result<Reward> {
    let only_store = if let [only] = &caller.stores[..] { Some(only.clone()) } else { None };
    let store = store.or(only_store);
    caller.check_reaches(store.as_ref().map(std::slice::from_ref))?;

    let reward = by_code(transaction, &code).await?;
    let (id, fields) = (derived_id(&(&caller.user, key)), fingerprint(&(&reward.id, &store, &order)));
    match transaction
        .optional::<(String,)>("SELECT fingerprint FROM redemptions WHERE id = ?", params![&id])
        .await?
    {
        Some((first,)) if first == fields => return Ok(reward),
        Some(_) => return Err(Code::Conflict.because("key: it was used for another redemption")),
        None => check_redeemable(&reward, store.as_ref(), order.as_ref())?,
    }

    let (order_id, order_fen) = order.as_ref().map_or(("", 0), |order| (&*order.id, order.amount_fen.0));
    if !crate::order::refunded_among(transaction, &[order_id]).await?.is_empty() {
        return Err(Code::NotEligible.because("order: it has been refunded"));
    }
    let (store, discount_fen) = (store.as_deref().unwrap_or(""), reward.terms.offer.discount_fen(order_fen));
    let sql = "INSERT INTO redemptions (id, reward, fingerprint, staff, store, order_id, order_fen, discount_fen, at_ms) \
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let params = params![
        &id,
        &reward.id,
        fields,
        &*caller.user,
        store,
        order_id,
        order_fen,
        discount_fen,
        clock::now_ms()
    ];
    transaction.execute(sql, params).await?;
    Ok(reward.change(transaction, Status::Redeemed, &id, "redeemed").await?)
}
