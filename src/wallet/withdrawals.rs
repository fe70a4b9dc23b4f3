//! Withdrawals from the built-in wallet.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Wallets;
use crate::{
    books::{Account, Books, in_turn},
    clock::{self, DAY_MS},
    edge::Caller,
    ledger::{NEWEST_FIRST, Session, params},
    payment::{self, NewTransfer, Transfer, TransferKind, TransferStatus},
    protocol::{Code, Cursor, Error, Fen, Key, Page, Paging, Result, Text},
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdraw {
    key: Key,
    amount_fen: Fen,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    withdrawal: Text<1, 128>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Withdrawal {
    withdrawal: String,
    status: TransferStatus,
    amount_fen: i64,
    created_at_ms: i64,
    /// What the client hands to the cashier, for the user to confirm.
    params: Option<Value>,
}

impl From<Transfer> for Withdrawal {
    fn from(Transfer { id, status, amount_fen, created_at_ms, params, .. }: Transfer) -> Self {
        let params = params.filter(|params| !params.is_null());
        Self { withdrawal: id, status, amount_fen, created_at_ms, params }
    }
}

impl Wallets {
    pub(super) async fn withdraw(
        &'static self,
        caller: Caller,
        Withdraw { key, amount_fen }: Withdraw,
    ) -> Result<Withdrawal> {
        self.payments.check_cashier().await?;
        self.payments.check_payer(&caller)?;
        if self.payments.is_money_held().await? {
            return Err(Code::Unavailable
                .because("withdrawals wait until the merchant has checked the books")
                .retry_after(60));
        }
        let id = self.ids.id(&("withdrawal", &caller.user, key));
        let (by, new_id) = (caller.clone(), id.clone());
        let first = in_turn(self.ledger, move |transaction| {
            Box::pin(self.start_withdrawal(transaction, by, new_id, amount_fen.0))
        });
        if let Some(first) = first.await? {
            return Ok(first.into());
        }
        self.payments.send_now(&id).await;
        self.own_withdrawal(&caller.user, &id).await
    }

    /// For a repeat, returns the first.
    async fn start_withdrawal(
        &self,
        transaction: &mut Session,
        caller: Caller,
        id: String,
        amount_fen: i64,
    ) -> Result<Option<Transfer>> {
        match Transfer::among(transaction, &[&id]).await?.pop() {
            Some(first) if first.amount_fen == amount_fen => return Ok(Some(first)),
            Some(_) => return Err(Code::Conflict.because("key: it was used with another amount")),
            None => self.check_withdrawal(transaction, &caller.user, amount_fen).await?,
        }
        let new =
            NewTransfer::withdrawal(&id, &caller.user, caller.payer.as_deref().unwrap_or(""), amount_fen);
        let mut books = Books::open(transaction).await?;
        payment::start(transaction, &mut books, vec![new]).await?;
        Ok(books.close(transaction).await.map(|()| None)?)
    }

    async fn check_withdrawal(&self, transaction: &mut Session, user: &str, amount_fen: i64) -> Result<()> {
        let (min_fen, max_fen) =
            (self.settings.withdraw_min_fen.max(1).into(), self.settings.withdraw_max_fen.into());
        if amount_fen < min_fen {
            return Err(Error::bad_request(format!("amount_fen: a withdrawal is at least {min_fen} fen")));
        }
        if amount_fen > max_fen {
            return Err(Error::bad_request(format!("amount_fen: a withdrawal is at most {max_fen} fen")));
        }
        let balance_fen = Account::Wallet(user).balance(transaction).await?;
        if amount_fen > balance_fen {
            return Err(Code::InsufficientFunds.because(format!("the balance is {balance_fen} fen")));
        }
        let recent = "SELECT CAST(COALESCE(SUM(amount_fen), 0) AS BIGINT) FROM transfers \
                      WHERE kind = 'withdrawal' AND created_at_ms > ? AND status <> 'failed'";
        let since_ms = clock::now_ms() - DAY_MS;
        if let Some(limits) = self.payments.payout_limits()
            && transaction.one::<(i64,)>(recent, params![since_ms]).await?.0 + amount_fen > limits.daily_fen
        {
            return Err(Code::LimitReached.because("the merchant has paid out all that it may in 24 hours"));
        }
        let (recent_fen,): (i64,) =
            transaction.one(&format!("{recent} AND reference = ?"), params![since_ms, user]).await?;
        let daily_fen = i64::from(self.settings.withdraw_daily_fen);
        if recent_fen + amount_fen > daily_fen {
            return Err(Code::LimitReached.because(format!("one may withdraw {daily_fen} fen in 24 hours")));
        }
        Ok(())
    }

    pub(super) async fn withdrawal(
        &'static self,
        caller: Caller,
        Named { withdrawal }: Named,
    ) -> Result<Withdrawal> {
        self.own_withdrawal(&caller.user, &withdrawal).await
    }

    async fn own_withdrawal(&self, user: &str, id: &str) -> Result<Withdrawal> {
        let found = Transfer::among(&mut self.ledger.read().await?, &[id]).await?.pop();
        let own = found.filter(|transfer| transfer.kind == TransferKind::Withdrawal && transfer.user == user);
        own.map(Into::into).ok_or(Code::NotFound.because("you have no such withdrawal"))
    }

    pub(super) async fn withdrawals(
        &'static self,
        caller: Caller,
        Paging { after, limit }: Paging<Cursor>,
    ) -> Result<Page<Withdrawal, Cursor>> {
        let filter = format!("kind = 'withdrawal' AND reference = ? AND {NEWEST_FIRST}");
        let params = params![&*caller.user].newest_first(after.as_ref(), limit)?;
        let found = Transfer::all(&mut self.ledger.read().await?, &filter, params).await?.into_iter();
        Ok(Page::of(
            found
                .map(|transfer| (Cursor::at(transfer.created_at_ms, &transfer.id), transfer.into()))
                .collect(),
            limit,
        ))
    }
}
