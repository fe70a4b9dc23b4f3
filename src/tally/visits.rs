//! Views, shares, and people seen for the first time.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Figure, Tally, place};
use crate::{
    batch::Batcher,
    campaign::{Campaigns, Record},
    clock,
    edge::{Access, Caller, Table},
    events,
    ledger::{Ledger, Session, word},
    protocol::{Id, Nothing, Result, UserId},
};

const COLUMNS: [&str; 3] = ["user_id", "campaign", "act"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Act {
    View,
    Share,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Track {
    campaign: Id,
    event: Act,
}

pub struct Visits {
    ledger: &'static Ledger,
    campaigns: &'static Campaigns,
    tracks: Batcher<i64, (UserId, Act), ()>,
}

impl Visits {
    pub fn new(ledger: &'static Ledger, campaigns: &'static Campaigns) -> Self {
        Self { ledger, campaigns, tracks: Batcher::default() }
    }

    pub fn register(&'static self, table: &mut Table) {
        table.operation(
            "campaign.track",
            Access::Shopper,
            move |caller: Caller, Track { campaign, event }| async move {
                let number = self.campaigns.find(&campaign).await?.number;
                self.tracks
                    .submit(number, (caller.user.clone(), event), move |number, acts| {
                        self.count(number, acts)
                    })
                    .await?;
                Ok(Nothing {})
            },
        );
    }

    async fn count(&self, campaign: i64, acts: Vec<(UserId, Act)>) -> Result<Vec<()>> {
        let (mut transaction, mut tally, now_ms) =
            (events::begin(self.ledger).await?, Tally::default(), clock::now_ms());
        let record = Record::read(&mut transaction, campaign).await?;
        for (act, all, firsts) in
            [(Act::View, Figure::Views, Figure::Visitors), (Act::Share, Figure::Shares, Figure::Sharers)]
        {
            let users = Vec::from_iter(acts.iter().filter(|one| one.1 == act).map(|one| &*one.0));
            tally.add(place(&record, ""), all, now_ms, users.len() as i64);
            let mut new = BTreeSet::from_iter(users);
            let sql = "SELECT user_id FROM visits WHERE campaign = ? AND act = ? AND user_id IN (?..)";
            let known = transaction.all_among(sql, (campaign, word(&act)), new_ids(&new)).await?;
            drop_known(&mut new, known);
            tally.add(place(&record, ""), firsts, now_ms, new.len() as i64);
            transaction
                .insert_many("visits", &COLUMNS, new.into_iter().map(|user| (user, campaign, word(&act))))
                .await?;
        }
        tally.write(&mut transaction).await?;
        transaction.commit().await?;
        Ok(vec![(); acts.len()])
    }
}

fn new_ids<'a>(users: &BTreeSet<&'a str>) -> std::vec::IntoIter<&'a str> {
    Vec::from_iter(users.iter().copied()).into_iter()
}

fn drop_known(users: &mut BTreeSet<&str>, known: Vec<(String,)>) {
    known.iter().for_each(|(user,)| _ = users.remove(user.as_str()));
}

/// How many of these helpers have never had a ticket or a seat, nor helped before. Each counts once, ever.
pub async fn count_newcomers(transaction: &mut Session, mut helpers: BTreeSet<&str>) -> anyhow::Result<i64> {
    for table in ["tickets", "seats"] {
        let known = transaction
            .all_among(&format!("SELECT user_id FROM {table} WHERE user_id IN (?..)"), (), new_ids(&helpers))
            .await?;
        drop_known(&mut helpers, known);
    }
    if helpers.is_empty() {
        return Ok(0);
    }
    // Another partition may be counting the same helper.
    events::lock(transaction).await?;
    let known = transaction
        .all_among(
            "SELECT user_id FROM visits WHERE campaign = 0 AND user_id IN (?..)",
            (),
            new_ids(&helpers),
        )
        .await?;
    drop_known(&mut helpers, known);
    let count = helpers.len() as i64;
    transaction
        .insert_many("visits", &COLUMNS, helpers.into_iter().map(|user| (user, 0_i64, "helped")))
        .await
        .map(|()| count)
}
