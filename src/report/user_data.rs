//! All that is held about one user: handing it over, and erasing what is personal in it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    books::Account,
    clock,
    edge::{Access, Table},
    events::{self, Event, Events},
    group::{self, Groups},
    ledger::Ledger,
    order,
    packet::{self, Packets},
    payment,
    protocol::{Nothing, Result, UserId},
    queue::{self, Queues},
    reward, tally,
    user_data::{Export, Sections},
    wechat,
};

const RETRY_DELAY: Duration = Duration::from_millis(500);

pub struct Users {
    pub ledger: &'static Ledger,
    pub queues: &'static Queues,
    pub groups: &'static Groups,
    pub packets: &'static Packets,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    user: UserId,
}

#[derive(Serialize, JsonSchema)]
struct UserData {
    user: UserId,
    balance_fen: i64,
    points: i64,
    #[serde(flatten)]
    sections: Sections,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Erased {
    UserErased { user: UserId, at_ms: i64 },
}

impl Users {
    pub fn register(&'static self, table: &mut Table, events: &Events) {
        table.operation("user.export", Access::Admin, move |_, Named { user }| self.export(user));
        table.operation("user.erase", Access::Admin, move |_, Named { user }| async move {
            Ok(self.erase(user).await.map(|()| Nothing {})?)
        });
        ["user.export", "user.erase"].into_iter().for_each(|name| table.make_heavy(name));
        events.on(move |Erased::UserErased { user, .. }| {
            tokio::spawn(async move {
                while let Err(fault) = self.forget(&user).await {
                    tracing::warn!(cause = format!("{fault:#}"), "a mirror may still hold an erased name");
                    tokio::time::sleep(RETRY_DELAY).await;
                }
            });
        });
    }

    async fn export(&self, user: UserId) -> Result<UserData> {
        let snapshot = self.ledger.snapshot().await?;
        let mut export = Export { snapshot, user: &user, sections: Sections::new(), payments: Vec::new() };
        queue::user_data::export(&mut export).await?;
        group::user_data::export(&mut export).await?;
        packet::user_data::export(&mut export).await?;
        payment::user_data::export(&mut export).await?;
        reward::user_data::export(&mut export).await?;
        order::user_data::export(&mut export).await?;
        tally::user_data::export(&mut export).await?;
        wechat::user_data::export(&mut export).await?;
        events::user_data::export(&mut export).await?;
        let Export { mut snapshot, sections, .. } = export;
        let balance_fen = Account::Wallet(&user).balance(&mut snapshot).await?;
        let points = Account::Points(&user).balance(&mut snapshot).await?;
        Ok(UserData { user, balance_fen, points, sections })
    }

    async fn erase(&self, user: UserId) -> anyhow::Result<()> {
        let boosts = queue::user_data::find_boosts(&mut self.ledger.read().await?, &user).await?;
        events::user_data::note_mentions(self.ledger).await?;

        let mut transaction = events::begin(self.ledger).await?;
        queue::user_data::erase(&mut transaction, &user, boosts).await?;
        group::user_data::erase(&mut transaction, &user).await?;
        packet::user_data::erase(&mut transaction, &user).await?;
        wechat::user_data::erase(&mut transaction, &user).await?;
        events::user_data::erase(&mut transaction, &user).await?;
        let erased = Event::general(&Erased::UserErased { user, at_ms: clock::now_ms() })?;
        events::record(&mut transaction, &[erased]).await?;
        transaction.commit().await
    }

    /// Mirrors hold names too.
    async fn forget(&self, user: &str) -> anyhow::Result<()> {
        self.packets.forget(user).await?;
        self.groups.forget(user).await?;
        self.queues.forget(user).await
    }
}
