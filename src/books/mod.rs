//! Double-entry books, in integer fen or points. Entries are only ever added.

mod turns;

use std::{collections::BTreeMap, fmt};

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use turns::{execute_in_turn, in_turn};

use crate::{
    events,
    ledger::{Contradiction, Session, from_word, params, word},
    protocol::{Limit, Page},
};

#[derive(Clone, Copy)]
pub enum Account<'a> {
    /// Where all money comes from, so its balance is minus all that was received.
    Received,
    /// What a payment brought that is still held for its packet or seat.
    Payment(&'a str),
    Wallet(&'a str),
    Refunding,
    Refunded,
    Withdrawing,
    PaidOut,
    Sales,
    /// Where all points come from.
    PointsIssued,
    Points(&'a str),
    PointsSpent,
}

impl fmt::Display for Account<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, owner) = match *self {
            Self::Received => ("received", ""),
            Self::Payment(id) => ("payment:", id),
            Self::Wallet(user) => ("user:", user),
            Self::Refunding => ("refunding", ""),
            Self::Refunded => ("refunded", ""),
            Self::Withdrawing => ("withdrawing", ""),
            Self::PaidOut => ("paid_out", ""),
            Self::Sales => ("sales", ""),
            Self::PointsIssued => ("points_issued", ""),
            Self::Points(user) => ("points:", user),
            Self::PointsSpent => ("points_spent", ""),
        };
        write!(formatter, "{kind}{owner}")
    }
}

impl Account<'_> {
    fn may_be_negative(self) -> bool {
        matches!(self, Self::Received | Self::PointsIssued)
    }

    pub async fn balance(self, session: &mut Session) -> Result<i64> {
        let found =
            session.optional("SELECT balance FROM accounts WHERE id = ?", params![self.to_string()]).await?;
        Ok(found.map_or(0, |(balance,)| balance))
    }

    /// What each of the account's entries of one kind was for, oldest first.
    pub async fn references(self, session: &mut Session, why: Why) -> Result<Vec<String>> {
        let sql = "SELECT reference FROM entries JOIN postings ON number = posting \
                   WHERE account = ? AND kind = ? ORDER BY posting";
        let rows = session.all(sql, params![self.to_string(), word(&why)]).await?;
        Ok(rows.into_iter().map(|(reference,)| reference).collect())
    }

    /// The account's entries, newest first, from before the posting `after`.
    pub async fn statement(
        self,
        session: &mut Session,
        only: Option<Why>,
        after: Option<i64>,
        limit: Limit,
    ) -> Result<Page<Line, i64>> {
        let sql = "SELECT posting, kind, amount, reference, at_ms FROM entries JOIN postings ON number = posting \
                   WHERE account = ? AND posting < ? AND ? IN ('', kind) ORDER BY posting DESC LIMIT ?";
        let kind = only.as_ref().map_or("", word);
        let params = params![self.to_string(), after.unwrap_or(i64::MAX), kind, limit.to_fetch() as i64];
        let read = |(posting, kind, amount, reference, at_ms): (i64, String, i64, String, i64)| {
            Ok((posting, Line { kind: from_word(&kind)?, amount, reference, at_ms }))
        };
        Ok(Page::of(session.all(sql, params).await?.into_iter().map(read).collect::<Result<_>>()?, limit))
    }
}

/// Why money moved.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    Payment,
    Grab,
    Refund,
    Refunded,
    Withdrawal,
    WithdrawalFailed,
    PaidOut,
    Sale,
    PointsEarned,
    PointsSpent,
    PointsTakenBack,
}

pub struct Line {
    pub kind: Why,
    pub amount: i64,
    pub reference: String,
    pub at_ms: i64,
}

/// The postings of one transaction. Opening the books takes the lock that every transaction with
/// money in it takes first, so those never deadlock, and what they read stays true until they commit.
pub struct Books {
    first_number: i64,
    postings: Vec<(Why, String, i64)>,
    entries: BTreeMap<(String, i64), i64>,
    debited: Vec<String>,
}

impl Books {
    pub async fn open(transaction: &mut Session) -> Result<Self> {
        events::lock(transaction).await?;
        let (last,): (i64,) =
            transaction.one("SELECT COALESCE(MAX(number), 0) FROM postings", params![]).await?;
        Ok(Self {
            first_number: last + 1,
            postings: Vec::new(),
            entries: BTreeMap::new(),
            debited: Vec::new(),
        })
    }

    /// One posting that moves each amount from one account to another.
    pub fn post<'a>(
        &mut self,
        why: Why,
        reference: &str,
        at_ms: i64,
        moves: impl IntoIterator<Item = (Account<'a>, Account<'a>, i64)>,
    ) {
        let (number, entries_before) = (self.first_number + self.postings.len() as i64, self.entries.len());
        for (from, to, amount) in moves.into_iter().filter(|(.., amount)| *amount != 0) {
            let from_id = from.to_string();
            if !from.may_be_negative() && self.debited.last() != Some(&from_id) {
                self.debited.push(from_id.clone());
            }
            *self.entries.entry((from_id, number)).or_default() -= amount;
            *self.entries.entry((to.to_string(), number)).or_default() += amount;
        }
        if self.entries.len() > entries_before {
            self.postings.push((why, reference.into(), at_ms));
        }
    }

    /// Writes the postings. An account that would be overdrawn is a contradiction.
    pub async fn close(self, transaction: &mut Session) -> Result<()> {
        let rows = self.postings.iter().enumerate();
        let rows = rows.map(|(index, (why, reference, at_ms))| {
            (self.first_number + index as i64, word(why), &**reference, *at_ms)
        });
        transaction.insert_many("postings", &["number", "kind", "reference", "at_ms"], rows).await?;
        let rows = self.entries.iter().map(|((account, posting), amount)| (&**account, *posting, *amount));
        transaction.insert_many("entries", &["account", "posting", "amount"], rows).await?;

        let mut changes = Vec::<(&str, i64)>::new();
        for ((account, _), amount) in &self.entries {
            match changes.last_mut() {
                Some((last, change)) if last == account => *change += amount,
                _ => changes.push((account, *amount)),
            }
        }
        transaction.add_many("accounts", &["id", "balance"], changes.into_iter()).await?;
        let sql = "SELECT id FROM accounts WHERE balance < ? AND id IN (?..)";
        let overdrawn: Vec<(String,)> =
            transaction.all_among(sql, 0_i64, self.debited.iter().map(String::as_str)).await?;
        if let Some((account,)) = overdrawn.first() {
            bail!(Contradiction(format!("the account {account} would be overdrawn")));
        }
        Ok(())
    }
}
